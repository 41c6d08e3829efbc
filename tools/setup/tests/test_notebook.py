"""The hosted notebook's first cell, which fetches the course."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools.setup.tests.machine import ROOT

CELL = "".join(json.loads((ROOT / "docs/setup/hosted-gpu.ipynb").read_text())["cells"][1]["source"])


class Notebook(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="pop notebook ")
        self.addCleanup(folder.cleanup)
        self.home, self.copy = Path(folder.name) / "content", Path(folder.name) / "my copy"
        self.home.mkdir()
        (self.copy / "tools/course").mkdir(parents=True)
        (self.copy / "course").write_text("#!/bin/sh\necho the course runs\n")

    def run_cell(self, source=""):
        """Twice, as people do, and then the course."""
        cell = CELL.replace('source = ""', f"source = {source!r}")
        code = f"{cell}\n{cell}\nsubprocess.run('./course')"
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=self.home, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    def test_a_zip_of_the_folder_also_after_a_restart(self):
        shutil.make_archive(self.home / "main", "zip", self.copy.parent, self.copy.name)
        self.assertIn("the course runs", self.run_cell())
        (self.home / "popcorn-to-gpt/my copy/course").write_text("#!/bin/sh\necho my edit\n")
        self.assertIn("my edit", self.run_cell())

    def test_a_zip_of_the_files_in_another_folder(self):
        archive = shutil.make_archive(self.home.parent / "files", "zip", self.copy)
        self.assertIn("the course runs", self.run_cell(archive))

    @unittest.skipUnless(shutil.which("git"), "there is no git")
    def test_a_git_url(self):
        author = "-c user.name=test -c user.email=test@example.invalid"
        for command in ("init", "add --all", f"{author} commit --message All"):
            subprocess.run(
                ["git", *command.split()], cwd=self.copy, check=True, capture_output=True
            )
        self.assertIn("the course runs", self.run_cell(self.copy.as_uri()))

    def test_nothing_or_something_else(self):
        self.assertIn("Upload the course", self.run_cell())
        shutil.make_archive(self.home / "holiday", "zip", self.copy / "tools/course")
        self.assertIn("That is not the course", self.run_cell())
