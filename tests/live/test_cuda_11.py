"""What kerntime reads of a program built with CUDA 11, against that version's own headers and CUPTI."""

import re
import subprocess

import pytest
from live_harness import PROBE_SOURCES, entry_point_rows, fetched, marked, toolkit_headers

SOURCES = PROBE_SOURCES.parent
WORK = "kind start end deviceId streamId correlationId"
KERNEL = f"{WORK} name dynamicSharedMemory gridX gridY gridZ blockX blockY blockZ"
# For each kind of record: its name in src/cupti, and the fields that are read.
RECORDS = {
    "KERNEL": ("KernelRecord", KERNEL),
    "CONCURRENT_KERNEL": ("KernelRecord", KERNEL),
    "MEMCPY": ("CopyRecord", WORK),
    "MEMCPY2": ("PeerCopyRecord", WORK),
    "MEMSET": ("MemsetRecord", WORK),
    "GRAPH_TRACE": ("GraphRecord", WORK),
    "OVERHEAD": ("OverheadRecord", "kind overheadKind start end"),
    "UNIFIED_MEMORY_COUNTER": ("MigrationRecord", "kind counterKind value start end"),
}
CUPTI_STRUCTS = {
    "CUpti_CallbackData": "callbackSite functionName functionParams functionReturnValue context correlationId",
    "CUpti_ResourceData": "resourceDescriptor",
    "CUpti_ModuleResourceData": "pCubin cubinSize",
    "CUpti_ActivityUnifiedMemoryCounterConfig": "scope kind deviceId enable",
    "cuGraphLaunch_params": "hGraph hStream",
}
COPY = "srcMemoryType srcHost srcDevice dstMemoryType dstHost dstDevice WidthInBytes Height"
DRIVER_STRUCTS = {"CUDA_MEMCPY2D": COPY, "CUDA_MEMCPY3D": f"{COPY} Depth", "CUDA_MEMCPY3D_PEER": f"{COPY} Depth"}
LAUNCH_STRUCTS = {
    "CUlaunchConfig": "gridDimX gridDimY gridDimZ blockDimX blockDimY blockDimZ sharedMemBytes hStream attrs numAttrs",
    "CUlaunchAttribute": "id value value.programmaticStreamSerializationAllowed value.programmaticEvent.event",
}

each_version = pytest.mark.parametrize("version", ["11.7", "11.8"])


def headers_of(version):
    """Only 11.8's package of the compiler has the folder crt, which the runtime's headers include."""
    parts = [f"{version}/nvidia/cuda_runtime/include", f"{version}/nvidia/cuda_cupti/**/include"]
    return [*map(fetched, parts), fetched("11.8/nvidia/cuda_nvcc/include")]


def places_of(struct, fields):
    return {
        f"{field} {measure}": expression
        for field in fields.split()
        for measure, expression in [
            ("at", f"offsetof({struct}, {field})"),
            ("size", f"sizeof((({struct}*)0)->{field})"),
        ]
    }


def layout_of(structs):
    """`structs` gives a type and its fields for each label."""
    return {f"{label}.{key}": value for label, of in structs.items() for key, value in places_of(*of).items()}


def same_named(structs):
    return layout_of({name: (name, fields) for name, fields in structs.items()})


def constants_in(files, prefix):
    text = "".join(path.read_text() for pattern in files for path in SOURCES.glob(pattern))
    return {name: name for name in re.findall(rf"\b{prefix}[A-Z0-9_]+\b", text)}


def evaluate(folder, headers, header, expressions):
    prints = "".join(f'printf("%ld\\n", (long)({expression}));\n' for expression in expressions.values())
    source = f"#include <stddef.h>\n#include <stdio.h>\n#include <{header}>\nint main() {{\n{prints}}}\n"
    command = ["cc", "-xc", "-", "-o", folder / "values", *(f"-isystem{each}" for each in headers)]
    subprocess.run(command, input=source, text=True, check=True)
    return dict(zip(expressions, subprocess.check_output([folder / "values"]).split(), strict=True))


@each_version
def test_what_cupti_writes_is_where_kerntime_reads_it(built, tmp_path, version):
    ours = dict(re.findall(r"using (\w+) = (CUpti_\w+);", (SOURCES / "cupti/library.hpp").read_text()))
    assert set(ours) == {name for name, _ in RECORDS.values()}
    # The comment on each kind of record names the struct that this version writes.
    described = (headers_of(version)[1] / "cupti_activity.h").read_text().split("/**")
    theirs = {
        kind[1]: struct[1]
        for text in described
        if (kind := re.search(r"\*/\s*CUPTI_ACTIVITY_KIND_(\w+)\s*=", text))
        and (struct := re.search(r"\\ref[\s*]+(CUpti_Activity\w+)", text))
    }
    constants = constants_in(["probe/*.cpp", "cupti/*", "sampling/gpu_records.cpp", "sampling/cupti_*"], "CUPTI_")
    assert "CUPTI_CBID_RESOURCE_MODULE_LOADED" in constants
    common = constants | same_named(CUPTI_STRUCTS) | {"counter": "sizeof(CUpti_ActivityUnifiedMemoryCounterConfig)"}
    read = layout_of({kind: (ours[name], fields) for kind, (name, fields) in RECORDS.items()})
    written = layout_of({kind: (theirs[kind], fields) for kind, (_, fields) in RECORDS.items()})
    assert evaluate(tmp_path, headers_of(version), "cupti.h", common | written) == evaluate(
        tmp_path, toolkit_headers(built), "cupti.h", common | read
    )


@each_version
def test_a_programs_structs_are_laid_out_as_the_probe_reads_them(built, tmp_path, version):
    wanted = same_named(DRIVER_STRUCTS) | constants_in(["probe/describe.*"], "CU_(?!LAUNCH_ATTRIBUTE)")
    if version != "11.7":  # which has no cuLaunchKernelEx
        wanted |= same_named(LAUNCH_STRUCTS) | {"attribute": "sizeof(CUlaunchAttribute)"}
        wanted |= constants_in(["probe/*.cpp"], "CU_LAUNCH_ATTRIBUTE_")
    assert evaluate(tmp_path, headers_of(version), "cuda.h", wanted) == evaluate(
        tmp_path, toolkit_headers(built), "cuda.h", wanted
    )


def test_every_describer_takes_the_arguments_that_cuda_11_declares(tmp_path):
    """signature_check.cpp is given a table with only the rows of that age."""
    table = re.findall(r"^(?:PLAIN|STREAMED)\(.*?\)$", (PROBE_SOURCES / "entry_points.def").read_text(), re.M | re.S)
    rows = [row for row in table if int(row.split(",")[2]) <= 11080]
    assert len(rows) == sum(since <= 11080 and not form for _, _, since, form in entry_point_rows())
    (tmp_path / "probe").mkdir()
    (tmp_path / "probe/entry_points.def").write_text("\n".join([*rows, "enum { kChecked };\n"]))
    (tmp_path / "cudaProfiler.h").write_text("typedef int CUoutput_mode;\n")  # in a package of its own
    source = f'#include "{PROBE_SOURCES}/signature_check.cpp"\nint checked = kerntime::probe::describe::kChecked;\n'
    folders = [f"-I{tmp_path}", f"-I{SOURCES}", f"-isystem{headers_of('11.8')[0]}"]
    command = ["c++", "-std=c++20", "-fsyntax-only", "-DEVERY_ROW_IS_DECLARED", *folders, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@each_version
def test_a_frameworks_cupti_has_all_that_is_asked_of_it_and_its_refusal_is_reported(lab, version):
    """It is loaded, so it goes before the stand-in. It refuses the stand-in driver, which is the last step."""
    lab.environment["LD_PRELOAD"] = str(fetched(f"{version}/nvidia/cuda_cupti/lib/libcupti.so.{version}"))
    run = lab.run("timed", "timer_without_wait")
    assert "CUPTI refused with CUPTI_ERROR_NOT_INITIALIZED" in run.notes["no-gpu-times"]
    assert run.places("timer-misses-gpu-work") == [marked("timed", "early_stop")]


def test_the_records_of_cupti_11_7_are_taken(lab):
    lab.environment["STAND_IN_CUPTI_VERSION"] = "17"
    run = lab.run("timed", "right")
    assert run.summary["complete"] and run.summary["kernel_ns"] > 0
