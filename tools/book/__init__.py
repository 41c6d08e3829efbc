"""Keeps the book true to the code: its listings, its figures, its links and its commands."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class BookError(Exception):
    """Something in a page that its author has to put right."""


def pages(root: Path, only: list[str]) -> list[Path]:
    """Every Markdown file that a reader meets, or those whose paths start like one of `only`."""
    patterns = ("*.md", "0*/README.md", "llm/**/README.md", "docs/**/*.md")
    found = sorted({page for pattern in patterns for page in root.glob(pattern)})
    return [p for p in found if not only or str(p.relative_to(root)).startswith(tuple(only))]
