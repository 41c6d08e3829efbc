"""Writes the reference page's tables, from the GPU's record and from runs of the emulator."""

import itertools
import json
import re
import subprocess
from typing import Any

from tools.emulator.compare import EXAMPLES, RECORD, ROOT, examples, fault_of

PAGE = ROOT / "docs" / "reference" / "emulator-evidence.md"
VERDICTS = {
    "nothing": "nothing",
    "crash": "nothing; the host crashes",
    "hang": "nothing; the program hangs",
}


def table(titles: str, rule: str, rows: list[list[str]]) -> str:
    return "\n".join([titles, rule, *("| " + " | ".join(row) + " |" for row in rows)])


def emulated_counts(example: str) -> list[dict[str, Any]]:
    file = EXAMPLES / "correct" / f"{example}.cu"
    command = [str(ROOT / "build/bin/pop-emulate"), str(file), "--counts", "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["counts"]


def counts(record: dict[str, Any]) -> str:
    rows, equal = [], 0
    for example, on_gpu in itertools.groupby(record["counts"], lambda row: row["example"]):
        for ours, theirs in zip(emulated_counts(example), on_gpu, strict=True):
            pairs = [(ours[key], theirs[key]) for key in ("sectors", "bank_conflicts")]
            cells = [f"{n:,}" if a == b else f"**{n:,}**" for a, b in pairs for n in (a, b)]
            rows.append([f"`{example}`", f"`{ours['kernel']}`", *cells])
            equal += all(a == b for a, b in pairs)
    return (
        f"Both counts are equal on {equal} of {len(rows)} kernels"
        f" ({record['counted_on']}, Nsight Compute {record['ncu']}).\n\n"
    ) + table(
        "| Example | Kernel | Sectors: emulator | GPU | Bank conflicts: emulator | GPU |",
        "|---|---|--:|--:|--:|--:|",
        rows,
    )


def faults(record: dict[str, Any]) -> str:
    verdicts = {name: entry["verdict"] for name, entry in record["faults"].items()}
    rows = []
    for example in sorted(examples("faulty"), key=fault_of):
        kind, verdict = fault_of(example), verdicts.get(example.stem)
        theirs = VERDICTS.get(verdict, f"`{verdict}`") if verdict else "not run"
        rows.append([f"`{example.stem}`", f"[{kind}](emulator.md#{kind})", theirs])
    found = sum(verdict not in VERDICTS for verdict in verdicts.values())
    return (
        f"compute-sanitizer {record['compute_sanitizer']} reports {found} of the {len(verdicts)}"
        " that ran on the GPU.\n\n"
    ) + table("| Example | The emulator finds | compute-sanitizer |", "|---|---|---|", rows)


def main() -> None:
    record, text = json.loads(RECORD.read_text()), PAGE.read_text()
    for make in (counts, faults):
        opening = f"<!-- compared {make.__name__} -->\n"
        before, _, after = re.split(f"{opening}(.*?)(?=<!-- end of)", text, flags=re.DOTALL)
        text = f"{before}{opening}{make(record)}\n{after}"
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
