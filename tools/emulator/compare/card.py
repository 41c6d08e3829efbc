"""Records what a GPU prints, what Nsight Compute counts and what compute-sanitizer finds."""

import argparse
import csv
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.emulator.compare import RECORD, ROOT, examples, hangs_a_gpu

SECTORS = [
    f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum" for op in ("ld", "st", "atom", "red")
]
PASSES, FEWEST_PASSES = "memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"

# How often their threads repeat an atomic depends on timing, so no two runs count the same.
UNREPEATABLE = ("atomic_maximum", "flags", "lock", "scan_chained")
PRINTING = ("arithmetic", "idle_lanes", "scan_of_warps")  # made for their output alone
BEYOND_PLAIN_KERNELS = (
    "cublas_matmul",
    "curand_statistics",
    "events_and_callbacks",
    "graph_capture",
    "graph_nodes",
    "grid_and_cluster",
    "heap_in_kernels",
    "inline_ptx",
    "mma_matmul",
    "pipelines",
    "texture_and_surface",
    "wgmma_matmul",
    "wmma_matmul",
)
SECONDS_FOR_FAULTS = 25  # of one process, which mostly waits for the others to start the GPU


def run(*words: Any, seconds: int = 120) -> subprocess.CompletedProcess[str]:
    """`timeout` kills the whole process group, so no kernel is left running on the GPU."""
    command = ["timeout", "--signal=KILL", str(seconds), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def run_each(command: list[Any], names: list[str], seconds: int = 60) -> dict[str, tuple[str, str]]:
    """What each example printed, and "crash" or "hang" if it ended its process."""
    results: dict[str, tuple[str, str]] = {}
    while names:
        # With one name alone there would be no headings, so "end" follows, which is no example.
        done = run(*command, *names, "end", seconds=seconds)
        texts = re.split(r"^#### .*\n", done.stdout, flags=re.MULTILINE)[1:]
        if not texts:
            raise SystemExit(f"{command} did not start\n{done.stdout}{done.stderr}")
        # The one that ends a process gets a fresh one, in case an earlier one was to blame.
        whole = max(len(texts) - 1, 1)
        ending = "" if len(texts) > 1 else "hang" if done.returncode in (-9, 137) else "crash"
        results |= {n: (t, ending) for n, t in zip(names, texts[:whole], strict=False)}
        names = names[whole:]
    return results


def first_match(pattern: str, *words: str) -> str:
    return re.findall(pattern, run(*words).stdout)[0]


def gpu_name() -> str:
    return first_match(r"GPU \d+: (.+?) \(", "nvidia-smi", "--list-gpus")


def outputs(program: Path) -> dict[str, Any]:
    """Several processes share the work, so that an example that hangs holds up few others."""
    names = [example.stem for example in examples("correct")]
    printed: dict[str, str] = {}
    with ThreadPoolExecutor(8) as pool:
        for part in pool.map(lambda i: run_each([program], names[i::8], 12), range(8)):
            printed |= {name: text + ending for name, (text, ending) in part.items()}
    return {"card": gpu_name(), "outputs": dict(sorted(printed.items()))}


def counts(program: Path) -> dict[str, Any]:
    """Summed over the launches of each kernel, in order of first launch."""
    left_out = UNREPEATABLE + PRINTING + BEYOND_PLAIN_KERNELS
    names = [example.stem for example in examples("correct") if example.stem not in left_out]
    flags = ["--csv", "--page=raw", "--print-units=base", "--clock-control=none"]
    flags += [
        "--print-kernel-base=demangled",
        "--metrics",
        ",".join([*SECTORS, PASSES, FEWEST_PASSES]),
    ]
    done = run("ncu", *flags, program, *names)
    table = [line for line in done.stdout.splitlines() if line.startswith('"')]
    if done.returncode != 0 or not table:
        raise SystemExit(done.stdout + done.stderr)

    kernels: dict[str, dict[str, Any]] = {}
    for row in list(csv.DictReader(table))[1:]:  # the first holds the units
        name, kernel = re.findall(r"example_(\w+)::(\w+)", row["Kernel Name"])[0]
        empty = {"example": name, "kernel": kernel, "sectors": 0, "bank_conflicts": 0}
        total = kernels.setdefault(row["Kernel Name"], empty)
        total["sectors"] += sum(number(row[metric]) for metric in SECTORS)
        total["bank_conflicts"] += number(row[PASSES]) - number(row[FEWEST_PASSES])
    version = first_match(r"Version (\S+)", "ncu", "--version")
    return {"counted_on": gpu_name(), "ncu": version, "counts": [*kernels.values()]}


def number(cell: str) -> int:
    return round(float(cell.split()[0].replace(",", "")))


def verdicts_on(program: Path, names: list[str]) -> dict[str, dict[str, str]]:
    """Each tool of compute-sanitizer gets the programs in which the earlier ones found nothing."""
    verdicts = {name: {"verdict": "nothing"} for name in names}
    flags = ["--destroy-on-device-error=kernel", "--show-backtrace=no", "--print-limit=0"]
    for tool in ("memcheck", "synccheck", "racecheck", "initcheck"):
        passed = [name for name in names if verdicts[name]["verdict"] == "nothing"]
        command = ["compute-sanitizer", f"--tool={tool}", *flags, program]
        for name, (text, ending) in run_each(command, passed, SECONDS_FOR_FAULTS).items():
            reports = re.findall(
                r"^=+ (?!.*SUMMARY|Target|Error: process)(\S.*)", text, re.MULTILINE
            )
            if reports:
                verdicts[name] = {"verdict": tool, "report": reports[0]}
            elif ending:
                verdicts[name] = {"verdict": ending}
    return verdicts


def faults(program: Path) -> dict[str, Any]:
    """No tool looks for a deadlock or an endless loop, which would only hold the GPU."""
    names = [example.stem for example in examples("faulty") if not hangs_a_gpu(example)]
    workers = min(len(os.sched_getaffinity(0)), 16)
    verdicts: dict[str, dict[str, str]] = {}
    with ThreadPoolExecutor(workers) as pool:
        for part in pool.map(lambda i: verdicts_on(program, names[i::workers]), range(workers)):
            verdicts |= part
    version = first_match(r"Version (\S+)", "compute-sanitizer", "--version")
    return {"compute_sanitizer": version, "faults": dict(sorted(verdicts.items()))}


def main() -> None:
    parts = {"outputs": outputs, "counts": counts, "faults": faults}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="keep the rest of the record")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/emulator_examples")
    parser.add_argument("--record", type=Path, default=RECORD)
    arguments = parser.parse_args()
    record = json.loads(arguments.record.read_text()) if arguments.record.exists() else {}
    for name in [arguments.only] if arguments.only else parts:
        record |= parts[name](arguments.program.resolve())
        arguments.record.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
