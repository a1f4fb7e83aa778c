"""A matplotlib figure laid out in pixels, for everything that is drawn only once."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from lossreel.arrays import FloatArray, IntArray, UInt8Array
from lossreel.datasets.axis_limits import AxisLimits
from lossreel.plotting import style
from lossreel.plotting.theme import Theme
from lossreel.progress import log_note

# For Korean, Chinese and other scripts that the two bundled fonts lack, where the system has one.
_SYSTEM_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei")
# The groups of rcParams that affect the figures.
_DRAWING_GROUPS = (
    "agg", "axes", "figure", "font", "grid", "hatch", "lines", "markers", "patch", "path", "text",
    "xaxis", "xtick", "yaxis", "ytick",
)  # fmt: skip
_RC_PARAMS_LOCK = RLock()
_MAX_TEXT_LENGTH = 200


@cache
def _get_fallback_fonts() -> list[str]:
    # Located without importing the package, which would change the user's rcParams.
    package = find_spec("matplotlib_fontja")
    assert package and package.origin
    fontManager.addfont(Path(package.origin).parent / "fonts" / "ipaexg.ttf")
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", "IPAexGothic", *(name for name in _SYSTEM_FONTS if name in installed)]


@cache
def _log_once(message: str) -> None:
    log_note(message)


@contextmanager
def use_plot_style(theme: Theme) -> Iterator[None]:
    """Apply matplotlib's defaults and `theme` to the process-wide rcParams, one thread at a time.

    Unlike `rc_context`, this keeps a value that another thread assigns in the meantime.
    """
    current, defaults = cast("Any", (matplotlib.rcParams, matplotlib.rcParamsDefault))
    with _RC_PARAMS_LOCK:
        settings = {key: defaults[key] for key in defaults if key.startswith(_DRAWING_GROUPS)} | {
            "font.family": [*filter(None, [theme.font_family]), *_get_fallback_fonts()],
            "text.parse_math": False,
            "text.color": theme.foreground,
            "lines.solid_capstyle": "round",
        }
        previous = {key: current[key] for key, value in settings.items() if current[key] != value}
        try:
            current.update({key: settings[key] for key in previous})
            yield
        finally:
            current.update({key: value for key, value in previous.items() if current[key] == settings[key]})


@cache
def _find_font_file(family: str) -> str:
    return findfont(FontProperties(family=[family]))


@cache
def _has_glyph(character: str, families: tuple[str, ...]) -> bool:
    return any(get_font(_find_font_file(family)).get_char_index(ord(character)) for family in families)


def create_font(text: str, size: float) -> FontProperties:
    """Return the current font for `text`. Naming its file, where one suffices, avoids a slow search for each size."""
    family = matplotlib.rcParams["font.family"][0]
    if all(_has_glyph(character, (family,)) for character in text):
        return FontProperties(fname=_find_font_file(family), size=size)
    return FontProperties(size=size)


def replace_missing_glyphs(text: str) -> str:
    """Substitute a box for each character that no font has. Filtering matplotlib's warning is not thread-safe."""
    families = tuple(matplotlib.rcParams["font.family"])
    drawable = "".join(character if character == "\n" or _has_glyph(character, families) else "□" for character in text)
    if drawable != text:
        _log_once("Some characters of a name or title are in no installed font, and show as boxes in the figures.")
    return drawable


@lru_cache(4096)
def _measure_extents(text: str, font: FontProperties, dpi: float) -> tuple[float, float, float]:
    return RendererAgg(1, 1, dpi).get_text_width_height_descent(text, font, False)


@lru_cache(4096)
def _rasterize_text(
    text: str, font: FontProperties, dpi: float, angle: float, fractions: tuple[float, float]
) -> tuple[int, int, UInt8Array]:
    """Return the left and bottom edge and the alpha of `text`, whose origin is at `fractions` of pixel (0, 0)."""
    padding = math.ceil(2 * font.get_size_in_points() * dpi / 72)
    width = _measure_extents(text, font, dpi)[0]
    dx, dy = round(width * math.cos(math.radians(angle))), -round(width * math.sin(math.radians(angle)))
    x, y = padding + max(0, -dx), padding + max(0, -dy)
    renderer = RendererAgg(2 * padding + abs(dx), 2 * padding + abs(dy), dpi)
    renderer.draw_text(renderer.new_gc(), x + fractions[0], y + fractions[1], text, font, angle)
    alpha = np.asarray(renderer.buffer_rgba())[..., 3].copy()
    rows, columns = np.flatnonzero(alpha.any(1)), np.flatnonzero(alpha.any(0))
    if not len(rows):
        return 0, 0, np.zeros((1, 1), np.uint8)
    return (
        int(columns[0]) - x,
        int(rows[-1]) + 1 - y,
        alpha[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy(),
    )


class _Renderer(RendererAgg):
    """Measures and rasterizes a label once for all canvases, as those of a report repeat the same labels."""

    def __init__(self, width: int, height: int, dpi: float) -> None:  # only adds the types that mypy requires
        super().__init__(width, height, dpi)  # type: ignore[no-untyped-call]

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: object = False,
        mtext: Text | None = None,
    ) -> None:
        (column, x_fraction), (row, y_fraction) = (divmod(round(2 * value) / 2, 1) for value in (x, y))
        left, bottom, alpha = _rasterize_text(s, prop.copy(), self.dpi, angle, (x_fraction, y_fraction))
        image = np.empty((*alpha.shape, 4), np.uint8)
        image[..., :3], image[..., 3] = np.rint(np.multiply(gc.get_rgb()[:3], 255)), alpha[::-1]
        self.draw_image(gc, column + left, self.height - row - bottom, image)

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: object) -> tuple[float, float, float]:
        return _measure_extents(s, prop.copy(), self.dpi)  # `use_plot_style` turns math off


@lru_cache(4096)
def _measure_text(text: str, size_px: float, families: tuple[str, ...]) -> float:
    """`families` are the current ones, and only part of the cache key."""
    return _measure_extents(replace_missing_glyphs(text), create_font(text, size_px), 72)[0]


def measure_text_px(text: str, size_px: float) -> float:
    """Return the width of `text` in the current font."""
    return _measure_text(text, size_px, tuple(matplotlib.rcParams["font.family"]))


@dataclass(frozen=True)
class Box:
    """A rectangle of whole pixels, measured from the top left."""

    left: int
    top: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def to_positions(self, limits: AxisLimits, xy: FloatArray) -> FloatArray:
        """Return the fractional (column, row) of each of the plot coordinates `xy`."""
        corner = np.array([limits.x[0], limits.y[1]])
        span = np.array([limits.x[1] - limits.x[0], limits.y[0] - limits.y[1]])
        return (xy - corner) / span * (self.width, self.height) + (self.left, self.top)

    def to_pixels(self, limits: AxisLimits, xy: FloatArray) -> IntArray:
        """Return the (column, row) of the pixel that contains each of the plot coordinates `xy`."""
        return np.floor(self.to_positions(limits, xy)).astype(np.intp)

    def to_coordinates(self, limits: AxisLimits, pixel_indices: IntArray) -> FloatArray:
        """Return the plot coordinates of the centers of `pixel_indices`, which are flat indices within the box."""
        rows, columns = np.divmod(pixel_indices, self.width)
        x = np.interp(columns + 0.5, (0, self.width), limits.x)
        return np.column_stack([x, np.interp(rows + 0.5, (0, self.height), limits.y[::-1])])


class _StandaloneText(Text):
    """Text outside a Figure. It reads only `dpi` from its figure, which the renderer has too."""

    renderer: RendererAgg

    def get_figure(self, root: bool = False) -> Any:
        return self.renderer


class Canvas:
    """Positions and font sizes are in units of `scale` pixels, from the top left. Use it inside `use_plot_style`."""

    def __init__(self, size: tuple[int, int], scale: float, theme: Theme) -> None:
        self.size, self.scale, self.theme = size, scale, theme
        self.width, self.height = size[0] / scale, size[1] / scale
        self._renderer, self._artists = _Renderer(*size, 72 * scale), list[Artist]()
        self._transform = Affine2D().scale(scale, -scale).translate(0, size[1])

    @cached_property
    def figure(self) -> Figure:
        """The layer at zorder 0. Importing Figure takes a fifth of a GIF's time, so few panels use it."""
        # Add epsilon so that the size in pixels is not truncated by one.
        inches = (self.width + 1e-6) / 72, (self.height + 1e-6) / 72
        self._artists.append(figure := Figure(inches, dpi=72 * self.scale, frameon=False))
        FigureCanvasAgg(figure)
        return figure

    def measure_text(self, text: str, size: float) -> float:
        """Return the width of `text`."""
        return measure_text_px(text, size * self.scale) / self.scale

    def truncate_text(self, text: str, size: float, max_width: float) -> str:
        """Return `text` as one printable line, with an ellipsis if it is wider than `max_width`."""
        printable = (character if character.isprintable() else " " for character in text[:_MAX_TEXT_LENGTH])
        text = " ".join("".join(printable).split())
        while len(text) > 1 and (width := self.measure_text(text, size)) > max_width:
            text = text[: max(0, min(len(text) - 2, int(len(text) * max_width / width)))].rstrip() + "…"
        return text

    def fit_text(self, text: str, size: float, max_width: float) -> tuple[str, float]:
        """Return the text and font size that fit `max_width`: first reduce the size, then truncate."""
        text = self.truncate_text(text, size, math.inf)
        # Hinting makes the width only roughly proportional to the size, so one reduction may not suffice.
        while size > style.MIN_FONT_SIZE and (width := self.measure_text(text, size)) > 0.97 * max_width:
            size = max(style.MIN_FONT_SIZE, min(size - 0.1, size * 0.97 * max_width / max(width, 1)))
        return self.truncate_text(text, size, max_width), size

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = style.LABEL_FONT_SIZE,
        *,
        max_width: float | None = None,
        **text_style: Any,
    ) -> None:
        """Draw `text` on the baseline `y`, fitted to `max_width` if that is given."""
        if max_width is not None:
            text, size = self.fit_text(text, size, max_width)
        if text:
            font = create_font(text, size)
            artist = _StandaloneText(x, y, replace_missing_glyphs(text), fontproperties=font, **text_style)
            artist.renderer = self._renderer
            self._add_artist(artist)

    def create_box(self, left: float, top: float, right: float, bottom: float, *, square: bool = False) -> Box:
        """Return the pixels between these edges, or with `square`, the largest square centered in them."""
        left, top, right, bottom = (round(edge * self.scale) for edge in (left, top, right, bottom))
        width, height = max(4, right - left), max(4, bottom - top)
        if square:
            side = min(width, height)
            return Box(left + (width - side) // 2, top + (height - side) // 2, side, side)
        return Box(left, top, width, height)

    def add_axes(self, box: Box, limits: AxisLimits) -> Axes:
        """Return undecorated axes that cover `box` exactly."""
        width, height = self.size
        bounds = box.left / width, 1 - (box.top + box.height) / height, box.width / width, box.height / height
        axes = self.figure.add_axes(bounds, xlim=limits.x, ylim=limits.y)
        axes.set_axis_off()
        return axes

    def draw_line(self, xs: Sequence[float], ys: Sequence[float], **line_style: Any) -> Line2D:
        """Draw a polyline, by default as a rule that is a whole number of pixels wide."""
        line_width = max(1, math.floor(self.scale)) / self.scale
        defaults: dict[str, Any] = {"color": self.theme.rule, "linewidth": line_width, "solid_capstyle": "projecting"}
        self._add_artist(line := Line2D(xs, ys, **defaults | line_style))
        return line

    def _add_artist(self, artist: Artist) -> None:
        artist.set_transform(self._transform)
        self._artists.append(artist)

    def draw_border(self, box: Box) -> None:
        """Draw a rule just outside `box`."""
        left, right = (box.left - 1) / self.scale, (box.left + box.width) / self.scale
        top, bottom = (box.top - 1) / self.scale, (box.top + box.height) / self.scale
        self.draw_line([left, right, right, left, left], [top, top, bottom, bottom, top])

    def render_pixels(self) -> UInt8Array:
        """Return (height, width, 3) RGB values, as a view that the next call overwrites."""
        pixels = np.asarray(RendererAgg.buffer_rgba(self._renderer))
        pixels.view(np.uint32)[:] = np.frombuffer(bytes.fromhex(f"{self.theme.background[1:]}ff"), np.uint32)
        for artist in sorted(self._artists, key=Artist.get_zorder):
            artist.draw(self._renderer)
        return pixels[..., :3]
