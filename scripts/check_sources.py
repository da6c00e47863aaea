"""Runs a checker on every source of a build, but for those that it has passed before.

A pass is kept under a digest of the checker's version, settings and command, and of the text of the source and of all
that it includes. The checkout's own path is left out, so that checkouts share their passes.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

UNUSED_PASS_LIFE_SECONDS = 30 * 24 * 3600
STARTED = time.time()

Verdict = Literal["clean", "unchanged", "faulty"]


@dataclass
class Source:
    path: str
    folder: str
    compiler: str
    flags: list[str]

    def command(self, checker: list[str]) -> list[str]:
        if "{}" in checker:
            return [self.path if word == "{}" else word for word in checker] + self.flags
        return [*checker, *self.flags, self.path]

    def files_read(self) -> list[Path] | None:
        """None if the source cannot be preprocessed."""
        command = [self.compiler, *self.flags, "-M", "-MT", "target", self.path]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        names = shlex.split(done.stdout.replace("\\\n", " "))[1:]
        return [Path(self.folder, name) for name in names] if done.returncode == 0 else None


def sources_of(build: Path) -> list[Source]:
    """The longest come first, so that no core waits long for the last."""
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        sources.append(Source(entry["file"], entry["directory"], compiler, words[: words.index("-o")]))
    return sorted(sources, key=lambda source: -os.path.getsize(source.path))


def digest(text: bytes) -> str:
    return hashlib.sha256(text.replace(os.getcwdb(), b".")).hexdigest()


@functools.cache
def digest_of_file(path: Path) -> str:
    return digest(bytes(path) + b"\0" + path.read_bytes())


def check(source: Source, checker: list[str], identity: str, passes: Path) -> Verdict:
    command, files = source.command(checker), source.files_read()
    mark = passes / digest(os.fsencode("\0".join([identity, *command, *map(digest_of_file, files or [])])))
    if files and mark.exists():
        mark.touch()
        return "unchanged"
    done = subprocess.run(command, cwd=source.folder, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        print(f"{source.path}:\n{done.stdout}{done.stderr}", flush=True)
        return "faulty"
    if files and all(path.stat().st_mtime < STARTED for path in files):  # else the checker may have read other text
        mark.touch()
    return "clean"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with a compile_commands.json")
    parser.add_argument("passes", type=Path, help="the folder that keeps the passes")
    parser.add_argument("checker", nargs="+", help="gets the compiler's flags, and the source at {} or at the end")
    parser.add_argument("--settings", type=Path, help="a file that the checker reads")
    given = parser.parse_args()

    given.passes.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([given.checker[0], "--version"])
    identity = digest(version + (given.settings.read_bytes() if given.settings else b""))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(
            pool.map(lambda each: check(each, given.checker, identity, given.passes), sources_of(given.build))
        )

    for mark in given.passes.iterdir():
        if mark.stat().st_mtime < STARTED - UNUSED_PASS_LIFE_SECONDS:
            mark.unlink(missing_ok=True)
    checked, faulty = len(verdicts) - verdicts.count("unchanged"), verdicts.count("faulty")
    print(f"Checked {checked} of {len(verdicts)} sources, and {faulty} had faults. Any others had passed before.")
    return 1 if faulty or not verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
