"""The optional tracks: what comes next, and steps that share one file."""

import json
import re

from tools.course.tests.workspace import ROOT, Workspace, changed, starters, write

MATMUL = "02_lstm_cell/exercises/my_matmul.cu"
FLASH = "04_attention/exercises/my_flash.cu"


def parts(text):
    """What comes before the first step, and then each step's part."""
    return re.split(r"^(?=// \d\d-[\w-]+: )", text, flags=re.MULTILINE)


def solved(file):
    return (ROOT / file.replace("exercises", "solutions")).read_text()


class Projects(Workspace):
    def setUp(self):
        super().setUp()
        self.file = self.folder / MATMUL
        self.starter = parts(starters("02_lstm_cell")["my_matmul.cu"])
        self.solution = parts(solved(MATMUL))

    def statuses(self):
        return [exercise["status"] for exercise in self.json("list", "matmul")["exercises"]]

    def test_a_step_concerns_only_its_own_part(self):
        mine = [self.starter[0], self.solution[1], *self.starter[2:]]
        write(self.file, "".join(mine))
        passed = self.course("check", "02-matmul-1").stdout
        self.assertIn("Next: ./course check 02-matmul-2 ", passed)

        mine[2] = changed(mine[2], "  // TODO\n", "  half written (\n")
        mine[3] += "// a note of mine\n"
        write(self.file, "".join(mine))
        self.assertEqual(self.statuses(), ["passed", "failing", "failing", *["todo"] * 3])
        self.assertEqual(self.json("solution", "matmul")["text"], self.solution[2])

        self.course("reset", MATMUL, status=2)
        kept = self.json("reset", "02-matmul-2")["kept"]
        self.assertEqual((self.folder / kept).read_text(), "".join(mine))
        mine[2] = self.starter[2]
        self.assertEqual(self.file.read_text(), "".join(mine))

        # As if a later version of the course had added the step.
        write(self.file, "".join(mine[:2] + mine[3:]))
        lacking = self.json("check", "02-matmul-2", status=1)["feedback"]
        self.assertIn("./course reset 02-matmul-2", lacking)
        self.course("reset", "02-matmul-2")
        self.assertEqual(self.file.read_text(), "".join(mine))

    def test_optional_exercises_are_graded_only_if_asked_for(self):
        answer = [self.starter[0], self.solution[1], *self.starter[2:], "does not compile"]
        write(self.folder / "ada/my_matmul.cu", "".join(answer))

        def graded(out, *flags):
            self.course("grade", "--unconfined", "ada", "--out", out, *flags)
            result = json.loads((self.folder / out / "ada/result.json").read_text())
            return {exercise["id"]: exercise["reason"] for exercise in result["exercises"]}

        self.assertNotIn("02-matmul-1", graded("path", "--stage", "02"))
        reasons = list(graded("project", "--track", "matmul").values())
        self.assertEqual(reasons, ["passed", *["unchanged"] * 4, "compile"])

    def test_the_gpt_trains_on_the_furthest_steps(self):
        write(self.folder / "text.txt", "the corn pops in the pan\n" * 20)
        small = ("--width", "24", "--heads", "2", "--layers", "1", "--context", "9", "--batch", "2")

        def train(out):
            run = ("--data", "text.txt", "--steps", "20", "--out", out, "--json")
            return self.course("mine", "05", "train", *small, *run)

        shipped = train("shipped")
        for file in (MATMUL, FLASH):
            launch = "  CUDA_CHECK_LAUNCH();"
            signed = [
                part.replace(launch, f'{launch} fputs("ran {part[3:].split(":")[0]}\\n", stderr);')
                for part in parts(solved(file))
            ]
            write(self.folder / file, "#include <cstdio>\n" + "".join(signed))
        mine = train("mine")
        ran = set(re.findall(r"^ran (\S+)", mine.stderr, re.MULTILINE))
        self.assertEqual(ran, {"02-matmul-6", "04-flash-5", "04-flash-6"})
        self.assertEqual(set(re.findall(r"Your (\S+) does", mine.stderr)), ran)
        self.assertRegex(mine.stderr, r"(?s)Your 04-flash-6 does.*0 of the \d+ other kernels")

        losses = [json.loads(done.stdout)["val_loss"] for done in (shipped, mine)]
        self.assertNotEqual(losses[0], losses[1])
        self.assertAlmostEqual(losses[0], losses[1], delta=0.001)
        config = json.loads((self.folder / "mine/config.json").read_text())
        self.assertEqual(config["model_type"], "gpt2")  # bf16 is not taken for an edit
