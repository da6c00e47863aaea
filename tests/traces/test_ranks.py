"""One trace for each rank of a job."""

import json

import pytest
from export import Export
from script import Script, item_loop
from zstandard_data import zstd

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
COMPUTE = [3000, 3000, 4000]  # each rank's, in microseconds
STEPS = 12


def pytorch_rank(rank):
    script = Script()
    script.properties["distributedInfo"] = {"backend": "nccl", "rank": rank, "world_size": len(COMPUTE)}
    script.host(rank * 5e6)
    for _ in range(STEPS):
        script.operator(length=COMPUTE[rank])
        script.operator("nccl:all_reduce", length=4500 - COMPUTE[rank], kernel=ALL_REDUCE)
    return script.stop()


def add_nsight_rank(export, rank):
    export.start_process(100 + rank)
    for _ in range(STEPS):
        export.launch(length=COMPUTE[rank] * 1000)
        export.launch(ALL_REDUCE, length=(4500 - COMPUTE[rank]) * 1000)
    return export


def test_pytorch_traces_name_the_last_rank(report, run_report, save):
    folder = [save(pytorch_rank(rank), f"job/{rank}.json") for rank in range(3)][0].parent
    result = report(folder)
    arrival = result["job"]["arrival"]
    assert (arrival["last_rank"], arrival["times_last"], arrival["delay_ns"]) == (2, 11, 11_000_000)
    assert result["processes"][0]["collectives"] == {
        "count": 12,
        "collective_ns": 18_000_000,
        "exposed_ns": 18_000_000,
        "compute_ns": 36_000_000,
        "waited_ns": 11_000_000,
    }
    assert b"The last to arrive is rank 2" in run_report(folder).stdout


def test_nsight_exports_have_no_ranks_so_the_file_or_the_process_is_named(report, save):
    together = Export()
    for rank in range(3):
        add_nsight_rank(together, rank)
        folder = save(add_nsight_rank(Export(), rank), f"job/r{rank}.sqlite").parent
    for trace, name in [(folder, "r2.sqlite"), (together, "pid 102")]:
        arrival = report(trace)["job"]["arrival"]
        assert (arrival["last_process"], arrival["last_rank"]) == (2, None)
        assert f"is {name}:" in arrival["message"]


def test_the_world_size_shows_that_the_highest_rank_is_missing(report, save):
    save(pytorch_rank(0), "job/0.json")
    folder = save(zstd(pytorch_rank(1).text().encode()), "job/1.json.zst").parent
    assert report(folder)["job"]["missing_ranks"] == [[2, 2]]


@pytest.mark.parametrize("size", ["many", -4, 1, 10**30, None])
def test_a_senseless_world_size_is_unknown(report, save, size):
    for rank in range(2):
        script = item_loop()
        script.properties["distributedInfo"] = {"rank": rank, "world_size": size}
        folder = save(script, f"job/{rank}.json").parent
    assert report(folder)["job"] == {"size": None, "missing_ranks": [], "arrival": None}


def test_sarif_names_the_ranks(run_report, save):
    for rank in range(2):
        script = item_loop()
        script.properties["distributedInfo"] = {"rank": rank}
        save(script, f"job/{rank}.json")
    (result,) = json.loads(run_report("job", "--sarif", "-").stdout)["runs"][0]["results"]
    assert "Found in ranks 0-1" in result["message"]["text"]


@pytest.mark.parametrize(("operator", "found"), [("aten::mm", ["redundant-sync"]), ("gloo:all_reduce", [])])
def test_a_wait_is_kept_where_torch_distributed_is_used(rules, operator, found):
    script = Script()
    with script.python("train.py(3): train"):
        script.operator()
        script.synchronize()
        script.operator(operator)
        script.item()
    assert rules(script.stop()) == found
