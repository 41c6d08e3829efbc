"""Drives the runner on a scratch copy of the exercises, so that a learner's files play no part."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RUNNER = Path(os.environ.get("POP_BUILD_DIR", ROOT / "build")) / "bin" / "pop-course"
SCALE = (ROOT / "00_popcorn/gpu/scale.cu").read_text()  # the answer to 00-scale


def starters(stage="00_popcorn"):
    sealed = json.loads((ROOT / "tools/course/checks" / stage / "starters.json").read_text())
    return {name: "\n".join(lines) + "\n" for name, lines in sealed.items()}


def changed(text, old, new):
    assert old in text, old
    return text.replace(old, new)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


class Workspace(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="with space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {
            **os.environ,
            "POP_WORKSPACE": folder.name,
            "POP_ALREADY_BUILT": "1",
            "CUDA_VISIBLE_DEVICES": "",
        }
        for name, text in starters().items():
            write(self.folder / "00_popcorn/exercises" / name, text)
        self.scale = self.folder / "00_popcorn/exercises/scale.cu"

    def course(self, *words, status=0, **more):
        done = subprocess.run(
            [RUNNER, *words],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            **more,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def json(self, *words, status=0, **more):
        return json.loads(self.course(*words, "--json", status=status, **more).stdout)
