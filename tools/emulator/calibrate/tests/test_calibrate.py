"""The program behind ./course calibrate, which POP_CALIBRATE names."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

H100 = Path(__file__).resolve().parents[2] / "gpus/h100.json"
NO_GPU = "there is no GPU to measure"


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "gpu.json"

    def calibrate(self, *words, **settings):
        command = [os.environ["POP_CALIBRATE"], *words]
        return subprocess.run(
            command, cwd=self.folder, env=os.environ | settings, capture_output=True, text=True
        )


class Refusals(InAFolder):
    def refuses(self, words, status, reason):
        before = {file: file.read_bytes() for file in self.folder.iterdir()}
        done = self.calibrate(*words, CUDA_VISIBLE_DEVICES="")
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(reason, done.stderr)
        self.assertEqual({file: file.read_bytes() for file in self.folder.iterdir()}, before)

    def test_with_no_gpu_it_says_so_and_writes_nothing(self):
        self.refuses([], 1, NO_GPU)

    def test_an_earlier_file_stays_unless_it_is_told_and_has_a_new_one(self):
        self.file.write_text(H100.read_text())
        self.refuses([], 2, "add --overwrite")
        self.refuses(["--overwrite"], 1, NO_GPU)

    def test_another_kind_of_file_is_never_replaced(self):
        self.file.write_text('{"my": "notes"}')
        self.refuses(["--overwrite"], 2, "a GPU file")

    def test_a_place_that_cannot_be_written_is_named_before_the_work(self):
        self.refuses(["--out", "absent/gpu.json"], 2, "absent")


def shape(record):
    return [(key, shape(value)) for key, value in record.items()] if type(record) is dict else None


class OnAGpu(InAFolder):
    def test_the_file_has_every_figure_and_none_that_a_gpu_cannot_reach(self):
        done = self.calibrate("--name", "mine")
        if NO_GPU in done.stderr:
            print("skipped: no GPU", flush=True)
            os._exit(77)
        self.assertEqual(done.returncode, 0, done.stderr)
        gpu = json.loads(self.file.read_text())
        self.assertEqual(shape(gpu), shape(json.loads(H100.read_text())))
        self.assertEqual((gpu["name"], gpu["calibrated"]), ("mine", True))

        # Above these, the compiler has removed some of a benchmark's work. Four schedulers issue
        # for 128 lanes in a cycle, and 32 banks deliver 128 bytes.
        for rate in [*gpu["lanes_per_cycle"].values(), *gpu["l1"].values()]:
            self.assertTrue(0 < rate < 128 * 1.05, gpu)
        latency = gpu["latency_cycles"]
        self.assertTrue(latency["fp32"] < latency["l1"] < latency["l2"] < latency["dram"], latency)
        self.assertLess(gpu["dram"]["read_gb_s"], gpu["l2"]["read_gb_s"])
