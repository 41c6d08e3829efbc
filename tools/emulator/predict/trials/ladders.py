"""Does the model order the rungs of the course's ladders as the book's GPU did?

    python -m tools.emulator.predict.trials.ladders BUILD [RUN...]

A run is a name in docs/results.json, such as 02-bench. BUILD/bin must hold the STAGE-ladders.
"""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.emulator.predict.trials import ROOT

CLEAR_GAP = 1.3
PEERS = ("cublas", "cudnn")  # which the model does not trace
WHOLE_MODELS = ("05-fusions", "06-step", "06-small-step", "06-sampling")  # which are not predicted

Ladders = dict[str, dict[str, float]]  # the time of each rung, by job


def recorded_runs() -> dict[str, Any]:
    """Those of `bench` on a GPU, with its own kernels and precision, but for whole steps."""
    runs = json.loads((ROOT / "docs/results.json").read_text())
    return {
        name: run
        for name, run in runs.items()
        if " bench" in run["command"]
        and run.get("json", {}).get("device") == "gpu"
        and not {"--max-sm", "--precision"} & set(run["command"].split())
        and name not in WHOLE_MODELS
        and measured(run)
    }


def measured(run: dict[str, Any]) -> Ladders:
    ladders: Ladders = {}
    for row in run["json"]["timings"]:
        if row["device"] == "gpu" and not any(peer in row["version"].lower() for peer in PEERS):
            ladders.setdefault(row["job"], {})[row["version"]] = row["ms"]
    return {job: rungs for job, rungs in ladders.items() if len(rungs) > 1}


def predicted(run: dict[str, Any], build: Path) -> Ladders:
    _, _, stage, *words = run["command"].split()
    (program,) = (build / "bin").glob(f"{stage}_*-ladders")
    gpu = run["machine"]["card"].split()[1].lower()
    environment = os.environ | {"POP_PREDICT": gpu}
    printed = subprocess.check_output([program, *words], env=environment, text=True)
    jobs = [json.loads(line) for line in printed.splitlines() if line.startswith('{"job"')]
    return {job["job"]: {row["name"]: row["ms"] for row in job["rows"]} for job in jobs}


def clear_pairs(rungs: dict[str, float]) -> Iterator[tuple[str, str]]:
    """The faster, and then the slower."""
    for fast, slow in itertools.permutations(rungs, 2):
        if rungs[slow] >= CLEAR_GAP * rungs[fast]:
            yield fast, slow


def judge(job: str, truth: dict[str, float], guess: dict[str, float]) -> list[bool]:
    print(job)
    for rung, ms in truth.items():
        ours = f"{guess[rung]:9.4g} {guess[rung] / ms:5.2f}" if rung in guess else "     none"
        print(f"  {rung:42} {ms:9.4g} {ours}")
    verdicts = []
    for fast, slow in clear_pairs(truth):
        verdicts.append(fast in guess and slow in guess and guess[fast] < guess[slow])
        if not verdicts[-1]:
            print(f"  WRONG: on the GPU, '{fast}' beats '{slow}'")
    return verdicts


def main() -> int:
    runs = recorded_runs()
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(runs):
        raise SystemExit(f"{__doc__}The runs are: {' '.join(runs)}")
    verdicts = []
    for name in sys.argv[2:] or runs:
        guesses = predicted(runs[name], Path(sys.argv[1]))
        for job, truth in measured(runs[name]).items():
            verdicts += judge(job, truth, guesses.get(job, {}))
    print(f"{sum(verdicts)} of {len(verdicts)} pairs that differ by {CLEAR_GAP} times are in order")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
