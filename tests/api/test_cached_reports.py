"""A cached build gives the bytes of a cold one, and repeats only the stages whose inputs changed."""

import json
from pathlib import Path

import numpy as np
import pytest

import lossreel
from support.posts import read_files

QUICK = {"runs": 6, "steps": 30, "frames": 2, "size": "300x150", "date": "2027-01-01", "hidden": 2}
TABLE = "a,b,kind\n" + "".join(f"{row},{row * row % 7},{'pq'[row % 2]}\n" for row in range(20))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fail_on_call(monkeypatch, *targets):
    for target in targets:
        monkeypatch.setattr(f"lossreel.{target}", lambda *_, target=target, **__: pytest.fail(f"{target} ran"))


@pytest.mark.parametrize("options", [{}, {"vary": {"lr": [0.001, 0.01]}}], ids=["exercise", "comparison"])
def test_cached_stages_give_the_bytes_of_a_cold_build(options, monkeypatch, cache_directory):
    changes = {"theme": "dark", "title": "Another", "lang": "ja"}
    cold = read_files(lossreel.report(out="cold", no_cache=True, **QUICK | options | changes))
    assert not list(cache_directory.iterdir())
    lossreel.report(out="first", **QUICK | options)
    fail_on_call(monkeypatch, "training.trainer.MultiRunTrainer.iter_steps")
    lossreel.report(out="redrawn", **QUICK | options | changes | {"title": "Draft"})
    fail_on_call(monkeypatch, "plotting.canvas.Canvas.__init__")
    assert read_files(lossreel.report(out="retitled", **QUICK | options | changes)) == cold
    fail_on_call(monkeypatch, "api.stages.generate_post")
    assert read_files(lossreel.report(out="again", **QUICK | options | changes)) == cold


def test_changed_data_and_templates_miss_the_cache():
    Path("table.csv").write_text(TABLE)
    Path("mine/en").mkdir(parents=True)
    Path("mine/en/appendix.md.j2").write_text("## First\n")
    options = QUICK | {"data": "table.csv", "templates": "mine", "hidden": 0, "goal": 0}
    before = read_files(lossreel.report(**options))
    Path("mine/en/appendix.md.j2").write_text("## Second\n")
    assert b"Second" in read_files(lossreel.report(**options))["report.md"]
    Path("table.csv").write_text(TABLE.replace("19,4", "29,4"))
    assert read_files(lossreel.report(**options))["results.json"] != before["results.json"]


def test_explicit_option_that_equals_its_default_misses_the_cache():
    """The single changes hold an explicit `lr`, and derive a default one again."""
    options = QUICK | {"hidden": 1, "steps": 10, "runs": 4}
    lr = json.loads((lossreel.report(out="default", **options) / "results.json").read_bytes())["config"]["lr"]
    cold = read_files(lossreel.report(out="cold", no_cache=True, lr=lr, **options))
    assert read_files(lossreel.report(out="cached", lr=lr, **options)) == cold


def test_suggested_run_is_logged_and_drawn_in_the_current_projection(caplog):
    rows = np.random.RandomState(0).randn(30, 3).round(2)
    Path("table.csv").write_text("a,b,c,kind\n" + "".join(f"{a},{b},{c},{int(a * b > 0)}\n" for a, b, c in rows))
    options = QUICK | {"data": "table.csv", "columns": "a,b,c", "label": "kind", "hidden": 0, "goal": 1, "runs": 2}
    options["test_fraction"] = 0.2  # an explicit default gives each derived variant a dataset of its own
    results = json.loads((lossreel.report(out="pca", **options) / "results.json").read_bytes())
    summary, keywords = caplog.messages[-1].splitlines()
    assert summary.startswith("No run met the goal")
    assert eval(f"dict({keywords})") == results["suggested"]["options"]
    cold = read_files(lossreel.report(out="cold", no_cache=True, projection="a,b", **options))
    cached = read_files(lossreel.report(out="cached", projection="a,b", **options))
    assert any("suggest" in Path(path).name for path in cold)
    assert [path for path in cold if cached[path] != cold[path]] == []
