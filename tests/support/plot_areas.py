"""Locate plot areas in a decoded image. This is the only test code that makes assumptions about figure layout.

Pixel positions are (column, row) from the top left corner, so the center of the first pixel is (0.5, 0.5).
"""

import re
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from unittest.mock import patch

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.stats import siegelslopes

from lossreel.plotting.composer import FrameComposer
from support.images import detect_theme, parse_color, reduce_channels, subtract_background

DIGIT_HEIGHT_EM = 0.73


@dataclass(frozen=True)
class Label:
    """A rendered string. `y` is the vertical center of its digits, and all lengths are in pixels."""

    text: str
    left: float
    right: float
    y: float
    font_size: float
    color: str

    @property
    def x(self):
        return (self.left + self.right) / 2


@contextmanager
def capture_labels():
    """Yield a dict from each canvas drawn in this process, in drawing order, to its set of labels.

    The labels of a panel have their positions in the first frame layout that contains the panel.
    """
    labels, draw_text, get_panel = defaultdict(set), Text.draw, FrameComposer._get_panel
    origin = np.zeros(2)

    def get_panel_at_origin(composer, cell, *arguments):
        origin[:] = cell.left, cell.top
        panel = get_panel(composer, cell, *arguments)
        origin[:] = 0
        return panel

    def record_label(artist, renderer):
        draw_text(artist, renderer)
        if artist.get_visible() and artist.get_text():
            extent, font_size = artist.get_window_extent(renderer), renderer.points_to_pixels(artist.get_size())
            baseline = renderer.height - artist.get_transform().transform(artist.get_unitless_position())[1]
            center = baseline - DIGIT_HEIGHT_EM * font_size / 2
            left, right = extent.intervalx + origin[0]
            labels[renderer].add(
                Label(artist.get_text(), left, right, center + origin[1], font_size, artist.get_color())
            )

    with patch.object(Text, "draw", record_label), patch.object(FrameComposer, "_get_panel", get_panel_at_origin):
        yield labels


@dataclass(frozen=True)
class PlotArea:
    """A rectangle of pixels, and the transform `pixel = scale * value + offset` of each axis."""

    bounds: tuple  # left, top, right, bottom
    scale: np.ndarray
    offset: np.ndarray

    def to_pixels(self, xy):
        return self.scale * xy + self.offset

    def to_data(self, positions):
        return (positions - self.offset) / self.scale

    def contains(self, positions):
        return ((positions >= self.bounds[:2]) & (positions < self.bounds[2:])).all(-1)

    def sample_positions(self, count):
        """Return `count` seeded random pixel centers that are clear of the border."""
        low, high = np.add(self.bounds[:2], 2), np.subtract(self.bounds[2:], 2)
        return np.random.RandomState(0).randint(low, high, (count, 2)) + 0.5


def find_bordered_bounds(image):
    """Return the interior bounds of each large bordered rectangle, in row-major order."""
    is_filled = ndimage.binary_fill_holes(reduce_channels(np.maximum, abs(subtract_background(image))) > 20)
    min_size = image.shape[1] // 40 * 2 + 1  # larger than any glyph or marker
    components, _ = ndimage.label(ndimage.grey_opening(is_filled, min_size, mode="constant"))
    return [(x.start + 1, y.start + 1, x.stop - 1, y.stop - 1) for y, x in ndimage.find_objects(components)]


def find_unlabeled_areas(image, get_limits):
    """Return the bordered areas of a figure without ticks. `get_limits(index)` gives an area's x and y limits."""
    areas = []
    for index, bounds in enumerate(find_bordered_bounds(image)):
        (left, top, right, bottom), (x_limits, y_limits) = bounds, get_limits(index)
        scale = np.array([(right - left) / np.ptp(x_limits), (top - bottom) / np.ptp(y_limits)])
        areas.append(PlotArea(bounds, scale, (left, bottom) - scale * (x_limits[0], y_limits[0])))
    return areas


def find_labeled_area(image, labels, y_scale="linear", x_scale="linear"):
    """Return the area of a single plot, calibrated from its tick labels, so that a wrong label fails the test.

    With a scale of "log" the values are log10 of the labels. With `y_scale=None` the y values are pixel rows.
    """
    ticks = [label for label in labels if re.fullmatch(r"−?[\d,.]+(e−?\d+)?%?", label.text)]
    bounds = find_bordered_bounds(image)[0] if _has_top_border(image) else None
    if bounds:  # exclude numeric legend entries
        ticks = [tick for tick in ticks if bounds[1] - tick.font_size / 2 < tick.y < bounds[3] + 2 * tick.font_size]
    x_ticks = _find_aligned_labels(ticks, lambda label: label.y)
    values = [parse_number(tick.text) for tick in x_ticks]
    x_fit = siegelslopes([tick.x for tick in x_ticks], np.log10(values) if x_scale == "log" else values)
    y_fit = (1, 0)
    if y_scale:
        y_ticks = _find_aligned_labels(ticks, lambda label: label.right)
        values = [parse_number(tick.text) for tick in y_ticks]
        y_fit = siegelslopes([tick.y for tick in y_ticks], np.log10(values) if y_scale == "log" else values)
    counter_rows = [label.y + 0.6 * label.font_size for label in labels if label.y < min(tick.y for tick in ticks) - 12]
    top = int(max((row for row in counter_rows if row < 0.22 * len(image)), default=0))
    above_ticks = (0, top, image.shape[1], int(x_ticks[0].y - x_ticks[0].font_size / 2))
    return PlotArea(bounds or above_ticks, *np.transpose([tuple(x_fit), tuple(y_fit)]))


def _has_top_border(image):
    """Charts have only a bottom axis line, whereas maps have a border on all sides."""
    contrast = reduce_channels(np.minimum, abs(subtract_background(image)[: len(image) // 3]))
    return ((contrast > 55).mean(1) > 0.5).any()


def _find_aligned_labels(labels, get_coordinate):
    groups = [[other for other in labels if abs(get_coordinate(other) - get_coordinate(one)) < 0.5] for one in labels]
    return max(groups, key=len)


def parse_number(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%")) / (100 if text.endswith("%") else 1)


def read_counter(image, labels, name):
    """Return the text of the counter that follows the top left label `name`, by matching its pixels to glyphs."""
    theme = detect_theme(image)
    candidates = [label for label in labels if label.text == name and label.color == theme.muted]
    label = min(candidates, key=lambda label: (label.y, label.left))
    following = [other.left for other in labels if abs(other.y - label.y) < 2 and other.left > label.right]
    rows = slice(max(0, int(label.y - 0.8 * label.font_size)), int(label.y + 0.6 * label.font_size))
    columns = slice(int(label.right) + 2, int(min(following, default=image.shape[1])))
    coverage = (
        subtract_background(image)[rows, columns].sum(2)
        / (parse_color(theme.foreground) - parse_color(theme.background)).sum()
    )
    spans = [span for (span,) in ndimage.find_objects(ndimage.label(coverage.max(0) > 0.5)[0])]
    gaps = [following.start - span.stop > 0.7 * label.font_size for span, following in pairwise(spans)]
    return "".join(_recognize_glyph(coverage[:, span]) for span in spans[: [*gaps, True].index(True) + 1])


def _recognize_glyph(coverage):
    if (coverage.max(1) > 0.5).mean() < 0.25:
        return "−" if coverage.shape[1] > 0.3 * len(coverage) else "."
    glyph = _normalize_glyph(coverage)
    return max("0123456789%", key=lambda character: np.corrcoef(glyph, _render_glyph(character))[0, 1])


def _normalize_glyph(coverage):
    rows, columns = np.nonzero(coverage > 0.5)
    cropped = coverage[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return np.ravel(Image.fromarray(cropped.astype(np.float32)).resize((8, 12), Image.Resampling.BILINEAR))


@cache
def _render_glyph(character):
    image = Image.new("L", (80, 80))
    ImageDraw.Draw(image).text((5, 5), character, 255, ImageFont.truetype(findfont(FontProperties("DejaVu Sans")), 60))
    return _normalize_glyph(np.array(image) / 255)
