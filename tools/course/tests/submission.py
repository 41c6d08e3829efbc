"""A right, a wrong and a missing answer, and what each service must be told of them."""

import json

from tools.course.tests.workspace import ROOT, Workspace, changed, starters, write

RIGHT, WRONG, MISSING = IDS = ("00-butter", "00-old-maids", "00-small-pan")
LAUNCH = "  CUDA_CHECK_LAUNCH();"
MARKUP = "<script>$x$ **{{y}}**"


def saying(text, code):
    return "#include <sys/auxv.h>\n#include <cstdio>\n" + changed(text, LAUNCH, code + LAUNCH)


def hand_in(folder):
    right = (ROOT / "00_popcorn/solutions/butter.cu").read_text()
    write(folder / "butter.cu", saying(right, 'printf("user %lu\\n", getauxval(AT_UID));'))
    wrong = starters()["old_maids.cu"]
    write(folder / "old_maids.cu", saying(wrong, f'puts("{MARKUP}\\033[31m\\xff");'))


def results_in(folder):
    file = folder / "results/results.json"
    results = json.loads(file.read_text())
    file.unlink()
    return results


class Submission(Workspace):
    def export(self, service, *choice):
        if not (ROOT / ".git").exists() or not (ROOT / "00_popcorn/solutions").exists():
            self.skipTest("this copy is no git clone, or has no solutions")
        self.course("export", service, "--for", service, *(choice or ("--id", ",".join(IDS))))
        return self.folder / service

    def expect_feedback(self, right, wrong, missing, user):
        self.assertIn(f"user {user}\n", right)
        self.assertIn(MARKUP + r"\x1b[31m", wrong)
        self.assertIn(f"./course check {WRONG} --seed ", wrong)
        self.assertIn("There is no file", missing)

    def expect_for_gradescope(self, results, user):
        tests = results["tests"]
        self.assertEqual([test["name"].split(":")[0] for test in tests], list(IDS))
        self.assertEqual(
            [(test["score"], test["max_score"], test["status"]) for test in tests],
            [(1, 1, "passed"), (0, 1, "failed"), (0, 1, "failed")],
            tests,
        )
        self.assertEqual([results["test_output_format"], results["test_name_format"]], ["text"] * 2)
        self.expect_feedback(*(test["output"] for test in tests), user)

    def expect_for_prairielearn(self, right, wrong, missing, user):
        self.assertEqual([one["gradable"] for one in (right, wrong, missing)], [True, True, False])
        self.assertEqual([right["score"], wrong["score"]], [1, 0], right)
        self.expect_feedback(right["output"], wrong["output"], missing["format_errors"], user)
