"""kerntime's own statement of the Sanitizer API agrees with that API's headers."""

import subprocess

from live_harness import PROBE_SOURCES, fetched, toolkit_headers

VALUES = {
    "kResources": "CB_DOMAIN_RESOURCE",
    "kLaunches": "CB_DOMAIN_LAUNCH",
    "kGraphs": "CB_DOMAIN_GRAPHS",
    "kModuleLoaded": "CBID_RESOURCE_MODULE_LOADED",
    "kModuleUnloading": "CBID_RESOURCE_MODULE_UNLOAD_STARTING",
    "kLaunchBegins": "CBID_LAUNCH_BEGIN",
    "kNodeBegins": "CBID_GRAPHS_NODE_LAUNCH_BEGIN",
    "kGlobalAccess": "INSTRUCTION_GLOBAL_MEMORY_ACCESS",
    "kSharedAccess": "INSTRUCTION_SHARED_MEMORY_ACCESS",
    "kLocalAccess": "INSTRUCTION_LOCAL_MEMORY_ACCESS",
    "kBarrier": "INSTRUCTION_BARRIER",
    "kShuffle": "INSTRUCTION_SHFL",
    "kAsyncCopy": "INSTRUCTION_MEMCPY_ASYNC",
    "kMatrixAccess": "INSTRUCTION_MATRIX_MEMORY_ACCESS",
}
FIELDS = {
    "Module, module": "ResourceModuleData, module",
    "Module, cubin_bytes": "ResourceModuleData, cubinSize",
    "Module, cubin": "ResourceModuleData, pCubin",
    "Launch, stream_handle": "LaunchData, hStream",
    "Launch, module": "LaunchData, module",
    "Launch, function": "LaunchData, function",
    "Launch, handle": "LaunchData, hLaunch",
    "Node, type": "GraphNodeLaunchData, nodeType",
    "Node, launch": "GraphNodeLaunchData, launchData",
}


def test_its_values_and_offsets_are_those_of_the_newest_headers(built):
    checks = [f"int({ours}) == int(SANITIZER_{theirs})" for ours, theirs in VALUES.items()]
    checks += [f"offsetof({ours}) == offsetof(Sanitizer_{theirs})" for ours, theirs in FIELDS.items()]
    source = '#include <sanitizer_callbacks.h>\n#include "replay/patching/sanitizer_api.hpp"\n'
    source += "using namespace kerntime::replay::sanitizer;\n" + "".join(f"static_assert({each});\n" for each in checks)
    folders = [fetched("sanitizer/nvidia/*/include"), PROBE_SOURCES.parent, *toolkit_headers(built)]
    command = ["c++", "-std=c++20", "-fsyntax-only", "-xc++", "-", *(f"-I{folder}" for folder in folders)]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
