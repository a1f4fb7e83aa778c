"""The built-in themes, and users' theme files."""

import re
from itertools import combinations

import numpy as np
import pytest
from coloraide import Color

import lossreel
from lossreel.plotting import style
from lossreel.plotting.raster.palette import get_value_colors
from lossreel.plotting.theme import DARK, THEMES, compute_contrast, load_theme
from support.images import decode_frames, parse_color


def simulate_vision(color, deficiency):
    return Color(color).filter(deficiency).clip() if deficiency else Color(color)


@pytest.mark.parametrize("deficiency", [None, "protan", "deutan", "tritan"])
def test_colors_are_distinguishable_with_color_vision_deficiencies(theme_name, deficiency):
    """An Oklab distance of 0.02 is just noticeable."""
    theme = THEMES[theme_name]
    for colors, min_distance in (
        (theme.class_colors[:4], 0.13),
        (theme.class_colors, 0.075),
        (theme.series_colors[:4], 0.075),
        ((theme.success_color, theme.stuck_color), 0.075),
        ((theme.negative_color, theme.positive_color), 0.075),
    ):
        simulated = [simulate_vision(color, deficiency) for color in colors]
        assert min(first.distance(second, space="oklab") for first, second in combinations(simulated, 2)) > min_distance
    lightness = [simulate_vision(color, deficiency).get("oklab.l") for color in get_value_colors(theme)]
    assert np.diff(lightness).min() > 0.02


def test_text_and_markers_contrast_with_the_background(theme_name):
    theme = THEMES[theme_name]
    assert Color(theme.muted).contrast(theme.background) > 4.5
    assert len(theme.class_colors) == len(theme.series_colors) == len(dict(style.CLASS_MARKERS)) == 12
    for color in (*theme.class_colors, *theme.series_colors):
        assert compute_contrast(color, theme.background) == pytest.approx(Color(color).contrast(theme.background), 1e-3)
        assert compute_contrast(color, theme.background) > 1.9


def test_theme_file_sets_the_colors_and_font_of_frames(tmp_path):
    def render_frame(text):
        (tmp_path / "theme.toml").write_text(text)
        animation = lossreel.animate(steps=4, frames=2, theme=tmp_path / "theme.toml")
        return decode_frames(animation.save(tmp_path / "run.gif"))[0][-1]

    colors = 'background = "#301010"\nforeground = "#c0c080"\nclass_colors = ["lime", "#f0f"]\n'
    frame = render_frame(colors)
    assert np.array_equal(frame[0, 0], parse_color("#301010"))
    for color in ("#c0c080", "#00ff00", "#ff00ff"):
        assert (frame == parse_color(color)).all(2).sum() > 200
    assert frame.min(2).max() < 180  # nothing is blended with white
    assert not np.array_equal(render_frame(colors + 'font_family = "DejaVu Serif"'), frame)


def test_base_follows_the_background_unless_given():
    assert load_theme({"background": "black"}).class_colors == DARK.class_colors
    assert load_theme({"base": "dark"}) == DARK


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('backgrund = "red"', "unknown theme key 'backgrund'; did you mean 'background'"),
        ('background = "#12345"', "background: '#12345' is not an opaque color"),
        ('background = "#11223344"', "background: '#11223344' is not an opaque color"),
        ('foreground = "rgb(300, 0, 0)"', "foreground: 'rgb(300, 0, 0)' is not"),
        ("foreground = 3", "foreground: 3 is not"),
        ('base = "dark"\nbackground = "white"', "unreadable on background #ffffff"),
        ('base = "drak"', "unknown base 'drak'"),
        ('class_colors = "red"', "class_colors must be a list"),
        ('class_colors = ["red", "blu"]', "class_colors: 'blu' is not"),
        ('class_colors = ["red", "#f00"]', "'#f00' is repeated"),
        ('class_colors = ["red", "white"]', "'white' is invisible"),
        ('font_family = "DejaVu Serf"', "unknown font_family 'DejaVu Serf'; did you mean 'DejaVu Serif'"),
        ("background = #fff", "line 1"),
    ],
)
def test_invalid_theme_file_is_refused_by_name(tmp_path, text, expected):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(lossreel.InputError, match=rf"mine\.toml: .*{re.escape(expected)}"):
        load_theme(path)


@pytest.mark.parametrize(("source", "expected"), [("drak", "did you mean 'dark'"), ("absent.toml", "absent.toml")])
def test_unknown_theme_is_refused_by_name(source, expected):
    with pytest.raises(lossreel.InputError, match=expected):
        load_theme(source)


def test_too_few_class_colors_are_refused(tmp_path):
    (path := tmp_path / "theme.toml").write_text('class_colors = ["red", "blue"]')
    with pytest.raises(lossreel.InputError, match="class_colors has 2 of the 3 colors"):
        lossreel.animate(data="blobs", classes=3, steps=2, theme=path).save(tmp_path / "run.gif")
