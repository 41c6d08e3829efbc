"""Holds ./course profile against a GPU. docs/reference/predictions.md says how to add trials."""

import argparse
from pathlib import Path

from tools.emulator.predict.trials import MEASURED, PREDICTED, save
from tools.emulator.predict.trials.measure import measure
from tools.emulator.predict.trials.page import fresh_files
from tools.emulator.predict.trials.predict import predict
from tools.emulator.predict.trials.score import summary, table, trials_of, worst_first


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.emulator.predict.trials", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    timer = verbs.add_parser("measure", help=f"time a folder on this GPU, into its {MEASURED}")
    timer.add_argument("folder", type=Path)
    predictor = verbs.add_parser("predict", help=f"profile it into its {PREDICTED}, and compare")
    predictor.add_argument("folder", type=Path)
    predictor.add_argument("--gpu", default="h100", help="the one that it was measured on")
    verbs.add_parser("page", help="write the book's plots and tables from those files")
    arguments = parser.parse_args()

    if arguments.verb == "measure":
        record = measure(arguments.folder)
        save(arguments.folder / MEASURED, record)
        print(f"{len(record['trials'])} trials are in {arguments.folder / MEASURED}")
    elif arguments.verb == "predict":
        save(arguments.folder / PREDICTED, predict(arguments.folder, arguments.gpu))
        trials = trials_of(arguments.folder)
        print(table(worst_first(trials)), summary(trials), sep="\n\n")
    else:
        for file, text in fresh_files().items():
            file.write_text(text)


if __name__ == "__main__":
    main()
