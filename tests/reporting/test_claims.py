"""Claims that select single sentences, each where it holds and where it does not."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from lossreel.analysis.claims import (
    are_featured_points_harder_than_reference,
    classify_loss_change,
    detect_rounding_tie,
    do_all_runs_escape,
    is_failure_rate_confounded,
    is_featured_rate_informative,
    is_goal_met_off_optimum,
    is_success_selected,
)
from lossreel.analysis.criterion import SuccessCriterion
from lossreel.analysis.sweep import do_most_runs_fail
from lossreel.plotting.legend import get_point_entries
from lossreel.plotting.points import locate_points
from lossreel.plotting.theme import load_theme
from lossreel.training.task import get_task
from support.posts import analyze_options, render_post_markdown

CONFIGURATIONS = {
    "ring": {"steps": 200, "lr": 0.03, "hidden": 6},
    "open ring": {"goal": 0.55, "steps": 20, "hidden": 1},
    "zero start": {"init_scale": 0},
    "linear": {"data": "xor", "hidden": 0},
    "linear units": {"data": "moons", "noise": 0, "activation": "linear", "features": "squares", "goal": 0},
    "slow": {"data": "blobs", "steps": 10, "lr": 0.002},
    "noise": {"data": "line", "noise": 50, "hidden": 0},
    "penalty": {"data": "line", "hidden": 0, "l2": 50, "batch": 10},
    "batches": {"data": "line", "hidden": 0, "batch": 10, "lr": 0.001},
    "converged batches": {"data": "line", "hidden": 0, "batch": 10, "noise": 0, "steps": 60},
    "few steps": {"data": "line", "hidden": 0, "lr": 0.0001},
}
BOTH_EFFECTS = ("points", "weights")


@cache
def analyze_configuration(name):
    return analyze_options(**{"runs": 1, "steps": 20} | CONFIGURATIONS[name])


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("has_convex_loss", {"linear": True, "linear units": False, "ring": False}),
        ("nonlinear_pattern", {"ring": "ring", "linear": "xor", "linear units": None, "slow": None}),
        ("neighbor_error_cause", {"slow": "overlap", "linear units": "sparsity"}),
        ("is_goal_clamped", {"noise": True, "linear units": False, "ring": False}),
        ("has_closed_boundary", {"ring": True, "open ring": False, "zero start": False, "linear units": False}),
        ("is_success_selected", {"ring": True, "zero start": False}),
        (
            "least_squares_gap_factor",
            {"penalty": "penalty", "batches": "batches", "converged batches": None, "few steps": None},
        ),
        ("stuck_escapes", {"slow": True, "zero start": False, "ring": False}),
        ("no_run_escapes", {"zero start": True, "slow": False, "ring": False}),
        ("ends_on_saddle_point", {"zero start": True, "slow": False, "linear": False}),
    ],
)
def test_claim_follows_configuration(claim, expected):
    assert {name: getattr(analyze_configuration(name).claims, claim) for name in expected} == expected


@pytest.mark.parametrize(
    ("claim", "required", "refuting"),
    [
        ("is_symmetry_factor", {"has_identical_units": True}, ["stuck_escapes", "is_goal_beyond_linear"]),
        ("is_oscillation_factor", {"loss_trend": "oscillating"}, ["is_goal_beyond_linear"]),
        (
            "is_linear_failure_unexplained",
            {"is_goal_beyond_linear": True},
            ["is_too_simple", "is_scaling_cause", "most_runs_succeed"],
        ),
    ],
)
def test_derived_claim_is_false_with_another_explanation(claim, required, refuting):
    claims = replace(analyze_configuration("ring").claims, **dict.fromkeys(refuting, False))
    assert not getattr(claims, claim)
    assert getattr(replace(claims, **required), claim)
    assert [name for name in refuting if getattr(replace(claims, **required, **{name: True}), claim)] == []


@pytest.mark.parametrize(("count", "expected"), [(199, True), (200, False)])
def test_test_sample_is_small_below_200_points(count, expected):
    fit = analyze_configuration("ring").claims.fit
    assert replace(fit, test=replace(fit.test, count=count)).is_test_sample_small == expected


@pytest.mark.parametrize(("final_loss", "expected"), [(55.454, "none"), (55.44, "decrease"), (55.46, "increase")])
def test_loss_change_is_measured_at_four_digits(final_loss, expected):
    assert classify_loss_change(np.array([55.451, 1, final_loss])) == expected


@pytest.mark.parametrize(("stuck_count", "expected"), [(5, False), (6, True)])
def test_most_runs_fail_requires_strict_majority(stuck_count, expected):
    assert do_most_runs_fail(SimpleNamespace(stuck=stuck_count, runs=10)) == expected


@pytest.mark.parametrize(
    ("stuck_count", "effects", "expected"),
    [
        (3, BOTH_EFFECTS, True),
        (3, ("points", "batches"), True),
        (0, BOTH_EFFECTS, False),
        (10, BOTH_EFFECTS, False),
        (3, ("points",), False),
        (3, ("weights", "batches"), False),
    ],
)
def test_failure_rate_is_confounded_by_points_and_training(stuck_count, effects, expected):
    assert is_failure_rate_confounded(SimpleNamespace(stuck=stuck_count, runs=10), effects) == expected


@pytest.mark.parametrize(
    ("stuck_count", "featured_stuck_count", "effects", "has_success", "expected"),
    [
        (0, 1, ("weights",), True, True),
        (0, 0, BOTH_EFFECTS, True, False),
        (3, 0, BOTH_EFFECTS, True, True),
        (3, 1, ("weights",), True, False),
        (10, 1, ("weights",), True, True),
        (10, 48, ("weights",), False, False),
        (3, 48, ("points",), False, False),
    ],
)
def test_featured_rate_is_informative_beside_sweep(stuck_count, featured_stuck_count, effects, has_success, expected):
    sweep, featured = SimpleNamespace(stuck=stuck_count, runs=10), SimpleNamespace(stuck=featured_stuck_count)
    assert is_featured_rate_informative(sweep, featured, effects, has_success=has_success) == expected


@pytest.mark.parametrize("overrides", [{"success_seed": 3}, {"runs": 1000}, {"init_scale": 0}])
def test_success_is_not_selected_if_given_or_in_sweep_or_deterministic(overrides):
    analysis = analyze_configuration("ring")
    assert not is_success_selected(replace(analysis, variant=analysis.variant.with_options(**overrides)))


@pytest.mark.parametrize(
    ("name", "neighbor_score", "expected"),
    [("slow", 0.1, True), ("slow", 1, False), ("ring", 0.1, False), ("open ring", 0.1, False), ("linear", 0.1, False)],
)
def test_featured_points_are_harder_only_against_default_goal(name, neighbor_score, expected):
    evidence = replace(analyze_configuration(name), neighbor_score=neighbor_score)
    assert are_featured_points_harder_than_reference(evidence) == expected


def test_goal_is_met_off_optimum_only_by_classifier_whose_optimum_fails():
    analysis = analyze_configuration("linear")
    met_once = replace(analysis, diagnostics=replace(analysis.diagnostics, ever_met=True))
    assert not is_goal_met_off_optimum(analysis)
    assert is_goal_met_off_optimum(met_once)
    assert is_goal_met_off_optimum(replace(analysis, success=analysis.stuck))
    assert not is_goal_met_off_optimum(replace(met_once, variant=analyze_configuration("noise").variant))
    assert not is_goal_met_off_optimum(
        replace(met_once, linear_optimum=replace(analysis.linear_optimum, meets_goal=True))
    )


@pytest.mark.parametrize("task_name", ["classification", "regression"])
@pytest.mark.parametrize(("score", "expected"), [(0.883772, True), (0.8834, False), (0.884474, False), (np.nan, False)])
def test_rounding_tie_requires_lower_score_with_equal_text(task_name, score, expected):
    assert detect_rounding_tie(get_task(task_name), 0.884474, [0.1, score]) == expected


@pytest.mark.parametrize(("goal", "count", "expected"), [(0.884474, 456, 404), (0.55, 100, 55), (0.3, 80, 41)])
def test_required_correct_count_is_exact(goal, count, expected):
    assert SuccessCriterion(goal, 0.5).count_required_correct(count) == expected


@pytest.mark.parametrize(
    ("name", "goal", "english", "japanese"),
    [
        ("zero start", 0.5001, "the goal takes 41 of the 80 points", "80点中41点の正解"),
        ("few steps", None, "which is 0.00015 short of our goal", "目標に0.00015だけ届き"),
    ],
)
def test_rounding_tie_is_explained(name, goal, english, japanese):
    options = {"runs": 1, "steps": 20} | CONFIGURATIONS[name] | ({} if goal else {"lr": 0.001})
    untied = analyze_options(**options, goal=1)
    tied = analyze_options(**options, goal=goal or float(untied.stuck.score[-1]) + 1.5e-4)
    assert "Scores are rounded" not in render_post_markdown(untied)
    assert english in render_post_markdown(tied)
    assert japanese in render_post_markdown(tied, "ja")


def test_min_shortfall_counts_points():
    assert analyze_configuration("zero start").claims.min_shortfall == 40
    assert analyze_configuration("ring").claims.min_shortfall is None


@pytest.mark.parametrize(("escape_count", "expected"), [(4, False), (5, True)])
def test_all_runs_escape_requires_every_run(escape_count, expected):
    assert do_all_runs_escape(SimpleNamespace(lasting_escape_count=escape_count, examined=5)) == expected


@pytest.mark.parametrize(("target", "marks"), [(5, ""), (500, "≥"), (-500, "≤")])
def test_clipped_color_scale_is_marked_and_counted(tmp_path, target, marks):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["a,b,y", *(f"{i % 7},{i},{i / 4}" for i in range(40)), f"3,41,{target}"]))
    analysis = analyze_options(data=path, task="regression", test_fraction=0, hidden=0, runs=1, steps=5)
    samples, projection = analysis.primary_run.samples, analysis.variant.experiment.data.projection
    points = locate_points(samples, projection, projection.fit_axis_limits(samples, None, None))
    ((_, color_bar),) = get_point_entries([points], load_theme("light"), {})
    assert "".join(label[0] for label in color_bar["end_labels"] if label[0] in "≤≥") == marks
    assert ("leaves out 1 extreme target," in render_post_markdown(analysis)) == bool(marks)
    assert ("極端な1点" in render_post_markdown(analysis, "ja")) == bool(marks)
