"""grade and export. test_confinement.py has the rest: these run on any system."""

import csv
import json
import os
import tempfile
from xml.etree import ElementTree

from tools.course.tests.workspace import ROOT, SCALE, Workspace, changed, starters, write

LAUNCH = "  CUDA_CHECK_LAUNCH();"
GRADE = ("grade", "--unconfined")


class Grading(Workspace):
    def test_each_students_trouble_costs_only_that_exercise(self):
        shouts = changed(SCALE, LAUNCH, 'puts("<script>&\\"\\x01\\xff");')
        answers = {
            "good": (SCALE, "passed"),
            "=sum(1) <&>": (changed(shouts, "*=", "+="), "wrong"),
            "typo": (changed(SCALE, "int64_t n,", "int64_t n"), "compile"),
            "crash": (changed(SCALE, LAUNCH, "abort();"), "crash"),
            "endless": (changed(SCALE, LAUNCH, "for (volatile int i = 0;;) i = i;"), "timeout"),
            "idle": (starters()["scale.cu"].replace("\n", "\r\n"), "unchanged"),
            "absent": (None, "absent"),
        }
        tally = changed(
            starters()["tally.cu"],
            "  // TODO: declare",
            "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "  if (i < n && corn[i] >= threshold) atomicAdd(total, 1);\n  //",
        )
        for name, (text, _) in answers.items():
            write(self.folder / "class" / name / "tally.cu", tally)
            if text:
                write(self.folder / "class" / name / "00_popcorn/exercises/scale.cu", text)

        folders = [f"class/{name}" for name in answers]
        summary = self.json(
            *GRADE, "--stage", "00", "--kind", "write", "--time-limit", "10", *folders
        )
        with (self.folder / "grades/grades.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len(rows), len(answers))
        for row, (name, (_, reason)) in zip(rows, answers.items(), strict=True):
            own = self.folder / "grades" / name
            result = json.loads((own / "result.json").read_text())
            self.assertEqual([e["reason"] for e in result["exercises"]], [reason, "passed"], name)
            self.assertEqual(result["seed"], summary["seed"])

            missing = reason in ("unchanged", "absent")
            status = "missing" if missing else "passed" if reason == "passed" else "failed"
            self.assertEqual([row["00-scale"], row["00-tally"]], [status, "passed"])
            self.assertEqual(row["student"], "'" + name if name[0] == "=" else name)
            self.assertIn(f"00-scale: {status}", (own / "feedback.txt").read_text())
            suite = ElementTree.parse(own / "junit.xml").getroot()
            self.assertEqual(suite.get("name"), name)
            self.assertEqual(len(suite.findall("*/error")), missing)
            self.assertEqual(len(suite.findall("*/failure")), status == "failed")
            if reason == "wrong":
                self.assertIn('<script>&"', suite.find("*/failure").text)

    def test_folders_of_one_name_are_told_apart_and_old_grades_are_kept(self):
        for name in ("a", "b"):
            (self.folder / name / "course").mkdir(parents=True)
        words = (*GRADE, "a/course", "b/course", "--id", "00-scale")
        students = self.json(*words)["students"]
        self.assertEqual([s["student"] for s in students], ["a-course", "b-course"])
        self.assertIn("exists already", self.course(*words, status=2).stderr)
        self.assertIn("not a folder", self.course("grade", "c", "--out", "x", status=2).stderr)

    def test_write_exercises_count_only_if_they_are_asked_for(self):
        (self.folder / "ada").mkdir()

        def graded(out, *flags):
            self.course(*GRADE, "ada", "--out", out, *flags)
            result = json.loads((self.folder / out / "ada/result.json").read_text())
            return {exercise["id"]: exercise["kind"] for exercise in result["exercises"]}

        self.assertEqual(set(graded("a", "--stage", "00").values()), {"extend", "debug", "tune"})
        self.assertIn("00-scale", graded("b", "--stage", "00", "--kind", "write,tune"))
        self.assertEqual(list(graded("c", "--id", "scale,butter")), ["00-scale", "00-butter"])

    def test_an_untouched_starter_hides_no_answer(self):
        write(self.folder / "ada/00_popcorn/exercises/scale.cu", starters()["scale.cu"])
        write(self.folder / "ada/scale.cu", SCALE)
        self.assertEqual(self.json(*GRADE, "ada", "--id", "00-scale")["students"][0]["passed"], 1)

    def test_escapes_and_formulas_stay_text(self):
        name, shown = " =1+1\x1b[2J\n", r" =1+1\x1b[2J\x0a"
        loud = changed(SCALE, LAUNCH, r'puts("\033]0;title\a \xc2\x9b ]]>"); abort();')
        write(self.folder / name / "scale.cu", loud)
        done = self.course(*GRADE, name, "--id", "00-scale")
        self.assertIn(shown, done.stdout)
        files = [path for path in (self.folder / "grades").rglob("*") if path.is_file()]
        self.assertEqual(len(files), 4)
        for text in [done.stdout, *map(str, files), *(path.read_text() for path in files)]:
            self.assertNotRegex(text, "[\x1b\a\x9b]")
        self.assertIn(f'"\'{shown}"', (self.folder / "grades/grades.csv").read_text())
        suite = ElementTree.parse(self.folder / "grades" / shown / "junit.xml")
        self.assertIn(r"\x1b]0;title", suite.find("*/failure").text)


class Exporting(Workspace):
    def test_a_student_copy_has_starters_and_no_solutions(self):
        if not (ROOT / ".git").exists():
            self.skipTest("this copy is no git clone")
        write(self.scale, SCALE)
        with tempfile.NamedTemporaryFile(dir=ROOT / "tools/course", prefix="exam", suffix=".md"):
            self.course("export", "copy")
        copy = self.folder / "copy"
        self.assertEqual(list(copy.glob("tools/course/exam*.md")), [])
        self.assertEqual(list(copy.rglob("solutions")), [])
        self.assertEqual(
            (copy / "00_popcorn/exercises/scale.cu").read_text(), starters()["scale.cu"]
        )
        self.assertTrue(os.access(copy / "course", os.X_OK))
        for manifest in copy.glob("tools/course/checks/*/exercises.json"):
            self.assertFalse(any("wrong" in entry for entry in json.loads(manifest.read_text())))
        self.course("export", "copy", status=2)

    def test_without_git_nothing_is_exported(self):
        for variable in ("GIT_DIR", "PATH"):  # no repository, and then no git at all
            self.environment[variable] = str(self.folder / "nothing")
            self.assertIn("from a clone", self.course("export", "copy", status=2).stderr)
            self.assertFalse((self.folder / "copy").exists())
