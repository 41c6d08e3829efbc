"""docs/results.json: the one file that holds every recorded run."""

import json
import statistics
from pathlib import Path
from typing import Any

from tools.book import BookError


def the_one_named(rows: list[Any], words: str) -> Any:
    """A row whose name ends with the words comes before those that only hold them."""
    if words.startswith("fastest "):
        found = [row for row in rows if words.removeprefix("fastest ") in row["name"]]
        return sorted(found, key=lambda row: row["ms"])[0]
    found = [row for row in rows if words in row["name"]]
    found = [row for row in found if row["name"].endswith(words)] or found
    if len(found) > 1:
        raise BookError(f"'{words}' could be any of {[row['name'] for row in found]}")
    return found[0]


class Results:
    def __init__(self, root: Path) -> None:
        self.path = root / "docs" / "results.json"
        self.runs: dict[str, Any] = json.loads(self.path.read_text()) if self.path.exists() else {}

    def save(self) -> None:
        """One run to a line, so that a diff shows which runs were repeated."""
        lines = [
            f"{json.dumps(name)}: {json.dumps(run)}" for name, run in sorted(self.runs.items())
        ]
        unfinished = self.path.with_suffix(".part")
        unfinished.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        unfinished.replace(self.path)

    def run(self, name: str) -> Any:
        if name not in self.runs:
            raise BookError(f"the run {name} is not recorded")
        return self.runs[name]

    def value(self, name: str, path: str) -> Any:
        """Follows a path such as `timings/tuned CPU/ms` through a run's JSON object.

        In a list, a step is an index, or picks the one element whose `name` holds those words.
        `fastest WORDS` picks the quickest of all that hold them, which is what a peer must be.
        `machine/...` leads to the facts about the machine instead. A name that ends in `*` gives
        the median over all runs that start so, or for `timings/fastest WORDS` the quickest in any.
        """
        if name.endswith("*"):
            alike = [run for run in self.runs if run.startswith(name[:-1])]
            if not alike:
                raise BookError(f"no run like {name} is recorded")
            if not path.startswith("timings/fastest "):
                return statistics.median(self.value(run, path) for run in alike)
            row = path.rpartition("/")[0]
            name = min(alike, key=lambda run: self.value(run, f"{row}/ms"))
        run = self.run(name)
        value = {"machine": run["machine"], **run["json"]}
        for step in path.split("/"):
            try:
                if not isinstance(value, list):
                    value = value[step]
                elif step.lstrip("-").isdigit():
                    value = value[int(step)]
                else:
                    value = the_one_named(value, step)
            except (LookupError, TypeError):
                raise BookError(f"the run {name} has no '{step}' in {path}") from None
        return value

    def hardware(self, name: str) -> str:
        machine = self.run(name)["machine"]
        cpu = f"{machine['cores']} cores of {machine['cpu']}"
        return f"{machine['card']} and {cpu}" if "card" in machine else cpu
