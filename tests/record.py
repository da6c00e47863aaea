#!/usr/bin/env python3
"""Record the labelled programs and the examples again. Needs a GPU, nvcc and the scripts' frameworks.

usage: record.py KERNTIME FOLDER [PATTERN]
"""

import lzma
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import programs

# A recording names its program and sources, so they are built under a fixed name.
WORKSHOP = Path("/tmp/kerntime-programs")


def record(kerntime, chosen, workshop, folder):
    workshop.mkdir(exist_ok=True)
    programs.build(chosen, workshop)
    for program in chosen:
        recording = folder / f"{program.name}.kt"
        command = [kerntime, "run", "-o", recording, *program.options, "--", *program.command]
        subprocess.run(command, cwd=workshop, check=True, capture_output=True)
        # Most tables here are nearly empty, and each takes at least a page.
        with closing(sqlite3.connect(recording)) as database:
            database.executescript("PRAGMA page_size = 512; VACUUM")


def main(kerntime, folder, pattern="*"):
    kerntime, folder = Path(kerntime).resolve(), Path(folder).resolve()
    WORKSHOP.mkdir()
    try:
        # The probe is among a recording's modules, so it gets a fixed name too.
        for part in ("bin", "lib/kerntime"):
            shutil.copytree(kerntime.parents[1] / part, WORKSHOP / part)
        for shelf, listed in {"": programs.RECORDED, **programs.COMPRESSED}.items():
            (folder / shelf).mkdir(exist_ok=True)
            chosen = [program for program in listed if fnmatch(program.name, pattern)]
            record(WORKSHOP / "bin" / kerntime.name, chosen, WORKSHOP / shelf, folder / shelf)
            for recording in list((folder / shelf).glob("*.kt")) if shelf else []:
                recording.with_suffix(".kt.xz").write_bytes(lzma.compress(recording.read_bytes()))
                recording.unlink()
    finally:
        shutil.rmtree(WORKSHOP)


if __name__ == "__main__":
    main(*sys.argv[1:])
