"""The points and the input grid in the space of the last hidden layer, with the output layer's boundary."""

from dataclasses import replace

import numpy as np

from lossreel.arrays import FloatArray, IntArray, UInt8Array
from lossreel.datasets.axis_limits import AxisLimits
from lossreel.plotting.axes import Axis, draw_axes
from lossreel.plotting.canvas import Canvas
from lossreel.plotting.context import RenderContext
from lossreel.plotting.legend import LegendEntry, get_misclassified_entry, get_point_entries
from lossreel.plotting.panels.base import Panel
from lossreel.plotting.points import PlotPoints, compute_value_range
from lossreel.plotting.raster import regions, sprites
from lossreel.plotting.raster.palette import ColorRamp, Overlay, get_value_colors
from lossreel.plotting.raster.strokes import Stroke, StrokeRasterizer
from lossreel.training.history import RunHistory
from lossreel.training.internals import HiddenPlane

MAX_SHOWN_POINTS = 2000
_GRID_LINE_COUNT, _GRID_VERTEX_COUNT = 7, 97
_MAX_COORDINATE = 1e6  # larger values of a diverging run do not affect the axis limits


class HiddenPanel(Panel):
    @classmethod
    def get_color_ramps(cls, context: RenderContext) -> list[ColorRamp]:
        """Return the regression color map, which a model with one input does not otherwise use."""
        return (
            [] if context.histories[0].task.has_classes else [(color, 1) for color in get_value_colors(context.theme)]
        )

    @classmethod
    def get_legend_entries(cls, context: RenderContext) -> list[LegendEntry]:
        theme, messages = context.theme, context.messages
        runs = [history.internals for history in context.histories if history.internals]
        entries = get_point_entries([_get_points(context, history) for history in context.histories], theme, messages)
        if context.histories[0].task.has_classes:
            entries.append(get_misclassified_entry(theme, messages))
        if any(internals.network.hidden[-1] > 1 for internals in runs):
            entries = [*entries, (messages["input_grid"], {"color": theme.rule, "linewidth": 1.6})]
        if any(internals.compute_hidden_plane(0).logit_coefficients is not None for internals in runs):
            entries = [*entries, (messages["output_cut"], {"color": theme.foreground, "linewidth": 1.8})]
        return entries

    def draw_background(self, canvas: Canvas) -> None:
        assert self.history.internals
        self._internals = internals = self.history.internals
        self._rows = sprites.get_draw_order(len(self.history.samples))[:MAX_SHOWN_POINTS]
        self._point_evaluator = internals.create_evaluator(self.history.samples.X[self._rows])
        self._grid_evaluator = internals.create_evaluator(self.history.projection.lift(self._create_input_grid()))
        self._unit_count = internals.network.hidden[-1]
        snapshots = internals.subsample_snapshots(24).tolist()
        self._points = _get_points(self.context, self.history)
        self._is_outlier = self._points.directions[self._rows] > 0
        is_inlier = ~self._is_outlier
        planes = map(internals.compute_hidden_plane, snapshots)
        xy = np.vstack([self._project_points(*pair)[is_inlier] for pair in zip(snapshots, planes, strict=True)])
        xy = xy[(abs(xy) < _MAX_COORDINATE).all(1)]
        self._limits = AxisLimits.from_extent(xy if len(xy) else np.zeros((1, 2)), margin=0.1)
        x_name, y_name = self.messages["hidden_axes"][self._get_axes_key()]
        y_axis = Axis(y_name, {} if self._unit_count == 1 else None)
        self.plot_box = self._box = draw_axes(
            canvas, self._limits, Axis(x_name), y_axis, top=10, bottom=canvas.height - 2
        )
        self._rasterizer = StrokeRasterizer(self.palette, self._box, self.size[0], level_count=1)
        self._diameter = diameter = sprites.get_marker_diameter(len(self._rows)) * self.scale
        self._markers = self._points.create_sprites(self.palette, self.size, diameter)
        self._ring = sprites.make_ring_sprite(self.palette, self.size, diameter)

    def update(self, frame: UInt8Array, snapshot: int) -> None:
        if snapshot >= len(self._internals.bounded_snapshots):
            return
        plane, box, limits = self._internals.compute_hidden_plane(snapshot), self._box, self._limits
        overlays = []
        if plane.logit_coefficients is not None:
            # The logits are affine, so interpolation is exact. Small values select the palest shade.
            logits = plane.logit_coefficients @ np.column_stack([limits.grid(3), np.ones(9)]).T
            logits = logits.reshape(-1, 3, 3) / (2 * abs(logits).max() or 1)
            overlays.append(regions.paint_logits(frame, box, self.palette, logits, 1.8 * self.scale))
        if self._unit_count > 1:
            activations = self._grid_evaluator.compute_activations(self._internals.run.snapshots[snapshot])[-1]
            lines = box.to_positions(limits, plane.project(activations)).reshape(-1, _GRID_VERTEX_COUNT, 2)
            overlays.insert(0, self._rasterizer.rasterize([Stroke(lines, self.theme.rule, 1.0 * self.scale)]))
        xy = self._project_points(snapshot, plane)
        is_inside = ((xy > (limits.x[0], limits.y[0])) & (xy < (limits.x[1], limits.y[1]))).all(1)
        rows, pixels = self._rows[is_inside], box.to_pixels(limits, xy[is_inside])
        if self.history.task.has_classes:
            is_wrong = self.history.get_predictions(snapshot)[rows] != self.history.samples.y[rows]
            overlays.append(self._ring.stamp(pixels[is_wrong]))
        if (is_clamped := self._is_outlier & ~is_inside).any():
            overlays.append(self._stamp_chevrons(xy[is_clamped], self._rows[is_clamped]))
        for overlay in [*overlays, self._markers.stamp(pixels, self._points.kinds[rows])]:
            self.palette.paint(frame, overlay)

    def _stamp_chevrons(self, xy: FloatArray, rows: IntArray) -> Overlay:
        clamped, directions = self._limits.clamp_points(xy)
        pixels, colors = self._box.to_pixels(self._limits, clamped), self._points.get_chevron_colors(self.theme)
        kinds = self._points.kinds[rows]
        return sprites.stamp_chevrons(self.palette, self.size, colors, self._diameter, pixels, kinds, directions)

    def _project_points(self, snapshot: int, plane: HiddenPlane) -> FloatArray:
        xy = plane.project(self._point_evaluator.compute_activations(self._internals.run.snapshots[snapshot])[-1])
        if self._unit_count == 1:
            xy[:, 1] = np.linspace(0, 1, len(xy))
        return xy

    def _create_input_grid(self) -> FloatArray:
        """Return the (vertices, dimension) plot coordinates of the grid lines, one line after another."""
        limits = self.history.axis_limits
        if self.history.projection.dimension == 1:
            return limits.get_x_grid(_GRID_VERTEX_COUNT)
        nodes = limits.grid(_GRID_VERTEX_COUNT).reshape(_GRID_VERTEX_COUNT, -1, 2)
        stride = (_GRID_VERTEX_COUNT - 1) // (_GRID_LINE_COUNT - 1)
        return np.vstack([nodes[::stride], nodes.swapaxes(0, 1)[::stride]]).reshape(-1, 2)

    def _get_axes_key(self) -> str:
        if self._unit_count <= 2:
            return "one" if self._unit_count == 1 else "two"
        return {0: "read", 2: "read", 3: "plane"}.get(len(self.history.samples.class_names), "many")


def _get_points(context: RenderContext, history: RunHistory) -> PlotPoints:
    """Return the points of `history`, colored by class or by target.

    A point that is out of range in the input plane stays so only if the activation is unbounded.
    """
    points = context.get_points(history)
    targets = np.concatenate([other.samples.y for other in context.histories])
    value_range = None if history.task.has_classes else compute_value_range(targets)
    is_unbounded = history.internals is not None and history.internals.network.activation.output_range is None
    return replace(points, value_range=value_range, directions=points.directions * is_unbounded)
