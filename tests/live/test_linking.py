"""The probe enters programs that we know nothing about, so it may bring and show very little."""

import re
import subprocess
from fnmatch import fnmatchcase

import pytest
from live_harness import PROBE, PROBE_SOURCES, exported_symbols, wrapped_symbols

LOADERS = {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", *LOADERS}


EXTENDED = PROBE.replace(".so", "_extended.so")


@pytest.fixture(scope="module", params=[PROBE, EXTENDED])
def probe(request):
    return request.param


@pytest.fixture(scope="module")
def exports(build_dir, probe):
    return exported_symbols(build_dir / probe)


@pytest.fixture(scope="module")
def patterns(probe):
    (listed,) = re.findall(r"global:(.*)local:", (PROBE_SOURCES / "exports.map").read_text(), re.DOTALL)
    common, extension = re.split(r"/\*.*\*/", listed)
    return (common + extension if probe == EXTENDED else common).replace(";", " ").split()


def test_the_probe_needs_only_glibc(build_dir, probe):
    dynamic = subprocess.check_output(["readelf", "--dynamic", build_dir / probe], text=True)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic))
    assert "libc.so.6" in needed
    assert needed <= GLIBC


def test_the_probe_exports_only_what_its_map_lists(exports, patterns):
    assert {symbol for symbol in exports if not any(fnmatchcase(symbol, pattern) for pattern in patterns)} == set()


def test_the_probe_exports_all_that_its_map_lists(exports, patterns):
    assert [pattern for pattern in patterns if not any(fnmatchcase(symbol, pattern) for symbol in exports)] == []


def test_the_extended_probe_exports_every_function_of_its_table(build_dir):
    table = (PROBE_SOURCES / "extended/libc_hooks.def").read_text()
    rows = re.findall(r"^(?:LIBC|SYSTEM|OLD_SYSTEM)\((\w+)", table, re.MULTILINE)
    assert rows and set(rows) <= exported_symbols(build_dir / EXTENDED)


def test_the_probe_exports_neither_an_unwinder_nor_a_cpp_runtime(exports):
    assert {
        symbol for symbol in exports if re.match(r"_Unwind|backtrace|__cxa|__gxx|_Z(?!.*clock3now)", symbol)
    } == set()


def test_the_probes_driver_symbols_are_those_of_its_table(exports):
    assert {symbol for symbol in exports if re.match("cu[A-Z]", symbol)} == wrapped_symbols()
