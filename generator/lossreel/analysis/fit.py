"""The quality of one trained run, apart from whether it meets the goal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lossreel.analysis.criterion import GOAL_MARGIN, SuccessCriterion
from lossreel.analysis.generalization import (
    MIN_LOSS_RISE,
    MIN_OVERFIT_GAP,
    LossRise,
    ScoreEstimate,
    apply_median_filter,
    detect_error_increase,
    detect_overfitting,
    detect_score_gap,
    estimate_score,
    find_test_loss_rise,
)
from lossreel.analysis.linear import is_linear
from lossreel.arrays import FloatArray, IntArray
from lossreel.datasets.neighbors import compute_neighbor_baseline, predict_by_neighbors
from lossreel.nn.mlp import MLP
from lossreel.training.run import TrainedRun
from lossreel.training.task import Task

type Weakness = Literal[
    "overfit", "missed_class", "outliers", "test_at_baseline", "near_baseline", "noisy_data", "low_goal"
]

NEAR_BASELINE_GAIN = 0.1
MAX_OUTLIER_FRACTION = 0.02
MIN_LARGE_TEST_COUNT = 200
_MIN_OUTLIER_SAMPLE_COUNT = 20
_MAX_OUTLIER_SCORE = 0.99  # above this R², even the largest residual is small
_MIN_TEST_OUTLIER_RATIO = 10  # absolute residual, relative to the median
_MAX_TEST_OUTLIER_FRACTION = 1 / 3
_MIN_SAMPLES_PER_COEFFICIENT = 10


@dataclass(frozen=True)
class OutlierExclusion:
    count: int
    remaining_score: float  # R² of the other samples


@dataclass(frozen=True)
class FitAssessment:
    test: ScoreEstimate | None
    has_score_gap: bool
    is_gap_significant: bool
    is_test_at_baseline: bool  # the test score is no higher than that of the best constant prediction
    can_overfit: bool
    is_overfit: bool
    test_loss_rise: LossRise | None  # see find_fitting_rise
    has_test_loss_spike: bool  # the lowest test loss is a spike, so `test_loss_rise` is of the filtered curve
    missed_classes: tuple[int, ...]  # of which no training point is right
    weak_classes: tuple[int, ...]  # with under half the overall accuracy, but not missed
    outlier_count: int  # for regression; see count_outliers
    test_outliers: OutlierExclusion | None  # for regression, if they explain a score gap
    neighbor_test_score: float | None  # if the neighbors have the same score gap; see is_gap_shared
    weakness: Weakness | None

    @property
    def is_test_sample_small(self) -> bool:
        return self.test is not None and self.test.count < MIN_LARGE_TEST_COUNT


def assess_fit(run: TrainedRun, criterion: SuccessCriterion) -> FitAssessment:
    """Assess the last step of `run`, which must not have diverged."""
    task, score, class_scores = run.experiment.task, float(run.score[-1]), run.class_scores[-1]
    residuals = None if task.has_classes else run.predict(run.samples.X) - run.samples.y
    test, is_test_at_baseline = None, False
    if samples := run.test_samples:
        test_predictions = run.predict(samples.X)
        test = estimate_score(task, samples.y, test_predictions)
        baseline = np.mean(samples.y == np.bincount(run.samples.y).argmax()) if task.has_classes else 0.0
        is_test_at_baseline = bool(test.value <= baseline < 1)
    has_score_gap, test_outliers = bool(test and detect_score_gap(score, test)), None
    if samples and has_score_gap and not task.has_classes:
        test_outliers = exclude_outliers(task, samples.y, test_predictions)
    if test_outliers and test_outliers.remaining_score > 0:
        is_test_at_baseline = False
    rise = None if run.test_curve is None else find_fitting_rise(run.test_curve, run.data_loss)
    is_gap_significant = bool(test and detect_overfitting(score, test, has_loss_rise=rise is not None))
    # The same test samples scored far better at an earlier step, so their choice cannot explain a large rise.
    has_large_rise = rise is not None and rise.is_large
    if samples and is_gap_significant and residuals is not None and not has_large_rise:
        is_gap_significant = detect_error_increase(residuals, test_predictions - samples.y)
    neighbor_test_score = find_shared_gap_score(run, test) if test and has_score_gap and not has_large_rise else None
    # After a poor training fit, or where outliers explain it, a gap is overfitting only if training made it worse.
    is_gap_unexplained = is_close_fit(score, criterion.baseline_score) and not is_gap_due_to_outliers(
        score, test_outliers
    )
    has_capacity = can_overfit(run.experiment.network, len(run.samples))
    is_overfit = (
        is_gap_significant
        and (is_gap_unexplained or rise is not None)
        and not is_underfit(score, run.experiment.data.neighbor_score)
        and neighbor_test_score is None
        and has_capacity
    )
    missed_classes = tuple(np.flatnonzero(class_scores == 0).tolist())
    outlier_count = count_outliers(residuals) if residuals is not None and score <= _MAX_OUTLIER_SCORE else 0
    return FitAssessment(
        test=test,
        has_score_gap=has_score_gap,
        is_gap_significant=is_gap_significant,
        is_test_at_baseline=is_test_at_baseline,
        can_overfit=has_capacity,
        is_overfit=is_overfit,
        test_loss_rise=rise,
        has_test_loss_spike=run.test_curve is not None and detect_minimum_spike(run.test_curve),
        missed_classes=missed_classes,
        weak_classes=tuple(np.flatnonzero((class_scores > 0) & (class_scores < score / 2)).tolist()),
        outlier_count=outlier_count,
        test_outliers=test_outliers,
        neighbor_test_score=neighbor_test_score,
        weakness=classify_weakness(
            score,
            criterion.baseline_score,
            run.experiment.data.neighbor_score,
            is_overfit=is_overfit,
            misses_class=bool(missed_classes),
            has_outliers=bool(outlier_count),
            is_test_at_baseline=is_test_at_baseline,
        ),
    )


def can_overfit(network: MLP, sample_count: int) -> bool:
    """Return False for a linear `network` with at least _MIN_SAMPLES_PER_COEFFICIENT samples per free coefficient."""
    coefficient_count = (network.layer_sizes[0] + 1) * max(1, network.layer_sizes[-1] - 1)
    return not is_linear(network) or sample_count < _MIN_SAMPLES_PER_COEFFICIENT * coefficient_count


def is_gap_due_to_outliers(training_score: float, test_outliers: OutlierExclusion | None) -> bool:
    """Return whether the test score without `test_outliers` is within MIN_OVERFIT_GAP of `training_score`."""
    return test_outliers is not None and training_score - test_outliers.remaining_score <= MIN_OVERFIT_GAP


def is_gap_shared(training_score: float, test: ScoreEstimate, neighbor_gap: float) -> bool:
    """Return whether `neighbor_gap` exceeds MIN_OVERFIT_GAP and half the score gap, whose rest is not significant.

    `neighbor_gap` is the neighbors' leave-one-out score minus their test score, so it is due to the split alone.
    """
    is_large = neighbor_gap > max(MIN_OVERFIT_GAP, (training_score - test.value) / 2)
    return is_large and not detect_overfitting(training_score - neighbor_gap, test)


def find_shared_gap_score(run: TrainedRun, test: ScoreEstimate) -> float | None:
    """Return the neighbors' score on the test rows of a file, if they share the score gap of `run`."""
    dataset, samples = run.experiment.data, run.test_samples
    if not samples or not dataset.has_test_split:
        return None
    score = float(run.experiment.task.compute_score(predict_by_neighbors(run.samples, samples.X), samples.y))
    return score if is_gap_shared(float(run.score[-1]), test, dataset.neighbor_score - score) else None


def compute_neighbor_score(run: TrainedRun) -> float:
    """Return the nearest-neighbor score on the training points of `run`."""
    dataset = run.experiment.data
    is_cached = dataset.has_test_split or run.data_seed == dataset.reference_seed
    return dataset.neighbor_score if is_cached else compute_neighbor_baseline(run.samples).score


def detect_minimum_spike(loss: FloatArray) -> bool:
    """Return whether the minimum of the median-filtered `loss` exceeds that of `loss` by over MIN_LOSS_RISE."""
    loss = loss[np.isfinite(loss)]
    return bool(len(loss) and apply_median_filter(loss).min() > (1 + MIN_LOSS_RISE) * loss.min())


def find_fitting_rise(test_loss: FloatArray, training_loss: FloatArray) -> LossRise | None:
    """Return the rise of `test_loss` that is due to fitting, if any. A minimum that is a spike is filtered out."""
    if detect_minimum_spike(test_loss):
        test_loss = apply_median_filter(test_loss)
    rise = find_test_loss_rise(np.arange(len(test_loss)), test_loss)
    return rise if rise and is_rise_due_to_fitting(rise, training_loss) else None


def is_rise_due_to_fitting(rise: LossRise, training_loss: FloatArray) -> bool:
    """Return whether the test loss first fell, and the last tenth of `training_loss` is below both ends of `rise`."""
    late_loss = training_loss[-max(1, len(training_loss) // 10) :].max()
    return bool(rise.best_step > 0 and late_loss < min(training_loss[rise.best_step], rise.final_loss))


def count_outliers(residuals: FloatArray) -> int:
    """Return how few samples hold over half of the squared error, or 0 if that takes over MAX_OUTLIER_FRACTION."""
    errors = np.sort(np.square(residuals))[::-1]
    count = int(np.searchsorted(errors.cumsum(), errors.sum() / 2, "right")) + 1
    is_few = len(errors) >= _MIN_OUTLIER_SAMPLE_COUNT and count <= max(1, MAX_OUTLIER_FRACTION * len(errors))
    return count if is_few else 0


def exclude_outliers(task: Task, y: FloatArray | IntArray, predictions: FloatArray) -> OutlierExclusion | None:
    """Return the score without the few extreme residuals that hold over half of the squared error, if there are any."""
    errors = np.square(predictions - y)
    is_outlier = errors > _MIN_TEST_OUTLIER_RATIO**2 * np.median(errors)
    count, remaining_y = int(is_outlier.sum()), y[~is_outlier]
    is_few = count <= max(1, _MAX_TEST_OUTLIER_FRACTION * len(y))
    if not is_few or errors[is_outlier].sum() <= errors.sum() / 2 or not np.ptp(remaining_y):
        return None
    return OutlierExclusion(count, float(task.compute_score(predictions[~is_outlier], remaining_y)))


def is_close_fit(score: float, baseline_score: float) -> bool:
    """Return whether `score` removes at least half of the error of the best constant prediction."""
    return score >= (1 + baseline_score) / 2


def is_underfit(score: float, neighbor_score: float) -> bool:
    """Return whether the training `score` is over GOAL_MARGIN below the leave-one-out `neighbor_score`."""
    return neighbor_score > score + GOAL_MARGIN + 1e-6


def classify_weakness(
    score: float,
    baseline_score: float,
    neighbor_score: float,
    *,
    is_overfit: bool,
    misses_class: bool,
    has_outliers: bool,
    is_test_at_baseline: bool,
) -> Weakness | None:
    """Return the most serious reason why a run with training `score` needs a caveat, if there is one."""
    if is_overfit:
        return "overfit"
    if misses_class:
        return "missed_class"
    if not is_close_fit(score, baseline_score):
        if has_outliers:
            return "outliers"
        if score - baseline_score < NEAR_BASELINE_GAIN:
            return "near_baseline"
        return "low_goal" if is_underfit(score, neighbor_score) else "noisy_data"
    return "test_at_baseline" if is_test_at_baseline else None
