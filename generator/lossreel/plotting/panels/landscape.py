"""The run's path over the loss surface."""

import numpy as np

from lossreel.arrays import FloatArray, UInt8Array, dilate_mask
from lossreel.formatting import format_percent, format_significant
from lossreel.plotting import style
from lossreel.plotting.axes import Axis, draw_axes
from lossreel.plotting.canvas import Canvas
from lossreel.plotting.context import RenderContext
from lossreel.plotting.panels.base import Panel
from lossreel.plotting.raster import sprites
from lossreel.plotting.raster.strokes import Stroke, StrokeRasterizer

_LEVEL_COUNT, _TINT_COUNT = 12, 18  # contour lines use the tints beyond the levels
_MIN_LOSS, _MAX_LOSS = 1e-12, 1e300
_KEY_LEVEL_WIDTH, _TOP, _HALO_WIDTH = 6, 34, 1.2


class LandscapePanel(Panel):
    @classmethod
    def get_color_ramps(cls, context: RenderContext) -> list[tuple[str, int]]:
        return [(context.theme.surface_color, _TINT_COUNT)]

    def draw_background(self, canvas: Canvas) -> None:
        assert self.history.internals
        surface = self.history.internals.loss_surface
        limits, (x_axis, y_axis) = surface.axis_limits, map(Axis, self.messages[f"{surface.kind}_axes"])
        self.plot_box = self._box = box = draw_axes(canvas, limits, x_axis, y_axis, top=_TOP, bottom=canvas.height - 2)
        loss = self._get_loss()
        if surface.kind == "landscape":
            log_loss = _interpolate_cubic(np.log(loss), box.height, box.width)
        else:  # a squared error is quadratic in two parameters, so that its interpolation is exact
            log_loss = np.log(_interpolate_cubic(loss, box.height, box.width).clip(_MIN_LOSS, _MAX_LOSS))
        low, high = np.log(loss.min()), np.log(loss.max())
        levels = np.clip((log_loss - low) / (high - low or 1) * _LEVEL_COUNT, 0, _LEVEL_COUNT - 1).astype(int)
        is_contour = (np.diff(levels, axis=0, append=levels[-1:]) | np.diff(levels, append=levels[:, -1:])) != 0
        tints = np.rint(self.palette.compute_tints(self.theme.surface_color, np.arange(_TINT_COUNT) / _TINT_COUNT))
        image = tints.astype(np.uint8)[levels + 3 * is_contour]
        canvas.figure.figimage(image, box.left, self.size[1] - box.top - box.height, origin="upper", zorder=-2)
        self._draw_key(canvas, tints[:_LEVEL_COUNT], float(loss.min()), float(loss.max()))

        self._path = box.to_positions(limits, surface.path)
        (start_x, start_y), (end_x, end_y) = (self._path[[0, -1]] / self.scale).tolist()
        foreground, background = self.theme.foreground, self.theme.background
        unmarked_pixels = canvas.render_pixels().copy()
        canvas.draw_line([start_x], [start_y], marker="o", markersize=10, color=foreground, mfc=background, mew=1.8)
        canvas.draw_line([end_x], [end_y], marker="x", markersize=18, color=foreground, mew=1.8)
        for name, path in zip(self.messages["path_ends"], (self._path, self._path[::-1]), strict=True):
            self._draw_path_label(canvas, name, path / self.scale)
        is_mark = (canvas.render_pixels() != unmarked_pixels).any(2)
        self._mark_indices = np.nonzero(dilate_mask(is_mark, round(_HALO_WIDTH * self.scale)))
        self._rasterizer = StrokeRasterizer(self.palette, box, self.size[0])
        self._head = sprites.make_dot_sprite(self.palette, self.size, self.color, 10 * self.scale)

    def update(self, frame: UInt8Array, snapshot: int) -> None:
        path = self._path[: snapshot + 1]  # the path of a diverging run ends early
        strokes = [Stroke(path, self.theme.background, 5 * self.scale), Stroke(path, self.color, 3 * self.scale)]
        for stroke in strokes:
            self.palette.paint(frame, self._rasterizer.rasterize([stroke]))
        frame[self._mark_indices] = self.background[self._mark_indices]  # a path that jitters would cover its end
        self.palette.paint(frame, self._head.stamp(path[-1:].astype(int)))

    def _get_loss(self) -> FloatArray:
        history = self.history
        assert history.internals and history.loss
        loss = history.internals.loss_surface.loss / (
            history.loss.sample_count if self.context.is_loss_per_point else 1
        )
        return np.clip(np.nan_to_num(loss, nan=np.inf), _MIN_LOSS, _MAX_LOSS)

    def _draw_key(self, canvas: Canvas, tints: FloatArray, min_loss: float, max_loss: float) -> None:
        """Draw the color scale above the plot, and the fraction of the path in the plane if that is a slice."""
        assert self.history.internals
        surface, size, baseline = self.history.internals.loss_surface, style.TICK_FONT_SIZE, _TOP - 11
        name = self.messages["mean_loss" if self.context.is_loss_per_point else "loss"]
        low_text, high_text = f"{name} {format_significant(min_loss, 2)}", format_significant(max_loss, 2)
        note = f"{self.messages['in_plane']} {format_percent(surface.explained_fraction, 0)}"
        key_width = _LEVEL_COUNT * _KEY_LEVEL_WIDTH
        low_width, high_width, note_width = (canvas.measure_text(text, size) for text in (low_text, high_text, note))
        right, width = (self._box.left + self._box.width) / self.scale, low_width + key_width + high_width + 12
        left = self._box.left / self.scale
        if surface.kind == "landscape":
            left = max(4, min(left, right - note_width - 14 - width))
            if left + width + note_width < right:
                canvas.draw_text(right, baseline, note, size, ha="right", color=self.theme.muted)
        canvas.draw_text(left, baseline, low_text, size, color=self.theme.muted)
        left += low_width + 6
        for level, tint in enumerate(tints):
            xs = [left + _KEY_LEVEL_WIDTH * level, left + _KEY_LEVEL_WIDTH * (level + 1)]
            canvas.draw_line(xs, [baseline - 5] * 2, color=tint / 255, linewidth=12, solid_capstyle="butt")
        canvas.draw_border(canvas.create_box(left, baseline - 11, left + key_width, baseline + 1))
        canvas.draw_text(left + key_width + 6, baseline, high_text, size, color=self.theme.muted)

    def _draw_path_label(self, canvas: Canvas, name: str, path: FloatArray) -> None:
        """Draw `name` beside `path[0]`, on the side that is inside the plot and farthest from `path`."""
        size, box = style.TICK_FONT_SIZE, self._box
        half_size = np.array([canvas.measure_text(name, size) / 2 + 2, 9])
        centers = path[0] + (half_size + 10) * np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
        corner = np.array([box.left, box.top]) / self.scale
        centers = centers.clip(corner + half_size, corner + np.array([box.width, box.height]) / self.scale - half_size)
        clearances = (abs(centers[:, None] - path) - half_size).max(2).min(1)
        x, y = centers[np.rint(clearances).argmax()].tolist()
        canvas.draw_text(x, y + 0.36 * size, name, size, ha="center")


def _interpolate_cubic(grid: FloatArray, height: int, width: int) -> FloatArray:
    """Return `grid` at the centers of `height` by `width` pixels, by Lagrange interpolation of 4 nodes per axis."""

    def compute_matrix(node_count: int, pixel_count: int) -> FloatArray:
        centers = (np.arange(pixel_count) + 0.5) / pixel_count * (node_count - 1)
        first = np.clip(centers.astype(int) - 1, 0, node_count - 4)
        weights = np.vander(centers - first, 4) @ np.linalg.inv(np.vander(np.arange(4), 4))
        matrix = np.zeros((pixel_count, node_count))
        np.put_along_axis(matrix, first[:, None] + np.arange(4), weights, 1)
        return matrix

    return compute_matrix(len(grid), height) @ grid @ compute_matrix(len(grid), width).T
