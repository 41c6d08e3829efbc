"""Builds a folder's programs with nvcc, and times their trials on the GPU at hand."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.emulator.predict.trials import programs, run

NVCC = ["nvcc", "-std=c++17", "-O2", "-arch=native", "-DTIME_TRIALS", "-Xptxas=-v"]
SECONDS = 30  # for all trials of one program


def registers_in(log: str) -> dict[str, int]:
    """From what ptxas says. A mangled name starts with the length of the plain one."""
    entries = re.findall(r"entry function '_Z(\d+)(\w+)'.*?Used (\d+) registers", log, re.DOTALL)
    return {name[: int(length)]: int(count) for length, name, count in entries}


def measure(folder: Path) -> dict[str, Any]:
    sources = programs(folder)
    gpu = run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.splitlines()[0]
    nvcc = re.findall(r"release ([\d.]+)", run("nvcc", "--version").stdout)[0]
    trials: dict[str, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory() as built, ThreadPoolExecutor() as pool:
        logs = list(pool.map(lambda file: run(*NVCC, file, "-o", Path(built, file.stem)), sources))
        for source, log in zip(sources, logs, strict=True):
            registers = registers_in(log.stderr)
            printed = run("timeout", SECONDS, Path(built, source.stem)).stdout
            for name, ms in re.findall(r"^trial (\S+) (\S+)$", printed, re.MULTILINE):
                if name in trials:
                    raise SystemExit(f"{source}: there is another trial called {name}")
                trials[name] = {"file": source.name, "ms": float(ms)}
                if name in registers:
                    trials[name]["registers"] = registers[name]
    return {"gpu": gpu, "nvcc": nvcc, "trials": trials}
