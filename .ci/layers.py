"""Checks the rules of docs/reference/architecture.md: who may include what, and how large."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CODE = (".cpp", ".hpp", ".cu", ".cuh", ".py")
BESIDE_THE_LESSON = {"fast", "tests", "exercises", "solutions"}
MOST_ENTRIES, MOST_LINES, MOST_COMMON_LINES = 20, 3000, 1250
MOST_PATH_FILES, MOST_PATH_LINES = 25, 1500


def lines_of(files: list[Path]) -> int:
    return sum(len((ROOT / file).read_text().splitlines()) for file in files)


def wrong_includes(files: list[Path], stages: list[str]) -> Iterator[str]:
    layers = ["common", *stages, "llm"]
    for file in files:
        own = file.parts[0]
        if own not in [*layers, "tools"] or file.suffix not in CODE:
            continue
        for name in re.findall(r'^\s*#\s*include "(.+?/.+?)"', (ROOT / file).read_text(), re.M):
            header = Path(name)
            other = header.parts[0]
            between_stages = own in stages and other in stages and other != own
            if own == "tools":
                if other in layers and header.suffix in (".cpp", ".cu"):
                    yield f"{file} compiles {header}, which it should link"
            elif other not in layers[: layers.index(own) + 1] or ".." in header.parts:
                yield f"{file} includes {header}, which is not below it"
            elif between_stages and "fast" in header.parts and "fast" not in file.parts:
                yield f"{file} includes {header}, which only a file in fast/ may"


def borrowed_sources(files: list[Path]) -> Iterator[str]:
    for file in files:
        if file.parts[0] == "tools" and file.name == "CMakeLists.txt":
            for source in re.findall(r"\b0\d_\w+/\S*\.c(?:pp|u)", (ROOT / file).read_text()):
                yield f"{file} compiles {source}, which it should link"


def oversized(files: list[Path], stages: list[str]) -> Iterator[str]:
    code = [file for file in files if file.suffix in CODE]
    for stage in stages:
        entries = len({file.parts[1] for file in files if file.parts[0] == stage})
        if entries > MOST_ENTRIES:
            yield f"{stage} has {entries} entries, and may have {MOST_ENTRIES}"
        read = [f for f in code if f.parts[0] == stage and not BESIDE_THE_LESSON & set(f.parts)]
        if lines_of(read) > MOST_LINES:
            yield f"{stage} has {lines_of(read)} lines to read, and may have {MOST_LINES}"
    common = lines_of([file for file in code if file.parent == Path("common")])
    if common > MOST_COMMON_LINES:
        yield f"the top level of common has {common} lines, and may have {MOST_COMMON_LINES}"


def long_path() -> Iterator[str]:
    readme = (ROOT / "05_gpt_mini/README.md").read_text()
    steps = re.findall(r"^\d+\. .*(?:\n {3,}.*)*", readme.split("## One step")[1], re.M)
    path = {Path("05_gpt_mini", link) for link in re.findall(r"\]\((.+?pp)\)", "".join(steps))}
    if not 0 < len(path) <= MOST_PATH_FILES or lines_of(list(path)) > MOST_PATH_LINES:
        yield f"the path of one step has {lines_of(list(path))} lines in {len(path)} files"


def main() -> int:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    files = [Path(name) for name in listed.split("\0") if name]
    stages = sorted(stage.name for stage in ROOT.glob("0[0-9]_*"))
    wrong = [
        *wrong_includes(files, stages),
        *borrowed_sources(files),
        *oversized(files, stages),
        *long_path(),
    ]
    print("\n".join(wrong) or "layers: the rules on includes and sizes hold")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
