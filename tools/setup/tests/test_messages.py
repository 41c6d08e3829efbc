"""The troubleshooting page has every set-up error that the script, CMake or a program can print.

The messages are read from the source. A row's `text … more text` stands for each message that has
those pieces in that order.
"""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGE = ROOT / "docs/reference/troubleshooting.md"
STRING = r'"((?:[^"\\\n]|\\.)*)"'
# In C++, an error is about the set-up if it is a NoGpu, or if it speaks of one of these.
ABOUT_SET_UP = (
    r"NoGpu|\b[Ii]nstall|\b(was|were|not) built|built with|course (doctor|build|get)"
    r"|needs sm_|needs a GPU|mpirun"
)


def sources(*patterns):
    folders = [*ROOT.glob("0[0-9]_*"), *(ROOT / f for f in ("cmake", "common", "llm", "tools"))]
    files = [file for folder in folders for p in patterns for file in folder.rglob(p)]
    files += [file for pattern in patterns for file in ROOT.glob(pattern)]
    others = {"tests", "exercises", "solutions", "examples", "checks", "CMakeFiles"}
    files = [file for file in files if not others & set(file.relative_to(ROOT).parts)]
    return [file.read_text() for file in files if file.is_file()]


def shell_errors(text):
    """Those with status 2 are mistakes in the command, and explain themselves."""
    return re.findall(rf'(?:\bproblem |\bfail 1 |echo (?="course: )){STRING}', text)


def cmake_errors(text):
    calls = re.findall(r'message\((?:FATAL_ERROR|SEND_ERROR|WARNING)((?:\s*"[^"]*")+)', text)
    return ["".join(re.findall(STRING, call)) for call in calls]


def cpp_errors(text):
    statements = re.findall(r'\b(?:throw|fputs)\b(?:"(?:[^"\\\n]|\\.)*"|[^";])*;', text)
    errors = [
        "…".join(re.findall(STRING, statement))
        for statement in statements
        if re.search(ABOUT_SET_UP, statement)
    ]
    return [error for error in errors if error and error != "--device gpu: "]  # only a prefix


def missing(errors):
    cells = re.findall(r"^\| (.*?) \|", PAGE.read_text(), re.MULTILINE)
    quoted = [text for cell in cells for text in re.findall("`(.*?)`", cell)]
    # A word or two would stand for too many.
    rows = [text for text in quoted if len(text.replace("…", "").strip()) >= 8]
    patterns = [".*".join(re.escape(piece.strip()) for piece in row.split("…")) for row in rows]
    return sorted({error for error in errors if not any(re.search(p, error) for p in patterns)})


class Messages(unittest.TestCase):
    maxDiff = None

    def check(self, find, patterns, one_of_them):
        errors = [error for text in sources(*patterns) for error in find(text)]
        self.assertIn(one_of_them, "\n".join(errors))
        self.assertEqual(missing(errors), [], f"add these to {PAGE}")

    def test_the_script(self):
        self.check(shell_errors, ["course", "*.sh"], "the driver does not answer")

    def test_cmake(self):
        self.check(cmake_errors, ["CMakeLists.txt", "*.cmake"], "cannot be downloaded")

    def test_the_programs(self):
        self.check(cpp_errors, ["*.cpp", "*.hpp", "*.cu", "*.cuh"], "no NVIDIA driver")

    def test_a_new_message_is_noticed(self):
        errors = shell_errors('x || problem "the fan is stuck" "oil it"; fail 1 "it is too hot"')
        errors += cmake_errors('message(FATAL_ERROR "no " "butter")')
        errors += cpp_errors('throw NoGpu("on fire; run"); throw InputError(n, " pans: install");')
        self.assertEqual(len(missing(errors)), 5)
