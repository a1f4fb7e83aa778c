"""Installed the ways that users install it, lossreel works outside the clone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import require_tool
from support.posts import read_files

ROOT = Path(__file__).parents[2]
# With no guard round it, as people write their scripts.
SCRIPT = "import lossreel\nprint(lossreel.__file__)\nlossreel.report(runs=2, steps=40, goal=0, frames=2, lang='ja')"


def run_process(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def build_wheel(directory):
    run_process(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


def create_git_url(directory):
    git = [
        require_tool(shutil.which("git"), "git"),
        "-C",
        directory,
        "-c",
        "user.name=test",
        "-c",
        "user.email=t@example.com",
    ]
    for name in ("generator", "templates"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, directory)
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "copy"]):
        run_process(*git, *step)
    return f"git+{directory.as_uri()}"


def install_package(source, directory):
    site = directory / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    run_process(*pip, "--target", site, source(directory / "source"))
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return install_package(build_wheel, tmp_path_factory.mktemp("wheel"))


def test_git_url_installs_same_files_as_wheel(site, tmp_path):
    git_site = install_package(create_git_url, tmp_path)
    assert read_files(git_site / "lossreel") == read_files(site / "lossreel")
    assert list(git_site.glob("*/lossreel*"))  # the command


def test_installed_package_writes_report(site, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "post.py").write_text(SCRIPT)
    [imported] = run_process(
        sys.executable, "-B", "post.py", cwd=work, env=os.environ | {"PYTHONPATH": str(site)}
    ).splitlines()
    assert Path(imported).is_relative_to(site)
    assert "設問1" in (work / "report" / "index.html").read_text(encoding="utf-8")
    assert list(site.glob("*/lossreel*"))  # the command
