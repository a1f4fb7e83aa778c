"""The loss curves of all runs, drawn whole once and revealed up to the current step."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.transforms import Bbox

from lossreel.arrays import FloatArray, IntArray, UInt8Array
from lossreel.datasets.axis_limits import AxisLimits
from lossreel.formatting import format_significant
from lossreel.plotting import style
from lossreel.plotting.axes import X_GUTTER, Axis, compute_log_ticks, draw_axes
from lossreel.plotting.canvas import Box, Canvas
from lossreel.plotting.context import RenderContext
from lossreel.plotting.legend import ArtistStyle, LegendEntry
from lossreel.plotting.panels.base import Panel
from lossreel.plotting.raster import counters, sprites
from lossreel.plotting.raster.counters import CounterField
from lossreel.training.history import RunHistory

_TRAINING_STYLE: ArtistStyle = {"linewidth": 2.3}
_TEST_STYLE: ArtistStyle = {"linewidth": 1.5, "dashes": (3, 1.8)}
_COUNTER_WIDTH = 92  # canvas units that one run's counter requires
_MAX_COUNTER_COUNT = 6


@dataclass(frozen=True)
class _Curve:
    """The finite values of a training or test loss."""

    history: RunHistory
    is_test: bool
    color: str
    steps: IntArray
    values: FloatArray

    def find_index(self, step: int) -> int:
        """Return the index of the last value at or before `step`, or -1."""
        return int(self.steps.searchsorted(step, "right")) - 1

    def has_overflowed(self, step: int) -> bool:
        return self.history.diverged and (not len(self.steps) or step > self.steps[-1])


class LossPanel(Panel):
    _box: Box

    @classmethod
    def get_legend_entries(cls, context: RenderContext) -> list[LegendEntry]:
        if not any(history.loss and history.loss.test is not None for history in context.histories):
            return []
        is_single = len(context.histories) == 1
        color = context.get_run_color(context.histories[0]) if is_single else context.theme.muted
        return [
            (context.messages["training"], {"color": color, **_TRAINING_STYLE}),
            (context.messages["test"], {"color": context.theme.foreground if is_single else color, **_TEST_STYLE}),
        ]

    def draw_background(self, canvas: Canvas) -> None:
        context, self._scale = self.context, self.context.loss_scale
        self._limits = AxisLimits(
            (context.first_step, max(context.first_step + 1, context.last_step)), self._scale.limits
        )
        self._curves = [curve for history in self.histories for curve in self._collect_curves(history)]
        self._draw_axes(canvas)
        self._create_counters(canvas)
        self._label_off_scale_peak(canvas)
        self._heads = {
            curve.history: [
                sprites.make_dot_sprite(self.palette, self.size, curve.color, size * self.scale, shape)
                for shape, size in (("o", 8), ("^", 9), ("v", 9), ("X", 11))
            ]
            for curve in self._curves
            if not curve.is_test
        }
        # Let a curve along the bottom or the sides keep its full width.
        box, lines = self._box, []
        bounds = box.left, self.size[1] - box.top - box.height, box.width, box.height
        clip_box = Bbox.from_bounds(*bounds).padded(2 * self.scale)
        for curve in sorted(self._curves, key=lambda curve: not curve.is_test):
            xs, ys = box.to_positions(self._limits, np.column_stack(self._decimate(curve))).T / self.scale
            line_style = {"color": curve.color, "solid_capstyle": "round", "clip_box": clip_box}
            lines.append(
                line := canvas.draw_line(xs, ys, **line_style | (_TEST_STYLE if curve.is_test else _TRAINING_STYLE))
            )
            if len(self.histories) > _MAX_COUNTER_COUNT:
                line.set_linewidth(0.75 * line.get_linewidth())
        self._finished = self.palette.quantize(canvas.render_pixels())
        for line in lines:
            line.set_visible(False)

    def _collect_curves(self, history: RunHistory) -> list[_Curve]:
        assert history.loss
        color, curves = self.context.get_run_color(history), []
        test_color = self.theme.foreground if len(self.context.histories) == 1 else color
        for is_test, values in ((False, self._scale.get_values(history.loss)), (True, history.loss.test)):
            if values is not None:
                is_finite = np.isfinite(values)
                curves.append(
                    _Curve(
                        history,
                        is_test,
                        test_color if is_test else color,
                        history.loss.steps[is_finite],
                        values[is_finite],
                    )
                )
        return curves

    def _draw_axes(self, canvas: Canvas) -> None:
        has_penalty = any(history.loss and any(history.loss.penalty) for history in self.histories)
        if self._scale.excludes_penalty and has_penalty:
            name = self.messages["data_loss_per_point"]
        else:
            name = self.messages["loss_per_point" if self._scale.is_per_point else "loss"]
        ticks, full_name, note, self._caption = None, name, "", ""
        if self._scale.is_log:
            ticks = compute_log_ticks(self._limits.y, int(np.clip((canvas.height - 70) / 34, 3, 6)))
            full_name, note = (self.messages["log_scale"].format(text).strip() for text in (name, ""))
        # A name that is longer than the axis takes two lines, or else becomes a caption above the chart.
        max_length = canvas.height - counters.HEIGHT
        if canvas.measure_text(full_name, style.LABEL_FONT_SIZE) <= max_length - X_GUTTER:
            y = Axis(full_name, ticks)
        elif max(canvas.measure_text(line, style.MIN_FONT_SIZE) for line in (name, note)) <= max_length:
            y = Axis(name, ticks, note=note)
        else:
            y, self._caption = Axis("", ticks), full_name
        x = Axis(self.messages["step"], is_integer=True)
        self._box = draw_axes(canvas, self._limits, x, y, top=counters.HEIGHT, bottom=canvas.height, is_chart=True)

    def _create_counters(self, canvas: Canvas) -> None:
        available_width = (self._box.left + self._box.width) / self.scale - 8
        if self._caption:
            canvas.draw_text(8, counters.HEIGHT - 8, self._caption, style.TICK_FONT_SIZE, max_width=available_width)
            available_width -= canvas.measure_text(self._caption, style.TICK_FONT_SIZE) + 8
        is_single = len(self.histories) == 1
        self._counted = [curve for curve in self._curves if is_single or not curve.is_test]
        required_width = len(self._counted) * _COUNTER_WIDTH * (1.5 if is_single else 1)
        if len(self._counted) > _MAX_COUNTER_COUNT or (
            required_width > available_width and (self._caption or not is_single)
        ):
            self._counted = []
        high = self._limits.y[1]
        self._max_fixed = 10 ** min(high, 6) if self._scale.is_log else max(map(abs, self._limits.y))
        shown = np.concatenate([curve.values[-1:] for curve in self._curves])
        # Enough decimals for three digits of the typical final value, within a field of bounded width.
        exponent = math.floor(math.log10(min(float(abs(shown).min()) if len(shown) else 1, self._max_fixed) or 1))
        self._decimals = int(np.clip(2 - exponent, 0, max(0, min(6, 4 - math.floor(math.log10(self._max_fixed))))))
        fields = []
        for curve in self._counted:
            widest_text = max(
                (self._format_value(curve, step) for step in self._get_shown_steps(curve.history)), key=len
            )
            if not is_single:
                fields.append(CounterField("", widest_text, curve.color))
            elif len(self._curves) > 1:
                fields.append(CounterField(self.messages["test" if curve.is_test else "training"], widest_text))
            else:
                fields.append(
                    CounterField(self.messages["mean_loss" if self._scale.is_per_point else "loss"], widest_text)
                )
        # At the left, the counters keep the rectangle that a GIF stores for each frame small.
        span = self._box.left / self.scale, (self._box.left + self._box.width) / self.scale
        self._counters = counters.Counters(canvas, span, fields, is_left_aligned=not self._caption)

    def _get_shown_steps(self, history: RunHistory) -> list[int]:
        return [int(history.steps[history.find_snapshot(step)]) for step in self.context.steps]

    def _label_off_scale_peak(self, canvas: Canvas) -> None:
        """Write the largest value of a run that did not diverge, if it is above the chart."""
        peaks = [
            (curve.values.max(), curve.steps[curve.values.argmax()])
            for curve in self._curves
            if len(curve.values) and not curve.history.diverged
        ]
        value, step = max(peaks, default=(-np.inf, 0))
        if self._scale.to_coordinates(np.array(value)) > self._limits.y[1]:
            x = self._box.to_positions(self._limits, np.array([step, 0]))[0] / self.scale
            text = self.messages["off_scale"].format(format_significant(value))
            is_on_left = x < canvas.width / 2
            x += 24 if is_on_left else -12
            canvas.draw_text(
                x,
                counters.HEIGHT + 13,
                text,
                style.TICK_FONT_SIZE,
                max_width=(canvas.width - x if is_on_left else x) - 4,
                ha="left" if is_on_left else "right",
                color=self.theme.muted,
                bbox={"color": self.theme.background, "pad": 1},
            )

    def _decimate(self, curve: _Curve) -> tuple[FloatArray, FloatArray]:
        """Return the curve with no more detail than pixels can show: a long one becomes its maxima and minima."""
        low, high = self._limits.y
        steps, heights = curve.steps, np.minimum(self._scale.to_coordinates(curve.values), high + 1e3 * (high - low))
        if len(steps) <= 4 * self._box.width:
            return steps, heights
        starts = np.linspace(0, len(steps) - 1, 2 * self._box.width).astype(int)
        extremes = np.array([np.maximum.reduceat(heights, starts), np.minimum.reduceat(heights, starts)])
        return np.repeat(steps[starts], 2), extremes.T.ravel()

    def _format_value(self, curve: _Curve, step: int) -> str:
        """Return a fixed number of decimals, except where those would show no digit or too many."""
        if curve.has_overflowed(step):
            return "∞"
        assert curve.history.loss
        index = curve.find_index(step)
        # The test loss is measured at fewer steps, so its counter keeps the latest value.
        if index < 0 or (not curve.is_test and curve.steps[index] != step):
            return "–"
        value = float(curve.values[index])
        if len(self.histories) > 1 and self._scale.to_coordinates(curve.values[index]) > self._limits.y[1]:
            return "↑"
        if not value or 10.0**-self._decimals <= abs(value) <= self._max_fixed < 1e7:
            return f"{value:.{self._decimals}f}".replace("-", "−")
        return format_significant(value, 3 if abs(value) > 1 else 1).replace("-", "−")

    def draw(self, step: int) -> UInt8Array:
        frame = self.background.copy()
        self._draw_steps(
            frame, {history: int(history.steps[history.find_snapshot(step)]) for history in self.histories}
        )
        return frame

    def update(self, frame: UInt8Array, snapshot: int) -> None:
        frame[:] = self.draw(int(self.history.steps[snapshot]))

    def _reveal_curves(self, frame: UInt8Array, step: int) -> None:
        """Copy the curves up to `step` into `frame`."""
        column = int(self._box.to_pixels(self._limits, np.array([step, 0]))[0])
        margin = math.ceil(_TRAINING_STYLE["linewidth"] * self.scale / 2) + 1
        start = max(0, column - margin)
        frame[:, :start] = self._finished[:, :start]
        # Later steps reach into the last columns, so there each curve is limited to the rows of its earlier steps.
        first_step = step - 2 * (margin + 1) * (self._limits.x[1] - self._limits.x[0]) / self._box.width
        for curve in self._curves:
            first_index, last_index = max(0, curve.find_index(math.floor(first_step))), curve.find_index(step)
            if last_index < 0:
                continue
            recent = slice(first_index, last_index + 1 + curve.is_test)
            heights = self._scale.to_coordinates(curve.values[recent])
            # A test loss is measured at few steps, so its last segment is cut at `step`.
            heights = np.append(heights[:-1], np.interp(step, curve.steps[recent], heights))
            heights = np.clip([heights.max(), heights.min()], *self._limits.y)
            top, bottom = self._box.to_pixels(self._limits, np.column_stack([np.zeros(2), heights]))[:, 1].tolist()
            area = slice(max(0, top - margin), bottom + margin + 1), slice(start, column + margin)
            frame[area] = self._finished[area]

    def _draw_steps(self, frame: UInt8Array, steps: dict[RunHistory, int]) -> None:
        """Draw each run at its own step, which is earlier than the others' if it has no later snapshot."""
        self._reveal_curves(frame, max(steps.values()))
        for curve in self._curves:
            if not curve.is_test and (index := curve.find_index(step := steps[curve.history])) >= 0:
                height, (bottom, top) = self._scale.to_coordinates(curve.values[index]), self._limits.y
                dot, up, down, cross = self._heads[curve.history]
                sprite = (
                    cross if curve.has_overflowed(step) else up if height > top else down if height < bottom else dot
                )
                pixels = self._box.to_pixels(
                    self._limits, np.array([[curve.steps[index], np.clip(height, bottom, top)]])
                )
                self.palette.paint(frame, sprite.stamp(pixels))
        self._counters.draw(frame, *(self._format_value(curve, steps[curve.history]) for curve in self._counted))
