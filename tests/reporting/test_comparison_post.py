"""A comparison post states what its own runs show, and its listing and command reproduce them."""

import json
import re
import shlex
from unittest.mock import patch

import numpy as np
import pytest

import lossreel
from lossreel.cli.main import main
from lossreel.formatting import format_variant_label
from lossreel.plotting.loss_scale import fit_loss_scale
from support import posts
from support.katex import find_katex_errors

SMALL = {"frames": 2, "size": "400x300"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_post(directory):
    results = json.loads((directory / "results.json").read_bytes())
    return (directory / "report.md").read_text(encoding="utf-8"), results


@pytest.mark.parametrize(
    ("lang", "phrases"),
    [
        ("en", ["the square of each input", "the column “price”", "standardise the target", "left out 1 column"]),
        ("ja", ["各入力の2乗", "「price」の列", "目的変数は標準化", "値が同じ1列"]),
    ],
)
def test_post_defines_target_and_varied_features(lang, phrases):
    rows = [[area, area % 3, 1, area**2] for area in range(20)]
    np.savetxt("houses.csv", rows, "%d", ",", header="area,age,country,price", comments="")
    options = {"data": "houses.csv", "task": "regression", "columns": "all", "label": "price", "hidden": 0}
    vary = {"features": ["none", "squares"]}
    markdown, _ = read_post(lossreel.report(vary=vary, runs=2, steps=5, lang=lang, **options | SMALL))
    assert [phrase for phrase in phrases if phrase not in markdown] == []
    assert {"X_{n,:} = (x_1, x_2)", "X_{n,:} = (x_1, x_2, x_1^2, x_2^2)"} <= set(posts.find_formulas(markdown))


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_grid_post_has_true_counts_listing_and_formulas(lang):
    vary = {"optimizer": ["gd", "adam"], "activation": ["sigmoid", "relu"]}
    directory = lossreel.report(vary=vary, runs=12, steps=60, lang=lang, **SMALL)
    markdown, results = read_post(directory)
    for variant in results["variants"]:
        stuck = lossreel.sweep(**variant["options"], runs=12, steps=60)["stuck"]
        label = format_variant_label(variant["options"])
        assert (f"| {label} | {stuck} of 12 |" if lang == "en" else f"| {label} | 12回中{stuck}回 |") in markdown
    assert f"| {label} | 0.02 |" in markdown  # the rate follows the optimizer
    # Each formula is listed under the one option that decides it, and the derivation explains Adam's symbols.
    assert markdown.count(r"\mathrm{relu}(z) = \max(z, 0)") == 1
    assert markdown.count(r"\hat{M} = ") == 2
    printed, expected = posts.run_listing(directory)
    assert printed == expected
    assert len(printed) == 8
    assert find_katex_errors(posts.find_formulas(markdown)) == []


def test_overfitting_is_the_finding_on_noisy_data():
    options = {"data": "moons", "noise": 0.8, "points": 60, "optimizer": "adam", "activation": "tanh", "runs": 20}
    markdown, _ = read_post(lossreel.report(vary={"hidden": [2, 24]}, target="hugo", **options, **SMALL))
    assert "With hidden = 24 the network **overfits**." in markdown.split("\n---\n")[1]  # after the front matter


def test_varied_activation_requires_a_hidden_layer():
    with pytest.raises(lossreel.InputError, match="no effect with --hidden 0"):
        lossreel.report(vary={"activation": ["relu", "tanh"]}, hidden=0)


def test_same_trajectory_is_not_ranked_by_speed_across_step_counts():
    options = {"data": "blobs", "activation": "tanh", "runs": 12}
    markdown, _ = read_post(lossreel.report(vary={"steps": [40, 4000]}, **options, **SMALL))
    assert "sooner" not in markdown
    assert "We do not rank the times" in markdown


def test_variants_with_different_goals_are_not_ranked_by_failures():
    markdown, _ = read_post(lossreel.report(vary={"noise": [0.1, 2]}, data="blobs", runs=12, steps=10, **SMALL))
    assert "The goals differ" in markdown
    assert "fails less often" not in markdown


def test_variant_with_identical_runs_has_no_interval():
    directory = lossreel.report(vary={"init_scale": [0, 1]}, data_seed=0, runs=4, steps=2, **SMALL)
    markdown, _ = read_post(directory)
    assert "= 0 | 4 of 4 | every seed gives the same run |" in markdown
    assert "= 1 | 4 of 4 | 51.0% to 100.0% |" in markdown


def test_diverged_variant_is_named_and_prints_no_nan():
    markdown, results = read_post(lossreel.report(vary={"lr": [0.001, 0.3]}, l2=10, runs=4, steps=30, **SMALL))
    assert [variant["run"]["diverged"] for variant in results["variants"]] == [False, True]
    assert "With lr = 0.3, training diverges" in markdown
    assert "too few seeds" in markdown
    assert "We leave lr = 0.3 out of this ranking" in markdown
    assert "No variant has a clearly higher test" not in markdown
    assert not re.search(r"(?i)\b(nan|inf|None)\b", re.sub(r"```.*?```|none of", "", markdown, flags=re.DOTALL))


def test_varied_columns_rebuild_from_the_report_alone(tmp_path, monkeypatch):
    table = np.random.RandomState(0).randn(40, 4)
    np.savetxt("table.csv", table, delimiter=",", header="a,b,c,target", comments="")
    vary = {"columns": [["a"], ["a", "b", "c"]]}
    options = {"data": "table.csv", "label": "target", "task": "regression", "runs": 3, "steps": 5}
    markdown, results = read_post(directory := lossreel.report(vary=vary, **options, **SMALL))
    printed, expected = posts.run_listing(directory)
    assert printed == expected
    (tmp_path / "table.csv").unlink()
    expected_losses = [variant["run"]["loss"] for variant in results["variants"]]
    _, rebuilt = read_post(lossreel.report(directory / "results.json", out="stored"))
    monkeypatch.chdir(directory)
    assert main([*shlex.split(posts.find_fences(markdown, "sh")[-1])[1:], "--out", str(tmp_path / "typed")]) == 0
    for other in (rebuilt, read_post(tmp_path / "typed")[1]):
        assert [variant["run"]["loss"] for variant in other["variants"]] == expected_losses


def write_regression_table():
    X = np.random.RandomState(0).randn(30, 3).round(2)
    np.savetxt("table.csv", np.c_[X, 50 * X[:, 0] + 20 * X[:, 1]], "%g", ",", header="a,b,c,t", comments="")
    return {"data": "table.csv", "task": "regression", "label": "t", "hidden": 0}


def test_projection_is_stored_if_only_some_variants_need_it():
    options = write_regression_table() | {"vary": {"columns": [["a", "b"], "all"]}, "projection": "a,b"}
    markdown, results = read_post(lossreel.report(runs=2, steps=5, **options | SMALL))
    assert results["config"]["projection"] == ["a", "b"]
    assert "--projection a,b" in markdown


@pytest.mark.parametrize(
    ("lang", "target_phrase", "converted_phrase", "unconverted_phrase"),
    [
        ("en", "predicts the column", "converts all losses", "different scales"),
        ("ja", "予測するのは", "すべて元の単位に換算", "スケールは設定によって"),
    ],
)
def test_one_target_and_loss_unit_are_stated_only_if_shared(lang, target_phrase, converted_phrase, unconverted_phrase):
    options = write_regression_table() | {"label": None, "columns": "a", "lang": lang, "runs": 1, "steps": 2} | SMALL
    vary = {"scaling": ["standard", "none"]}
    shared, _ = read_post(lossreel.report(out="shared", vary=vary, **options | {"label": "t"}))
    varied, _ = read_post(lossreel.report(out="varied", vary=vary | {"label": ["t", "c"]}, **options))
    phrases = target_phrase, converted_phrase, unconverted_phrase
    assert [phrase in shared for phrase in phrases] == [True, True, False]
    assert [phrase in varied for phrase in phrases] == [False, False, True]


def test_scaled_and_unscaled_targets_share_loss_units():
    options = write_regression_table() | {"columns": "a", "vary": {"scaling": ["standard", "none"]}}
    with patch("lossreel.plotting.context.fit_loss_scale", wraps=fit_loss_scale) as spy:
        lossreel.animate(frames=2, **options).save("losses.gif")
        lossreel.report(runs=2, **options | SMALL)
    assert spy.call_count >= 2
    for (histories,), _ in spy.call_args_list:
        scaled, unscaled = (history.loss.data_loss[-1] for history in histories)  # both reach least squares
        assert scaled == pytest.approx(unscaled, rel=1e-3)
