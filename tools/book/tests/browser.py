"""Opens the built book and a report in Chromium, from disk and with the network off."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("POP_BUILD_DIR", ROOT / "build"))


class Browser(unittest.TestCase):
    def setUp(self):
        playwright = sync_playwright().start()
        self.addCleanup(playwright.stop)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        self.addCleanup(browser.close)
        self.page = browser.new_context(offline=True).new_page()
        self.complaints = []
        complain = self.complaints.append
        self.page.on("console", lambda m: m.type == "error" and complain(m.text))
        self.page.on("pageerror", lambda error: complain(str(error)))
        self.page.on("request", lambda r: r.url.startswith("http") and complain(r.url))

    def tearDown(self):
        self.assertEqual(self.complaints, [])

    def test_every_page_fits_a_phone_with_its_pictures_and_formulas(self):
        self.page.set_viewport_size({"width": 390, "height": 800})
        formulas = 0
        for file in sorted((BUILD / "book").glob("**/*.html")):
            if file.name == "404.html":
                continue
            with self.subTest(file.name):
                self.page.goto(file.as_uri())
                ask = self.page.evaluate
                self.assertTrue(ask("[...document.images].every(image => image.naturalWidth)"))
                self.assertTrue(ask("document.documentElement.scrollWidth <= innerWidth"))
                prose = "[...document.querySelectorAll('article p')].map(p => p.innerText).join()"
                self.assertNotRegex(ask(prose), r"\$\$|\\frac|\\sum|\\partial")
                formulas += self.page.locator("math").count()
        self.assertGreater(formulas, 0)

    def test_an_answer_is_folded_until_it_is_asked_for(self):
        self.page.goto((BUILD / "book/05_gpt_mini/2-norm.html").as_uri())
        fold = self.page.locator("details", has_text="05-layer-norm-backward")
        self.assertFalse(fold.locator("pre").is_visible())
        fold.locator("summary").press("Enter")
        self.assertTrue(fold.locator("pre").is_visible())
        self.assertIn("__global__ void layer_norm_backward", fold.locator("pre").inner_text())

    def test_search_works_from_disk(self):
        self.page.goto((BUILD / "book" / "index.html").as_uri())
        self.page.locator("input[name=query]").press_sequentially("warp", delay=50)
        self.page.locator(".md-search-result__item").first.wait_for()

    def test_a_report_stands_alone(self):
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.html"
            command = [BUILD / "bin" / "00_popcorn", "--report", report]
            subprocess.run(command, check=True, capture_output=True)
            self.page.goto(report.as_uri())
            self.assertGreaterEqual(self.page.locator("svg").count(), 2)
