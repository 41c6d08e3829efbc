"""Checks that the exercises are in good shape. With --seal, it first stores each starter in
starters.json, where `reset`, `export` and the tests find it once a learner has edited the file.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
KINDS = {"write", "extend", "debug", "tune"}
WRONG_ANSWERS = {"block-multiples", "thread-order", "nan", "untouched", "shipped", "budget"}
Entry = dict[str, Any]


def headings(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles}


def functions(source: str) -> set[str]:
    """Those that other files can call."""
    visible = re.sub(r"^namespace \{.*?^\}  // namespace$", "", source, flags=re.DOTALL | re.M)
    return set(re.findall(r"^(?!static|__|template)\w[\w:<>&* ]* ([\w:]+)\(", visible, re.M))


def check_exercise(stage: str, entry: Entry, starter: str) -> Iterator[str]:
    if not re.fullmatch(rf"{stage[:2]}(-[a-z0-9]+)+", entry["id"]):
        yield f"the id should look like {stage[:2]}-some-words"
    first_line = f"// {entry['id']}: {entry['title']}\n"
    if entry.get("track", "ladder") != "ladder":  # a project's step: from its line to the next's
        starter = re.split(r"\n(?=// \d\d-[\w-]+: )", starter[starter.find(first_line) :])[0]
    if not starter.startswith(first_line):
        yield "the starter's first line should give its id and title"
    if "track" in entry and entry["file"].endswith(".cu") and "arch" not in entry:
        yield "an optional exercise names the architecture that it needs"
    if not entry.get("wrong"):
        yield "it needs a plausible wrong answer"
    if "TODO" not in starter:
        yield "the starter has no TODO"
    if not 1 <= len(entry["hints"]) <= 3:
        yield "it needs one to three hints"
    if entry["fails"] in ("passed", "compile"):
        yield "the starter must compile, and fail"

    links = re.findall(r"(docs/\S+\.md)#([\w-]+)", starter)
    if not links:
        yield "the starter links to no section of the book"
    for page, anchor in links:
        if not (ROOT / page).exists() or anchor not in headings(ROOT / page):
            yield f"there is no section {page}#{anchor}"

    solution = ROOT / entry.get("shipped", f"{stage}/solutions/{entry['file']}")
    if not solution.exists():
        yield f"there is no solution {solution.relative_to(ROOT)}"
    elif entry["kind"] == "write" and (
        lacking := functions(solution.read_text()) - functions(starter)
    ):
        yield f"to stand in for the shipped file, the starter needs {sorted(lacking)}"


def check_stage(folder: Path, entries: list[Entry], seal: bool) -> Iterator[str]:
    stage = folder.name
    starters = {path.name: path.read_text() for path in sorted(ROOT.glob(f"{stage}/exercises/*"))}
    lines = {name: text.splitlines() for name, text in starters.items()}
    if seal:
        (folder / "starters.json").write_text(json.dumps(lines, indent=1) + "\n")
    if json.loads((folder / "starters.json").read_text()) != lines:
        yield f"{stage}: a starter has changed; if that is meant, run .ci/exercises.py --seal"

    if set(starters) != {entry["file"] for entry in entries}:
        yield f"{stage}: exercises.json and exercises/ name different files"
        return
    if len(entries) < 8 or {entry["kind"] for entry in entries} != KINDS:
        yield f"{stage}: it needs eight exercises or more, of all four kinds"
    tracks = [entry.get("track", "") for entry in entries]
    if tracks != sorted(tracks, key=lambda track: (track != "", track != "ladder", track)):
        yield f"{stage}: the path comes first, then the ladder, then the projects"
    whys = {answer["why"] for entry in entries for answer in entry.get("wrong", [])}
    if WRONG_ANSWERS - whys:
        yield f"{stage}: no wrong answer is of the sort {sorted(WRONG_ANSWERS - whys)}"
    ids = {entry["id"] for entry in entries}
    for entry in entries:
        if entry.get("variation", entry["id"]) not in ids:
            yield f"{entry['id']}: its variation is no exercise of this stage"
        for problem in check_exercise(stage, entry, starters[entry["file"]]):
            yield f"{entry['id']}: {problem}"


def main() -> int:
    problems: list[str] = []
    names: list[str] = []
    for manifest in sorted(ROOT.glob("tools/course/checks/*/exercises.json")):
        entries = json.loads(manifest.read_text())
        problems += check_stage(manifest.parent, entries, "--seal" in sys.argv)
        names += [entry["id"][3:] for entry in entries]
        names += {entry["file"] for entry in entries}
    # A student may hand in all files in one folder, and a learner may leave out the number.
    problems += [f"{name} is used twice" for name in set(names) if names.count(name) > 1]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
