"""Listings: the lines between `// [region NAME]` and `// [endregion]`, and lists of exercises."""

import json
import re
import textwrap
from pathlib import Path

from tools.book import BookError, answers

MARK = re.compile(r"\s*(?://|#) \[(?:region (\S+)|endregion)\]\s*$")
LANGUAGES = {".cu": "cuda", ".cuh": "cuda", ".cpp": "cpp", ".hpp": "cpp", ".py": "python"}


def region(source: str, name: str | None) -> str:
    """Regions may nest. Several of one name are joined, with an ellipsis between them."""
    parts: list[list[str]] = [[]] if name is None else []
    inside: list[str] = []
    for line in source.splitlines():
        mark = MARK.match(line)
        if mark and mark[1]:
            inside.append(mark[1])
            if mark[1] == name:
                parts.append([])
        elif mark:
            inside = inside[:-1]
        elif name is None or name in inside:
            parts[-1].append(line)
    if not parts or inside:
        raise BookError(f"the region {inside[-1]} never ends" if inside else f"no region {name}")
    return "\n// ...\n".join(textwrap.dedent("\n".join(part)).strip("\n") for part in parts)


def listing(root: Path, file: str, name: str | None = None) -> str:
    path = root / file
    if not path.is_file():
        raise BookError(f"no file {file}")
    language = LANGUAGES.get(path.suffix, "text")
    fenced = f'```{language} title="{file}"\n{region(path.read_text(), name)}\n```'
    return answers.presented(root, file, fenced)


def exercises(root: Path, stage: str, track: str = "path") -> str:
    manifest = root / "tools" / "course" / "checks" / stage / "exercises.json"
    if not manifest.is_file():
        raise BookError(f"{stage} has no exercises")
    rows = []
    for entry in json.loads(manifest.read_text()):
        if entry.get("track", "path") == track:
            task = entry["title"] + (f" (`{entry['arch']}`)" if "arch" in entry else "")
            rows.append(f"| `{entry['id']}` | {entry['kind']} | {task} | `{entry['file']}` |")
    if not rows:
        raise BookError(f"{stage} has no exercises on the track {track}")
    head = f"| Exercise | Kind | Task | File in `{stage}/exercises/` |"
    return "\n".join([head, "|---|---|---|---|", *rows])
