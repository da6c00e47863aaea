"""Asks for a program's patch in a folder that holds its source, and applies it."""

import json
import subprocess
from dataclasses import dataclass


@dataclass
class Patched:
    text: str
    mended: list
    stderr: str


def apply_patch(kerntime, recording, folder, *options):
    done = subprocess.run(
        [kerntime, "report", recording, "--patch", "fix.patch", "--json", "fix.json", *options],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    mended = [each for each in json.loads((folder / "fix.json").read_text())["findings"] if each["patch"]]
    if mended:
        subprocess.run(["git", "apply", "--whitespace=nowarn", "fix.patch"], cwd=folder, check=True)
    return Patched((folder / "fix.patch").read_text(errors="replace"), mended, done.stderr)
