"""Results in the form that trackers of performance read."""

import json
from collections import Counter
from collections.abc import Iterable

from ._results import Result


def google_benchmark(results: Iterable[Result]) -> str:
    """Google Benchmark's JSON. `real_time` is the GPU's time, and `cpu_time` that of a call in a loop."""
    uses: Counter[str] = Counter()
    rows = []
    for result in results:
        uses[result.name] += 1
        name = result.name if uses[result.name] == 1 else f"{result.name}#{uses[result.name]}"
        row = {
            "name": name,
            "run_name": name,
            "run_type": "iteration",
            "repetitions": 1,
            "repetition_index": 0,
            "threads": 1,
            "iterations": result.samples,
            "real_time": result.median_ns,
            "cpu_time": result.wall_ns,
            "time_unit": "ns",
            "bytes_per_second": result.bytes_per_second,
            "items_per_second": result.items_per_second,
        }
        rows.append({key: value for key, value in row.items() if value is not None})
    return json.dumps({"context": {"executable": "kerntime", "json_schema_version": 1}, "benchmarks": rows}, indent=2)
