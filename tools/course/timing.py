"""Times the runner: a check of every solution, and the grading of a class. Prints JSON."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
STUDENTS, STAGE = 60, "00_popcorn"


def course(*words: str | Path) -> Any:
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    command = [ROOT / "course", *words, "--json"]
    return json.loads(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


def seconds_to_check(exercises: list[Any]) -> list[float]:
    for first in {exercise["stage"]: exercise for exercise in exercises}.values():
        course("check", first["id"], "--solution")  # builds its stage
    seconds = []
    for exercise in exercises:
        start = time.perf_counter()
        course("check", exercise["id"], "--solution")
        seconds.append(time.perf_counter() - start)
    return seconds


def grade_a_class(exercises: list[Any], folder: Path) -> dict[str, object]:
    students = [folder / f"student-{number}" for number in range(STUDENTS)]
    students[0].mkdir()
    for exercise in exercises:
        answer = course("solution", exercise["id"])["text"]
        (students[0] / Path(exercise["file"]).name).write_text(answer)
    for student in students[1:]:
        shutil.copytree(students[0], student)
    ids = ",".join(exercise["id"] for exercise in exercises)
    grades = course("grade", *students, "--id", ids, "--out", folder / "grades")
    if any(student["passed"] != len(exercises) for student in grades["students"]):
        raise SystemExit("a solution did not pass")
    return {"students": STUDENTS, "exercises": len(exercises), "seconds": grades["seconds"]}


def main() -> None:
    exercises = course("list")["exercises"]
    seconds = seconds_to_check(exercises)
    with tempfile.TemporaryDirectory() as folder:
        on_the_path = [e for e in exercises if e["stage"] == STAGE and e["track"] == "path"]
        grading = grade_a_class(on_the_path, Path(folder))
    checks = {"median": statistics.median(seconds), "most": max(seconds)}
    print(json.dumps({"device": "emulated", "check_seconds": checks, "grading": grading}))


if __name__ == "__main__":
    main()
