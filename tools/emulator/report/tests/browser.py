"""Uses reports in Chromium as a learner would: from disk, offline, and mostly by keyboard."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("POP_BUILD_DIR", HERE.parents[3] / "build")) / "bin"
SOURCE = (HERE / "kernels.cu").read_text()
ODD_NAME = b"<!--<script>\"'&caf\xe9.cu"
ODD_LINE = b"// caf\xe9 </SCRIPT> \xe2\x80\xa8 ]]>\n"


def line_of(name, source=SOURCE):
    lines = source.splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {name}"))


def setUpModule():
    global browser, folder
    folder = Path(tempfile.mkdtemp())
    unittest.addModuleCleanup(shutil.rmtree, folder)
    playwright = sync_playwright().start()
    unittest.addModuleCleanup(playwright.stop)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    unittest.addModuleCleanup(browser.close)


def write_report(program, source, name, *flags, status=0):
    command = [BIN / program, source, "--nvcc", "none", "--report", name, *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return folder / name, done.stdout


class InBrowser(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        context = browser.new_context(offline=True)
        cls.addClassCleanup(context.close)
        cls.page = context.new_page()
        cls.complaints = []
        complain = cls.complaints.append
        cls.page.on("console", lambda m: m.type == "error" and complain(m.text))
        cls.page.on("pageerror", lambda error: complain(str(error)))
        cls.page.on("dialog", lambda dialog: complain(dialog.message))
        cls.page.on("request", lambda r: r.url.startswith("http") and complain(r.url))

    def tearDown(self):
        complaints, self.complaints[:] = self.complaints[:], []
        self.assertEqual(complaints, [])

    def open(self, address=""):
        self.page.goto("about:blank")
        self.page.goto(self.report.as_uri() + address)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def tab_to(self, name, key="Tab"):
        """Presses Tab until the focus is on what has this name. It must show at every stop."""
        for _ in range(40):
            self.press(key)
            label, outline = self.page.evaluate("""() => {
                const e = document.activeElement;
                const label = e.ariaLabel ?? (e.labels?.[0]?.firstChild ?? e).textContent;
                return e === document.body ? ["the browser", "its own"]
                                           : [label, getComputedStyle(e).outlineStyle];
            }""")
            self.assertTrue(label.strip())
            self.assertNotEqual(outline, "none", label)
            if label.startswith(name):
                return
        self.fail(f"Tab never comes to {name}")

    def wait_for_view(self):
        """A link's view opens a moment after the key, and then takes the focus."""
        expect(self.page.locator("section:not([hidden])")).to_be_focused()

    def shown(self, selector):
        return self.page.locator(f"section:not([hidden]) {selector}")

    def says(self, *parts):
        for part in parts:
            expect(self.shown(".caption")).to_contain_text(part)

    def check_every_view_fits(self):
        self.open()
        self.addCleanup(self.page.set_viewport_size, self.page.viewport_size)
        papers = set()
        for width, scheme in ((360, "dark"), (1280, "light")):
            self.page.set_viewport_size({"width": width, "height": 720})
            self.page.emulate_media(color_scheme=scheme)
            papers.add(self.page.evaluate("getComputedStyle(document.body).backgroundColor"))
            for link in self.page.locator("nav a").all():
                link.press("Enter")
                expect(link).to_have_attribute("aria-current", "page")
                fits = "document.documentElement.scrollWidth <= innerWidth"
                self.assertTrue(self.page.evaluate(fits), (width, link.text_content()))
                self.assertNotRegex(self.page.inner_text("main"), "undefined|NaN|Infinity")
        self.assertEqual(len(papers), 2)


class OfEmulate(InBrowser):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (folder / os.fsdecode(ODD_NAME)).write_bytes(SOURCE.encode() + ODD_LINE)
        cls.report, _ = write_report("pop-emulate", ODD_NAME, "emulate.html", status=1)

    def step_until(self, words):
        for _ in range(12):
            if words in self.shown(".caption").inner_text():
                return
            self.press("ArrowRight")
        self.fail(f"no step says: {words}")

    def test_a_block_plays_forward_and_back_by_keyboard(self):
        self.open("#stepper")
        self.step_until("Warp 0 reads in[0] to in[248]")
        self.says(f"at line {line_of('load')}, with all 32 lanes", "32 sectors: where 4 would do")
        expect(self.shown(".current .number")).to_have_text(str(line_of("load")))
        self.press("ArrowRight")
        self.says("writes tile[0] to tile[62]", "1 bank conflict")
        self.tab_to("Each lane's element", "Shift+Tab")
        self.press("Enter")
        expect(self.shown(".lane-list li").nth(17)).to_have_text("17: tile[34], bank 2")
        self.press("ArrowLeft")
        self.says("reads in[0] to in[248]")

        self.step_until("writes out[64] to out[71]")
        expect(self.shown(".request svg")).to_have_attribute("aria-label", "Active lanes: 0–7")
        self.tab_to("Warps", "Shift+Tab")
        self.press("ArrowDown")
        self.says("Warp 1 waits at __syncthreads()", "1 of 2 warps is here")
        self.press("Shift+ArrowRight")
        self.says(f"line {line_of('barrier')}", "It may go on")
        self.step_until("takes part in a shuffle")
        self.says(f"at line {line_of('swap')}, called from line {line_of('store')}, with all")
        self.tab_to("Step of", "Shift+Tab")
        self.press("End")
        self.says("Warp 1 has ended")
        self.press("Home")
        self.tab_to("Play", "Shift+Tab")
        self.press("Space")
        expect(self.shown(".count")).to_contain_text(re.compile(r"Step [3-9] of"))
        self.press("Space")
        expect(self.shown(".primary")).to_have_text("Play")

    def test_a_warp_that_runs_ahead_stops_at_the_barrier(self):
        self.open("#stepper")
        self.tab_to("Order")
        self.press("ArrowDown", "Tab")
        self.step_until("Warp 0 waits at __syncthreads()")
        expect(self.shown("#warp-1")).to_contain_text("has not begun")
        self.press("ArrowRight")
        self.says("Warp 1")

    def test_a_race_in_a_late_block_opens_at_its_two_accesses(self):
        self.open()
        expect(self.shown("option:checked").first).to_contain_text("block (5,0,0)")
        self.says("Warp 1 reads tile[3]", f"line {line_of('peek')}", "1 lane")
        self.tab_to("Bthread (3,0,0)")
        self.press("Enter")
        self.says("Warp 0 writes tile[0] to tile[31]", f"line {line_of('fill')}")
        expect(self.shown(".witness").nth(1)).to_have_attribute("aria-pressed", "true")
        expect(self.shown(".blamed")).to_have_count(2)

    def test_a_race_between_blocks_opens_in_both(self):
        self.open("#findings")
        self.tab_to("Open finding 2")
        self.press("Enter")
        expect(self.shown("option:checked").first).to_contain_text("block (6,0,0)")
        self.says("Warp 0 reads out[7]", f"line {line_of('late')}")
        self.press("Tab", "Tab", "Enter")
        expect(self.shown("option:checked").first).to_contain_text("block (2,0,0)")
        self.says("Warp 1 writes out[7]", f"line {line_of('early')}")

    def test_a_cut_recording_says_so_and_keeps_its_race(self):
        self.open("#stepper/finding/3")
        expect(self.shown(".notice")).to_contain_text("Only this step is shown")
        self.says("writes out[0]", f"line {line_of('last')}")
        self.shown("select").first.select_option(
            label="Launch 4: race_after_long_loop, block (0,0,0)"
        )
        expect(self.shown(".notice")).to_contain_text("the recording is cut")
        self.assertLess(self.report.stat().st_size, 2_000_000)

    def test_text_stays_text(self):
        self.open("#counts")
        expect(self.page.locator("h1")).to_have_text(ODD_NAME.decode(errors="replace"))
        expect(self.shown("option").first).to_have_text("spread<2>")
        lines = self.shown(".listing code").all_text_contents()
        self.assertEqual("\n".join(lines) + "\n", SOURCE + ODD_LINE.decode(errors="replace"))
        expect(self.page.locator("script")).to_have_count(2)
        expect(self.page.locator("img")).to_have_count(0)
        self.assertNotIn(str(folder), self.report.read_text())

    def test_every_view_fits_a_phone_and_a_laptop(self):
        self.check_every_view_fits()


class OfProfile(InBrowser):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        flags = ["--json", "--gpu", "t4", "--block", "9000"]
        cls.report, printed = write_report("pop-profile", HERE / "streams.cu", "p.html", *flags)
        cls.profile = json.loads(printed)

    def test_a_launch_leads_to_its_bounds_its_lines_and_its_block(self):
        self.open("#launches")
        expect(self.page.locator("#summary")).to_contain_text("predicted for the T4")
        self.tab_to("gather")
        self.press("Enter")
        heading = self.shown("h3").first
        expect(heading).to_contain_text("gather")
        kernel = self.profile["kernels"][1]
        _, time, unit, *_ = heading.inner_text().split()
        ms = float(time) / {"µs": 1000, "ms": 1}[unit]
        self.assertAlmostEqual(ms / kernel["predicted_ms"], 1, delta=0.006)
        expect(self.shown("dd").first).to_have_text(f"{kernel['occupancy']:.0%}")

        self.tab_to("Its cost by line")
        self.press("Enter")
        self.wait_for_view()
        strided = line_of("strided", (HERE / "streams.cu").read_text())
        self.tab_to(f"line {strided}")
        expect(self.shown(".costliest button").first).to_be_focused()
        self.press("Enter")
        expect(self.shown(".costly:focus")).to_contain_text("// strided")

        self.page.go_back()
        self.wait_for_view()
        self.tab_to("Step through a block")
        self.press("Enter")
        expect(self.shown("option:checked").first).to_have_text(
            "Launch 2: gather, block (9000,0,0)"
        )

    def test_the_roofline_places_each_kernel_by_its_figures(self):
        self.open("#roofline")
        expect(self.shown("circle")).to_have_count(2)
        self.tab_to("Bytes from")
        for key, level in (("End", "L2"), ("Home", "DRAM")):
            self.press(key)
            expect(self.shown("svg")).to_contain_text(f"byte of {level} traffic")
        scale = self.profile["kernels"][0]
        _, intensity, _, share = self.shown("tbody tr").first.locator("td").all_inner_texts()
        self.assertAlmostEqual(float(intensity), scale["flops"] / scale["dram_bytes"], places=2)
        roof = json.loads((HERE.parents[1] / "gpus/t4.json").read_text())["dram"]["read_gb_s"]
        reached = scale["dram_bytes"] / scale["predicted_ms"] / 1e6
        self.assertAlmostEqual(float(share.rstrip("%")), 100 * reached / roof, delta=0.6)

    def test_the_timeline_has_both_streams_and_goes_by_keyboard(self):
        self.open("#timeline")
        expect(self.shown(".activity")).to_have_count(4)
        self.says("1 of 4", "copy to the GPU", "predicted")
        self.press("ArrowRight", "ArrowRight", "ArrowRight")
        self.says("gather, launch 2", f"stream {self.profile['timeline'][3]['stream']}")
        expect(self.shown("text").filter(has_text="stream")).to_have_count(2)
        self.tab_to("Zoom in")
        self.press("Enter", "Enter", "Enter")
        expect(self.shown(".activity")).to_have_count(1)

    def test_a_race_at_full_size_opens_too(self):
        self.open()
        expect(self.shown(".finding h3")).to_have_text("race on shared memory in gather")
        expect(self.shown(".witness")).to_have_count(2)

    def test_every_view_fits_a_phone_and_a_laptop(self):
        self.check_every_view_fits()
