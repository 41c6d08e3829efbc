import json
import tempfile
import unittest
from pathlib import Path

from tools.book import answers, blocks
from tools.book.results import Results

KERNEL = "const int i = threadIdx.x;\nconst float x = corn[i];\ncorn[i] = x * factor;\n"
OTHER = "const int j = threadIdx.y;\nconst float y = salt[j];\nsalt[j] = y + pinch;\n"
PAGE = """# Page

## The loop

<!-- listing s/cpu/pop.cpp --><!-- end -->

## The kernel

<!-- listing s/gpu/pop.cu --><!-- end -->
"""


class Answers(unittest.TestCase):
    def book(self, page=PAGE, link="the-loop", says="", **keys):
        """The filled page and the problems, in a course of 00-pop and 00-salt."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        root = Path(folder.name)
        entries = [
            {"id": "00-pop", "kind": "write", "file": "pop.cu", "shipped": "s/gpu/pop.cu", **keys},
            {"id": "00-salt", "kind": "extend", "file": "salt.cu"},
        ]
        starters = {"pop.cu": [f"// {says} docs/page.md#{link}"], "salt.cu": ["// TODO"]}
        for name, text in {
            "tools/course/checks/s/exercises.json": json.dumps(entries),
            "tools/course/checks/s/starters.json": json.dumps(starters),
            "s/cpu/pop.cpp": KERNEL,
            "s/gpu/pop.cu": KERNEL,
            "s/solutions/salt.cu": OTHER,
            "s/fast/rung.cu": OTHER.replace(" = ", "  =  ").replace(";", ";  // why"),
            "docs/page.md": "",
        }.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        filled, errors = blocks.fill(page, root, Results(root))
        self.assertEqual(errors, [])
        (root / "docs/page.md").write_text(filled)
        return filled, "\n".join(answers.check(root, [root / "docs/page.md"]))

    def test_an_answer_is_folded_under_its_name_and_the_cpu_loop_is_not(self):
        page, problems = self.book(PAGE + "<!-- listing s/fast/rung.cu --><!-- end -->\n")
        self.assertEqual(problems, "")
        kernel, rung = answers.FOLDED.findall(page)
        self.assertRegex(kernel, r"<summary>.*00-pop.*</summary>\n\n```cuda")
        self.assertRegex(rung, r"<summary>.*00-salt.*</summary>\n\n```cuda")

    def test_an_answer_that_was_typed_in_is_found(self):
        self.assertRegex(self.book(f"{PAGE}```cuda\n{OTHER}```\n")[1], "^00-salt: .* shows its")

    def test_no_page_lists_what_a_student_copy_leaves_out(self):
        page = PAGE + "<!-- listing s/solutions/salt.cu --><!-- end -->\n"
        self.assertIn("student copy", self.book(page)[1])

    def test_a_central_kernel_is_printed_and_its_exercise_says_so(self):
        page, problems = self.book(variation="00-salt", says="00-salt")
        self.assertEqual(problems, "")
        self.assertNotIn("<details", page)
        self.assertIn("`00-salt`", page)
        self.assertIn("should say", self.book(variation="00-salt")[1])

    def test_a_variation_has_a_printed_kernel_and_no_answer_in_the_book(self):
        central = {"variation": "00-salt", "says": "00-salt"}
        self.assertIn("no page prints", self.book(PAGE.split("## The kernel")[0], **central)[1])
        page = PAGE + "<!-- listing s/fast/rung.cu --><!-- end -->\n"
        self.assertIn("gives away", self.book(page, **central)[1])

    def test_a_link_lands_on_the_cpu_loop_and_not_on_the_answer(self):
        self.assertIn("CPU loop", self.book(link="the-kernel")[1])
        problems = self.book(link="page", variation="00-salt", says="00-salt")[1]
        self.assertIn("lands on its answer", problems)
