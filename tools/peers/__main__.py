"""python -m tools.peers JOB... prints one JSON object with the peers' `timings`."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial

import torch
from torch._functorch import config

from tools.peers import Rows, operations, training

JOBS: dict[str, Callable[[], Rows]] = {
    "embedding": operations.embedding,
    "matmul": operations.matmul,
    "lstm": operations.lstm,
    "attention": operations.attention,
    "gpt2": training.gpt2_step,
    "gpt2-t4": training.gpt2_step_for_t4,
    "attention-t4": operations.attention_for_t4,
    "mini": training.mini,
    "gpt2-cpu": training.gpt2_step_on_cpu,
    "smollm2": training.smollm2_step,
    "speedrun": training.speedrun,
    # Each of these compiles for minutes.
    "gpt2-autotuned": partial(training.gpt2_step, training.AUTOTUNED),
    "mini-autotuned": partial(training.mini, training.AUTOTUNED),
    "smollm2-autotuned": partial(training.smollm2_step, training.AUTOTUNED),
    "speedrun-autotuned": partial(training.speedrun, training.AUTOTUNED),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.peers", description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    # This cache outlives the program, and cannot tell the job for a T4 from the one in bf16: the
    # second to run would get the first one's attention.
    config.enable_autograd_cache = False
    timings = []
    for job in parser.parse_args().jobs:
        torch.manual_seed(0)
        torch.compiler.reset()  # or a second shape of one model would be compiled for any shape
        for row in JOBS[job]():
            print(f"{row['name']}: {row['ms']:.4g} ms", file=sys.stderr)
            timings.append(row)
    print(
        json.dumps({"device": timings[0]["device"], "torch": torch.__version__, "timings": timings})
    )


if __name__ == "__main__":
    main()
