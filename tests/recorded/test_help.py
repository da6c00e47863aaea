import re
import shlex
import subprocess


def help_of(kerntime, *command):
    return subprocess.check_output([kerntime, *command, "--help"], text=True)


def test_every_command_has_an_example_that_uses_only_its_own_options(kerntime):
    listing = help_of(kerntime).lower().partition("subcommands:")[2].partition("example")[0]
    commands = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert {"run", "report", "doctor"} < set(commands)
    for command in commands:
        usage, _, examples = help_of(kerntime, command).partition("\nExample")
        calls = re.findall(f"kerntime {command}\\b(.*)", examples)
        assert calls, command
        for call in calls:
            options = [word for word in shlex.split(call.partition(" -- ")[0]) if word.startswith("-")]
            assert all(re.search(f"[ ,]{option}[ ,]", usage) for option in options), call
