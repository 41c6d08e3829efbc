"""The parts of the book that come from stored trials.

A page asks for one with `<!-- trials FOLDER PART -->` and `<!-- end of trials -->`. The parts are
`plot`, with the score; `table`, the worst first; and `list`, which is that in the files' order.
"""

import re
from pathlib import Path

from tools.emulator.predict.trials import HERE, MEASURED, ROOT, load
from tools.emulator.predict.trials.plot import plot
from tools.emulator.predict.trials.score import summary, table, trials_of, worst_first

BLOCK = re.compile(r"(<!-- trials (\w+) (plot|table|list) -->\n).*?(?=<!-- end of)", re.DOTALL)


def fresh_files() -> dict[Path, str]:
    """Each such page and plot, as the stored times make it."""
    files = {}

    def fill(block: re.Match[str]) -> str:
        opening, name, part = block.groups()
        trials, measured = trials_of(HERE / name), load(HERE / name / MEASURED)
        if part == "plot":
            picture = f"plots/predictions-{name}.svg"
            files[ROOT / "docs" / picture] = plot(trials)
            body = f"{summary(trials)}\n\n![Predicted against measured times](../{picture})"
        else:
            body = table(worst_first(trials) if part == "table" else trials)
        source = f"Measured on {measured['gpu']}, with nvcc {measured['nvcc']}."
        return f"{opening}\n{body}\n\n<small>{source}</small>\n\n"

    for page in ROOT.glob("docs/*/*.md"):
        text, blocks = BLOCK.subn(fill, page.read_text())
        if blocks:
            files[page] = text
    return files
