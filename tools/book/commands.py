"""Runs the `sh` blocks of the book, as a reader without a GPU would.

A block after a comment such as `<!-- needs gpu -->` is left out. The blocks of one chapter run in
order in one empty folder, so that a later one can use the files of an earlier one.
"""

import itertools
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tools.book import pages

BLOCK = re.compile(r"(<!-- needs [^>]*-->\s*)?^ *```sh\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
TIME_LIMIT = 600


def commands_in(text: str) -> list[str]:
    lines = [
        re.sub(r"\s+# .*", "", line).strip()
        for needs, block in BLOCK.findall(text)
        if not needs
        for line in block.replace("\\\n", " ").splitlines()
    ]
    return [line for line in lines if line and not line.startswith("#")]


def run(command: str, folder: str) -> str | None:
    """Returns what went wrong, if anything."""
    try:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"still running after {TIME_LIMIT} s"
    tail = (done.stdout + done.stderr)[-1500:].decode(errors="replace")
    return f"status {done.returncode}\n{tail}" if done.returncode else None


def run_all(root: Path, only: list[str]) -> list[str]:
    problems = []
    repeatable: set[str] = set()  # commands that have run, and left no file that another may need
    chosen = pages(root, only)
    chosen.sort(key=lambda page: (page.parent, page.name != "README.md", page.name))
    for _, chapter in itertools.groupby(chosen, key=lambda page: page.parent):
        with tempfile.TemporaryDirectory() as folder:
            for entry in root.iterdir():
                if entry.name not in ("runs", "b"):
                    (Path(folder) / entry.name).symlink_to(entry)
            for page, command in ((p, c) for p in chapter for c in commands_in(p.read_text())):
                if command in repeatable:
                    continue
                files, started = set(Path(folder).glob("*")), time.monotonic()
                if failure := run(command, folder):
                    problems.append(f"{page.relative_to(root)}: `{command}`: {failure}")
                elif files == set(Path(folder).glob("*")) and " train" not in command:
                    repeatable.add(command)
                print(f"{time.monotonic() - started:5.1f} s  {command}", flush=True)
    return problems
