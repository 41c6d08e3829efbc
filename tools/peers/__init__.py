"""The peers that the course measures itself against: PyTorch and the libraries behind it."""

import statistics
import time
from collections.abc import Callable, Iterator

import torch

Row = dict[str, object]
Rows = Iterator[Row]


def row(job: str, version: str, ms: float, device: str = "gpu", **facts: object) -> Row:
    """In the layout of a lesson's `timings`."""
    return {
        "name": f"{job}: {version}",
        "job": job,
        "version": version,
        "device": device,
        "ms": ms,
        **facts,
    }


def on_gpu(job: Callable[[], object], runs: int = 25, calls: int = 1) -> float:
    """The median time of a call in ms. Several calls between two events hide Python's share."""
    times = []
    for _ in range(runs + runs // 3):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(calls):
            job()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / calls)
    return statistics.median(times[-runs:])  # the others were the warm-up


def on_host(job: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        job()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])
