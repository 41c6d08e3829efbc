"""Grades one submission with `pop-course grade`, and writes what a hosted service reads."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

COURSE = Path(__file__).resolve().parents[3]
RUNNER = Path(os.environ.get("POP_BUILD_DIR", COURSE / "build")) / "bin" / "pop-course"
MOST_CHARACTERS = 20_000  # of one exercise's feedback: PrairieLearn takes 1 MB in all


@dataclass
class Result:
    status: str  # passed, failed or missing; or unchecked, which is not the student's doing
    feedback: str


def check(exercise: str, submission: Path, time_limit: int) -> Result:
    with tempfile.TemporaryDirectory() as out:
        command = [str(RUNNER), "grade", str(submission), "--id", exercise, "--out", out]
        command += ["--time-limit", str(time_limit)]
        if os.geteuid() == 0:
            command.append("--unprivileged")
        # What it prints goes to the service's log, which only the instructor sees.
        done = subprocess.run(command, env={**os.environ, "POP_ALREADY_BUILT": "1"})
        if done.returncode != 0:
            return Result("unchecked", "The autograder itself failed. Tell your instructor.")
        (file,) = Path(out).glob("*/result.json")
        graded = json.loads(file.read_bytes())
    (verdict,) = graded["exercises"]
    feedback = verdict["feedback"][:MOST_CHARACTERS]
    if verdict["status"] == "failed":
        feedback += f"\nTo repeat this check: ./course check {exercise} --seed {graded['seed']}\n"
    return Result(verdict["status"], feedback)


def save(results: object, folder: Path) -> None:
    (folder / "results").mkdir(exist_ok=True)
    (folder / "results" / "results.json").write_text(json.dumps(results, indent=2) + "\n")


def unwrapped(submission: Path) -> Path:
    """A student who zips their folder hands in that folder, and not what it holds."""
    entries = [entry for entry in submission.glob("[!.]*") if entry.name != "__MACOSX"]
    wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
    return entries[0] if wrapped else submission


def for_gradescope(folder: Path, assignment_file: Path) -> None:
    assignment = json.loads(assignment_file.read_bytes())
    time_limit = assignment["time_limit"]
    # Gradescope gives no points at all to a run that it has to stop. So no check begins unless
    # there is time for it to compile and to run for as long as it may, and as much again to spare.
    last_start = time.monotonic() + assignment["timeout"] - 3 * time_limit
    submission = unwrapped(folder / "submission")
    tests = []
    for exercise in assignment["exercises"]:
        result = Result("unchecked", "Not checked: the exercises above used up the time.")
        if time.monotonic() < last_start:
            result = check(exercise["id"], submission, time_limit)
        passed = result.status == "passed"
        tests.append(
            {
                "name": f"{exercise['id']}: {exercise['title']}",
                "score": exercise["points"] if passed else 0,
                "max_score": exercise["points"],
                "status": "passed" if passed else "failed",
                "output": result.feedback,
            }
        )
    save({"tests": tests, "test_name_format": "text", "test_output_format": "text"}, folder)


def for_prairielearn(folder: Path, exercise: str, time_limit: int) -> None:
    """It shows `output` as text. A submission that is not gradable costs no attempt."""
    result = check(exercise, folder / "student", time_limit)
    if result.status in ("missing", "unchecked"):
        save({"gradable": False, "format_errors": result.feedback}, folder)
    else:
        score = int(result.status == "passed")
        save({"gradable": True, "score": score, "output": result.feedback}, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    services = parser.add_subparsers(dest="service", required=True)
    gradescope = services.add_parser("gradescope")
    gradescope.add_argument("--folder", type=Path, default=Path("/autograder"))
    gradescope.add_argument("--assignment", type=Path, default=COURSE / "assignment.json")
    prairielearn = services.add_parser("prairielearn")
    prairielearn.add_argument("exercise")
    prairielearn.add_argument("--time-limit", type=int, required=True)
    prairielearn.add_argument("--folder", type=Path, default=Path("/grade"))
    arguments = parser.parse_args()

    if arguments.service == "gradescope":
        for_gradescope(arguments.folder, arguments.assignment)
    else:
        for_prairielearn(arguments.folder, arguments.exercise, arguments.time_limit)
    return 0


if __name__ == "__main__":
    sys.exit(main())
