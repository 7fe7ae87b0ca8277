"""Cross-check the results, time every case, and write `results.json` for the book.

`python -m benchmarks TEXT...` times only the cases whose name contains a TEXT, and writes nothing.
"""

import json
import os
import platform
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from cpuinfo import get_cpu_info
from threadpoolctl import threadpool_limits

from dtwlib._kernels import jit

from . import page, process_metrics
from .cases import APPROXIMATE_PEER, PRUNING_PEER, BenchmarkCase

RESULTS_PATH = Path(__file__).with_name("results.json")
PACKAGES = ["numpy", "numba", "aeon", "dtaidistance", "tslearn", "dtw-python", "librosa"]
PACKAGES += ["tsdistances", "wildboar", "fastdtw"]
# Of many short rounds, some fall between the bursts of load on a shared machine.
ROUND_COUNT, SECONDS_PER_ROUND, MAX_SECONDS_PER_CALL = 50, 0.005, 1.0
# Compiles for AVX2, without AVX-512.
HASWELL_ENVIRONMENT = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}


def measure_min_times(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Return each call's minimum seconds. Calls are interleaved, so that load affects all alike."""
    min_times = {name: timeit.timeit(call, number=1) for name, call in calls.items()}
    for round_index in range(ROUND_COUNT):
        for name, call in calls.items():
            if round_index * min_times[name] > MAX_SECONDS_PER_CALL:
                continue
            call_count = max(int(SECONDS_PER_ROUND / min_times[name]), 1)
            seconds = timeit.timeit(call, number=call_count) / call_count
            min_times[name] = min(min_times[name], seconds)
    return min_times


def generate_all_cases() -> Iterator[tuple[str, BenchmarkCase]]:
    """Yield (group, case) for every benchmark case."""
    # Importing the peers emits warnings, so this runs after the filter is installed.
    from . import collections_and_search, ldtw, other_features, single_pair

    for group, module in (
        ("One pair", single_pair),
        ("Many series", collections_and_search),
        ("LDTW", ldtw),
        ("Other features", other_features),
    ):
        yield from ((group, case) for case in module.generate_cases())


def run_case(case: BenchmarkCase, measure_page_time: Callable) -> dict[str, Any]:
    """Check that the peers' results equal dtwlib's, then time the calls and return the record."""
    dtwlib_result = case.dtwlib_call()  # each first call also compiles
    calls = {"dtwlib": case.dtwlib_call}
    for name, call in case.peer_calls.items():
        peer_result = call()
        if name == APPROXIMATE_PEER:
            np.testing.assert_array_less(dtwlib_result * (1 - 1e-9), peer_result)
        elif name == PRUNING_PEER and not np.allclose(peer_result, dtwlib_result, 1e-9):
            continue
        elif case.check_agreement:
            case.check_agreement(peer_result, dtwlib_result)
        else:
            np.testing.assert_allclose(
                peer_result, dtwlib_result, 1e-9, 1e-7, err_msg=f"{name}: {case.name}"
            )
        calls[name] = call
    peer_times = measure_min_times(calls)
    seconds = peer_times.pop("dtwlib")
    fastest_peer = min(peer_times.keys() - {APPROXIMATE_PEER}, key=peer_times.__getitem__)
    speedup = peer_times[fastest_peer] / seconds
    page_seconds = measure_page_time(case.dtwlib_call)
    summary = f"{speedup:9.2f}x {seconds * 1e3:9.3f} ms, page {(page_seconds or 0) / seconds:4.1f}x"
    print(f"{summary} {fastest_peer:28} {case.name}", flush=True)
    record = {"work": case.name, "seconds": seconds, "rival": fastest_peer, "others": peer_times}
    return record | {"page": page_seconds}


def print_dtwlib_times() -> None:
    """Print dtwlib's seconds per case as JSON, in a subprocess that targets another CPU."""
    times = [measure_min_times({"": case.dtwlib_call})[""] for _, case in generate_all_cases()]
    print(json.dumps(times))


def main() -> None:
    from . import cross_check

    print(*cross_check.run_checks(), sep="\n")
    with page.start_page_timer() as timer:
        records = [{"group": group} | run_case(case, timer) for group, case in generate_all_cases()]
    has_avx512 = "avx512f" in get_cpu_info()["flags"]
    if has_avx512:
        command = [sys.executable, "-m", "benchmarks", "--dtwlib-times"]
        output = subprocess.check_output(command, env=os.environ | HASWELL_ENVIRONMENT)
        for record, seconds in zip(records, json.loads(output.splitlines()[-1]), strict=True):
            record["haswell"] = seconds
    results: dict[str, Any] = {
        "date": time.strftime("%Y-%m-%d"),
        "machine": f"{get_cpu_info()['brand_raw']}, {os.cpu_count()} cores, {platform.system()}",
        "avx512": has_avx512,
        "versions": {"Python": platform.python_version()}
        | {name: version(name) for name in PACKAGES},
        "rows": records,
        "first_result": process_metrics.measure_startup_times(),
        "memory": process_metrics.measure_peak_memory() if sys.platform == "linux" else [],
        "interrupts": process_metrics.measure_interrupt_latency() if os.name == "posix" else [],
    }
    print(*results["first_result"], *results["memory"], *results["interrupts"], sep="\n")
    RESULTS_PATH.write_text(json.dumps(results, indent=1) + "\n")
    print(f"Wrote {RESULTS_PATH}. `make book` shows it on the performance page.")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module=".*(tslearn|aeon|sklearn|wildboar)")
    jit.interpreter_seconds_left = 0  # so that the first, untimed call compiles
    with threadpool_limits(1):
        if sys.argv[1:] == ["--dtwlib-times"]:
            print_dtwlib_times()
        elif sys.argv[1:]:
            with page.start_page_timer() as page_timer:
                for _, case in generate_all_cases():
                    if any(text in case.name for text in sys.argv[1:]):
                        run_case(case, page_timer)
        else:
            main()
