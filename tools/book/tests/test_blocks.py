import re
import tempfile
import unittest
from pathlib import Path

from tools.book import ROOT, blocks, commands, links, pages
from tools.book.results import Results

SOURCE = """int before;
  // [region outer]
  int a;
    // [region inner]
    int b;
    // [endregion]
  // [endregion]
"""


class Book(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        (self.root / "a.cu").write_text(SOURCE)
        self.results = Results(self.root)
        rows = [
            {"name": f"job: {name}", "job": "job", "version": name, "ms": ms}
            for name, ms in (("slow one", 1234.5), ("a|b", 0.5))
        ]
        self.results.runs["run"] = {
            "machine": {"cpu": "a CPU", "cores": 2},
            "command": "./course run 00",
            "text": "top\n\nHeading\n  line\n\nrest\n",
            "json": {"timings": rows},
        }

    def fill(self, marker, old=""):
        return blocks.fill(f"Text <!-- {marker} -->{old}<!-- end -->.", self.root, self.results)

    def test_a_listing_follows_its_source(self):
        page, errors = self.fill("listing a.cu outer", "stale")
        self.assertEqual(errors, [])
        self.assertIn("\nint a;\n  int b;\n```", page)
        self.assertNotIn("stale", page)
        self.assertEqual(blocks.fill(page, self.root, self.results), (page, []))

    def test_figures_come_from_the_results(self):
        self.assertIn("-->1,234<!--", self.fill('value run "timings/slow one/ms"')[0])
        self.assertIn("-->2469.0<!--", self.fill("ratio run timings/0/ms run timings/1/ms .1f")[0])
        self.assertIn("| a\\|b | 0.5 |", self.fill("timings run job")[0])
        self.assertIn("```text\nHeading\n  line\n```", self.fill("output run Head")[0])

    def test_a_peer_is_the_fastest_of_its_kind(self):
        self.assertIn("-->0.5<!--", self.fill('value run "timings/fastest job:/ms"')[0])
        self.assertIn("-->slow one<!--", self.fill('value run "timings/fastest slow/version"')[0])
        self.assertEqual(len(self.fill('value run "timings/fastest other/ms"')[1]), 1)

    def test_a_star_gives_the_median_of_several_runs(self):
        for seed, loss in enumerate([9.0, 1.0, 2.5]):
            self.results.runs[f"seed-{seed}"] = {"machine": {}, "json": {"loss": loss}}
        self.assertIn("-->2.5<!--", self.fill("value seed-* loss")[0])
        self.assertEqual(len(self.fill("value other-* loss")[1]), 1)

    def test_a_star_gives_the_fastest_peer_of_several_runs(self):
        for mode, ms in (("plain", 3.0), ("tuned", 2.0), ("eager", 7.0)):
            timings = [{"name": f"step: {mode}", "version": mode, "ms": ms}]
            self.results.runs[f"peer-{mode}"] = {"machine": {}, "json": {"timings": timings}}
        self.assertIn("-->2<!--", self.fill('value peer-* "timings/fastest step/ms"')[0])
        self.assertIn("-->tuned<!--", self.fill('value peer-* "timings/fastest step/version"')[0])

    def test_what_cannot_be_filled_is_an_error(self):
        for marker in ("listing a.cu gone", "listing b.cu", "timings other", "value run nothing"):
            self.assertEqual(len(self.fill(marker)[1]), 1, marker)
        self.assertEqual(len(blocks.fill("<!-- listing a.cu -->", self.root, self.results)[1]), 1)

    def test_dead_links_are_found(self):
        page = self.root / "page.md"
        page.write_text(
            "# Two barriers?\n[a](#two-barriers) [b](#one) [c](c.md) `x[i](j)` `common/no.hpp`"
        )
        self.assertEqual(
            links.dead_links(page, self.root),
            ["dead link #one", "dead link c.md", "no such file common/no.hpp"],
        )

    def test_commands_run_unless_marked(self):
        text = "```sh\ntrue  # why\n```\n<!-- needs gpu -->\n```sh\nnvcc\n```\n```sh\nfalse\n```\n"
        self.assertEqual(commands.commands_in(text), ["true", "false"])
        self.assertIsNone(commands.run("true", self.root))
        self.assertIn("status 1", commands.run("false | cat", self.root))

    def test_every_nvcc_command_compiles_for_the_gpu_at_hand(self):
        # Without that, a driver that is older than the toolkit refuses the program.
        text = "".join(
            file.read_text() for file in [*pages(ROOT, []), ROOT / "00_popcorn/first.cu"]
        )
        shown = re.findall(r"\bnvcc [-\w/=. ]*\.cu\b", text)
        self.assertGreaterEqual(len(shown), 3)
        self.assertEqual([line for line in shown if "-arch=native" not in line], [])
