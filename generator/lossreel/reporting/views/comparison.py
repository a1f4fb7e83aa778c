"""View models of a comparison: its variants, and what may be claimed about them."""

from collections.abc import Mapping, Sequence

import numpy as np

from lossreel.analysis.claims import list_seed_effects
from lossreel.analysis.comparison import ComparisonResults, VariantOutcome
from lossreel.analysis.comparison_claims import MIN_SPEED_RATIO, ComparisonClaims, PairedWin
from lossreel.analysis.variant import Variant, VariantGrid
from lossreel.formatting import format_option_value, format_variant_label
from lossreel.reporting.derivation import find_differing_formulas
from lossreel.reporting.views.base import define_view_model
from lossreel.reporting.views.model import RunView, build_run_view

# The defaults that can follow a varied option. The goal and the number of runs have columns of their own.
_DEPENDENT_OPTIONS = ("optimizer", "lr", "steps", "init", "scaling", "points", "noise", "classes")


@define_view_model
class VariantView:
    label: str
    optimizer: str
    features: tuple[str, ...]
    dependent_values: list[str]  # of ComparisonView.dependent_options
    formulas: list[str]  # the display TeX that not all variants share
    goal: float
    runs: int
    stuck: int
    diverged: int
    interval: tuple[float, float] | None  # None if every seed gives the same run
    steps_to_goal: list[float] | None  # quartiles over the runs that meet the goal
    score: float | None  # medians over the runs that did not diverge
    test_score: float | None
    run: RunView


@define_view_model
class WinView:
    winner: VariantView
    loser: VariantView
    win_count: int
    loss_count: int
    winner_median: float
    loser_median: float


@define_view_model
class RankingView:
    leaders: list[VariantView]
    beaten: list[VariantView]
    tied: list[VariantView]
    largest_win: WinView


@define_view_model
class ComparisonView:
    varied_options: list[str]
    dependent_options: list[str]
    finding: str
    rankings: Mapping[str, RankingView]
    overfitting: WinView | None
    is_test_score_lower: bool  # in the overfitting variant; otherwise it is merely no higher
    comparable_metrics: list[str]
    has_same_goal: bool
    has_same_steps: bool
    has_same_test_distribution: bool
    has_same_points: bool
    has_same_start: bool
    has_same_target: bool
    has_points_by_seed: bool
    has_test_points: bool
    has_diverged_runs: bool
    has_one_successful_variant: bool
    is_underpowered: bool
    is_never_met: bool
    is_always_met: bool
    diverging: list[VariantView]  # in more than half of their runs
    seed: int
    paired_seed_count: int
    measured_seed_count: int | None  # if the medians cover only the first seeds of some sweep
    checkpoint_count: int
    threshold: float
    score_margin: float
    speed_margin: float


def build_variant_views(grid: VariantGrid, results: ComparisonResults) -> list[VariantView]:
    dependent_options = find_dependent_options(grid)
    formulas = find_differing_formulas([variant.experiment for variant in grid.variants])
    return [
        _build_variant_view(variant, outcome, dependent_options, own_formulas)
        for variant, outcome, own_formulas in zip(grid.variants, results.outcomes, formulas, strict=True)
    ]


def find_dependent_options(grid: VariantGrid) -> list[str]:
    """Return the options that were not varied, but whose defaults differ between the variants."""
    options = [variant.resolved_options for variant in grid.variants]
    return [
        name
        for name in _DEPENDENT_OPTIONS
        if name not in grid.varied_options and len({each[name] for each in options if name in each}) > 1
    ]


def build_comparison_view(
    grid: VariantGrid, results: ComparisonResults, claims: ComparisonClaims, variants: Sequence[VariantView]
) -> ComparisonView:
    def build_win_view(win: PairedWin) -> WinView:
        return WinView(
            winner=variants[win.winner],
            loser=variants[win.loser],
            win_count=win.win_count,
            loss_count=win.loss_count,
            winner_median=win.winner_median,
            loser_median=win.loser_median,
        )

    runs = [outcome.run for outcome in results.outcomes]
    measured_counts = [
        len(each.by_seed.is_stuck) for each in results.outcomes if len(each.by_seed.is_stuck) < each.sweep.runs
    ]
    return ComparisonView(
        varied_options=list(grid.varied_options),
        dependent_options=find_dependent_options(grid),
        finding=claims.finding,
        rankings={
            metric: RankingView(
                leaders=[variants[index] for index in ranking.leaders],
                beaten=[variants[index] for index in ranking.beaten],
                tied=[variants[index] for index in ranking.tied],
                largest_win=build_win_view(ranking.largest_win),
            )
            for metric, ranking in claims.rankings.items()
        },
        overfitting=build_win_view(claims.overfitting.win) if claims.overfitting else None,
        is_test_score_lower=bool(claims.overfitting and claims.overfitting.is_test_score_lower),
        comparable_metrics=list(claims.comparable_metrics),
        has_same_steps=claims.has_same_steps,
        has_same_goal=claims.has_same_goal,
        has_same_test_distribution=claims.has_same_test_distribution,
        has_same_points=claims.has_same_points,
        has_same_start=claims.has_same_start,
        has_same_target=claims.has_same_target,
        has_points_by_seed=all(run.experiment.data_seed is None for run in runs),
        has_test_points=any(run.test_samples for run in runs),
        has_diverged_runs=any(variant.diverged for variant in variants),
        has_one_successful_variant=claims.has_one_successful_variant,
        is_underpowered=claims.is_underpowered,
        is_never_met=claims.is_never_met,
        is_always_met=claims.is_always_met,
        diverging=[view for view, outcome in zip(variants, results.outcomes, strict=True) if outcome.is_diverging],
        seed=runs[0].seed,
        paired_seed_count=results.paired_seed_count,
        measured_seed_count=min(measured_counts, default=None),
        checkpoint_count=results.checkpoint_count,
        threshold=claims.threshold,
        score_margin=claims.score_margin,
        speed_margin=MIN_SPEED_RATIO - 1,
    )


def _build_variant_view(
    variant: Variant, outcome: VariantOutcome, dependent_options: Sequence[str], formulas: list[str]
) -> VariantView:
    sweep, by_seed, options = outcome.sweep, outcome.by_seed, variant.resolved_options
    steps = by_seed.steps_to_goal[~by_seed.is_stuck]
    return VariantView(
        label=format_variant_label(variant.overrides),
        optimizer=variant.experiment.optimizer,
        features=variant.experiment.data.features,
        dependent_values=[_format_value(name, options.get(name, "–")) for name in dependent_options],
        formulas=formulas,
        goal=outcome.effective_goal,
        runs=sweep.runs,
        stuck=sweep.stuck,
        diverged=sweep.diverged,
        interval=sweep.interval if list_seed_effects(variant.experiment) else None,
        steps_to_goal=np.quantile(steps, (0.25, 0.5, 0.75)).tolist() if len(steps) else None,
        score=by_seed.median_score,
        test_score=by_seed.median_test_score,
        run=build_run_view(outcome.run),
    )


def _format_value(name: str, value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else format_option_value(name, value)
