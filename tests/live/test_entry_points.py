"""The table of entry points agrees with the toolkit. A missing row would pair a function with a wrong signature."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from live_harness import PROBE_SOURCES, entry_point_rows, exported_symbols, fetched, unclassed

ROWS = entry_point_rows()
FORMS = {(name, since, form) for name, _, since, form in ROWS}


@pytest.fixture(scope="module")
def toolkit(built):
    return json.loads((built / "toolkit.json").read_text())


@pytest.fixture(scope="module", params=["installed", "newest", "11.8"])
def headers(request, toolkit):
    if request.param != "installed":
        return fetched(f"{request.param}/nvidia/*/include/cuda.h").parent
    return next(folder for folder in map(Path, toolkit["include"].split(";")) if (folder / "cuda.h").exists())


@pytest.fixture(scope="module")
def toolkit_version(headers):
    return int(re.search(r"#define CUDA_VERSION (\d+)", (headers / "cuda.h").read_text())[1])


@pytest.fixture(scope="module")
def typedefs(headers):
    text = (headers / "cudaTypedefs.h").read_text() + (headers / "cudaProfilerTypedefs.h").read_text()
    found = re.findall(r"\*\s*PFN_(cu\w+?)_v(\d{4,})(_pt[sd][zs])?\)", text)
    assert ("cuLaunchKernel", "7000", "_ptsz") in found
    return {(name, int(since), form) for name, since, form in found}


def test_from_its_oldest_row_on_every_version_and_form_of_a_name_has_a_row(typedefs):
    newest = int(re.search(r"kNewestKnownCuda = (\d+)", (PROBE_SOURCES / "../wire/versions.hpp").read_text())[1])
    oldest = {name: since for name, since, _ in sorted(FORMS, reverse=True)}
    wanted = {
        (name, since, form) for name, since, form in typedefs if name in oldest and oldest[name] <= since <= newest
    }
    assert wanted - FORMS == set()


def test_every_row_has_a_typedef_of_its_version(typedefs, toolkit_version):
    assert {(name, since, form) for name, since, form in FORMS if since <= toolkit_version} - typedefs == set()


def test_every_function_that_the_headers_declare_is_wrapped_or_known_to_be_harmless(headers, toolkit_version):
    declared = set(re.findall(r"CUresult CUDAAPI (cu\w+)\s*\(", (headers / "cuda.h").read_text()))
    assert len(declared) > (400 if toolkit_version >= 12000 else 390)
    assert unclassed(declared) == set()


def test_every_symbol_of_a_real_driver_is_wrapped_or_known_to_be_harmless():
    symbols = {name for name in exported_symbols(fetched("driver/cuda-compat/libcuda.so.1")) if name[2].isupper()}
    assert "cuMemPoolTrimTo" in symbols
    assert unclassed(symbols) == set()


def test_no_two_rows_claim_the_same_version_and_form():
    claims = Counter((name, since, form) for name, _, since, form in ROWS)
    assert set(claims.values()) == {1}


def test_every_describer_takes_the_arguments_that_the_newest_headers_declare():
    folders = ["-isystem", fetched("newest/nvidia/*/include"), "-I", PROBE_SOURCES.parent]
    check = ["c++", "-std=c++20", "-fsyntax-only", *folders, PROBE_SOURCES / "signature_check.cpp"]
    done = subprocess.run(check, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("headers", ["installed"], indirect=True)
def test_every_symbol_is_in_the_toolkits_driver_stub(toolkit, toolkit_version):
    if not Path(toolkit["driver"]).exists():
        pytest.skip("this toolkit has no stub of libcuda.so")
    symbols = {symbol for _, symbol, since, _ in ROWS if since <= toolkit_version}
    assert symbols - exported_symbols(toolkit["driver"]) == set()
