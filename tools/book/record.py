"""Makes the runs that the chapters list in their runs.txt, and stores what they report."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tools.book import BookError
from tools.book.results import Results


@dataclass
class Run:
    name: str
    machine: str  # "cpu" or "gpu"
    words: list[str]  # a stage's program, `profile` or `python`, and its arguments


def listed_runs(root: Path) -> list[Run]:
    files = sorted(root.glob("docs/*/runs.txt"))
    lines = [shlex.split(line, comments=True) for f in files for line in f.read_text().splitlines()]
    return [Run(words[0], words[1], words[2:]) for words in lines if words]


def ask(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else ""


def describe_machine(root: Path) -> dict[str, object]:
    cpu = re.search(r"Model name:\s*(.*)", ask("lscpu"))
    facts: dict[str, object] = {
        "cpu": re.sub(r"\(R\)|\(TM\)| CPU| Processor", "", cpu[1]) if cpu else "an unknown CPU",
        "cores": int(ask("nproc") or os.cpu_count() or 1),
        "compiler": ask("c++", "--version").partition("\n")[0],
        "commit": os.environ.get("POP_COMMIT")
        or ask("git", "-C", str(root), "rev-parse", "--short", "HEAD"),
    }
    if gpus := ask("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"):
        facts["card"], facts["driver"] = gpus.splitlines()[0].split(", ")
        toolkit = re.search(r"release ([\d.]+)", ask("nvcc", "--version"))
        facts["cuda"] = toolkit[1] if toolkit else ""
    return facts


def book_text(root: Path) -> str:
    return "".join(page.read_text() for page in [*root.glob("docs/**/*.md"), root / "README.md"])


def make(root: Path, run: Run, folder: Path) -> dict[str, object]:
    """Runs it in `folder`, and moves its pictures to docs/plots if a page shows any of them."""
    program, *arguments = run.words
    figures = folder / f"figures-{run.name}"
    build = Path(os.environ.get("POP_BUILD_DIR", root / "build")).resolve()
    if program == "python":
        command, shown = [sys.executable, *arguments], run.words
    elif program == "profile":
        command = [
            str(build / "bin/pop-profile"),
            str(root / arguments[0]),
            *arguments[1:],
            "--json",
        ]
        shown = ["./course", *run.words]
    else:
        command = [str(build / "bin" / program), *arguments, "--json"]
        if f"plots/{run.name}-" in book_text(root):
            command += ["--figures", str(figures)]
        shown = ["./course", "run", program[:2], *arguments]
    environment = {"POP_DATA": str(root / "data"), **os.environ, "PYTHONPATH": str(root)}
    environment["POP_BUILD_DIR"] = str(build)
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise BookError(f"{run.name} ended with status {done.returncode}:\n{done.stderr[-2000:]}")

    plots = root / "docs" / "plots"
    plots.mkdir(exist_ok=True)
    for figure in figures.glob("*.svg"):
        shutil.copyfile(figure, plots / f"{run.name}-{figure.name}")
    text, found = (
        output.replace(environment["POP_DATA"], "data").replace(f"{root}/", "")
        for output in (done.stderr, done.stdout)
    )
    if "tools.peers" in arguments:
        text = ""  # PyTorch's tuner logs every kernel that it tries, and no page shows that
    return {"command": shlex.join(shown), "text": text, "json": json.loads(found)}


def drop_unused_plots(root: Path) -> None:
    book = book_text(root)
    for plot in root.glob("docs/plots/*.svg"):
        if plot.name not in book:
            plot.unlink()


def record(root: Path, patterns: list[str], kind: str | None) -> list[str]:
    machine = describe_machine(root)
    here = "gpu" if "card" in machine else "cpu"
    listed = listed_runs(root)
    runs = [run for run in listed if not patterns or any(fnmatch(run.name, p) for p in patterns)]
    runs = [run for run in runs if run.machine == (kind or here)]
    if not runs or (kind or here) != here:
        raise BookError(f"no such run is listed for a machine like this one ({here})")

    problems = []
    results = Results(root)
    with tempfile.TemporaryDirectory() as folder:
        for run in runs:
            started = time.monotonic()
            try:
                results.runs[run.name] = {"machine": machine, **make(root, run, Path(folder))}
                results.save()
            except BookError as error:
                problems.append(str(error))
            seconds = time.monotonic() - started
            print(f"{seconds:5.1f} s  {run.name}: {shlex.join(run.words)}", flush=True)
    if not patterns:
        results.runs = {
            run.name: results.runs[run.name] for run in listed if run.name in results.runs
        }
        results.save()
        drop_unused_plots(root)
    return problems
