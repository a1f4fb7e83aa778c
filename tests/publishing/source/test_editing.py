"""The writer's edit loop, through `write_post` and the output directory."""

import base64
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lossreel.config.options import Config
from lossreel.errors import InputError
from lossreel.publishing.html import typesetter
from lossreel.publishing.markdown.renderer import format_publish_instructions
from lossreel.reporting.post import GeneratedPost, write_post
from lossreel.reporting.settings import ReportSettings
from lossreel.storage.cache import Cache
from lossreel.storage.output_directory import clean_output_directory, stage_output_directory
from storage.test_interruptions import iter_crash_states
from support.posts import read_files
from support.rendered_post import read_html

TEXT = "# Title\n\nSummary.\n\nOf all runs, {0} fail.\n\n![Run](figures/{1}.png)\nA caption.\n\nThe loss is {0}.\n"
JAPANESE_TEXT = "# 題\n\n要約。\n\n損失は {0} です。\n"


def build_post(directory, number=1, *, figure="run", text=TEXT, force=False, cache=None, **options):
    settings = Config(date="2020-01-02", **options).select(ReportSettings)
    with stage_output_directory(directory, force=force, planned=["report.md", "index.html"]) as staging_directory:
        (staging_directory / "figures").mkdir()
        Image.new("RGB", (8, 8)).save(staging_directory / f"figures/{figure}.png")
        post = GeneratedPost(text.format(number, figure), {}, "")
        write_post(post, settings, staging_directory, directory, cache or Cache(None))


def edit_source(directory, old, new):
    text = read_text(directory / "source.md")
    assert old in text
    (directory / "source.md").write_bytes(text.replace(old, new).encode())


def read_text(path):
    return path.read_text(encoding="utf-8")


def write_noise(path, size, frame_count=1):
    pixels = np.random.default_rng(0).integers(0, 256, (frame_count, size, size, 3), dtype=np.uint8)
    first, *others = map(Image.fromarray, pixels)
    path.parent.mkdir(exist_ok=True)
    first.save(path, **({"append_images": others, "duration": 50} if others else {}))
    return path.read_bytes()


@pytest.fixture
def post_directory(tmp_path):
    build_post(tmp_path / "post")
    return tmp_path / "post"


def test_edit_reaches_page_and_markdown_without_rewriting_source(post_directory):
    addition = (
        'Mine costs $5 or $10: $a^2$, `b`, ~~c~~ and [d](https://example.com/d "T") <!-- e -->\n$$\nf_1\n$$\n\n'
        "<!-- secret\n\nnote -->\n\n```math\ng\n```\n\n```python\nh = 1\n```"
    )
    edit_source(post_directory, "Summary.", f"My *summary*.\n\n{addition}")
    status = (post_directory / "source.md").stat()
    build_post(post_directory, target="zenn", force=True)
    markdown, html = read_text(post_directory / "report.md"), read_text(post_directory / "index.html")
    assert (
        'My *summary*.\n\nMine costs \\$5 or \\$10: $a^2$, `b`, ~~c~~ and [d](https://example.com/d "T")\n\n'
        in markdown
    )
    assert "$$\nf_1\n$$\n\n$$\ng\n$$\n\n```python\nh = 1\n```" in markdown
    for expected in ("My <em>summary</em>.", "$5 or $10", 'aria-label="a^2"', 'aria-label="f_1"', "<s>c</s>"):
        assert expected in html
    assert "secret" not in markdown + html
    assert (post_directory / "source.md").stat().st_ino == status.st_ino


def test_conflict_keeps_writer_text_and_names_line(post_directory, caplog):
    edit_source(post_directory, "The loss is 1.", "The final loss is 1.")
    for _ in range(2):
        caplog.clear()
        build_post(post_directory, 2)
        assert 'source.md, line 10: "The final loss is 1."' in caplog.text
    assert read_text(post_directory / "source.md") == TEXT.format(2, "run").replace(
        "The loss is 2", "The final loss is 1"
    )
    assert "The loss is 2." in read_text(post_directory / "source.review.md")
    assert "The loss is 2." not in read_text(post_directory / "report.md") + read_text(post_directory / "index.html")
    (post_directory / "source.review.md").unlink()
    build_post(post_directory, 2)
    assert not (post_directory / "source.review.md").exists()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (r"a $\frac{1}{$", "missing }"),
        (r"a $\frac{1}$", "argument is missing"),
        (r"$$\alhpa$$", r"unknown command \\alhpa"),
        (r"a $\begin{foo}b\end{foo}$", "unknown environment"),
        ("a $x^2 b", r"no closing \$"),
        ("$$\nx", r"no closing \$\$"),
        ("```python", "no closing ```"),
        ("<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> draft", "marker of a merge conflict"),
        ("<!-- private", "no closing -->"),
        ("a <!-- private\n\nnote -->", "no closing -->"),
        ("a ![b](gone.png)", "gone.png does not exist"),
        ("a ![b](../gone.png)", "is not a file in"),
        (f"a ![b](<{Path(__file__).as_posix()}>)", "is not a file in"),
        ("a ![b](report.md)", "not a readable"),
        ("a ![b](figures)", "figures does not exist"),
    ],
)
def test_error_has_line_on_disk_and_changes_nothing(post_directory, mistake, cause):
    edit_source(post_directory, "The loss is 1.", f"The loss is 1.\n{mistake}")
    before = read_files(post_directory)
    with pytest.raises(InputError, match=rf"source\.md, line 11: .*{cause}"):
        build_post(post_directory, 2, text=TEXT.replace("Summary.", "Summary.\n\nA new paragraph."))
    assert read_files(post_directory) == before


@pytest.mark.parametrize("prefix", ["", "> "])
def test_table_row_with_excess_cells_is_refused(post_directory, prefix):
    table = "".join(f"{prefix}{row}\n" for row in ("| a | b |", "| - | - |", "| 1 | 2 | |", "| $|x|$ | norm |"))
    edit_source(post_directory, "The loss is 1.", f"The loss is 1.\n\n{table}")
    with pytest.raises(InputError, match=r"source\.md, line 15: the table row has more cells than the header's 2"):
        build_post(post_directory)
    edit_source(post_directory, "$|x|$", r"$\|x\|$")
    build_post(post_directory)
    assert r"| $`\vert x\vert`$ | norm |" in read_text(post_directory / "report.md")


@pytest.mark.parametrize(
    ("addition", "cause"),
    [("[^1]: 脚注です。", "footnotes are not supported"), ("- " * 10 + "deep", "nested too deeply")],
)
def test_text_that_the_parser_would_discard_is_refused(post_directory, addition, cause):
    edit_source(post_directory, "The loss is 1.", f"The loss is 1.[^1]\n\n{addition}")
    with pytest.raises(InputError, match=rf"source\.md, line 12: .*{cause}"):
        build_post(post_directory)


def test_image_that_is_linked_first_is_still_budgeted(post_directory):
    write_noise(post_directory / "large.png", 200)
    edit_source(post_directory, "The loss is 1.", "[Download](large.png)\n\n![Noise](large.png)")
    build_post(post_directory, max_size=50_000)
    assert "![Noise](figures/large-copy1.png)" in read_text(post_directory / "report.md")


def test_urls_keep_their_meaning_in_markdown(post_directory):
    addition = "![a](data:image/png;base64,AAAA)\n\n[b](https://example.com/?c&amp;copy;)"
    edit_source(post_directory, "The loss is 1.", f"{addition}\n\n```contents\n```\n\n## See [d](https://example.com)")
    build_post(post_directory)
    markdown = read_text(post_directory / "report.md")
    assert "![a](data:image/png;base64,AAAA)\n\n[b](https://example.com/?c&copy%3B)" in markdown
    assert "- [See d](#part-1)" in markdown


def test_comment_in_alt_text_is_not_published(post_directory):
    edit_source(post_directory, "The loss is 1.", "![A chart<!-- private -->](/site/chart.png)")
    build_post(post_directory)
    assert "![A chart](/site/chart.png)" in read_text(post_directory / "report.md")
    assert "private" not in read_text(post_directory / "index.html")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "line 1: .*empty"), (b"a", "line 1: .*title"), (b"\n\xff", "line 2: .*UTF")]
)
def test_invalid_file_is_refused(post_directory, content, cause):
    (post_directory / "source.md").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        build_post(post_directory)


def test_crlf_and_bom_are_not_edits(post_directory):
    (post_directory / "source.md").write_bytes(TEXT.format(1, "run").replace("\n", "\r\n").encode("utf-8-sig"))
    build_post(post_directory, 2)
    assert (post_directory / "source.md").read_bytes() == TEXT.format(2, "run").replace("\n", "\r\n").encode()


@pytest.mark.parametrize("rebuilds", [False, True])
def test_edits_and_base_survive_clean(post_directory, rebuilds):
    edit_source(post_directory, "Summary.", "Mine.")
    if rebuilds:
        build_post(post_directory)
    assert (
        clean_output_directory(post_directory)
        == clean_output_directory(post_directory)
        == [post_directory / "source.md"]
    )
    build_post(post_directory, 2)
    assert read_text(post_directory / "source.md") == TEXT.format(2, "run").replace("Summary.", "Mine.")
    (post_directory / "source.md").unlink()
    build_post(post_directory, 2)
    assert clean_output_directory(post_directory) == []
    assert not post_directory.exists()


def test_each_language_keeps_its_edits(post_directory):
    edit_source(post_directory, "Summary.", "Mine.")
    build_post(post_directory, text=JAPANESE_TEXT, lang="ja")
    assert "Mine." not in read_text(post_directory / "report.md")
    edit_source(post_directory, "要約。", "私の要約。")
    clean_output_directory(post_directory)
    build_post(post_directory, 2)
    assert read_text(post_directory / "source.md") == TEXT.format(2, "run").replace("Summary.", "Mine.")
    build_post(post_directory, 3, text=JAPANESE_TEXT, lang="ja")
    assert read_text(post_directory / "source.md") == "# 題\n\n私の要約。\n\n損失は 3 です。\n"
    assert sorted(path.name for path in post_directory.glob("source*")) == ["source.en.md", "source.md"]


def test_source_without_base_is_used_only_if_it_is_this_post(post_directory, tmp_path):
    edit_source(post_directory, "Summary.", "Mine.")
    (tmp_path / "copy").mkdir()
    shutil.copy(post_directory / "source.md", tmp_path / "copy")
    build_post(tmp_path / "copy")
    assert "Mine." in read_text(tmp_path / "copy/report.md")
    (tmp_path / "source.md").write_text("# Unrelated notes")
    with pytest.raises(InputError, match="not on record"):
        build_post(tmp_path, force=True)


def test_state_with_invalid_field_type_is_ignored(post_directory):
    edit_source(post_directory, "Summary.", "Mine.")
    state_path = post_directory / ".lossreel.source.json"
    state_path.write_text(read_text(state_path).replace('"text"', '"unreviewed_text": [1], "text"'))
    build_post(post_directory, force=True)
    assert "Mine." in read_text(post_directory / "report.md")


def test_save_during_build_is_not_overwritten(post_directory, monkeypatch):
    monkeypatch.setattr(
        "lossreel.reporting.post.write_state", lambda *_: edit_source(post_directory, "Summary.", "Mine.")
    )
    with pytest.raises(InputError, match="just now"):
        build_post(post_directory, 2, force=True)
    assert read_text(post_directory / "source.md") == TEXT.format(1, "run").replace("Summary.", "Mine.")


def test_edit_survives_crash_at_any_operation(post_directory):
    edit_source(post_directory, "Summary.", "Mine.")
    states = list(
        iter_crash_states(partial(build_post, post_directory, 2, text=JAPANESE_TEXT, lang="ja"), post_directory)
    )
    for crashed in states[len(states) // 2 :]:
        build_post(crashed, 3, force=True)
        assert read_text(crashed / "source.md") == TEXT.format(3, "run").replace("Summary.", "Mine.")
        assert [path.name for path in crashed.glob("source*")] == ["source.md"]


def test_writer_image_is_linked_embedded_and_retained(post_directory):
    content = write_noise(post_directory / "my images/photo.jpg", 40)
    edit_source(post_directory, "A caption.", "A caption.\n\n![Photo](<./my images/photo.jpg>)")
    build_post(post_directory)
    assert "![Photo](my%20images/photo.jpg)" in read_text(post_directory / "report.md")
    assert 'width="40" height="40" src="my%20images/photo.jpg"' in read_text(post_directory / "index.html")
    assert str(post_directory / "my images") in format_publish_instructions("github", post_directory, None)
    build_post(post_directory, single_file=True)
    assert f"data:image/jpeg;base64,{base64.b64encode(content).decode()}" in read_text(post_directory / "index.html")
    clean_output_directory(post_directory)
    assert (post_directory / "my images/photo.jpg").read_bytes() == content


@pytest.mark.parametrize(("name", "frame_count"), [("photo.png", 1), ("photo.jpg", 1), ("clip.gif", 3)])
def test_writer_image_over_budget_gets_reduced_copy(post_directory, name, frame_count):
    content = write_noise(post_directory / name, 300, frame_count)
    edit_source(post_directory, "A caption.", f"A caption.\n\n![Photo]({name})")
    build_post(post_directory, max_size=40_000)
    with stage_output_directory(post_directory, force=False, planned=[], scope="figures/*.gif"):
        pass  # as --animations-only does
    url = read_html(read_text(post_directory / "index.html")).images[-1].source
    assert f"({url})" in read_text(post_directory / "report.md")
    assert (post_directory / url).stat().st_size <= 40_000 < len(content)
    assert (post_directory / name).read_bytes() == content
    with Image.open(post_directory / url) as image:
        assert getattr(image, "n_frames", 1) == frame_count


def test_writer_image_with_name_of_figure_gets_distinct_url(post_directory):
    content = write_noise(post_directory / "run.png", 8)
    edit_source(post_directory, "A caption.", "A caption.\n\n![Photo](run.png)")
    build_post(post_directory, image_base="https://example.com")
    assert "![Photo](https://example.com/run-copy1.png)" in read_text(post_directory / "report.md")
    assert (post_directory / "figures/run-copy1.png").read_bytes() == content


def test_figure_with_edited_caption_outlives_its_options(post_directory):
    edit_source(post_directory, "A caption.", "My caption.")
    for _ in range(2):
        build_post(post_directory, figure="other")
        assert "figures/run.png" in read_text(post_directory / "report.md")
        assert "figures/other.png" in read_text(post_directory / "report.md")
        assert (post_directory / "figures/run.png").exists()


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_figure_of_edited_text_survives_another_language(post_directory, is_cleaned):
    edit_source(post_directory, "A caption.", "My caption.")
    for _ in range(2):
        build_post(post_directory, figure="other", text=JAPANESE_TEXT, lang="ja")
    if is_cleaned:
        clean_output_directory(post_directory)
    build_post(post_directory, figure="other")
    assert "figures/run.png" in read_text(post_directory / "report.md")
    assert (post_directory / "figures/run.png").exists()


def test_figure_that_only_the_edited_text_shows_survives_clean(post_directory):
    edit_source(post_directory, "A caption.", "My caption.")
    build_post(post_directory, figure="other")
    assert clean_output_directory(post_directory) == [post_directory / "source.md"]
    assert [path.name for path in (post_directory / "figures").iterdir()] == ["run.png"]
    build_post(post_directory, figure="other")
    assert "figures/run.png" in read_text(post_directory / "report.md")
    (post_directory / "source.md").unlink()
    clean_output_directory(post_directory)
    assert not post_directory.exists()


def test_cached_formulas_give_same_page_without_typesetting(post_directory, tmp_path, monkeypatch):
    build = partial(build_post, post_directory, text=TEXT + "\n$E = {0}$\n", cache=Cache(tmp_path / "cache"))
    edit_source(post_directory, "Summary.", "Summary of $x_1$.")
    build()
    expected = read_files(post_directory)
    monkeypatch.setattr(typesetter, "typeset_formula", None)
    build()
    assert read_files(post_directory) == expected
