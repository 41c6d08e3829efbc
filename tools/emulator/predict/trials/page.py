"""The generated parts of the reference page: for each folder that it names, a score and a plot."""

import re
from pathlib import Path

from tools.emulator.predict.trials import HERE, MEASURED, ROOT, load
from tools.emulator.predict.trials.plot import plot
from tools.emulator.predict.trials.score import summary, table, trials_of

PAGE = ROOT / "docs/reference/predictions.md"
BLOCK = re.compile(r"(<!-- trials (\w+) (plot|table) -->\n).*?(?=<!-- end of)", re.DOTALL)


def fresh_files() -> dict[Path, str]:
    """The page and its plots, as the stored times make them."""
    files = {}

    def fill(block: re.Match[str]) -> str:
        opening, name, part = block.groups()
        trials, measured = trials_of(HERE / name), load(HERE / name / MEASURED)
        if part == "table":
            return f"{opening}\n{table(trials)}\n\n"
        picture = f"../plots/predictions-{name}.svg"
        files[(PAGE.parent / picture).resolve()] = plot(trials)
        return (
            f"{opening}\n{summary(trials)}\n\n"
            f"![Predicted against measured time, for the {name} set]({picture})\n\n"
            f"<small>Measured on {measured['gpu']}, with nvcc {measured['nvcc']}.</small>\n\n"
        )

    files[PAGE] = BLOCK.sub(fill, PAGE.read_text())
    return files
