"""export --for, with this build in place of the one in an image. bare_root.py makes that too."""

import json
import os
import subprocess
import sys
import uuid
import zipfile

from tools.course.tests.landlock import take_landlock_away
from tools.course.tests.submission import IDS, LAUNCH, RIGHT, Submission, hand_in, results_in
from tools.course.tests.workspace import ROOT, RUNNER, SCALE, changed, starters, write

ANSWERS_USER = 65531 if os.geteuid() == 0 else os.geteuid()


class Autograders(Submission):
    def needs_confinement(self):
        if b"libseccomp.so" not in RUNNER.read_bytes():
            self.skipTest("this build has no libseccomp")
        above = {*RUNNER.parents, ROOT, *ROOT.parents}
        if os.geteuid() == 0 and not all(folder.stat().st_mode & 1 for folder in above):
            self.skipTest("other users cannot enter this checkout")

    def grade(self, course, *words):
        """As root it does without Landlock, as a service may."""
        command = [sys.executable, course / "tools/course/autograder/grade.py", *words]
        subprocess.run(
            [*command, "--folder", self.folder],
            env={**self.environment, "POP_BUILD_DIR": str(RUNNER.parents[1])},
            preexec_fn=take_landlock_away if os.geteuid() == 0 else None,
            capture_output=True,
            check=True,
        )
        return results_in(self.folder)

    def test_gradescope(self):
        made = self.export("gradescope")
        with zipfile.ZipFile(made / "autograder.zip") as archive:
            names = archive.namelist()
            self.assertTrue(archive.getinfo("run_autograder").external_attr >> 16 & 0o100)
            manifest = archive.read("course/tools/course/checks/00_popcorn/exercises.json")
        self.assertFalse(any("wrong" in entry for entry in json.loads(manifest)))
        tops = {name.split("/")[0] for name in names}
        self.assertEqual(tops, {"setup.sh", "run_autograder", "assignment.json", "course"})
        self.assertEqual([name for name in names if "solutions" in name], [])

        self.needs_confinement()
        hand_in(self.folder / "submission/my work")
        file = made / "assignment.json"
        file.write_text(changed(file.read_text(), '"time_limit": 30', '"time_limit": 120'))
        words = (made / "course", "gradescope", "--assignment", file)
        self.expect_for_gradescope(self.grade(*words), ANSWERS_USER)

        file.write_text(changed(file.read_text(), '"timeout": 600', '"timeout": 60'))
        late = self.grade(*words)["tests"]
        self.assertEqual([(t["score"], t["output"][:11]) for t in late], [(0, "Not checked")] * 3)

    def test_prairielearn(self):
        made = self.export("prairielearn", "--id", ",".join(IDS), "--image", "ada/corn")
        image = {path.name for path in (made / "image").iterdir()}
        self.assertEqual(image, {"Dockerfile", "setup.sh", "assignment.json", "course"})
        self.assertEqual(list(made.rglob("solutions")), [])
        questions = made / "questions/popcorn"
        infos = [json.loads((questions / id / "info.json").read_text()) for id in IDS]
        self.assertEqual(len({uuid.UUID(info["uuid"]) for info in infos}), 3)
        self.assertIn('file-names="butter.cu"', (questions / RIGHT / "question.html").read_text())
        starter = questions / RIGHT / "clientFilesQuestion/butter.cu"
        self.assertEqual(starter.read_text(), starters()["butter.cu"])

        self.needs_confinement()
        hand_in(self.folder / "student")
        results = []
        for options in (info["externalGradingOptions"] for info in infos):
            self.assertEqual([options["image"], options["timeout"]], ["ada/corn", 30])
            words = options["entrypoint"].split()[2:]
            results.append(self.grade(made / "image/course", *words, "--time-limit", "120"))
        self.expect_for_prairielearn(*results, ANSWERS_USER)

    def test_a_projects_steps_are_graded_from_its_one_file(self):
        made = self.export("gradescope", "--track", "matmul")
        self.needs_confinement()
        second = "\n// 02-matmul-2: "
        solved = (ROOT / "02_lstm_cell/solutions/my_matmul.cu").read_text()
        starter = starters("02_lstm_cell")["my_matmul.cu"]
        half_done = solved[: solved.index(second)] + starter[starter.index(second) :] + "oops\n"
        write(self.folder / "submission/my_matmul.cu", half_done)
        words = (made / "course", "gradescope", "--assignment", made / "assignment.json")
        tests = self.grade(*words)["tests"]
        self.assertEqual([test["score"] for test in tests], [1, 0, 0, 0, 0, 0], tests)
        self.assertIn("still the starter", tests[1]["output"])
        self.assertIn("oops", tests[-1]["output"])

    def test_a_choice_that_means_nothing_is_refused(self):
        for words, said in [
            (("--stage", "00"), "needs --for"),
            (("--for", "moodle"), "gradescope"),
            (("--for", "gradescope", "--image", "a/b"), "no effect"),
            (("--for", "gradescope", "--id", "00-scale", "--kind", "tune"), "no exercise"),
        ]:
            self.assertIn(said, self.course("export", "made", *words, status=2).stderr)
            self.assertFalse((self.folder / "made").exists())

    def test_without_landlock_an_answer_has_none_of_roots_rights(self):
        self.needs_confinement()
        if os.geteuid() != 0:
            self.skipTest("this takes root")
        private, target = self.folder / "private.h", self.folder / "written"
        write(private, "// for root alone\n")
        private.chmod(0o600)
        self.folder.chmod(0o777)
        answers = {
            "includes": f'#include "{private}"\n{SCALE}',
            "reads": changed(SCALE, LAUNCH, f'if (fopen("{private}", "r")) abort();'),
            "writes": changed(SCALE, LAUNCH, f'fopen("{target}", "w");'),
        }
        for name, text in answers.items():
            write(self.folder / name / "scale.cu", text)
        words = ("grade", *answers, "--id", "00-scale", "--unprivileged", "--time-limit", "120")
        self.course(*words, preexec_fn=take_landlock_away)
        files = [self.folder / "grades" / name / "result.json" for name in answers]
        reasons = [json.loads(file.read_text())["exercises"][0]["reason"] for file in files]
        self.assertEqual(reasons, ["compile", "passed", "forbidden"])
        self.assertFalse(target.exists())
