"""A folder's stored predictions beside its stored measurements."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from tools.emulator.predict.trials import MEASURED, PREDICTED, load


@dataclass
class Trial:
    name: str
    bound: str  # as predicted
    measured: float  # in ms
    predicted: float

    @property
    def factor(self) -> float:
        """How far off the prediction is, either way: half and double are both 2."""
        return max(self.predicted / self.measured, self.measured / self.predicted)


def trials_of(folder: Path) -> list[Trial]:
    measured, predicted = (load(folder / file)["trials"] for file in (MEASURED, PREDICTED))
    if measured.keys() != predicted.keys():
        raise SystemExit(f"{folder / PREDICTED} is of other trials than {MEASURED}: run `predict`")
    return [
        Trial(name, row["bound"], measured[name]["ms"], row["ms"])
        for name, row in predicted.items()
    ]


def worst_first(trials: list[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: -trial.factor)


def summary(trials: list[Trial]) -> str:
    """Copies are far easier to predict than kernels, so they are scored apart."""
    sentences = []
    for noun in ("kernels", "copies"):
        factors = [t.factor for t in trials if (t.bound == "copy") == (noun == "copies")]
        if factors:
            sentences.append(
                f"Of {len(factors)} {noun}, {sum(factor <= 1.25 for factor in factors)} are"
                f" predicted within a factor of 1.25, and {sum(factor <= 2 for factor in factors)}"
                f" within 2. The median factor is {statistics.median(factors):.2f}, and the"
                f" worst {max(factors):.2f}."
            )
    return "\n".join(sentences)


def table(trials: list[Trial]) -> str:
    """In Markdown, and aligned for a terminal too."""
    width = max(len(trial.name) for trial in trials) + 2
    lines = [
        f"| {'Trial':{width}} | Bound      | Measured ms | Predicted ms | Ratio |",
        f"|-{'-' * width}-|------------|------------:|-------------:|------:|",
    ]
    for trial in trials:
        lines.append(
            f"| {f'`{trial.name}`':{width}} | {trial.bound:10} | {trial.measured:11.3g}"
            f" | {trial.predicted:12.3g} | {trial.predicted / trial.measured:5.2f} |"
        )
    return "\n".join(lines)
