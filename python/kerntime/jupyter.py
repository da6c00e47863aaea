"""A Jupyter kernel that kerntime starts, and its %%kerntime cell. To add the kernel, run: python -m kerntime.jupyter"""

import argparse
import json
import os
import select
import signal
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ._blocks import Check, is_recorded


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


class Cells:
    """A registered magic would run the cell as a string, from a line of its own. This leaves the cell as it is."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.open: list[tuple[Any, Check]] = []  # with the result of its cell, which may run other cells

    def transform(self, lines: list[str]) -> list[str]:
        words = lines[0].split(maxsplit=1) if lines else []
        if words[:1] != ["%%kerntime"]:
            return lines
        body = "".join(lines[1:])
        if body.startswith("%%"):  # which is a magic only on a cell's first line
            body = self.shell.transform_cell(body)
        return [f"get_ipython().kerntime.begin({''.join(words[1:]).strip()!r})\n", *body.splitlines(keepends=True)]

    def begin(self, name: str) -> None:
        from IPython.core.error import UsageError

        if name and not name.isidentifier():
            raise UsageError(f"%%kerntime takes only the name of a variable for its report, but got: {name}")
        block = Check()
        report = block.__enter__()
        self.open.append((self.shell.displayhook.exec_result, block))
        if name:
            self.shell.user_ns[name] = report

    def end(self) -> None:
        from IPython.display import display

        while self.open and self.open[-1][0] is self.shell.last_execution_result:
            result, block = self.open.pop()
            block.__exit__(None, result.error_in_exec, None)
            if result.error_in_exec is None:
                display({"text/plain": str(block.report)}, raw=True)


def stand_alone() -> None:
    """The kernel interrupts its children only if it leads their group. It ends with kerntime, and with the server."""
    try:
        elders = [os.pidfd_open(pid) for pid in (int(os.environ["JPY_PARENT_PID"]), os.getppid())]
        os.setpgid(0, 0)
    except (AttributeError, KeyError, ValueError, OSError):
        return

    def end_with_either() -> None:
        select.select(elders, [], [])
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_either, daemon=True).start()


def load_ipython_extension(shell: Any) -> None:
    shell.kerntime = Cells(shell)
    shell.input_transformers_cleanup.append(shell.kerntime.transform)
    shell.events.register("post_execute", shell.kerntime.end)
    if is_recorded():
        stand_alone()


if __name__ == "__main__":
    main()
