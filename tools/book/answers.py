"""Keeps the answers to exercises out of sight.

A chapter prints its central kernels. The exercise that such a kernel answers says so, and names its
`variation`: another exercise, which no page answers. Every other answer is folded away.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tools.book import links

FOLDED = re.compile(r"<details.*?</details>", re.DOTALL)
CODE = re.compile(r'^ *```(?:cuda|cpp)(?: title="(.*?)")?\n(.*?)^ *```', re.DOTALL | re.MULTILINE)
CPU_LOOP = re.compile(r"<!-- listing (?:\S+/cpu/|\S+ cpu )")
LINK = re.compile(r"(docs/\S+\.md)#([\w-]+)")


@dataclass
class Exercise:
    id: str
    kind: str
    variation: str
    starter: str
    solution: str  # its path
    to_write: set[str]  # the solution's lines that the starter lacks

    def is_answered_by(self, file: str, code: str) -> bool:
        shown = len(self.to_write & statements(code))
        if file == self.solution:
            return shown > 0
        # A learner is meant to start from the CPU's loop, and to hold a bug against right code.
        if "/cpu/" in file or self.kind == "debug":
            return False
        return shown >= max(3, len(self.to_write) * 2 / 3)

    def is_in_sight(self, text: str) -> bool:
        return any(self.is_answered_by(*code) for code in CODE.findall(FOLDED.sub("", text)))


def statements(code: str) -> set[str]:
    """Without comments and spaces, and without lines as short as `return;`, which tell nothing."""
    lines = (re.sub(r"//.*|\s", "", line) for line in code.splitlines())
    return {line for line in lines if len(line) > 10 and not line.startswith("#")}


def part_of(id: str, source: str) -> str:
    """The steps of a project share a file, in which each begins with its id."""
    parts = re.split(r"\n(?=// \d\d-[\w-]+: )", source)
    return next((part for part in parts if part.startswith(f"// {id}: ")), source)


@cache
def exercises(root: Path) -> list[Exercise]:
    found = []
    for manifest in sorted(root.glob("tools/course/checks/*/exercises.json")):
        starters = json.loads((manifest.parent / "starters.json").read_text())
        for entry in json.loads(manifest.read_text()):
            starter = part_of(entry["id"], "\n".join(starters[entry["file"]]))
            solution = entry.get("shipped", f"{manifest.parent.name}/solutions/{entry['file']}")
            if not (root / solution).exists():  # in a student copy
                continue
            answer = part_of(entry["id"], (root / solution).read_text())
            to_write = statements(answer) - statements(starter)
            variation = entry.get("variation", "")
            found.append(
                Exercise(entry["id"], entry["kind"], variation, starter, solution, to_write)
            )
    return found


def presented(root: Path, file: str, listing: str) -> str:
    """The listing, with a line that names the exercises which it answers, and folded if need be."""
    answered = [one for one in exercises(root) if one.is_answered_by(file, listing)]
    if not answered:
        return listing
    own = [one for one in answered if one.solution == file]
    if own and own[0].variation:
        note = f"This answers `{own[0].id}`. No page answers its variation, `{own[0].variation}`."
        return f"{listing}\n\n<small>{note}</small>\n"
    names = " and ".join(f"<code>{one.id}</code>" for one in own or answered)
    summary = f"<summary>The answer to {names}: try it first</summary>"
    return f"<details markdown>\n{summary}\n\n{listing}\n\n</details>\n"


def check_links(root: Path, exercise: Exercise) -> Iterator[str]:
    linked = LINK.findall(exercise.starter)
    sections = [links.section(root / page, anchor) for page, anchor in linked]
    for (page, anchor), text in zip(linked, sections, strict=True):
        if exercise.is_in_sight(text):
            yield f"its link lands on its answer, in {page}#{anchor}"
    if exercise.kind == "write" and not any(CPU_LOOP.search(text) for text in sections):
        yield "none of the sections that it links to lists a CPU loop"


def check_printing(
    exercise: Exercise, others: list[Exercise], book: dict[str, str]
) -> Iterator[str]:
    printed = [name for name, text in book.items() if exercise.is_in_sight(text)]
    if "/solutions/" in exercise.solution and f'title="{exercise.solution}"' in "".join(
        book.values()
    ):
        yield "a page lists its solution, which a student copy would then have"
    if not exercise.variation:
        yield from (f"{name} shows its answer, and does not fold it" for name in printed)
        return
    if not printed:
        yield "it has a variation, but no page prints its kernel"
    if exercise.variation not in exercise.starter:
        yield f"its starter should say that the kernel is printed, and name {exercise.variation}"
    for variation in (one for one in others if one.id == exercise.variation):
        codes = (code for text in book.values() for code in CODE.findall(text))
        if variation.kind == "write" or any(variation.is_answered_by(*code) for code in codes):
            yield f"the course gives away the answer to its variation, {variation.id}"


def check(root: Path, pages: list[Path]) -> list[str]:
    book = {str(page.relative_to(root)): page.read_text() for page in pages}
    every = exercises(root)
    return [
        f"{exercise.id}: {problem}"
        for exercise in every
        for problem in (*check_printing(exercise, every, book), *check_links(root, exercise))
    ]
