"""Trials of the predictor: folders of CUDA programs, with the times that a GPU took for them."""

import json
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[3]
MEASURED, PREDICTED = "measured.json", "predicted.json"


def programs(folder: Path) -> list[Path]:
    found = sorted(folder.glob("*.cu"))
    if not found:
        raise SystemExit(f"{folder} holds no .cu file")
    return found


def run(*words: Any) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        raise SystemExit(f"there is no {command[0]}") from None
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed\n{done.stdout}{done.stderr}")
    return done


def load(file: Path) -> Any:
    if not file.exists():
        raise SystemExit(f"there is no {file}: `measure` and then `predict` write these files")
    return json.loads(file.read_text())


def save(file: Path, record: dict[str, Any]) -> None:
    """One trial to a line, so that a diff shows which have changed."""
    facts = [f'"{key}": {json.dumps(value)}' for key, value in record.items() if key != "trials"]
    trials = [f"{json.dumps(name)}: {json.dumps(row)}" for name, row in record["trials"].items()]
    file.write_text("{" + ", ".join(facts) + ', "trials": {\n' + ",\n".join(trials) + "\n}}\n")
