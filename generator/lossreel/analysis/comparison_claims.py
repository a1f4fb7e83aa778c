"""What a comparison may claim. A variant is ranked above another only by an exact test on paired seeds."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from math import comb, sqrt
from typing import Literal

import numpy as np

from lossreel.analysis.comparison import ComparisonResults, SeedOutcomes, VariantOutcome
from lossreel.analysis.generalization import MIN_OVERFIT_GAP
from lossreel.analysis.statistics import compute_mcnemar_p_value
from lossreel.arrays import FloatArray
from lossreel.training.run import TrainedRun

type Metric = Literal["failure", "test_score", "speed"]
type Finding = Metric | Literal["overfitting", "none"]
# One key for each variant. Two variants are comparable if their keys are equal and not None.
type GroupKeys = Sequence[Hashable]

SIGNIFICANCE = 0.05
METRICS: tuple[Metric, ...] = ("failure", "test_score", "speed")  # in order of precedence for the finding
MIN_SCORE_DIFFERENCE = 0.005  # a smaller one can be significant over many seeds, but does not matter
MIN_SPEED_RATIO = 1.1
# Varying one of these changes what the test points are drawn from.
_TEST_DISTRIBUTION_OPTIONS = ("data", "noise", "classes", "label", "test_fraction", "data_seed")


@dataclass(frozen=True)
class PairedWin:
    """Evidence that variant `winner` is better than variant `loser`."""

    winner: int
    loser: int
    win_count: int  # seeds on which `winner` is better
    loss_count: int
    winner_median: float  # for steps, over the seeds on which both succeed; for scores, over the variant's own
    loser_median: float


@dataclass(frozen=True)
class Ranking:
    leaders: list[int]  # each beats all of `beaten`, and none beats another
    beaten: list[int]
    tied: list[int]  # the other comparable variants, with no clear difference from the best leader
    largest_win: PairedWin  # of the best leader


@dataclass(frozen=True)
class Overfitting:
    """Variant `win.loser` is better than `win.winner` on the training points, and no better on the test points."""

    win: PairedWin  # by test score if `is_test_score_lower`, and otherwise by the gap between the two scores
    is_test_score_lower: bool


@dataclass(frozen=True)
class ComparisonClaims:
    has_same_goal: bool
    has_same_steps: bool
    has_same_test_distribution: bool
    has_same_points: bool  # in the pictured runs
    has_same_start: bool
    has_same_target: bool
    comparable_metrics: list[Metric]  # those with at least one comparable pair
    threshold: float  # for each p-value, after the Bonferroni correction
    score_margin: float  # the minimum difference between median test scores
    rankings: dict[Metric, Ranking]  # only the metrics with a win
    overfitting: Overfitting | None
    finding: Finding
    is_underpowered: bool  # too few seeds for any test to pass
    is_never_met: bool
    is_always_met: bool
    has_one_successful_variant: bool


def assess_comparison(results: ComparisonResults, overrides: Sequence[Mapping[str, object]]) -> ComparisonClaims:
    """Return what `results` support. `overrides` holds the varied options of each variant."""
    outcomes, count = results.outcomes, results.paired_seed_count
    by_seed, runs = [each.by_seed for each in outcomes], [each.run for each in outcomes]
    groups = get_metric_groups(outcomes)
    distributions = [tuple(map(each.get, _TEST_DISTRIBUTION_OPTIONS)) for each in overrides]
    threshold = SIGNIFICANCE / (comb(len(outcomes), 2) * len(METRICS))
    score_margin = max(map(compute_score_margin, runs))
    wins = find_metric_wins(by_seed, count, threshold, score_margin, groups)
    overfitting_groups = [
        None if key is None else distribution
        for key, distribution in zip(groups["test_score"], distributions, strict=True)
    ]
    overfitting = find_overfitting(by_seed, count, threshold, score_margin, overfitting_groups)
    rankings = {metric: rank_variants(wins[metric], groups[metric]) for metric in METRICS if wins[metric]}
    pairs = list(combinations(range(len(outcomes)), 2))
    return ComparisonClaims(
        has_same_goal=len(set(groups["failure"])) == 1,
        has_same_steps=len({run.experiment.steps for run in runs}) == 1,
        has_same_test_distribution=len(set(distributions)) == 1,
        has_same_points=all(np.array_equal(run.samples.X, runs[0].samples.X) for run in runs),
        has_same_start=all(np.array_equal(run.snapshots[0], runs[0].snapshots[0]) for run in runs),
        has_same_target=len({run.samples.target_name for run in runs}) == 1,
        comparable_metrics=[each for each in METRICS if any(_is_comparable(groups[each], *pair) for pair in pairs)],
        threshold=threshold,
        score_margin=score_margin,
        rankings=rankings,
        overfitting=overfitting,
        finding="overfitting" if overfitting else next(iter(rankings), "none"),
        is_underpowered=compute_mcnemar_p_value(count, 0) >= threshold,
        is_never_met=all(each.sweep.is_stuck.all() for each in outcomes),
        is_always_met=not any(each.sweep.stuck for each in outcomes),
        has_one_successful_variant=sum(each.has_success for each in outcomes) == 1,
    )


def get_metric_groups(outcomes: Sequence[VariantOutcome]) -> dict[Metric, GroupKeys]:
    """Return which variants are comparable by each metric.

    Checkpoints scale with the number of steps, so a shorter run would seem faster on the very same trajectory.
    The test scores of a diverging variant cover only the minority of its runs that survive.
    """
    return {
        "failure": [each.effective_goal for each in outcomes],
        "test_score": [
            None if each.is_diverging or each.by_seed.median_test_score is None else True for each in outcomes
        ],
        "speed": [(each.effective_goal, each.run.experiment.steps) if each.has_success else None for each in outcomes],
    }


def compute_score_margin(run: TrainedRun) -> float:
    """Test points that all seeds share are a single sample: its error does not shrink with more seeds.

    1 / sqrt(n) bounds the half-width of the 95% interval of an accuracy on n points.
    """
    samples = run.test_samples
    is_shared = run.experiment.data_seed is not None
    return max(MIN_SCORE_DIFFERENCE, 1 / sqrt(len(samples))) if samples and is_shared else MIN_SCORE_DIFFERENCE


def find_metric_wins(
    by_seed: Sequence[SeedOutcomes],
    count: int,
    threshold: float,
    score_margin: float,
    groups: Mapping[Metric, GroupKeys],
) -> dict[Metric, list[PairedWin]]:
    """Return the wins on the first `count` seeds that are significant and large enough to matter."""
    speed_wins = find_wins([-each.steps_to_goal[:count] for each in by_seed], threshold, groups["speed"])
    test_scores = [each.test_score for each in by_seed]
    return {
        "failure": find_wins([1.0 - each.is_stuck[:count] for each in by_seed], threshold, groups["failure"]),
        "test_score": _find_score_wins(test_scores, count, threshold, score_margin, groups["test_score"]),
        "speed": [win for win in speed_wins if win.loser_median < MIN_SPEED_RATIO * win.winner_median],
    }


def find_wins(values: Sequence[FloatArray], threshold: float, groups: GroupKeys) -> list[PairedWin]:
    """Return each comparable pair whose first has higher `values` by the exact sign test. NaN excludes a seed.

    On values of 0 and 1 this is McNemar's exact test.
    """
    wins = []
    for winner, loser in permutations(range(len(values)), 2):
        if not _is_comparable(groups, winner, loser):
            continue
        pairs = np.array([values[winner], values[loser]])
        first, second = pairs[:, np.isfinite(pairs).all(0)]
        win_count, loss_count = int((first > second).sum()), int((first < second).sum())
        if win_count > loss_count and compute_mcnemar_p_value(win_count, loss_count) < threshold:
            wins.append(
                PairedWin(winner, loser, win_count, loss_count, float(np.median(first)), float(np.median(second)))
            )
    return wins


def rank_variants(wins: Sequence[PairedWin], groups: GroupKeys) -> Ranking:
    """The best leader is beaten by the fewest variants, and then has the most wins and the best median."""
    losers = [{win.loser for win in wins if win.winner == index} for index in range(len(groups))]
    loss_counts = [sum(win.loser == index for win in wins) for index in range(len(groups))]

    def get_sort_key(win: PairedWin) -> tuple[float, ...]:
        margin = win.win_count - win.loss_count
        return -loss_counts[win.winner], len(losers[win.winner]), win.winner_median, -win.loser_median, margin

    largest_win = max(wins, key=get_sort_key)
    best = largest_win.winner
    undecided = [
        index
        for index in range(len(groups))
        if _is_comparable(groups, best, index) and index not in losers[best] and best not in losers[index]
    ]
    leaders = [i for i in undecided if i == best or (not loss_counts[i] and losers[i] >= losers[best])]
    return Ranking(leaders, sorted(losers[best]), [index for index in undecided if index not in leaders], largest_win)


def find_overfitting(
    by_seed: Sequence[SeedOutcomes], count: int, threshold: float, score_margin: float, groups: GroupKeys
) -> Overfitting | None:
    """Return the clearest pair in which a higher training score does not carry over to the test points.

    Either the test score is clearly lower, or it is no higher and lies far below the training score.
    """
    training_wins = _find_score_wins([each.score for each in by_seed], count, threshold, 0, groups)
    reversed_pairs = {(win.loser, win.winner) for win in training_wins}
    test_wins = _find_score_wins([each.test_score for each in by_seed], count, threshold, score_margin, groups)
    if candidates := [win for win in test_wins if (win.winner, win.loser) in reversed_pairs]:
        return Overfitting(max(candidates, key=lambda win: win.winner_median - win.loser_median), True)
    test_medians = [each.median_test_score or 0.0 for each in by_seed]
    gaps = [(each.median_score or 0.0) - test for each, test in zip(by_seed, test_medians, strict=True)]
    candidates = [
        win
        for win in find_wins([(each.test_score - each.score)[:count] for each in by_seed], threshold, groups)
        if (win.winner, win.loser) in reversed_pairs
        and gaps[win.loser] > max(MIN_OVERFIT_GAP, score_margin)
        and test_medians[win.loser] < test_medians[win.winner] + MIN_SCORE_DIFFERENCE
    ]
    win = max(candidates, key=lambda win: (gaps[win.loser], test_medians[win.winner]), default=None)
    return Overfitting(win, False) if win else None


def _find_score_wins(
    scores: Sequence[FloatArray], count: int, threshold: float, margin: float, groups: GroupKeys
) -> list[PairedWin]:
    """Apply `margin` to each variant's own median, which is the one that the post prints."""
    wins = [
        replace(
            win,
            winner_median=float(np.nanmedian(scores[win.winner])),
            loser_median=float(np.nanmedian(scores[win.loser])),
        )
        for win in find_wins([each[:count] for each in scores], threshold, groups)
    ]
    return [win for win in wins if win.winner_median > win.loser_median + margin]


def _is_comparable(groups: GroupKeys, first: int, second: int) -> bool:
    return groups[first] is not None and groups[first] == groups[second]
