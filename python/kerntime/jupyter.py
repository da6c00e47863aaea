"""A Jupyter kernel that kerntime starts, and its %%kerntime cell. To add the kernel, run: python -m kerntime.jupyter"""

import argparse
import contextlib
import json
import os
import re
import select
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ._blocks import check
from ._report import Report


def kernel_spec(options: list[str]) -> dict[str, object]:
    kernel = [sys.executable, "-m", "ipykernel_launcher", "--ext", "kerntime.jupyter", "-f", "{connection_file}"]
    folder = str(Path(__file__).resolve().parents[1])
    return {
        "argv": [sys.executable, "-m", "kerntime", "run", "--blocks-only", *options, "--", *kernel],
        "display_name": "Python 3 (kerntime)",
        "language": "python",
        "interrupt_mode": "message",  # a signal to the group would reach the kernel twice
        "env": {} if folder.endswith("-packages") else {"PYTHONPATH": os.environ.get("PYTHONPATH") or folder},
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m kerntime.jupyter", description="Add a kernel that kerntime starts.")
    parser.add_argument("--sys-prefix", action="store_true", help="Add it to this environment, and not for this user")
    parser.add_argument("--name", default="kerntime", help="The kernel's name (default: kerntime)")
    parser.add_argument("options", nargs="*", metavar="OPTION", help="For kerntime run, after --, such as --mine")
    given = parser.parse_args()
    try:
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError:
        parser.exit(2, f"kerntime: the kernel needs ipykernel. Run: {sys.executable} -m pip install ipykernel\n")
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "spec")).mkdir()
        (folder / "kernel.json").write_text(json.dumps(kernel_spec(given.options), indent=1))
        prefix = sys.prefix if given.sys_prefix else None
        try:
            place = KernelSpecManager().install_kernel_spec(str(folder), given.name, user=not prefix, prefix=prefix)
        except (OSError, ValueError) as error:
            parser.exit(2, f"kerntime: the kernel was not added: {error}\n")
    print(f'Added {place}. Choose the kernel "Python 3 (kerntime)", and start a cell with %%kerntime.')


def with_cell_numbers(text: str, cells: dict[str, int]) -> str:
    """A cell's file has a digest for its name. The columns of a table stay where they are."""

    def renamed(match: re.Match[str]) -> str:
        number = cells.get(os.path.basename(match["file"]))
        if number is None:
            return match[0]
        place = f"In[{number}]:{match['line']}{match['gap'] or ''}"
        return place.ljust(len(match[0])) if match["gap"] else place

    return re.sub(r"(?P<file>(/\S*/)?\b\d+\.py):(?P<line>\d+)(?P<gap>  )?", renamed, text)


class Cells:
    """A registered magic would run the cell as a string, from a line of its own. This leaves the cell as it is."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.block = contextlib.ExitStack()
        self.report: Report | None = None

    def transform(self, lines: list[str]) -> list[str]:
        words = lines[0].split(maxsplit=1) if lines else []
        if words[:1] != ["%%kerntime"]:
            return lines
        return [f"get_ipython().kerntime.begin({''.join(words[1:]).strip()!r})\n", *lines[1:]]

    def begin(self, name: str) -> None:
        from IPython.core.error import UsageError

        if name and not name.isidentifier():
            raise UsageError(f"%%kerntime takes only the name of a variable for its report, but got: {name}")
        self.report = self.block.enter_context(check())
        if name:
            self.shell.user_ns[name] = self.report

    def end(self, result: Any) -> None:
        from IPython.display import display

        report, self.report = self.report, None
        if report is None:
            return
        if (error := result.error_in_exec if result else KeyboardInterrupt()) is not None:
            self.block.__exit__(type(error), error, error.__traceback__)
            return
        self.block.close()
        cells = {os.path.basename(file): number for file, number in self.shell.compile._filename_map.items()}
        display({"text/plain": with_cell_numbers(str(report), cells)}, raw=True)


def end_with_server() -> None:
    """The kernel would end with its parent, but that is kerntime."""
    try:
        server = os.pidfd_open(int(os.environ["JPY_PARENT_PID"]))
    except (AttributeError, KeyError, ValueError, OSError):
        return
    select.select([server], [], [])
    os._exit(1)


def load_ipython_extension(shell: Any) -> None:
    shell.kerntime = Cells(shell)
    shell.input_transformers_cleanup.append(shell.kerntime.transform)
    shell.events.register("post_run_cell", shell.kerntime.end)
    threading.Thread(target=end_with_server, daemon=True).start()


if __name__ == "__main__":
    main()
