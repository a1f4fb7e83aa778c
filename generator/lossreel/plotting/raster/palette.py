"""One palette, fixed before the first frame, so that frames are built directly from its indices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lossreel.arrays import FloatArray, IntArray, UInt8Array, pack_colors
from lossreel.plotting import style
from lossreel.plotting.theme import Theme, mix_colors

type ColorRamp = tuple[str, int]  # a color, and the number of its evenly spaced tints

BACKGROUND_INDEX = 0
GRAY_COUNT = 16  # the first indices, from the background to the foreground
OPAQUE = 6  # the highest level of coverage
VALUE_LEVEL_COUNT = 10
_MAX_COLOR_COUNT = 255
_CHANNEL_BITS = 6  # of the table of nearest colors
_DARK_TINT_BOOST = 0.04  # pale tints lose their hue on a dark background


def parse_color(color: str) -> FloatArray:
    return np.array(list(bytes.fromhex(color[1:])), float)


def get_value_colors(theme: Theme) -> list[str]:
    """Return the color of each level of the regression color map."""
    stops = theme.value_colors
    positions = np.linspace(0, len(stops) - 1 - 1e-9, VALUE_LEVEL_COUNT)
    return [mix_colors(stops[int(position)], stops[int(position) + 1], position % 1) for position in positions]


@dataclass(frozen=True)
class Overlay:
    """Paint for some pixels of a frame. Where an index repeats, the last entry wins."""

    pixel_indices: IntArray  # flat
    paints: IntArray  # see `Palette.pack_paints`

    def concatenate(self, other: Self) -> Self:
        return type(self)(np.r_[self.pixel_indices, other.pixel_indices], np.r_[self.paints, other.paints])


EMPTY_OVERLAY = Overlay(np.zeros(0, np.intp), np.zeros(0, np.intp))


class Palette:
    def __init__(
        self,
        theme: Theme,
        class_count: int,
        shade_count: int,
        ramps: Sequence[ColorRamp] = (),
        *,
        has_values: bool = False,
    ) -> None:
        """`shade_count` is a key of `style.SHADES`, and `has_values` adds the regression color map.

        Raises:
            InputError: `theme` has fewer class colors than `class_count`.
        """
        theme.check_class_count(class_count)
        self.theme = theme
        # The palest tints of many classes are indistinguishable.
        self.shade_count = min(shade_count, 2) if class_count > 3 else shade_count
        self.thresholds, strengths = style.SHADES[self.shade_count]
        class_colors = theme.class_colors[: max(1, class_count)]
        parts = [self.compute_tints(theme.foreground, np.linspace(0, 1, GRAY_COUNT))]
        parts += [
            self.compute_tints(color, np.add(strengths, _DARK_TINT_BOOST * theme.is_dark)) for color in class_colors
        ]
        self.first_shade_index, self.first_value_index = GRAY_COUNT, sum(map(len, parts))
        parts += [parse_color(color) for color in get_value_colors(theme) if has_values]
        parts += [self.compute_tints(color, (0.5, 0.75, 1)) for color in class_colors]
        parts += [parse_color(color) for color in (theme.grid, theme.rule, theme.muted)]
        tint_counts = {color: max(count for other, count in ramps if other == color) for color, _ in ramps}
        while sum(tint_counts.values()) > _MAX_COLOR_COUNT - len(np.vstack(parts)):
            tint_counts[max(tint_counts, key=tint_counts.__getitem__)] -= 1
        parts += [self.compute_tints(color, np.arange(1, count + 1) / count) for color, count in tint_counts.items()]
        self.colors: UInt8Array = np.rint(np.vstack(parts)).astype(np.uint8)
        self.transparent_index = len(self.colors)  # which encoders use for an unchanged pixel
        self._index_by_color: dict[str, int] = {}
        # Both tables are filled on demand: an animation uses only a few thousand of their entries.
        self._nearest_indices = np.full(1 << 18, self.transparent_index, np.uint8)
        self._nearest_indices[pack_colors(self.colors[::-1], _CHANNEL_BITS)] = np.arange(len(self.colors))[::-1]
        self._blend_indices = np.full((OPAQUE + 1) << 16, self.transparent_index, np.uint8)

    def compute_tints(self, color: str, strengths: Sequence[float] | FloatArray) -> FloatArray:
        """Return the RGB values of `color` over the background at each of the opacities `strengths`."""
        background = parse_color(self.theme.background)
        return background + np.outer(strengths, parse_color(color) - background)

    def find_index(self, color: str) -> int:
        if color not in self._index_by_color:
            self._index_by_color[color] = int(self.quantize(parse_color(color)[None])[0])
        return self._index_by_color[color]

    def quantize(self, rgb: FloatArray) -> UInt8Array:
        """Return the index of the nearest color to each of `rgb`."""
        cells = pack_colors(rgb, _CHANNEL_BITS)
        indices = self._nearest_indices.take(cells)
        if (is_unknown := indices == self.transparent_index).any():
            new_cells = np.unique_values(cells[is_unknown])
            centers = np.array([new_cells >> 12, new_cells >> 6 & 63, new_cells & 63]).T * 4 + 1.5
            colors = self.colors.astype(float)
            self._nearest_indices[new_cells] = (np.square(colors).sum(1) - 2 * centers @ colors.T).argmin(1)
            indices = self._nearest_indices.take(cells)
        return indices

    @staticmethod
    def pack_paints(color_indices: IntArray | int, coverage: FloatArray) -> IntArray:
        """Return `color_indices` and their `coverage`, from 0 to 1, in the form that `Overlay` holds."""
        return np.rint(coverage * OPAQUE).astype(np.intp) << 16 | np.asarray(color_indices, np.intp) << 8

    def paint(self, frame: UInt8Array, overlay: Overlay) -> None:
        """Blend `overlay` into the contiguous `frame`."""
        flat = frame.reshape(-1)
        keys = overlay.paints + flat.take(overlay.pixel_indices)
        blended = self._blend_indices.take(keys)
        if (is_unknown := blended == self.transparent_index).any():
            new_keys = np.unique_values(keys[is_unknown])
            coverage = (new_keys >> 16)[:, None] / OPAQUE
            mixed = coverage * self.colors[new_keys >> 8 & 255] + (1 - coverage) * self.colors[new_keys & 255]
            self._blend_indices[new_keys] = self.quantize(np.rint(mixed))
            blended = self._blend_indices.take(keys)
        flat[overlay.pixel_indices] = blended
