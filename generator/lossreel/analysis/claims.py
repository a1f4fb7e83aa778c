"""Every conclusion that a post can state, as a named value. The templates only word them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lossreel.analysis.criterion import SuccessCriterion, is_default_goal
from lossreel.analysis.diagnosis import (
    MAX_LEVEL_CHANGE,
    ContinuationResult,
    LossOscillation,
    RunDiagnostics,
    find_final_oscillation,
)
from lossreel.analysis.evidence import Evidence
from lossreel.analysis.fit import FitAssessment, Weakness, assess_fit
from lossreel.analysis.generalization import LossRise
from lossreel.analysis.hessian import HessianSummary
from lossreel.analysis.interventions import RETURN_TOLERANCE
from lossreel.analysis.linear import is_linear
from lossreel.analysis.remedies import VariantResult, compute_min_improved_count
from lossreel.analysis.selection import FeaturedPointsResult, has_unbounded_region
from lossreel.analysis.sweep import SweepResult, do_most_runs_fail, do_most_runs_succeed
from lossreel.analysis.units import count_idle_units, is_origin_enclosed
from lossreel.analysis.verdict import (
    MAX_FLAT_DECREASE,
    Verdict,
    decide_verdict,
    does_penalty_lower_score,
    does_penalty_removal_suffice,
    is_model_too_simple,
    is_on_plateau,
    is_penalty_cause,
    is_scaling_cause,
)
from lossreel.arrays import BoolArray, FloatArray
from lossreel.datasets.dataset import Dataset, SyntheticDataset
from lossreel.formatting import format_significant
from lossreel.training.experiment import Experiment
from lossreel.training.run import TrainedRun
from lossreel.training.task import Task

type SeedEffect = Literal["points", "weights", "batches"]
type StuckReason = Literal["diverged", "baseline", "missed_class", "score"]
type LossTrend = Literal["oscillating", "rising", "level", "falling"]
type LevelLossFinding = Literal["nonsmooth", "unmeasured", "negative_curvature", "nonzero_gradient"]
type LossChange = Literal["none", "decrease", "increase"]
type GapFactor = Literal["penalty", "batches"]
type NeighborErrorCause = Literal["overlap", "sparsity"]
type RemedyOutcome = Literal["better", "stabilized", "underpowered", "none"]

MAX_IMPERFECT_NEIGHBOR_SCORE = 0.99
_MIN_CONTINUED_COUNT = 3  # for a statement about most runs
_MIN_SCORE_DIFFERENCE = 0.01
_LOSS_DIGITS = 4  # significant digits of the initial and final loss in the prose
_NONLINEAR_PATTERNS = ("ring", "xor", "spiral", "moons")


@dataclass(frozen=True)
class FailureCounts:
    """A partition of the stuck runs of a sweep, by the first of these reasons that applies."""

    diverged: int
    baseline: int  # no better than the best constant prediction
    missed_class: int  # gets no point of a required class right
    near: int  # just short of the goal
    far: int


@dataclass(frozen=True)
class Claims:
    """The attribute names are public: docs/templates.md describes them."""

    # The experiment
    is_linear: bool
    has_convex_loss: bool
    nonlinear_pattern: str | None
    seed_effects: tuple[SeedEffect, ...]
    neighbor_error_cause: NeighborErrorCause
    is_goal_clamped: bool  # the default goal is at its lower limit of 0
    has_imperfect_neighbors: bool
    is_goal_above_neighbors: bool
    has_rounding_tie: bool  # a quoted score is below the goal, and is formatted like it
    required_correct_count: int | None  # the fewest correct training points that meet the goal
    is_baseline_binding: bool
    is_class_rule_binding: bool
    # The featured runs; `fit` is about the first, and None if it diverged
    fit: FitAssessment | None
    weakness: Weakness | None
    stuck_reason: StuckReason | None
    stuck_missed_classes: tuple[int, ...]
    has_unbounded_region: bool  # in the success, the class that the data encloses is also predicted outside the data
    has_closed_boundary: bool  # in the success, that class is predicted nowhere outside the data
    is_success_selected: bool
    loss_change: LossChange | None  # of the first featured run, from its first step to its last
    least_squares_gap_factor: GapFactor | None  # if that run ends short of least squares
    closed_triangles: dict[str, bool]  # by role; empty unless three bounded units learn the reference ring
    are_all_units_dead: bool  # in the first featured run, at its last step
    oscillation: LossOscillation | None  # of the first featured run
    # The sweep
    failures: FailureCounts
    min_shortfall: float | None  # of the stalled runs, in points or in R²
    unlearned_classes: tuple[int, ...]
    no_run_beats_baseline: bool
    most_runs_succeed: bool
    most_runs_fail: bool
    is_failure_rate_confounded: bool
    is_featured_rate_informative: bool
    are_featured_points_hard: bool  # no run on them succeeds, while most runs on their own points do
    are_featured_points_harder_than_reference: bool
    most_runs_escape: bool
    all_runs_escape: bool
    no_run_escapes: bool
    are_failures_optimal: bool
    # The stuck run
    verdict: Verdict | None
    stuck_escapes: bool  # when continued, it reaches the goal and stays there
    ends_on_saddle_point: bool  # when continued, without ever meeting the goal
    meets_goal_off_optimum: bool
    has_identical_units: bool  # they start at zero, so each unit of a layer gets the same gradient
    is_motionless: bool  # its parameters end where they started
    is_loss_nearly_flat: bool  # at its last step
    is_stuck_run_worst: bool
    has_two_step_cycle: bool  # when continued
    loss_trend: LossTrend | None
    final_loss_trend: LossTrend | None
    level_loss_finding: LevelLossFinding | None  # if `final_loss_trend` is "level", and no minimum was tested
    is_goal_beyond_linear: bool
    is_too_simple: bool
    linear_failure_reason: StuckReason | None  # of the optimum
    is_scaling_cause: bool
    reaches_linear_optimum: bool  # the first featured run, at its last step
    stuck_reaches_linear_optimum: bool  # when continued
    has_lower_loss: bool
    is_penalty_cause: bool
    is_penalty_sole_cause: bool  # its removal suffices, and with it no run on these points succeeds, nor most runs
    penalty_lowers_score: bool
    penalty_growth_factor: float | None
    # The single changes, as indices into the variant results
    remedy_outcome: RemedyOutcome | None
    best_remedies: tuple[int, ...]
    suggestion_lacks_test_gain: bool

    @property
    def is_overfit(self) -> bool:
        return bool(self.fit and self.fit.is_overfit)

    @property
    def test_loss_rise(self) -> LossRise | None:
        return self.fit.test_loss_rise if self.fit else None

    @property
    def is_symmetry_factor(self) -> bool:
        """Whether the units are identical, and neither more steps nor the linear optimum explains the failure."""
        return self.has_identical_units and not self.stuck_escapes and not self.is_goal_beyond_linear

    @property
    def is_oscillation_factor(self) -> bool:
        """Whether the stuck run oscillates, and the linear optimum does not explain its failure."""
        return self.loss_trend == "oscillating" and not self.is_goal_beyond_linear

    @property
    def is_linear_failure_unexplained(self) -> bool:
        """Whether the linear optimum misses the goal, and neither model, scaling nor draw is shown to be the cause."""
        return self.is_goal_beyond_linear and not (
            self.is_too_simple or self.is_scaling_cause or self.most_runs_succeed
        )


def evaluate_claims(evidence: Evidence) -> Claims:
    experiment, sweep, criterion = evidence.variant.experiment, evidence.sweep, evidence.sweep.goal
    run, stuck, diagnostics = evidence.primary_run, evidence.stuck, evidence.diagnostics
    remedies, optimum = evidence.variant_results, evidence.linear_optimum
    fit = None if run.diverged else assess_fit(run, criterion)
    remedy_outcome, best_remedies = rank_remedies(remedies)
    continued_run = diagnostics.continued_run if diagnostics else None
    loss_trend = final_loss_trend = level_loss_finding = None
    if diagnostics:
        loss_trend = classify_trend(diagnostics.relative_loss_decrease, diagnostics.is_oscillating)
        final_loss_trend = classify_trend(diagnostics.final_relative_loss_decrease, diagnostics.is_finally_oscillating)
        if final_loss_trend == "level" and not diagnostics.perturbation:
            is_nonsmooth = experiment.network.is_nonsmooth
            level_loss_finding = classify_level_loss(diagnostics.final_hessian, is_nonsmooth=is_nonsmooth)
    has_penalty_cause = bool(diagnostics and is_penalty_cause(diagnostics, remedies))
    removal = diagnostics.penalty_removal if diagnostics else None
    is_removal_sufficient = bool(removal and does_penalty_removal_suffice(removal, experiment.steps, remedies))
    has_success_with_penalty = bool(evidence.success) or do_most_runs_succeed(sweep)
    seed_effects = list_seed_effects(experiment)
    verdict = decide_verdict(sweep, evidence.continuation, diagnostics, remedies, optimum) if stuck else None
    final_hessian = diagnostics.final_hessian if diagnostics else None
    is_unbounded = bool(evidence.success and has_unbounded_region(experiment, run.snapshots[-1]))
    has_least_squares_gap = bool(optimum and optimum.least_squares and not optimum.is_reached_by(run))
    return Claims(
        is_linear=is_linear(experiment.network),
        has_convex_loss=not experiment.network.hidden,
        nonlinear_pattern=find_nonlinear_pattern(experiment.data),
        seed_effects=seed_effects,
        neighbor_error_cause=classify_neighbor_errors(experiment.data),
        is_goal_clamped=not criterion.score and is_default_goal(criterion, experiment.data),
        has_imperfect_neighbors=experiment.data.neighbor_score < MAX_IMPERFECT_NEIGHBOR_SCORE,
        is_goal_above_neighbors=criterion.score > evidence.neighbor_score,
        has_rounding_tie=detect_rounding_tie(experiment.task, criterion.score, list_quoted_scores(evidence)),
        required_correct_count=criterion.count_required_correct(len(run.samples))
        if experiment.task.has_classes
        else None,
        is_baseline_binding=criterion.score <= criterion.baseline_score,
        is_class_rule_binding=is_class_rule_binding(evidence),
        fit=fit,
        weakness=fit.weakness if fit and evidence.success else None,
        stuck_reason=find_stuck_reason(evidence),
        stuck_missed_classes=_list_zero_indices(stuck.class_scores[-1]) if stuck and not stuck.diverged else (),
        has_unbounded_region=is_unbounded,
        has_closed_boundary=bool(evidence.success) and experiment.data.enclosed_class is not None and not is_unbounded,
        is_success_selected=is_success_selected(evidence),
        loss_change=None if run.diverged else classify_loss_change(run.loss),
        least_squares_gap_factor=find_gap_factor(experiment) if has_least_squares_gap else None,
        closed_triangles=find_closed_triangles(evidence),
        are_all_units_dead=are_all_units_dead(run),
        oscillation=None if run.diverged else find_final_oscillation(run.loss),
        failures=count_failures(sweep),
        min_shortfall=min(sweep.shortfall[sweep.is_stalled].tolist(), default=None),
        unlearned_classes=find_unlearned_classes(evidence),
        no_run_beats_baseline=bool(sweep.diverged < sweep.runs and not _detect_above_baseline(sweep).any()),
        most_runs_succeed=do_most_runs_succeed(sweep),
        are_featured_points_hard=experiment.data_seed is None and not evidence.success and do_most_runs_succeed(sweep),
        are_featured_points_harder_than_reference=are_featured_points_harder_than_reference(evidence),
        most_runs_fail=do_most_runs_fail(sweep),
        is_failure_rate_confounded=is_failure_rate_confounded(sweep, seed_effects),
        is_featured_rate_informative=is_featured_rate_informative(
            sweep, evidence.featured_points, seed_effects, has_success=bool(evidence.success)
        ),
        all_runs_escape=do_all_runs_escape(evidence.continuation),
        no_run_escapes=bool(evidence.continuation and not evidence.continuation.escaped),
        most_runs_escape=bool(diagnostics and do_most_runs_escape(evidence.continuation)),
        are_failures_optimal=evidence.are_failures_optimal,
        verdict=verdict,
        stuck_escapes=bool(diagnostics and diagnostics.escape_step is not None),
        ends_on_saddle_point=bool(verdict == "still_stuck" and final_hessian and final_hessian.is_saddle_point),
        meets_goal_off_optimum=is_goal_met_off_optimum(evidence),
        is_loss_nearly_flat=bool(diagnostics and is_on_plateau(diagnostics, MAX_FLAT_DECREASE)),
        is_stuck_run_worst=bool(stuck and is_worst_stuck_seed(sweep, stuck.seed)),
        has_two_step_cycle=bool(diagnostics and diagnostics.has_two_step_cycle),
        loss_trend=loss_trend,
        final_loss_trend=final_loss_trend,
        level_loss_finding=level_loss_finding,
        has_identical_units=not experiment.init_scale and max(experiment.network.hidden, default=0) > 1,
        is_motionless=bool(stuck and np.allclose(stuck.snapshots[-1], stuck.snapshots[0], rtol=0, atol=1e-9)),
        is_goal_beyond_linear=bool(optimum and not optimum.meets_goal),
        is_too_simple=is_model_too_simple(optimum, sweep, remedies),
        linear_failure_reason=classify_failure(optimum.score, criterion)
        if optimum and not optimum.meets_goal
        else None,
        is_scaling_cause=is_scaling_cause(remedies),
        reaches_linear_optimum=bool(optimum and optimum.is_reached_by(run)),
        stuck_reaches_linear_optimum=bool(optimum and continued_run and optimum.is_reached_by(continued_run)),
        has_lower_loss=bool(diagnostics and has_lower_loss(evidence, diagnostics)),
        is_penalty_cause=has_penalty_cause,
        is_penalty_sole_cause=has_penalty_cause and is_removal_sufficient and not has_success_with_penalty,
        penalty_lowers_score=bool(diagnostics and does_penalty_lower_score(diagnostics)),
        penalty_growth_factor=find_penalty_growth_factor(experiment),
        remedy_outcome=remedy_outcome,
        best_remedies=best_remedies,
        suggestion_lacks_test_gain=bool(
            stuck and evidence.suggestion and lacks_test_gain(evidence.suggestion.run, stuck)
        ),
    )


def list_seed_effects(experiment: Experiment) -> tuple[SeedEffect, ...]:
    """Return what differs between two seeds of the sweep."""
    effects: dict[SeedEffect, bool] = {
        "points": experiment.data_seed is None,
        "weights": experiment.init_scale > 0,
        "batches": experiment.batch < experiment.data.training_count,
    }
    return tuple(name for name, applies in effects.items() if applies)


def find_nonlinear_pattern(dataset: Dataset) -> str | None:
    """Return the name of a built-in `dataset` whose classes no hyperplane in the network's inputs separates."""
    if isinstance(dataset, SyntheticDataset) and not dataset.features and dataset.name in _NONLINEAR_PATTERNS:
        return dataset.name
    return None


def classify_neighbor_errors(dataset: Dataset) -> NeighborErrorCause:
    """Return why nearest neighbors misclassify points of `dataset`. Noise-free built-in classes cannot overlap."""
    return "sparsity" if isinstance(dataset, SyntheticDataset) and not dataset.noise else "overlap"


def list_quoted_scores(evidence: Evidence) -> list[float]:
    """Return the training scores that the post can show beside the goal."""
    sweep, diagnostics = evidence.sweep, evidence.diagnostics
    scores = [
        evidence.neighbor_score,
        max(sweep.score[sweep.is_stalled].tolist(), default=None),
        evidence.stuck.score[-1] if evidence.stuck else None,
        evidence.linear_optimum.score if evidence.linear_optimum else None,
        diagnostics.continued_run.score[-1] if diagnostics else None,
        diagnostics.penalty_removal.score if diagnostics and diagnostics.penalty_removal else None,
        *(candidate.best_score for candidate in evidence.candidates),
    ]
    return [float(score) for score in scores if score is not None]


def detect_rounding_tie(task: Task, goal: float, scores: Iterable[float]) -> bool:
    """Return whether any of `scores` is below `goal`, and is formatted as the same text."""
    return any(score < goal and task.format_score(score) == task.format_score(goal) for score in scores)


def classify_loss_change(loss: FloatArray) -> LossChange:
    """Return how the last value of `loss` differs from the first, at _LOSS_DIGITS significant digits."""
    if format_significant(loss[0], _LOSS_DIGITS) == format_significant(loss[-1], _LOSS_DIGITS):
        return "none"
    return "decrease" if loss[-1] < loss[0] else "increase"


def find_gap_factor(experiment: Experiment) -> GapFactor | None:
    """Return the setting of `experiment` that keeps training from converging to least squares, if there is one."""
    if experiment.network.l1 or experiment.network.l2:
        return "penalty"
    return "batches" if "batches" in list_seed_effects(experiment) else None


def is_success_selected(evidence: Evidence) -> bool:
    """Return whether the success is the best of several different runs on the featured points, and not the user's."""
    variant, success = evidence.variant, evidence.success
    if not success or "success_seed" in variant.resolved_options:
        return False
    return success.seed >= variant.seeds.stop and _is_training_random(list_seed_effects(variant.experiment))


def is_failure_rate_confounded(sweep: SweepResult, seed_effects: Sequence[SeedEffect]) -> bool:
    """Return whether outcomes differ within `sweep`, whose seeds change both the points and the training."""
    return "points" in seed_effects and _is_training_random(seed_effects) and 0 < sweep.stuck < sweep.runs


def is_featured_rate_informative(
    sweep: SweepResult, featured: FeaturedPointsResult, seed_effects: Sequence[SeedEffect], *, has_success: bool
) -> bool:
    """Return whether `featured` has an outcome that `sweep` lacks, or separates failures from the draw of points."""
    if tuple(seed_effects) == ("points",):
        return False
    if not sweep.stuck:
        return featured.stuck > 0
    return "points" in seed_effects or (has_success and sweep.stuck == sweep.runs)


def are_featured_points_harder_than_reference(evidence: Evidence) -> bool:
    """Return whether the neighbors miss, on the featured points, the default goal that they set on other points.

    False if the linear optimum misses the goal too, which is then the finding.
    """
    dataset, criterion, optimum = evidence.variant.experiment.data, evidence.sweep.goal, evidence.linear_optimum
    if dataset.is_reference_ring or not is_default_goal(criterion, dataset) or (optimum and not optimum.meets_goal):
        return False
    return criterion.score > evidence.neighbor_score


def is_goal_met_off_optimum(evidence: Evidence) -> bool:
    """Return whether a classifier meets the goal at some step on the featured points, while its optimum does not."""
    optimum, diagnostics = evidence.linear_optimum, evidence.diagnostics
    if not optimum or optimum.meets_goal or not evidence.variant.experiment.task.has_classes:
        return False
    return bool(evidence.success or (diagnostics and diagnostics.ever_met))


def is_class_rule_binding(evidence: Evidence) -> bool:
    """Return whether a run could reach the goal's accuracy while it misses a whole required class."""
    criterion, samples = evidence.sweep.goal, evidence.primary_run.samples
    counts = [int((samples.y == index).sum()) for index in criterion.required_classes or ()]
    return any(1 - count / len(samples) >= criterion.score - 1e-9 for count in counts)


def find_stuck_reason(evidence: Evidence) -> StuckReason | None:
    """Return the first part of the criterion that the featured stuck run fails."""
    run, criterion = evidence.stuck, evidence.sweep.goal
    if not run:
        return None
    if run.diverged:
        return "diverged"
    return classify_failure(float(run.score[-1]), criterion)


def classify_failure(score: float, criterion: SuccessCriterion) -> StuckReason:
    """Return the first part of `criterion` that a failed model with training `score` does not satisfy."""
    if not score > criterion.baseline_score:
        return "baseline"
    return "score" if score < criterion.score else "missed_class"


def find_closed_triangles(evidence: Evidence) -> dict[str, bool]:
    experiment = evidence.variant.experiment
    dataset, network = experiment.data, experiment.network
    if (
        not dataset.is_reference_ring
        or dataset.features
        or network.hidden != (3,)
        or not network.activation.output_range
    ):
        return {}
    runs = {role: run for role, run in evidence.featured.items() if not run.diverged}
    return {role: is_origin_enclosed(experiment, run.snapshots[-1]) for role, run in runs.items()}


def count_failures(sweep: SweepResult) -> FailureCounts:
    is_above_baseline = sweep.is_stalled & _detect_above_baseline(sweep)
    misses_class = is_above_baseline & sweep.goal.detect_missed_class(sweep.class_scores)
    is_short = is_above_baseline & ~misses_class
    return FailureCounts(
        diverged=sweep.diverged,
        baseline=int((sweep.is_stalled & ~is_above_baseline).sum()),
        missed_class=int(misses_class.sum()),
        near=int((is_short & sweep.is_near_miss).sum()),
        far=int((is_short & ~sweep.is_near_miss).sum()),
    )


def find_unlearned_classes(evidence: Evidence) -> tuple[int, ...]:
    """Return the classes of which no run, of the sweep or featured, gets a training point right."""
    sweep = evidence.sweep
    if sweep.diverged == sweep.runs:
        return ()
    featured_scores = [run.class_scores[-1] for run in evidence.featured.values() if not run.diverged]
    return _list_zero_indices(np.vstack([sweep.class_scores[~sweep.is_diverged], *featured_scores]).max(0))


def do_most_runs_escape(continuation: ContinuationResult | None) -> bool:
    if not continuation or continuation.examined < _MIN_CONTINUED_COUNT:
        return False
    return 2 * continuation.lasting_escape_count > continuation.examined


def do_all_runs_escape(continuation: ContinuationResult | None) -> bool:
    return continuation is not None and continuation.lasting_escape_count == continuation.examined


def is_worst_stuck_seed(sweep: SweepResult, seed: int) -> bool:
    """Return whether `seed` has the lowest score of the stalled runs of `sweep`, and is clearly below their median."""
    scores = sweep.score[sweep.is_stalled]
    seed_scores = scores[sweep.seeds[sweep.is_stalled] == seed]
    return any(score == scores.min() and score < np.median(scores) - _MIN_SCORE_DIFFERENCE for score in seed_scores)


def lacks_test_gain(run: TrainedRun, reference: TrainedRun) -> bool:
    """Return whether both runs have a test score, and that of `run` does not exceed that of `reference`."""
    if reference.diverged or run.test_score is None or reference.test_score is None:
        return False
    return run.test_score <= reference.test_score


def classify_trend(relative_decrease: float, is_oscillating: bool) -> LossTrend:
    if is_oscillating:
        return "oscillating"
    if abs(relative_decrease) < MAX_LEVEL_CHANGE:
        return "level"
    return "falling" if relative_decrease > 0 else "rising"


def classify_level_loss(hessian: HessianSummary | None, *, is_nonsmooth: bool) -> LevelLossFinding:
    """Return what `hessian` shows about a point where the loss is level, and that is no candidate for a minimum."""
    if is_nonsmooth:
        return "nonsmooth"
    if not hessian:
        return "unmeasured"
    return "negative_curvature" if hessian.has_negative_curvature else "nonzero_gradient"


def are_all_units_dead(run: TrainedRun) -> bool:
    """Return whether `run` has hidden units, and each ends with a constant output over the training samples."""
    if run.diverged:
        return False
    units = count_idle_units(run.experiment, run.samples, run.snapshots[-1])
    return 0 < units.total == units.dead


def has_lower_loss(evidence: Evidence, diagnostics: RunDiagnostics) -> bool:
    """Return whether another run on the same points ends below the continued run, so that its minimum is not global."""
    losses = [evidence.featured_points.min_loss, *([evidence.success.loss[-1]] if evidence.success else [])]
    return bool(min(losses) < (1 - RETURN_TOLERANCE) * diagnostics.continued_run.loss[-1])


def find_penalty_growth_factor(experiment: Experiment) -> float | None:
    """Return the factor by which the L2 term of an update multiplies each weight, if that alone diverges."""
    network = experiment.network
    batch_fraction = experiment.batch / experiment.data.training_count if network.reduction == "sum" else 1.0
    factor = 1 - experiment.lr * network.l2 * batch_fraction
    return factor if experiment.optimizer == "gd" and factor < -1 else None


def rank_remedies(results: Sequence[VariantResult]) -> tuple[RemedyOutcome | None, tuple[int, ...]]:
    """Return what the changes achieve, and the indices of those that achieve it best. `results[0]` is unchanged."""
    if not results:
        return None, ()
    if better_counts := {index: result.stuck for index, result in enumerate(results) if result.effect == "better"}:
        return "better", tuple(index for index, count in better_counts.items() if count == min(better_counts.values()))
    if results[0].diverged and (stable := [index for index, result in enumerate(results) if not result.diverged]):
        return "stabilized", (stable[0],)
    return "underpowered" if results[0].stuck < compute_min_improved_count(len(results) - 1) else "none", ()


def _is_training_random(seed_effects: Sequence[SeedEffect]) -> bool:
    return any(effect != "points" for effect in seed_effects)


def _detect_above_baseline(sweep: SweepResult) -> BoolArray:
    return ~sweep.is_diverged & (sweep.score > sweep.goal.baseline_score)


def _list_zero_indices(values: FloatArray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(values == 0).tolist())
