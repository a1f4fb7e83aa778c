"""Full disks, crashes, SIGINT and concurrent builds."""

import errno
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from lossreel.errors import InputError
from lossreel.storage.output_directory import clean_output_directory, stage_output_directory
from storage.reports import (
    NEW_FILES,
    OLD_FILES,
    USER_FILES,
    build_report,
    read_tree,
    read_tree_without_manifest,
    write_files,
)

WRITE_OPERATIONS = [(os, "replace"), (os, "mkdir"), (os, "rmdir"), (os, "unlink"), (io, "open")]


@contextmanager
def intercept_writes(action):
    """Call `action(name)` ahead of every operation that alters the disk."""

    def wrap_operation(name, original):
        def call_operation(*args, **kwargs):
            if name != "open" or (args[1:] and "w" in args[1]):
                action(name)
            return original(*args, **kwargs)

        return call_operation

    with pytest.MonkeyPatch.context() as patch:
        for module, name in WRITE_OPERATIONS:
            patch.setattr(module, name, wrap_operation(name, getattr(module, name)))
        yield


def iter_crash_states(operation, output_directory):
    """Yield a copy of `output_directory` as it is before each write of `operation`."""
    states = []
    with intercept_writes(lambda _: states.append(read_tree(output_directory))):
        operation()
    for number, (state, _) in enumerate(itertools.groupby(states)):
        copy = output_directory.with_name(f"{output_directory.name}-{number}")
        copy.mkdir()
        write_files(copy, {name: text for name, text in state.items() if text is not None})
        for name in (name for name, text in state.items() if text is None):
            (copy / name).mkdir(parents=True)
        yield copy


def recover_directory(output_directory):
    """Start a build and abort it."""
    with suppress(InterruptedError), stage_output_directory(output_directory, force=False, planned=[]):
        raise InterruptedError


def iter_commit_failures(output_directory, inject_failure):
    """Publish NEW over OLD repeatedly, calling `inject_failure(name, count)` from a later operation each time."""
    for first in itertools.count():
        shutil.rmtree(output_directory, ignore_errors=True)
        write_files(output_directory, USER_FILES)
        build_report(output_directory, OLD_FILES)
        counter, error = itertools.count(-first), None

        def count_operation(name, counter=counter):
            if (operations_since_failure := next(counter)) >= 0:
                inject_failure(name, operations_since_failure)

        context = stage_output_directory(output_directory, force=False, planned=NEW_FILES)
        write_files(context.__enter__(), NEW_FILES)
        try:
            with intercept_writes(count_operation):
                context.__exit__(None, None, None)
        except (OSError, KeyboardInterrupt) as caught:
            error = caught
        if next(counter) <= 0:
            assert first > 20
            return
        yield error


@pytest.mark.parametrize("previous", [{}, OLD_FILES])
def test_next_build_recovers_from_crash_at_any_operation(output_directory, previous):
    write_files(output_directory, USER_FILES)
    build_report(output_directory, previous)
    for crashed in iter_crash_states(lambda: build_report(output_directory, NEW_FILES), output_directory):
        assert read_tree(crashed).items() >= USER_FILES.items()
        recover_directory(crashed)
        assert read_tree_without_manifest(crashed) in (previous | USER_FILES, NEW_FILES | USER_FILES)
        build_report(crashed, NEW_FILES)
        assert read_tree(crashed) == read_tree(output_directory)


def test_crash_during_recovery(output_directory):
    build_report(output_directory, OLD_FILES)
    before = read_tree(output_directory)
    crashed = next(
        c
        for c in iter_crash_states(lambda: build_report(output_directory, NEW_FILES), output_directory)
        if read_tree(c).items() >= NEW_FILES.items()
    )
    for crashed_again in iter_crash_states(lambda: recover_directory(crashed), crashed):
        recover_directory(crashed_again)
        assert read_tree(crashed_again) == before


def test_edit_after_crash_is_retained(output_directory):
    build_report(output_directory, OLD_FILES)
    for crashed in iter_crash_states(lambda: build_report(output_directory, NEW_FILES), output_directory):
        write_files(crashed, {"report.md": "mine"})
        with pytest.raises(InputError, match=r"report\.md"):
            build_report(crashed, NEW_FILES)
        clean_output_directory(crashed)
        assert read_tree(crashed) == {"report.md": "mine"}


@pytest.mark.parametrize("stays_full", [False, True])
def test_full_disk_at_any_operation(output_directory, stays_full):
    def raise_disk_full(name, operations_since_failure):
        if operations_since_failure == 0 or (stays_full and name in ("open", "mkdir")):
            raise OSError(errno.ENOSPC, "No space left on device")

    for error in iter_commit_failures(output_directory, raise_disk_full):
        if error:
            assert read_tree_without_manifest(output_directory) == OLD_FILES | USER_FILES
        else:
            assert read_tree(output_directory).items() >= (NEW_FILES | USER_FILES).items()
        build_report(output_directory, NEW_FILES)
        assert {
            name: text for name, text in read_tree_without_manifest(output_directory).items() if text
        } == NEW_FILES | USER_FILES


def test_repeated_sigint_from_any_operation(output_directory):
    def send_sigint(name, operations_since_failure):
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for error in iter_commit_failures(output_directory, send_sigint):
            assert isinstance(error, KeyboardInterrupt)
            assert read_tree_without_manifest(output_directory) in (OLD_FILES | USER_FILES, NEW_FILES | USER_FILES)
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def start_build_process(output_directory):
    """A build of NEW that has staged its files, and publishes when its input closes."""
    code = """
import pathlib, signal, sys
from storage.reports import NEW_FILES, stage_output_directory, write_files
signal.signal(signal.SIGINT, signal.default_int_handler)
with stage_output_directory(pathlib.Path(sys.argv[1]), force=False, planned=NEW_FILES) as staging:
    write_files(staging, NEW_FILES)
    print(flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", code, output_directory], cwd=Path(__file__).parents[1], **pipes
    ) as child:
        assert child.stdout.readline()
        yield child


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_sigint_to_process_rolls_back(output_directory):
    build_report(output_directory, OLD_FILES)
    before = read_tree(output_directory)
    with start_build_process(output_directory) as child:
        child.send_signal(signal.SIGINT)
    assert child.returncode != 0
    assert read_tree(output_directory) == before


@pytest.mark.parametrize("crashed", [False, True])
def test_second_build_waits_for_the_first(output_directory, capsys, crashed):
    with ThreadPoolExecutor() as pool, start_build_process(output_directory) as child:
        second = pool.submit(build_report, output_directory, OLD_FILES)
        while "Waiting" not in capsys.readouterr().err:
            assert not second.done()
            time.sleep(0.01)
        if crashed:
            child.kill()
    second.result()
    assert crashed or child.returncode == 0
    assert read_tree_without_manifest(output_directory) == OLD_FILES


def test_concurrent_builds_leave_one_report(output_directory):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(build_report, [output_directory] * 6, [OLD_FILES, NEW_FILES] * 3))
    assert read_tree_without_manifest(output_directory) in (OLD_FILES, NEW_FILES)
