"""The kernels and their way into the emulator need no PyTorch. The last test does."""

import array
import importlib.util
import math
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools.pytorch import HERE, KERNELS
from tools.pytorch.emulator import Emulator

ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("POP_BUILD_DIR", ROOT / "build"))
EMULATE = (str(BUILD / "bin/pop-emulate"), "--nvcc", "none")
N = 300


class Doubles(array.array):
    """As much of a tensor as the emulator asks for."""

    shape = (3, N // 3)
    nbytes = 8 * N

    def element_size(self):
        return 8

    def data_ptr(self):
        return self.buffer_info()[0]


def drawn(count):
    return [Doubles("d", (random.gauss(0, 2) for _ in range(N))) for _ in range(count)]


def gelu(x):
    return x * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


class Kernels(unittest.TestCase):
    def test_both_passes_are_right_in_double(self):
        out, d_gate, d_value, d_out, gate, value = drawn(6)
        emulator = Emulator(emulate=EMULATE)
        emulator.launch("forward", [out], [gate, value])
        emulator.launch("backward", [d_gate, d_value], [d_out, gate, value])
        self.assertTrue(emulator.close())
        for i in range(N):
            slope = (gelu(gate[i] + 1e-5) - gelu(gate[i] - 1e-5)) / 2e-5
            self.assertAlmostEqual(out[i], gelu(gate[i]) * value[i], places=12)
            self.assertAlmostEqual(d_value[i], d_out[i] * gelu(gate[i]), places=12)
            self.assertAlmostEqual(d_gate[i], d_out[i] * value[i] * slope, places=7)

    def test_a_finding_is_not_lost(self):
        with tempfile.TemporaryDirectory() as folder:
            overruns = Path(folder, "overruns.cu")
            overruns.write_text(KERNELS.read_text().replace("if (i < n)", "if (i <= n)"))
            emulator = Emulator(overruns, EMULATE)
            emulator.launch("forward", drawn(1), drawn(2))
            self.assertFalse(emulator.close())

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_gradcheck_passes(self):
        command = [sys.executable, "-m", "tools.pytorch"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("gradcheck passes", done.stderr)
