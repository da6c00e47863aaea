import lzma
import subprocess

import programs
import pytest
from programs import RECORDINGS


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """The path for a name, such as `mended/allocation_in_loop`. Those in losses/ need no folder."""
    unpacked = tmp_path_factory.mktemp("unpacked")

    def path_of(name):
        packed = RECORDINGS / ("" if "/" in name else "losses") / f"{name}.kt.xz"
        if not packed.exists():
            return RECORDINGS / f"{name}.kt"
        path = unpacked / f"{name}.kt"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(lzma.decompress(packed.read_bytes()))
        return path

    return path_of


@pytest.fixture
def report(kerntime, recording):
    return lambda name: programs.report_on(kerntime, recording(name))


@pytest.fixture
def printed(kerntime, recording):
    return lambda name, *options: subprocess.check_output([kerntime, "report", *options, recording(name)], text=True)


@pytest.fixture
def text_of(printed):
    return lambda name, *options: " ".join(printed(name, *options).split())
