"""What the scripts keep between runs never hides a fault."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


class Checkout:
    """One source with one header, whose checker is the compiler."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.write("one.c", '#include "one.h"\nint one(void) { return ONE; }\n')
        self.write("one.h", "#define ONE 1\n")
        self.write("settings", "")
        self.compile_with("")

    def write(self, name, text):
        (self.folder / name).write_text(text)
        os.utime(self.folder / name, (0, 0))

    def compile_with(self, flags):
        source = self.folder / "one.c"
        row = {"file": str(source), "directory": str(self.folder), "command": f"cc {flags} -o one.o -c {source}"}
        self.write("compile_commands.json", json.dumps([row]))

    def check(self):
        """The exit status, and how many sources the checker saw."""
        words = [".", "../passed", "--settings", "settings", "--", "cc", "-fsyntax-only"]
        command = [sys.executable, SCRIPTS / "check_sources.py", *words]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        return done.returncode, int(done.stdout.splitlines()[-1].split()[1])


@pytest.fixture
def passed(tmp_path):
    checkout = Checkout(tmp_path / "first")
    assert checkout.check() == (0, 1)
    return checkout


def test_a_source_that_has_passed_is_skipped_in_any_checkout(passed, tmp_path):
    assert passed.check() == Checkout(tmp_path / "second").check() == (0, 0)


@pytest.mark.parametrize(("name", "text"), [("one.h", "#define ONE 1  // NOLINT\n"), ("settings", "more")])
def test_a_new_comment_in_a_header_or_a_new_setting_is_checked(passed, name, text):
    passed.write(name, text)
    assert passed.check() == (0, 1)


def test_new_flags_are_checked(passed):
    passed.compile_with("-Werror=missing-prototypes")
    assert passed.check() == (1, 1)


@pytest.mark.parametrize("header", ["", '#include "missing.h"\n'])
def test_a_fault_fails_every_time(passed, header):
    passed.write("one.h", header)
    assert passed.check() == passed.check() == (1, 1)


def shell(folder, line, **variables):
    """`half` is a download that breaks off, and `whole` one that says when it runs."""
    functions = 'half() { mkdir "$1" && touch "$1/part" && false; }; whole() { mkdir "$1" && echo fetched; }'
    script = f'source "$0/common.sh"; cd "$1"; {functions}; {line}'
    environment = {"PATH": os.environ["PATH"], "KERNTIME_CACHE": folder / "cache"} | variables
    return subprocess.run(["bash", "-c", script, SCRIPTS, folder], env=environment, capture_output=True, text=True)


def test_a_download_is_made_once_for_each_version(tmp_path):
    done = shell(tmp_path, "download a/tool whole 1; download b/tool whole 1; download b/tool whole 2")
    assert done.stdout.split() == ["fetched", "fetched"]
    assert (tmp_path / "a/tool").is_dir() and (tmp_path / "a/tool").resolve() != (tmp_path / "b/tool").resolve()


@pytest.mark.parametrize(("variables", "status"), [({}, 0), ({"CI": "true"}, 1)])
def test_a_failed_download_is_never_used_and_fails_ci(tmp_path, variables, status):
    for _ in range(2):
        done = shell(tmp_path, "download tool half || go_without 'the tool'", **variables)
        assert done.returncode == status and "without the tool" in done.stderr
        assert not (tmp_path / "tool").exists()
