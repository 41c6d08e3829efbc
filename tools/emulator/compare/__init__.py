"""Holds the emulator against a real GPU, on the programs in tools/emulator/examples."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "tools" / "emulator" / "examples"
RECORD = EXAMPLES / "card.json"


def examples(group: str) -> list[Path]:
    return sorted((EXAMPLES / group).glob("*.cu"))


def fault_of(example: Path) -> str:
    """The kind that its faulty lines are marked with."""
    return re.findall(r"// <- (\S+)", example.read_text())[0]


def hangs_a_gpu(example: Path) -> bool:
    marked = "// hangs a GPU" in example.read_text()
    return marked or fault_of(example) in ("deadlock", "endless-loop")
