"""The decoded pixels of the loss chart, and the choice of its scale."""

import numpy as np
import pytest

import lossreel
from lossreel.plotting.theme import LIGHT, THEMES
from support import pixel_checks as checks
from support.plain import resolve_options
from support.plot_areas import capture_labels, find_labeled_area, read_counter
from support.reference_run import ReferenceRun


def record_losses(losses):
    recorder = lossreel.Recorder([[0, 0], [1, 1]], [0, 1], panels="loss", frames=2)
    for step, loss in enumerate(losses):
        recorder.snapshot(lambda xy: xy.sum(1) - 1, loss, step=step)
    return recorder


def compute_data_loss(run, X, y):
    """Return the mean cross-entropy at every step."""
    logits = np.array([run.compute_logits(step, X) for step in range(len(run.parameters))])
    return (np.logaddexp.reduce(logits, 2) - logits[:, range(len(y)), y]).mean(1)


def find_chart_area(image, labels):
    """Return the chart's area, and a function that gives the coordinates of a curve on the labeled scale."""
    is_log = any("log scale" in label.text for label in labels)
    area = find_labeled_area(image, labels, "log" if is_log else "linear")
    return area, lambda values: np.c_[np.arange(len(values)), np.log10(values) if is_log else values]


@pytest.mark.parametrize(
    ("options", "is_log"),
    [({"steps": 240}, False), ({"lr": 0.3, "steps": 12, "activation": "tanh"}, True)],
    ids=["linear", "log"],
)
def test_curve_and_counter_match_loss_up_to_current_step(render_frames, theme_name, options, is_log):
    frames, labels = render_frames(lossreel.animate(seed=3, frames=4, panels="loss", theme=theme_name, **options))
    loss = ReferenceRun(resolve_options(**options).experiment, 3).compute_loss_curve()
    assert any("log scale" in label.text for label in labels) == is_log
    assert len(frames) == 4
    for step, image in frames.items():
        area, to_curve = find_chart_area(image, labels)
        checks.assert_curve(image, area, THEMES[theme_name].series_colors[0], to_curve(loss[: step + 1]))
        checks.assert_marker(image, area, THEMES[theme_name].series_colors[0], to_curve(loss)[step])
        assert float(read_counter(image, labels, "loss")) == pytest.approx(loss[step], rel=0.005)


def test_test_and_training_loss_are_drawn_per_point(render_frames, theme_name, tmp_path):
    xy, theme = np.random.RandomState(0).randn(60, 2), THEMES[theme_name]
    np.savetxt(tmp_path / "points.csv", np.c_[xy, xy.prod(1) > 0], delimiter=",")
    options = {"data": tmp_path / "points.csv", "steps": 240}
    frames, labels = render_frames(lossreel.animate(seed=3, frames=2, panels="loss", theme=theme_name, **options))
    run = ReferenceRun(resolve_options(**options).experiment, 3)
    samples = run.experiment.data.get_test_samples(3)
    test_loss = compute_data_loss(run, samples.X, samples.y)
    image, (area, to_curve) = frames[240], find_chart_area(frames[240], labels)
    checks.assert_curve(image, area, theme.series_colors[0], to_curve(run.compute_loss_curve() / len(run.X)))
    dashes = checks.find_pixels(image, area, theme.foreground, 70)
    assert (checks.compute_distances(area.to_pixels(to_curve(test_loss)), dashes) < 3).mean() > 0.9
    assert float(read_counter(image, labels, "test")) == pytest.approx(test_loss[-1], rel=0.005)


@pytest.mark.parametrize(
    ("losses", "expected_label"),
    [
        (np.r_[900, np.linspace(0.7, 0.2, 30)], "peak 900, off the scale"),
        (np.r_[np.linspace(0.7, 0.5, 10), 5e4, np.linspace(0.5, 0.2, 20)], "peak 50,000, off the scale"),
        (100 * 0.4 ** np.arange(15), "log scale"),
        (100 * 0.05 ** np.arange(8) + 1e-6, "log scale"),
        (np.linspace(-1, -5, 12), "loss per point"),
    ],
    ids=["large_first", "spike", "geometric", "steep_geometric", "negative"],
)
def test_scale_shows_the_descent_and_is_labeled(render_frames, losses, expected_label):
    frames, labels = render_frames(record_losses(losses))
    image = frames[len(losses) - 1]
    area, to_curve = find_chart_area(image, labels)
    assert any(expected_label in label.text for label in labels)
    descent = area.to_pixels(to_curve(losses)[len(losses) // 2 :])
    assert np.ptp(descent[:, 1]) > 0.15 * len(image)
    assert checks.compute_distances(descent, checks.find_pixels(image, area, LIGHT.series_colors[0])).max() < 3


def test_drop_just_after_the_current_step_is_not_yet_drawn(render_frames):
    recorder = lossreel.Recorder([[0, 0], [1, 1]], [0, 1], panels="loss", frames=4)
    for step, loss in {0: 1.0, 500: 0.9, 501: 0.2, 999: 0.15}.items():
        recorder.snapshot(lambda xy: xy.sum(1) - 1, loss, step=step)
    frames, labels = render_frames(recorder)
    area, _ = find_chart_area(frames[500], labels)
    checks.assert_curve(frames[500], area, LIGHT.series_colors[0], np.array([[0, 1], [500, 0.9]]))
    checks.assert_curve(frames[501], area, LIGHT.series_colors[0], np.array([[0, 1], [500, 0.9], [501, 0.2]]))


def test_first_frame_does_not_reveal_the_drop_to_the_next_test_loss(render_frames, tmp_path):
    xy = np.random.RandomState(0).randn(60, 2)
    np.savetxt(tmp_path / "points.csv", np.c_[xy, xy.sum(1) > 0], delimiter=",")
    options = {"data": tmp_path / "points.csv", "hidden": 0, "init_scale": 0.01}  # both losses start at log 2
    frames, labels = render_frames(lossreel.animate(steps=960, frames=2, panels="loss", **options))
    area, _ = find_chart_area(frames[960], labels)
    assert np.ptp(checks.find_pixels(frames[0], area, LIGHT.series_colors[0])[:, 1]) < 20


def test_diverged_variant_is_labeled_and_does_not_set_the_scale(render_frames):
    options = {"steps": 120, "activation": "relu", "l2": 1}
    frames, labels = render_frames(
        lossreel.animate(vary={"lr": [0.002, 5]}, seed=3, frames=2, panels="loss", **options)
    )
    assert sum("(diverged)" in label.text for label in labels) == 1
    area, to_curve = find_chart_area(frames[120], labels)
    run = ReferenceRun(resolve_options(lr=0.002, **options).experiment, 3)
    expected = area.to_pixels(to_curve(compute_data_loss(run, run.X, run.y)))
    assert np.ptp(expected[:, 1]) > 0.15 * len(frames[120])
    assert (
        checks.compute_distances(expected[10:], checks.find_pixels(frames[120], area, LIGHT.series_colors[0])).max() < 3
    )


def test_runs_with_different_penalties_share_a_chart_of_data_loss_per_point(render_frames):
    frames, labels = render_frames(lossreel.animate(vary={"l2": [0, 3]}, seed=3, steps=120, frames=2, panels="loss"))
    assert any(label.text.startswith("data loss per point") for label in labels)
    area, to_curve = find_chart_area(frames[120], labels)
    for l2, color in zip((0, 3), LIGHT.series_colors, strict=False):
        run = ReferenceRun(resolve_options(steps=120, l2=l2).experiment, 3)
        loss = compute_data_loss(run, run.X, run.y)
        checks.assert_marker(frames[120], area, color, to_curve(loss)[-1])


@pytest.mark.parametrize(
    ("lang", "expected"), [("en", {"loss per point", "(log scale)"}), ("ja", {"1点あたりの損失", "（対数目盛）"})]
)
def test_long_axis_name_takes_two_lines(tmp_path, lang, expected):
    options = {"vary": {"lr": [0.01, 0.03, 0.1, 0.3]}, "hidden": 8, "optimizer": "adam", "steps": 200, "lang": lang}
    with capture_labels() as labels:
        lossreel.animate(size="640x700", **options).save_frame(tmp_path / "last.png")
    assert expected <= {label.text for label in set().union(*labels.values())}
