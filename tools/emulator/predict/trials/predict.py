"""Asks ./course profile about each program of a folder, and finds its measured trials in that."""

import json
from pathlib import Path
from typing import Any

from tools.emulator.predict.trials import MEASURED, ROOT, load, programs, run


def match(names: list[str], profile: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A trial is the kernel of its name. In a program with no kernel, it is a copy, by order."""
    if not profile["kernels"]:
        copies = [bar for bar in profile["timeline"] if bar["kind"].startswith("copy")]
        if len(copies) != len(names):
            raise ValueError(f"it has {len(copies)} copies for {len(names)} trials")
        return {
            name: {"ms": float(f"{copy['end_ms'] - copy['start_ms']:.4g}"), "bound": "copy"}
            for name, copy in zip(names, copies, strict=True)
        }

    predictions = {}
    for name in names:
        found = [kernel for kernel in profile["kernels"] if kernel["kernel"] == name]
        if len(found) != 1:
            raise ValueError(f"it has {len(found)} kernels called {name}, and should have one")
        (kernel,) = found
        predictions[name] = {"ms": float(f"{kernel['predicted_ms']:.4g}"), "bound": kernel["bound"]}
    return predictions


def predict(folder: Path, gpu: str) -> dict[str, Any]:
    measured = load(folder / MEASURED)["trials"]
    trials: dict[str, dict[str, Any]] = {}
    for source in programs(folder):
        names = [name for name, trial in measured.items() if trial["file"] == source.name]
        if not names:
            raise SystemExit(f"{source} has not been measured")
        profile = json.loads(run(ROOT / "course", "profile", source, "--gpu", gpu, "--json").stdout)
        try:
            trials |= match(names, profile)
        except ValueError as error:
            raise SystemExit(f"the profile of {source} does not fit: {error}") from None
    return {"gpu": gpu, "trials": trials}
