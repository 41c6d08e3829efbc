"""Sets the exported autograders up in a bare Debian, and runs them as their services describe.

It needs root, debootstrap and Debian's packages, and takes some minutes: `.ci/run --full` runs it.
"""

import contextlib
import filecmp
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

from tools.course.tests.landlock import take_landlock_away
from tools.course.tests.submission import IDS, Submission, hand_in, results_in

MOST_MEGABYTES = 768  # Gradescope's default. PrairieLearn's is 2 GiB
ANSWERS_USER = 65531


def resident_megabytes(root):
    """Of all processes in that root together. What they share counts once for each."""
    pages = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has just ended
            if os.readlink(process / "root") == str(root):
                pages += int((process / "statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


class BareRoot(Submission):
    def inside(self, *command):
        root = self.root
        apart = [
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            f"--mount-proc={root}/proc",
        ]
        path = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
        return [*apart, "chroot", root, "env", "-i", path, *command]

    def grade(self, command, folder, seconds, prepare):
        """With no network."""
        words = ["unshare", "--net", *self.inside(*command)]
        started, megabytes = time.monotonic(), 0
        with subprocess.Popen(words, preexec_fn=prepare, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                megabytes = max(megabytes, resident_megabytes(self.root))
                time.sleep(0.02)
        took = time.monotonic() - started
        print(f"{took:5.1f} s {megabytes:4.0f} MB  {' '.join(command[-4:])}", flush=True)
        self.assertEqual(process.returncode, 0)
        self.assertLess(took, seconds)
        self.assertTrue(0 < megabytes < MOST_MEGABYTES, megabytes)
        return results_in(self.root / folder)

    def set_up_image(self, gradescope):
        folder = tempfile.TemporaryDirectory()  # debootstrap takes no space in a name
        self.addCleanup(folder.cleanup)
        root = self.root = Path(folder.name).resolve() / "root"
        quiet = {"stdout": subprocess.DEVNULL, "check": True}
        debootstrap = ["debootstrap", "--variant=minbase", "bookworm", root]
        subprocess.run(["unshare", "--mount", *debootstrap], **quiet)  # it leaves no mount behind

        source = root / "autograder/source"
        with zipfile.ZipFile(gradescope / "autograder.zip") as archive:
            archive.extractall(source)
        Path(shutil.copy(source / "run_autograder", source.parent)).chmod(0o755)
        subprocess.run(self.inside("bash", "/autograder/source/setup.sh"), **quiet)

    def test_each_grades_a_right_a_wrong_and_a_missing_answer(self):
        if os.geteuid() != 0:
            self.skipTest("this takes root")
        gradescope, prairielearn = self.export("gradescope"), self.export("prairielearn")
        self.set_up_image(gradescope)
        root, source = self.root, self.root / "autograder/source"

        # PrairieLearn's Dockerfile runs the same script on the same files, so one root serves both.
        image = prairielearn / "image"
        files = [
            str(file.relative_to(image)) for file in image.glob("course/**/*") if file.is_file()
        ]
        _, different, absent = filecmp.cmpfiles(image, source, ["setup.sh", *files], shallow=False)
        self.assertEqual(different + absent, [])

        hand_in(root / "autograder/submission")
        hand_in(root / "grade/student")
        for name, prepare in [("As it is", None), ("Without Landlock", take_landlock_away)]:
            print(name, flush=True)
            results = self.grade(["/autograder/run_autograder"], "autograder", 600, prepare)
            self.expect_for_gradescope(results, ANSWERS_USER)
            results = []
            for id in IDS:
                info = json.loads(
                    (prairielearn / "questions/popcorn" / id / "info.json").read_text()
                )
                options = info["externalGradingOptions"]
                command = shlex.split(options["entrypoint"])
                results.append(self.grade(command, "grade", options["timeout"], prepare))
            self.expect_for_prairielearn(*results, ANSWERS_USER)
