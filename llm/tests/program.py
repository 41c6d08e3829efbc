"""Our side of the comparisons with transformers: a stage's program."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def require_built(parser: argparse.ArgumentParser, program: Path) -> None:
    if not program.exists():
        parser.error(f"{program} is missing. Build it: ./course build")


def run(program: Path, *arguments: object) -> Any:
    command = [str(program), *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)
