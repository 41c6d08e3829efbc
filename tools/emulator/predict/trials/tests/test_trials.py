"""The tool that compares predictions with measurements, and the book's figures from it."""

import re
import unittest
from xml.etree import ElementTree

from tools.emulator.predict.trials import HERE, MEASURED, load, programs
from tools.emulator.predict.trials.measure import registers_in
from tools.emulator.predict.trials.page import fresh_files
from tools.emulator.predict.trials.plot import plot
from tools.emulator.predict.trials.predict import match
from tools.emulator.predict.trials.score import Trial, summary, worst_first


class Tool(unittest.TestCase):
    def test_too_low_counts_as_too_high_and_copies_are_scored_apart(self):
        trials = [Trial("a", "l1", 1, 1.1), Trial("b", "l2", 3, 1), Trial("c", "dram", 2, 3)]
        trials.append(Trial("d", "copy", 1, 1))
        self.assertEqual([trial.name for trial in worst_first(trials)], ["b", "c", "a", "d"])
        figures = re.findall(r"\d+(?:\.\d+)?", summary(trials).splitlines()[0])
        self.assertEqual(figures, ["3", "1", "1.25", "2", "2", "1.50", "3.00"])

    def test_a_trial_with_no_kernel_or_with_two_is_refused(self):
        kernel = {"kernel": "add", "predicted_ms": 2.0, "bound": "dram"}
        self.assertEqual(match(["add"], {"kernels": [kernel]}), {"add": {"ms": 2, "bound": "dram"}})
        self.assertRaises(ValueError, match, ["ad"], {"kernels": [kernel]})
        self.assertRaises(ValueError, match, ["add"], {"kernels": [kernel, kernel]})

    def test_registers_are_found_under_the_plain_name(self):
        log = "".join(
            f"ptxas info : Compiling entry function '{name}' for 'sm_90'\n"
            f"ptxas info : Used {count} registers, used 0 barriers\n"
            for name, count in (("_Z4fillPff", 10), ("_Z8blur_7x7PfPKfi", 32))
        )
        self.assertEqual(registers_in(log), {"fill": 10, "blur_7x7": 32})

    def test_the_plot_has_the_measurement_across_and_the_prediction_up(self):
        trials = [Trial("<right>", "l1", 1, 1), Trial("high", "l1", 1, 10)]
        places = {
            path[0].text: re.findall(r"[\d.]+", path.get("transform"))
            for path in ElementTree.fromstring(plot(trials)).iterfind("{*}path[@transform]")
        }
        self.assertEqual(places["high"][0], places["<right>"][0])
        self.assertLess(float(places["high"][1]), float(places["<right>"][1]))


class Stored(unittest.TestCase):
    def test_every_trial_in_the_sources_has_its_time(self):
        for record in HERE.glob(f"*/{MEASURED}"):
            sources = "".join(file.read_text() for file in programs(record.parent))
            names = re.findall(r'trial\(\s*"(\w+)"', sources)
            self.assertCountEqual(names, load(record)["trials"], record)

    def test_the_book_shows_the_stored_times(self):
        files = fresh_files()
        self.assertIn("predictions.md", [file.name for file in files])
        stale = [str(file) for file, text in files.items() if file.read_text() != text]
        self.assertEqual(stale, [], "run: python -m tools.emulator.predict.trials page")
