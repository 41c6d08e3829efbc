"""The commands that a learner uses."""

import json
import mmap
import os
import pty
import re
import select
import subprocess
import termios
import time
import unittest
from importlib import metadata

from tools.course.tests.workspace import ROOT, RUNNER, SCALE, Workspace, changed, starters, write

STORE = "if (i < n) corn[i] *= factor;"


class Checking(Workspace):
    def verdict(self, text):
        write(self.scale, text)
        return self.json("check", "00-scale", status=1)

    def status(self):
        return self.json("list")["exercises"][0]["status"]

    def test_progress_follows_the_file(self):
        first = self.json("list")["exercises"][0]
        self.assertEqual(
            [first[key] for key in ("id", "stage", "kind", "file", "status")],
            ["00-scale", "00_popcorn", "write", "00_popcorn/exercises/scale.cu", "todo"],
        )
        write(self.scale, SCALE)
        self.assertEqual(self.status(), "passed")
        self.assertEqual(self.json("check", status=1)["id"], "00-butter")
        write(self.scale, changed(SCALE, "*=", "+="))
        self.assertEqual(self.status(), "failing")
        self.scale.unlink()
        self.assertEqual(self.status(), "todo")
        self.assertIn("./course reset 00-scale", self.course("check", status=2).stderr)

    def test_a_starter_with_an_earlier_header_is_still_a_starter(self):
        starter = self.scale.read_text()
        write(self.scale, "// As it was once worded\r\n\n" + starter[starter.index("#include") :])
        self.assertEqual(self.status(), "todo")

    def test_a_file_passes_however_it_was_saved(self):
        for encoding, end in [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]:
            write(self.scale, ("// naïve\n" + SCALE).replace("\n", end).encode(encoding))
            self.assertTrue(self.json("check", "00-scale")["passed"], encoding)

    def test_an_answer_may_use_all_of_the_emulator(self):
        exact = """{
            float factor_again;
            asm("mov.b32 %0, %1;" : "=f"(factor_again) : "f"(factor));
            if (__reduce_add_sync(1 << threadIdx.x % 32, 1) != 1) return;  // from sm_80
            if (i < n) corn[i] *= factor_again * __half2float(__half(0.25f) + __half(0.75f)); }"""
        write(self.scale, "#include <cuda_fp16.h>\n" + changed(SCALE, STORE, exact))
        self.assertTrue(self.json("check", "00-scale")["passed"])

    def test_progress_that_the_first_release_stored_opens(self):
        stored = json.loads((ROOT / "tools/course/tests/first_release.json").read_text())
        for name, text in stored.items():
            write(self.folder / name, text)
        status = {e["id"]: e["status"] for e in self.json("list", "00")["exercises"]}
        self.assertEqual([status["00-scale"], status["00-tally"]], ["passed", "failing"])
        self.assertEqual(len(self.json("hint", "00-tally")["hints"]), 3)
        self.assertEqual(self.json("reset", "00-scale")["kept"], ".course/kept/00-scale/2-scale.cu")
        kept = ".course/kept/00-scale/1-scale.cu"
        self.assertEqual((self.folder / kept).read_text(), stored[kept])

    def test_the_seed_is_fresh_and_repeats_a_check(self):
        runs = [self.json("check", "00-all-ones", status=1) for _ in range(2)]
        self.assertNotEqual(runs[0]["feedback"], runs[1]["feedback"])
        again = self.json("check", "00-all-ones", "--seed", str(runs[0]["seed"]), status=1)
        self.assertEqual(again["feedback"], runs[0]["feedback"])

    def test_a_compile_error_begins_with_the_learners_line(self):
        number = SCALE[: SCALE.index(STORE)].count("\n") + 1
        feedback = self.verdict(changed(SCALE, STORE, "corn[i] *= facter;"))["feedback"]
        self.assertRegex(feedback, rf"^00_popcorn/exercises/scale.cu:{number}: error: .*facter")

        # The compiler notices this one deep in a header.
        number = SCALE[: SCALE.index("CUDA_CHECK_LAUNCH")].count("\n") + 1
        feedback = self.verdict(changed(SCALE, "CUDA_CHECK_LAUNCH()", "concat(corn)"))["feedback"]
        self.assertRegex(feedback, rf"^00_popcorn/exercises/scale.cu:{number}: error.*\n +concat")

    def test_a_variable_that_was_never_set_is_warned_of_even_if_the_answer_passes(self):
        unset = "float most; for (int j = 0; j < n % 7; ++j) most = fmaxf(most, j);"
        write(self.scale, changed(SCALE, STORE, STORE + unset + 'if (most == 9) printf("9");'))
        self.assertRegex(self.json("check", "00-scale")["feedback"], "warning: .*uninitialized")

    def test_slips_with_cuda_are_explained(self):
        for old, new, advice in [
            ("corn.floats()", "corn", "a tensor's .floats()"),
            (STORE, "{ __shared__ int count = 0; }", "cannot be given a value"),
            (STORE, "atomicAdd(corn[i], factor);", "takes an address"),
            (STORE, "atomicSub(&corn[i], factor);", "no atomicSub for floats"),
            ("threadIdx.x", "threadIdx", "Is a .x missing?"),
            ("<<<blocks_for(n, block_size), block_size>>>", "", "needs a launch"),
        ]:
            self.assertIn(advice, self.verdict(changed(SCALE, old, new))["feedback"])

    def test_a_failure_names_the_element_the_thread_and_the_pattern(self):
        feedback = self.verdict(changed(SCALE, "*= factor", "*= 2 * factor"))["feedback"]
        self.assertRegex(feedback, r"corn\[0\] is \S+, and should be ")
        self.assertIn("thread (0,0,0) of block (0,0,0), at 00_popcorn/exercises/scale.cu", feedback)
        self.assertIn("Each is 2 times", feedback)
        feedback = self.verdict(changed(SCALE, "blocks_for(n, block_size)", "1"))["feedback"]
        self.assertIn("Only the first block", feedback)

    def test_the_learners_line_comes_first(self):
        softmax = (ROOT / "04_attention/gpu/masked_softmax.cu").read_text()
        leaves = changed(
            softmax, "  float* scores", "  if (threadIdx.x >= visible) return;\n  float* scores"
        )
        loop = starters("03_training_loop")["bigram_loop.cpp"]
        overruns = changed(loop, "  return losses;", "  table[table.size()] = 0;\n  return losses;")
        for file, text, culprit in [
            ("04_attention/exercises/masked_softmax.cu", leaves, "largest = warp_max("),
            ("03_training_loop/exercises/bigram_loop.cpp", overruns, "table[table.size()]"),
        ]:
            write(self.folder / file, text)
            feedback = self.json("check", file, status=1)["feedback"]
            number = text[: text.index(culprit)].count("\n") + 1
            self.assertEqual(re.search(r"\S+:\d+", feedback)[0], f"{file}:{number}", feedback)
            self.assertNotIn(f"{ROOT}/", feedback)

    def test_next_never_leads_back_to_an_earlier_stage(self):
        last = self.json("list", "path")["exercises"][-1]
        solution = ROOT / last["file"].replace("exercises", "solutions")
        if not solution.exists():
            self.skipTest("this copy has no solutions")
        write(self.folder / last["file"], solution.read_text())
        self.assertIn(
            "Next: ./course check 06-rms-forward ", self.course("check", last["id"]).stdout
        )
        self.assertIn("Next: ./course watch 06-rms-forward\n", self.course("list").stdout)

    def test_short_cuts_do_not_pass(self):
        launch = SCALE[SCALE.index("  scale_kernel<<<") : SCALE.index("  CUDA_CHECK_LAUNCH")]
        on_host = (
            "auto v = download(corn); for (float& x : v) x *= factor; pop::copy(corn, view(v));"
        )
        for text, reason in [
            ('#include "00_popcorn/gpu/scale.cu"\n', "shipped"),
            ('#include "common/buffer.hpp"\n' + changed(SCALE, launch, on_host), "no-kernel"),
            (changed(SCALE, launch, "exit(0);"), "crash"),
            (changed(SCALE, "void scale(", "void other("), "compile"),
            ("// nothing\n", "compile"),
            (changed(SCALE, "pop::gpu", "pop::mine"), "compile"),
        ]:
            self.assertEqual(self.verdict(text)["reason"], reason)


class Help(Workspace):
    def test_each_hint_adds_one(self):
        counts = [len(self.json("hint", "00-scale")["hints"]) for _ in range(4)]
        self.assertEqual(counts, [1, 2, 3, 3])

    def test_reset_keeps_every_version(self):
        kept = []
        for text in (b"first \xff try", b"second try"):
            write(self.scale, text)
            kept.append(self.folder / self.json("reset", "00-scale")["kept"])
            self.assertEqual(self.scale.read_text(), starters()["scale.cu"])
        self.assertEqual([path.read_bytes() for path in kept], [b"first \xff try", b"second try"])
        self.course("reset", status=2)

    def test_the_solution_is_shown_and_is_not_progress(self):
        self.assertIn(STORE, self.course("solution").stdout)
        self.assertTrue(self.json("check", "00-scale", "--solution")["passed"])
        self.assertEqual(self.json("list")["passed"], 0)

    def test_an_unknown_exercise_is_named(self):
        self.assertIn("'00-scael'", self.course("check", "00-scael", status=2).stderr)


class Watching(Workspace):
    def test_it_checks_on_save_moves_on_and_takes_keys(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        watcher = subprocess.Popen(
            [RUNNER, "watch"], stdin=theirs, stdout=theirs, stderr=theirs, env=self.environment
        )
        self.addCleanup(watcher.kill)

        def until(text):
            seen, deadline = "", time.time() + 120
            while text not in seen:
                self.assertLess(time.time(), deadline, seen)
                if select.select([ours], [], [], 1)[0]:
                    seen += os.read(ours, 1 << 16).decode()
            return seen

        self.assertIn("00-scale", until("q quit"))
        write(self.scale, changed(SCALE, "*=", "+="))
        self.assertIn("Not yet", until("q quit"))

        # As on a Windows drive under WSL, the system gives no notice of this edit.
        with self.scale.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[:] = SCALE.encode()
            self.assertRegex(until("q quit"), r"(?s)Passed.*00-butter.*Not yet")
        os.write(ours, b"h")
        self.assertIn("Hint 1 of 3 for 00-butter", until("q quit"))
        os.write(ours, b"l")
        self.assertIn("[x] 00-scale", until("q quit"))
        os.write(ours, b"q")
        self.assertEqual(watcher.wait(30), 0)
        self.assertTrue(termios.tcgetattr(theirs)[3] & termios.ECHO)


def has_jinja():
    versions = (found.version for found in metadata.distributions(name="jinja2"))
    return [int(part) for part in re.findall(r"\d+", next(versions, "0"))] >= [3, 1, 6]


class Mine(Workspace):
    def test_the_stage_runs_on_answers_that_pass_and_no_others(self):
        signed = changed(SCALE, STORE, STORE + ' if (i == 0) printf("my kernel\\n");')
        write(self.scale, signed)
        write(self.folder / "00_popcorn/exercises/tally.cu", "does not compile")
        done = self.course("mine", "00")
        self.assertIn("1 of the 2 kernels", done.stderr)
        self.assertIn("00-tally does not pass", done.stderr)
        self.assertIn("my kernel", done.stdout)

        write(self.scale, changed(signed, "*=", "+="))
        done = self.course("mine", "00")
        self.assertIn("0 of the 2 kernels", done.stderr)
        self.assertNotIn("my kernel", done.stdout)
        self.course("mine", "00", "--kernels", "fast", status=2)

    def test_train_and_sample_run_on_the_learners_kernels(self):
        for file in ("03_training_loop/gpu/adamw.cu", "03_training_loop/gpu/draw_token.cu"):
            launch = "  CUDA_CHECK_LAUNCH();"
            signed = changed((ROOT / file).read_text(), launch, f'{launch} puts("my {file}");')
            write(self.folder / file.replace("gpu", "exercises"), signed)
        write(self.folder / "text.txt", "the corn pops in the pan\n" * 20)
        for stage in ("03", "05"):
            small = ("--width", "16", "--layers", "1", "--context", "8", "--batch", "2")
            run = ("--data", "text.txt", "--steps", "2", "--out", stage)
            trained = self.course("mine", stage, "train", *small, *run)
            self.assertIn("my 03_training_loop/gpu/adamw.cu", trained.stdout)
            sampled = self.course("mine", stage, "sample", "--model", stage, "--tokens", "2")
            self.assertIn("my 03_training_loop/gpu/draw_token.cu", sampled.stdout)

    @unittest.skipUnless(has_jinja(), "a chat template needs Jinja2 3.1.6")
    def test_a_llama_chats_on_the_learners_kernels(self):
        if b"libpcre2-8.so" not in (RUNNER.parent / "06_llama-emulated").read_bytes():
            self.skipTest("this build has no PCRE2, which byte pairs need")
        launch = "  CUDA_CHECK_LAUNCH();"
        shipped = (ROOT / "06_llama/gpu/swiglu.cu").read_text()
        signed = changed(shipped, launch, f'{launch} fputs("my gate\\n", stderr);')
        write(self.folder / "06_llama/exercises/swiglu.cu", signed)
        write(self.folder / "text.txt", "the corn pops in the pan\n" * 60)
        small = ("--width", "16", "--layers", "1", "--context", "16", "--batch", "2")
        run = ("--data", "text.txt", "--tokenizer", "bpe", "--steps", "1", "--out", "llama")
        self.course("mine", "06", "train", *small, *run)
        write(self.folder / "llama/chat_template.jinja", "{{ messages[0].content }}")
        chat = ("--model", "llama", "--prompt", "the corn", "--tokens", "2")
        said = self.course("mine", "06", "chat", *chat).stderr
        self.assertIn("my gate", said)
        self.assertIn("seconds for each token", said)
