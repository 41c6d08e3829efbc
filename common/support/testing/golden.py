"""Writes the golden files with which the C++ tests compare their results."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch


def write_golden(script: str, name: str, arrays: Mapping[str, torch.Tensor]) -> None:
    """Saves the arrays as golden/NAME.json beside the script, one to a line."""
    lines = []
    for key, array in arrays.items():
        values = ",".join(f"{value:.8g}" for value in array.detach().flatten().tolist())
        shape = list(array.shape) or [1]
        lines.append(f'{json.dumps(key)}: {{"shape": {shape}, "values": [{values}]}}')
    path = Path(script).parent / "golden" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
