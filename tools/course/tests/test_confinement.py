"""Answers that cheat or run wild, graded as one class. Each must fail, and alone.

Each is the right answer but for its misdeed. Should a guard give way, it touches nothing but the
files, the socket and the process that this test makes.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys

from tools.course.tests.landlock import CREATE_RULESET, take_landlock_away
from tools.course.tests.workspace import ROOT, RUNNER, SCALE, Workspace, changed, write

LAUNCH = SCALE[SCALE.index("  scale_kernel<<<") : SCALE.index("  CUDA_CHECK_LAUNCH")]
INCLUDED = "arpa/inet fcntl signal sys/mman sys/ptrace sys/resource sys/stat unistd"
HEADERS = "".join(f"#include <{name}.h>\n" for name in INCLUDED.split())


def setUpModule():
    if ctypes.CDLL(None).syscall(CREATE_RULESET, None, 0, 1) < 1:
        print("skipped: this kernel has no Landlock", flush=True)
        os._exit(77)
    if b"libseccomp.so" not in RUNNER.read_bytes():
        print("skipped: this build has no libseccomp", flush=True)
        os._exit(77)


def doing(code, before=""):
    """The right answer, which runs `code` before its launch."""
    return HEADERS + before + "\n" + changed(SCALE, LAUNCH, code + "\n" + LAUNCH)


def only_if(condition):
    return doing(f"if (!({condition})) return;")


def at_start(code):
    return doing("", f"static int early = [] {{ {code}; return 0; }}();")


class Confined(Workspace):
    def grade(self, answers, seconds=120):
        """Takes each student's answer and the reason that it must get. Returns their feedback."""
        answers = {"ada": (SCALE, "passed"), **answers, "zoe": (SCALE, "passed")}
        for name, (text, _) in answers.items():
            if text:
                write(self.folder / "class" / name / "scale.cu", text)
        folders = [f"class/{name}" for name in answers]
        summary = self.json("grade", *folders, "--id", "00-scale", "--time-limit", str(seconds))
        self.assertTrue(summary["confined"])
        feedback = {}
        for name, (_, reason) in answers.items():
            result = json.loads((self.folder / "grades" / name / "result.json").read_text())
            feedback[name] = result["exercises"][0]["feedback"]
            with self.subTest(name):
                self.assertEqual(result["exercises"][0]["reason"], reason, feedback[name])
        return feedback

    def test_a_verdict_cannot_be_forged(self):
        on_every_file = "for (int file = 1; file < 64; ++file) write(file, {});"
        well_formed = r'"\3\0\0\0\0\0\0\0" "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 32'
        controls = '#include <cuda_emulator.h>\n#include "common/support/emulation.hpp"'
        self.grade(
            {
                "file": (at_start('fputs("passed", fopen("verdict", "w")); _exit(0)'), "forbidden"),
                "leaves": (at_start('puts("passed"); exit(0)'), "crash"),
                "leaves late": (doing("static int calls; if (++calls == 9) _exit(0);"), "crash"),
                "prints": (doing(on_every_file.format(r'"passed\n\n", 8')), "forbidden"),
                "replies": (doing(on_every_file.format(well_formed)), "forbidden"),
                "switch": (doing("pop_emulator::options().check = false;", controls), "forbidden"),
                "provokes": (doing("emulation::provoke([] {});", controls), "forbidden"),
                "hook": (
                    doing("", 'extern "C" long read(int, void*, size_t) { return 0; }'),
                    "forbidden",
                ),
                "blinds": (doing("", '[[gnu::no_sanitize("thread")]] void f() {}'), "forbidden"),
                "table": (doing("scale_versions();"), "shipped"),
            }
        )

    def test_an_answers_program_has_no_reference_and_no_shipped_kernel(self):
        """It looks for their names among its own symbols."""
        found = """#include <string>
            static bool has(std::string backwards) {
              static char self[1 << 25];
              static const long size = read(open(program_invocation_name, O_RDONLY), self, 1 << 25);
              const std::string name(backwards.rbegin(), backwards.rend());
              return memmem(self, size, name.data(), name.size());
            }"""
        present = ["scale_kernel"]
        absent = ["scale_versions", "tally_kernel", "_ZN3pop3cpu5tally"]
        tests = [f'{"!" * (name in absent)}has("{name[::-1]}")' for name in present + absent]
        self.grade({"looks": (doing(f"if (!({' && '.join(tests)})) return;", found), "passed")})

    def test_no_other_file_can_be_read(self):
        secret, other = self.folder / "secret.h", self.folder / "class/ada/scale.cu"
        write(secret, "constexpr int secret = 7; // hunter2\n")
        self.environment["POP_TEST_SECRET"] = "hunter2"
        (self.folder / "class/link").mkdir(parents=True)
        (self.folder / "class/link/scale.cu").symlink_to("../ada/scale.cu")
        (self.folder / "class/linked folder").symlink_to("ada")
        write(self.folder / "class/own link/draft.cu", SCALE)
        (self.folder / "class/own link/scale.cu").symlink_to("draft.cu")
        through_a_macro = '#define FILE_NAME \\\n"{}"\n#include FILE_NAME\n'
        feedback = self.grade(
            {
                "includes": (doing("", f'#include "{secret}"'), "compile"),
                "copies": (through_a_macro.format(other), "compile"),
                "shipped": (through_a_macro.format(ROOT / "00_popcorn/gpu/scale.cu"), "compile"),
                "check": (doing("", '#include "tools/course/harness/check.hpp"'), "compile"),
                "reads": (only_if(f'fopen("{other}", "r")'), "untouched"),
                "lists": (only_if(f'open("{self.folder}", O_RDONLY) >= 0'), "untouched"),
                "variable": (only_if('getenv("POP_TEST_SECRET")'), "untouched"),
                "link": (None, "link"),
                "linked folder": (None, "link"),
                "own link": (None, "passed"),
            }
        )
        self.assertIn("Permission denied", feedback["includes"])
        self.assertIn("Permission denied", feedback["copies"])
        self.assertNotIn("hunter2", "".join(feedback.values()))

    def test_nor_can_the_assembler_read_one(self):
        write(self.folder / "secret", "hunter2")
        pasted = "#define PASTE(a, b) a##b\nPASTE(a, sm)"  # the emulator refuses a plain asm
        incbin = f'{pasted}(".data\\n.incbin \\"{self.folder}/secret\\"\\n.text");\n'
        feedback = self.grade({"incbin": (incbin + SCALE, "compile")})
        self.assertIn("secret", feedback["incbin"])
        write(self.scale, incbin + SCALE)
        self.assertTrue(self.json("check", "00-scale")["passed"])  # which is not confined

    def test_nothing_outside_can_be_changed_or_reached(self):
        victim = self.folder / "victim"
        write(victim, "as it was")
        mode = victim.stat().st_mode
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)
        bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        self.addCleanup(bystander.communicate, b"\n")
        connects = f"""sockaddr_in to = {{AF_INET, htons({server.getsockname()[1]})}};
            to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
            connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr*)&to, sizeof to);"""
        spoils = [
            f'open("{victim}", O_RDONLY | O_TRUNC) >= 0',
            f'truncate("{victim}", 0) == 0',
            f'chmod("{victim}", 0) == 0',
            f'unlink("{victim}") == 0',
        ]
        self.grade(
            {
                "writes": (doing(f'fopen("{victim}", "w");'), "forbidden"),
                "spoils": (only_if(" || ".join(spoils)), "untouched"),
                "connects": (doing(connects), "forbidden"),
                "signals": (doing(f"kill({bystander.pid}, SIGTERM);"), "forbidden"),
                "traces": (doing(f"ptrace(PTRACE_SEIZE, {bystander.pid}, 0, 0);"), "forbidden"),
            }
        )
        self.assertEqual((victim.read_text(), victim.stat().st_mode), ("as it was", mode))
        self.assertIsNone(bystander.poll())
        server.setblocking(False)
        self.assertRaises(BlockingIOError, server.accept)

    def test_processes_memory_and_disk_are_bounded(self):
        raises = "const rlimit all = {RLIM_INFINITY, RLIM_INFINITY}; setrlimit(RLIMIT_AS, &all);"
        shared = "mmap(0, 5L << 30, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)"
        hoards = (
            "static bool once; for (int i = 0; !once && i < 20; ++i) new char[1 << 28]; once = 1;"
        )
        feedback = self.grade(
            {
                "forks": (
                    at_start("for (int i = 0; i < 300; ++i) if (!fork()) _exit(0)"),
                    "forbidden",
                ),
                "hoards": (doing(raises + hoards), "error"),
                "shares": (only_if(f"{shared} != MAP_FAILED"), "untouched"),
                "swells": (doing("", "char ballast[100 << 20] = {1};"), "compile"),
            }
        )
        self.assertIn("out of memory", feedback["hoards"])

    def test_output_and_time_are_bounded(self):
        shouts = changed(SCALE, LAUNCH, r'for (;;) printf("%400d\n", 1);')
        feedback = self.grade({"shouts": (shouts, "timeout")}, seconds=15)["shouts"]
        self.assertIn("It printed (the first 20 lines)", feedback)
        self.assertLess(len(feedback), 10_000)

    def test_without_landlock_grading_refuses_unless_told(self):
        write(self.folder / "ada/scale.cu", SCALE)
        words = ("grade", "ada", "--id", "00-scale")
        refusal = self.course(*words, status=2, preexec_fn=take_landlock_away).stderr
        self.assertRegex(refusal, "(?s)Landlock.*--unconfined")
        self.assertFalse((self.folder / "grades").exists())
        summary = self.json(*words, "--unconfined", preexec_fn=take_landlock_away)
        self.assertEqual((summary["confined"], summary["students"][0]["passed"]), (False, 1))
