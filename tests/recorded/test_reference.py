"""The man page and the completions."""

import re
import shutil
import subprocess

import pytest


@pytest.fixture
def printed(build_dir):
    return lambda *words: subprocess.check_output([build_dir / "bin/kerntime", *words], text=True)


@pytest.mark.parametrize("form", ["man", "bash", "zsh", "fish"])
def test_every_command_and_option_of_the_help_is_there(printed, form):
    text = printed("--generate", form).replace("\\-", "-").replace(" -l ", " --")
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", printed("--help"), re.MULTILINE)
    options = {each for name in commands for each in re.findall(r"--[a-z-]+", printed(name, "--help"))}
    assert len(options) > 30 and [word for word in {*commands, *options} if word not in text] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("oc", "occupancy"),
        ("run --wa", "--watch-memory"),
        ("bench --wa", "--warm"),
        ("run --fail-on ", "error warning"),
        ("--generate b", "bash"),
        ("report ", ""),
        ("run -- ./program --wa", ""),
    ],
)
def test_bash_completes(printed, line, expected):
    script = """COMP_WORDS=(kerntime "$@") COMP_CWORD=$#
    _kerntime kerntime "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"
    """
    command = ["bash", "-c", printed("--generate", "bash") + script, "bash", *line.split(" ")]
    assert subprocess.check_output(command, text=True) == expected + "\n"


@pytest.mark.parametrize(
    ("form", "check"), [("man", ["groff", "-man", "-ww", "-z"]), ("zsh", ["zsh", "-n"]), ("fish", ["fish", "-n"])]
)
def test_the_others_are_well_formed(printed, form, check):
    if not shutil.which(check[0]):
        pytest.skip(f"needs {check[0]}")
    done = subprocess.run(check, input=printed("--generate", form), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
