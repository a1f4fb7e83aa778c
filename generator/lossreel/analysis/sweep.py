"""The failure rate of training over a range of seeds."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lossreel.analysis.criterion import SuccessCriterion
from lossreel.analysis.statistics import compute_wilson_interval
from lossreel.arrays import BoolArray, FloatArray, IntArray
from lossreel.progress import ProgressCallback
from lossreel.training.experiment import Experiment
from lossreel.training.multi_run import MultiRunResult, detect_divergence, train_runs_in_two_processes

NEAR_MISS_POINTS = 2
NEAR_MISS_R2 = 0.01
_MAX_CURVE_COUNT = 2_000
_MAX_KEPT_PARAMETERS = 15_000_000


@dataclass(frozen=True)
class SweepResult:
    """Each array has one entry for each seed, measured at the last step."""

    goal: SuccessCriterion
    seeds: IntArray
    score: FloatArray
    class_scores: FloatArray  # (runs, classes)
    is_stuck: BoolArray
    is_diverged: BoolArray  # a subset of is_stuck
    is_near_miss: BoolArray  # a subset of is_stalled
    shortfall: FloatArray  # how many more points had to be right; for regression, how much more R² was needed
    curves: MultiRunResult  # the first runs by step, if requested

    @property
    def runs(self) -> int:
        return len(self.seeds)

    @property
    def stuck(self) -> int:
        return int(self.is_stuck.sum())

    @property
    def diverged(self) -> int:
        return int(self.is_diverged.sum())

    @property
    def mostly_diverges(self) -> bool:
        """Whether most of the stuck runs diverged."""
        return 2 * self.diverged > self.stuck

    @property
    def is_stalled(self) -> BoolArray:
        """Stuck without having diverged."""
        return self.is_stuck & ~self.is_diverged

    @property
    def near_misses(self) -> int:
        return int(self.is_near_miss.sum())

    @property
    def missed_class_count(self) -> int:
        """The number of stalled runs that get no point of a required class right."""
        return int((self.is_stalled & self.goal.detect_missed_class(self.class_scores)).sum())

    @property
    def interval(self) -> tuple[float, float]:
        return compute_wilson_interval(self.stuck, self.runs)


def do_most_runs_succeed(sweep: SweepResult) -> bool:
    return 2 * sweep.stuck < sweep.runs


def do_most_runs_fail(sweep: SweepResult) -> bool:
    return 2 * sweep.stuck > sweep.runs


def run_sweep(
    experiment: Experiment,
    seeds: range,
    criterion: SuccessCriterion,
    on_progress: ProgressCallback,
    *,
    curves: bool = False,
    with_test: bool = False,
    executor: Executor | None = None,
) -> SweepResult:
    """Train a run for each of `seeds` and judge it by `criterion`.

    With `curves`, keep the first runs' metrics by step, and with `with_test` also their final test metrics.
    The runs are shared with `executor`, if given.
    """
    curve_count = min(_MAX_CURVE_COUNT, _MAX_KEPT_PARAMETERS // experiment.network.parameter_count) if curves else 0
    # Denser at the start, where the loss changes fastest.
    steps = np.rint(np.linspace(0, 1, 49) ** 1.6 * experiment.steps).astype(int).tolist()
    parts = (
        train_runs_in_two_processes(
            experiment,
            seeds[:curve_count],
            on_progress,
            executor,
            steps=steps,
            keep_parameters=True,
            with_test=with_test,
        ),
        train_runs_in_two_processes(experiment, seeds[curve_count:], on_progress, executor),
    )
    score = np.concatenate([part.score[:, -1] for part in parts])
    class_scores = np.concatenate([part.class_scores[:, -1] for part in parts])
    is_diverged = np.concatenate([detect_divergence(part.loss)[:, -1] for part in parts])
    is_stuck = is_diverged | ~criterion.accepts_scores(score, class_scores)
    shortfall, is_near = _measure_shortfall(experiment, criterion, score, class_scores)
    return SweepResult(
        goal=criterion,
        seeds=np.array(seeds),
        score=score,
        class_scores=class_scores,
        is_stuck=is_stuck,
        is_diverged=is_diverged,
        is_near_miss=is_stuck & ~is_diverged & is_near,
        shortfall=shortfall,
        curves=parts[0],
    )


def _measure_shortfall(
    experiment: Experiment, criterion: SuccessCriterion, score: FloatArray, class_scores: FloatArray
) -> tuple[FloatArray, BoolArray]:
    """Return each run's shortfall, and whether it is small enough for a near miss."""
    beats_baseline = score > criterion.baseline_score
    if not experiment.task.has_classes:
        shortfall = criterion.score - score
        return shortfall, beats_baseline & (shortfall <= NEAR_MISS_R2)
    count = experiment.data.training_count
    required_count = criterion.count_required_correct(count)
    missing_counts: FloatArray = np.rint(required_count - score * count)
    shortfall = missing_counts.clip(min=1)
    is_near = shortfall <= NEAR_MISS_POINTS
    if criterion.required_classes is not None:  # a run that ignores a class is not close, however rare the class
        is_near &= beats_baseline & ~criterion.detect_missed_class(class_scores)
    return shortfall, is_near
