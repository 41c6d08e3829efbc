"""Finds links that lead nowhere. Addresses on the web are not visited."""

import re
from pathlib import Path
from urllib.parse import unquote

CODE = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
INLINE_CODE_OR_MATHS = re.compile(r"`[^`]*`|\$\$.*?\$\$|\$[^$\n]*\$", re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")
SOURCE_FILE = re.compile(r"`((?:0[0-9]_\w+|common|llm|tools|cmake|docs)/[\w./-]+\.\w+)`")


def headings(text: str) -> list[tuple[str, int, int]]:
    """Each one's anchor, as GitHub and the site derive it, its level, and its place in the text."""
    prose = CODE.sub(lambda code: " " * len(code[0]), text)
    return [
        (re.sub(r"[^\w\- ]", "", m[2].strip().lower()).replace(" ", "-"), len(m[1]), m.start())
        for m in re.finditer(r"^(#+) (.*)$", prose, re.MULTILINE)
    ]


def anchors(page: Path) -> set[str]:
    return {anchor for anchor, _, _ in headings(page.read_text())}


def section(page: Path, anchor: str) -> str:
    """With its subsections. Empty if there is none."""
    text = page.read_text() if page.exists() else ""
    found = headings(text)
    for name, level, start in found:
        if name == anchor:
            ends = [place for _, its, place in found if place > start and its <= level]
            return text[start : min(ends, default=len(text))]
    return ""


def leads_somewhere(page: Path, link: str) -> bool:
    file, _, anchor = unquote(link).partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def dead_links(page: Path, root: Path) -> list[str]:
    prose = CODE.sub("", page.read_text())
    links = [link for link in LINK.findall(INLINE_CODE_OR_MATHS.sub("", prose)) if ":" not in link]
    return [f"dead link {link}" for link in links if not leads_somewhere(page, link)] + [
        f"no such file {file}" for file in SOURCE_FILE.findall(prose) if not (root / file).exists()
    ]
