"""The static figures of a report."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
lazy from PIL import Image

from lossreel.analysis.diagnosis import get_milestones
from lossreel.analysis.results import AnalysisResults
from lossreel.animation.settings import AnimationSettings
from lossreel.arrays import UInt8Array, pack_colors
from lossreel.background import BackgroundJobs
from lossreel.datasets.axis_limits import AxisLimits
from lossreel.formatting import format_options
from lossreel.progress import ProgressCallback, ignore_progress, track_progress
from lossreel.training.history import RunHistory
from lossreel.training.network_history import build_final_history, build_history
lazy from lossreel.plotting.canvas import use_plot_style
lazy from lossreel.plotting.figures import charts, diagram, evaluation, intervals, maps
lazy from lossreel.plotting.figures.context import MAX_PHONE_WIDTH, PIXEL_DENSITY, FigureContext

type FigurePlotter = Callable[[FigureContext], UInt8Array]
type _NamedPlotters = Iterator[tuple[str, FigurePlotter]]

GRID_DOTS = 50  # per axis of grid.png
_EXERCISE_LIMITS = AxisLimits((-10, 10), (-10, 10))
_EXACT_COLOR_COUNT, _QUANTIZED_COLOR_COUNT = 32, 96
_THUMBNAIL_COUNTS = (8, 4)  # that fill whole rows
_EFFECT_COLOR_KEYS = {"better": "success", "worse": "stuck", "unclear": "neutral"}


def write_figure(
    figure_directory: Path,
    name: str,
    plot: FigurePlotter,
    settings: AnimationSettings,
    on_progress: ProgressCallback = ignore_progress,
) -> None:
    """Write the result of `plot` as `name`.png in `figure_directory`, in the theme and language of `settings`.

    A figure that is too wide to read on a phone also gets `name`-narrow.png.
    """
    context = FigureContext(settings.theme, settings.figure_messages)
    with use_plot_style(settings.theme):
        pixels = plot(context)
        _write_png(figure_directory / f"{name}.png", pixels)
        if pixels.shape[1] > PIXEL_DENSITY * MAX_PHONE_WIDTH:
            _write_png(figure_directory / f"{name}-narrow.png", plot(replace(context, is_narrow=True)))
    on_progress(1)


def _write_png(path: Path, pixels: UInt8Array) -> None:
    """Write a palette PNG. The most frequent colors stay exact, because quantization merges similar pale fills."""
    packed = pack_colors(pixels)
    # A figure has far fewer runs of one color than pixels.
    flat = packed.reshape(-1)
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    lengths = np.diff(starts, append=len(flat))
    colors, color_by_run = np.unique_inverse(flat[starts])
    counts = np.bincount(color_by_run, lengths)
    rgb = (colors[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
    # Maximum coverage does not weight a color by its frequency, so each distinct color is quantized only once.
    quantized = Image.fromarray(rgb[None]).quantize(_QUANTIZED_COLOR_COUNT, Image.Quantize.MAXCOVERAGE)
    palette, exact = quantized.getpalette() or [], counts.argsort(kind="stable")[-_EXACT_COLOR_COUNT:]
    index_by_color = np.array(quantized)[0]
    index_by_color[exact] = len(palette) // 3 + np.arange(len(exact))
    palette += rgb[exact].ravel().tolist()
    image = Image.fromarray(index_by_color[color_by_run].repeat(lengths).reshape(packed.shape))
    image.putpalette(palette)
    image.save(path)


def start_static_figures(
    analysis: AnalysisResults, settings: AnimationSettings, output_directory: Path, executor: Executor | None
) -> Callable[[], list[str]]:
    """Queue the figures that apply to `analysis` in `executor`, to be written under `output_directory`.

    Returns a function that writes those that `executor` has not started, and returns the names of all.
    """
    plotters = dict(chain(_iter_maps(analysis, settings), _iter_charts(analysis, settings)))
    jobs = BackgroundJobs(
        executor, [partial(write_figure, output_directory / "figures", *item, settings) for item in plotters.items()]
    )

    def finish_figures() -> list[str]:
        with track_progress("Drawing the static figures", len(plotters)) as on_progress:
            jobs.get_results(on_progress)
        return list(plotters)

    return finish_figures


def _iter_maps(analysis: AnalysisResults, settings: AnimationSettings) -> _NamedPlotters:
    run, network = analysis.primary_run, analysis.variant.experiment.network
    history = build_history(run, settings.figure_messages).apply_limits(settings.xlim, settings.ylim)
    yield "data", partial(maps.plot_history_samples, history)
    yield "network", partial(diagram.plot_network_diagram, network.layer_sizes, network.activation_name)
    if len(thumbnails := list(_iter_typical_failures(analysis, settings, history.samples.class_names))) > 1:
        yield "failures", partial(maps.plot_snapshots, thumbnails)
    if run.diverged:
        return
    if history.task.has_classes and history.projection.dimension == 2:
        if run.experiment.data.is_reference_ring and not (settings.xlim or settings.ylim):
            history = history.apply_limits(_EXERCISE_LIMITS.x, _EXERCISE_LIMITS.y)
        yield "grid", partial(maps.plot_prediction_grid, history, GRID_DOTS)
    else:
        yield "grid", partial(maps.plot_final_prediction, history)
    splits = {"training": run.samples} | ({"test": run.test_samples} if run.test_samples else {})
    if not history.task.has_classes:
        values = {name: (samples.y, run.predict(samples.X)) for name, samples in splits.items()}
        yield "predictions", partial(evaluation.plot_predicted_against_true, values)
    elif history.projection.is_slice:
        samples = splits.get("test", run.samples)
        yield (
            "confusion",
            partial(evaluation.plot_confusion_matrix, samples.y, run.predict(samples.X), samples.class_names),
        )


def _iter_charts(analysis: AnalysisResults, settings: AnimationSettings) -> _NamedPlotters:
    messages, sweep, curves = settings.figure_messages, analysis.sweep, analysis.sweep.curves
    featured = {role: (messages["marked"].format(run.seed), run.loss) for role, run in analysis.featured.items()}
    is_stuck = sweep.is_stuck[: len(curves.seeds)]
    yield "sweep", partial(charts.plot_loss_curves, curves.steps, curves.loss, is_stuck, featured)
    if (continuation := analysis.continuation) and continuation.escaped:
        counts, milestones = continuation.is_met.sum(0), get_milestones(analysis.variant.experiment)
        yield "escapes", partial(charts.plot_escapes, continuation.steps, counts, continuation.examined, milestones)
    run, claims = analysis.primary_run, analysis.claims
    if claims.fit and (claims.is_overfit or claims.test_loss_rise):
        losses = np.arange(len(run.loss)), run.data_loss, run.test_curve
        mark_minimum = not claims.fit.has_test_loss_spike
        yield "generalization", partial(charts.plot_train_test_loss, *losses, mark_minimum=mark_minimum)
    if analysis.variant_results:
        rows = [
            intervals.IntervalRow(
                format_options(result.options) if result.options else messages["as_it_is"],
                result.failure_rate,
                # Identical runs are not a sample. Of the changes, only `init_scale` makes the seed matter.
                result.interval if claims.seed_effects or result.option == "init_scale" else (result.failure_rate,) * 2,
                _EFFECT_COLOR_KEYS[result.effect] if result.options else "baseline",
            )
            for result in analysis.variant_results
        ]
        yield "remedies", partial(intervals.plot_failure_rates, rows)


def _iter_typical_failures(
    analysis: AnalysisResults, settings: AnimationSettings, class_names: tuple[str, ...]
) -> Iterator[tuple[RunHistory, int, str]]:
    """Yield the arguments of `plot_snapshots` for stuck runs, evenly spaced in rank from the best to the worst."""
    messages, experiment, curves = settings.figure_messages, analysis.variant.experiment, analysis.sweep.curves
    rows = np.flatnonzero(analysis.sweep.is_stalled[: len(curves.seeds)])
    rows = rows[np.argsort(-curves.score[rows, -1], kind="stable")]
    count = next((count for count in _THUMBNAIL_COUNTS if count <= len(rows)), len(rows))
    for row in rows[np.rint(np.linspace(0, len(rows) - 1, count)).astype(int)]:
        seed, score = int(curves.seeds[row]), float(curves.score[row, -1])
        history = build_final_history(experiment, seed, curves.parameters[row])
        history = replace(history, samples=replace(history.samples, class_names=class_names))
        if experiment.task.has_classes:
            caption = messages["thumbnail"].format(seed=seed, wrong=round((1 - score) * len(history.samples)))
        else:
            caption = messages["thumbnail_r2"].format(seed=seed, score=experiment.task.format_score(score))
        yield history.apply_limits(settings.xlim, settings.ylim), 0, caption
