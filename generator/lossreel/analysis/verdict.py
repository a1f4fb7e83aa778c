"""The verdict on the featured stuck run, and the predicates that decide it."""

from collections.abc import Sequence
from typing import Literal

from lossreel.analysis.diagnosis import ContinuationResult, RunDiagnostics
from lossreel.analysis.interventions import PenaltyRemoval
from lossreel.analysis.linear import LinearOptimum
from lossreel.analysis.remedies import VariantResult
from lossreel.analysis.sweep import SweepResult, do_most_runs_succeed

type Verdict = Literal["plateau", "still_stuck", "local_minimum", "too_narrow", "diverged", "undecided"]

MAX_PLATEAU_DECREASE = 0.1  # relative decrease of the loss over the last sixth of the run
MAX_FLAT_DECREASE = 0.03  # a larger decrease is visible in the loss curve
MIN_PENALTY_COST = 0.05  # in training score
MAX_NARROW_SUCCESS_RATE = 0.1


def decide_verdict(
    sweep: SweepResult,
    continuation: ContinuationResult | None,
    diagnostics: RunDiagnostics | None,
    remedies: Sequence[VariantResult],
    linear_optimum: LinearOptimum | None,
) -> Verdict:
    """Return the first verdict that the evidence supports. A diverged run has no `diagnostics`."""
    if not diagnostics or not continuation:
        return "diverged"
    if diagnostics.escape_step is not None:
        return "plateau" if is_on_plateau(diagnostics) else "undecided"
    if is_model_too_simple(linear_optimum, sweep, remedies):
        return "too_narrow"
    if needs_more_units(sweep, continuation, remedies) and not is_penalty_cause(diagnostics, remedies):
        return "too_narrow"
    if diagnostics.perturbation and diagnostics.perturbation.confirms_minimum:
        return "local_minimum"
    return "undecided" if diagnostics.ever_met or diagnostics.continued_run.diverged else "still_stuck"


def is_model_too_simple(optimum: LinearOptimum | None, sweep: SweepResult, remedies: Sequence[VariantResult]) -> bool:
    """Return whether `optimum` is too simple for the featured points, and neither `sweep` nor `remedies` refutes it."""
    return bool(
        optimum and optimum.is_too_simple and not do_most_runs_succeed(sweep) and not is_scaling_cause(remedies)
    )


def is_on_plateau(diagnostics: RunDiagnostics, max_decrease: float = MAX_PLATEAU_DECREASE) -> bool:
    """Return whether the loss was falling steadily and slowly at the last step."""
    return not diagnostics.is_oscillating and -1e-6 < diagnostics.relative_loss_decrease <= max_decrease


def find_effective_options(remedies: Sequence[VariantResult]) -> set[str | None]:
    """Return the options whose change is significantly better, and makes most runs succeed."""
    return {result.option for result in remedies if result.effect == "better" and result.failure_rate < 0.5}


def needs_more_units(sweep: SweepResult, continuation: ContinuationResult, remedies: Sequence[VariantResult]) -> bool:
    """Return whether almost no run succeeds even when continued, and width is the only change that is effective."""
    failure_rate = sweep.stuck / sweep.runs
    final_success_rate = 1 - failure_rate + failure_rate * continuation.escaped / continuation.examined
    return final_success_rate <= MAX_NARROW_SUCCESS_RATE and find_effective_options(remedies) == {"hidden"}


def is_penalty_cause(diagnostics: RunDiagnostics, remedies: Sequence[VariantResult]) -> bool:
    """Return whether the run never escapes with its penalty, while it or most runs succeed without."""
    removal = diagnostics.penalty_removal
    if not removal:
        return False
    is_seed_improved = removal.success_step is not None and not is_unstable(diagnostics)
    return is_seed_improved or _is_penalty_removal_effective(remedies)


def does_penalty_removal_suffice(removal: PenaltyRemoval, steps: int, remedies: Sequence[VariantResult]) -> bool:
    """Return whether the run, or most runs, succeed without the penalty within the original `steps`."""
    return removal.success_step == steps or _is_penalty_removal_effective(remedies)


def _is_penalty_removal_effective(remedies: Sequence[VariantResult]) -> bool:
    return bool(find_effective_options(remedies) & {"l1", "l2"})


def is_unstable(diagnostics: RunDiagnostics) -> bool:
    """Return whether the run oscillates, so that its score at one step is no evidence about its penalty."""
    return diagnostics.is_oscillating or diagnostics.has_two_step_cycle


def is_scaling_cause(remedies: Sequence[VariantResult]) -> bool:
    """Return whether most runs succeed once the columns are scaled, and significantly more than without."""
    return "scaling" in find_effective_options(remedies)


def does_penalty_lower_score(diagnostics: RunDiagnostics) -> bool:
    """Return whether the continued run scores clearly higher without its penalty."""
    removal = diagnostics.penalty_removal
    if not removal or is_unstable(diagnostics):
        return False
    return bool(removal.score - diagnostics.continued_run.score[-1] > MIN_PENALTY_COST)
