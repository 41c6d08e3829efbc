"""Finds links that lead nowhere. Addresses on the web are not visited."""

import re
from pathlib import Path
from urllib.parse import unquote

CODE = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
INLINE_CODE_OR_MATHS = re.compile(r"`[^`]*`|\$\$.*?\$\$|\$[^$\n]*\$", re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")
SOURCE_FILE = re.compile(r"`((?:0[0-5]_\w+|common|llm|tools|cmake|docs)/[\w./-]+\.\w+)`")


def anchors(page: Path) -> set[str]:
    """As GitHub derives them from the headings. The site is set to do the same."""
    headings = re.findall(r"^#+ (.*)$", CODE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-") for title in headings}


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
