"""Answers that were written for version 0.1.0."""

import json
import shutil
import subprocess

from tools.course.tests.workspace import ROOT, Workspace, changed, starters, write

RELEASE = "921693a"
STORED = json.loads((ROOT / "tools/course/tests/first_release.json").read_text())
DRAW = "03_training_loop/exercises/draw_token.cu"
SGD = "03_training_loop/exercises/sgd.cu"
SOFTMAX = "04_attention/exercises/masked_softmax.cu"
TRANSPOSE = "02_lstm_cell/exercises/transpose.cu"  # still the starter


def released(path):
    return subprocess.check_output(["git", "-C", ROOT, "show", f"{RELEASE}:{path}"])


class Upgrading(Workspace):
    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*.cu")}

    def upgrade(self, file, text):
        """It lists another stage, so that nothing is compiled."""
        write(self.folder / file, text)
        self.course("list", "00")
        return (self.folder / file).read_bytes()

    def test_finished_answers_stay_finished_and_a_copy_is_kept(self):
        for file in (DRAW, SGD, SOFTMAX, TRANSPOSE):
            write(self.folder / file, STORED[file])
        done = self.course("list", "--json")
        listed = {e["file"]: e for e in json.loads(done.stdout)["exercises"]}
        for file in (DRAW, SGD, SOFTMAX, TRANSPOSE):
            self.assertEqual(listed[file]["status"], "todo" if file == TRANSPOSE else "passed")
            kept = f".course/kept/{listed[file]['id']}/1-{file.split('/')[-1]}"
            self.assertRegex(done.stderr, f"{file} .* {kept}\n")
            self.assertEqual((self.folder / kept).read_text(), STORED[file])
        self.assertEqual(
            (self.folder / TRANSPOSE).read_text(), starters("02_lstm_cell")["transpose.cu"]
        )

        before = self.files()
        self.assertNotIn("kept", self.course("list").stderr)
        self.assertEqual(self.files(), before)

    def test_only_includes_and_names_change(self):
        half_done = (
            b'#include "03_training_loop/gpu/race.cuh"  // na\xefve: Runner\r\n'
            b'/* Sooner */ Runner best, Runners; puts("Runner");\r\n'
            b"float time = best.time + clock.timer + gpu::max_of_lanes(x,\n"
        )
        self.assertEqual(
            self.upgrade(DRAW, half_done),
            b'#include "03_training_loop/gpu/gumbel_max.cuh"  // na\xefve: Runner\r\n'
            b'/* Sooner */ Candidate best, Runners; puts("Runner");\r\n'
            b"float time = best.cost + clock.timer + pop::warp_max(x,\n",
        )

    def test_the_learners_own_names_stay(self):
        own = b"struct Runner { float time; }; float max_of_lanes(Runner a) { return a.time; }\n"
        self.assertEqual(self.upgrade(DRAW, own), own)
        self.assertFalse((self.folder / ".course/kept").exists())

    def test_an_answer_passes_when_git_has_merged_only_its_includes(self):
        merged = changed(STORED[SOFTMAX], "04_attention/gpu/lanes.cuh", "common/gpu/warp.cuh")
        write(self.folder / SOFTMAX, merged)
        self.assertIn("kept as", self.course("check", SOFTMAX).stderr)

    def test_an_answer_in_utf_16_passes_unchanged(self):
        text = STORED[SGD].encode("utf-16")
        self.assertEqual(self.upgrade(SGD, text), text)
        self.assertTrue(self.json("check", SGD)["passed"])

    def test_grading_takes_every_answer_and_starter_of_the_release_and_changes_no_file(self):
        find = ["git", "-C", ROOT, "cat-file", "-e", RELEASE]
        if not shutil.which("git") or subprocess.run(find, capture_output=True).returncode != 0:
            self.skipTest("this copy lacks the history of the course")
        count = 0
        for stage in sorted(path.name for path in ROOT.glob("0[0-5]_*")):
            for entry in json.loads(released(f"tools/course/checks/{stage}/exercises.json")):
                name = entry["file"]
                answer = entry.get("shipped", f"{stage}/solutions/{name}")
                write(self.folder / "done" / name, released(answer))
                write(self.folder / "idle" / name, released(f"{stage}/exercises/{name}"))
                count += 1
        before = self.files()
        every = ("--kind", "write,extend,debug,tune", "--time-limit", "120")
        done, idle = self.json("grade", "--unconfined", "done", "idle", *every)["students"]
        self.assertEqual(
            done["passed"], count, (self.folder / "grades/done/feedback.txt").read_text()
        )
        self.assertEqual([idle["passed"], idle["failed"]], [0, 0])
        self.assertEqual(self.files(), before)
