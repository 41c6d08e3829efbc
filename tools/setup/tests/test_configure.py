"""The real CMake on the course's files. Nothing is compiled but CMake's own probes."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from tools.setup.tests.machine import ROOT, Machine, write_script

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
LIBRARIES = {"doctest": "doctest/doctest", "CLI11": "CLIUtils/CLI11"}
LIBRARIES |= {"nlohmann_json": "nlohmann/json"}
HIDDEN = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in LIBRARIES]


class Project(Machine):
    """The tools are the real ones here, but for what a test puts ahead of them."""

    def setUp(self):
        super().setUp()
        shutil.rmtree(self.bin)
        self.install("nvidia-smi", "exit 9")
        self.install("apt-get", "exit 100")
        self.build = self.folder / "build"
        self.settings = {k: v for k, v in os.environ.items() if not k.startswith(("CUDA", "POP_"))}
        self.settings["PATH"] = f"{self.bin}:{os.environ['PATH']}"
        # To git, GitHub is a folder of this test.
        self.settings["GIT_CONFIG_GLOBAL"] = str(self.folder / "gitconfig")
        self.settings["GIT_ALLOW_PROTOCOL"] = "file"
        (self.folder / "gitconfig").write_text(
            f'[url "file://{self.folder}/github/"]\ninsteadOf = https://github.com/\n'
            "[user]\nname = test\nemail = test@example.invalid\n"
        )

    def call(self, *words, status=0, **settings):
        done = subprocess.run(
            words, env=self.settings | settings, cwd=self.folder, capture_output=True, text=True
        )
        said = " ".join((done.stdout + done.stderr).split())  # CMake wraps its errors
        self.assertEqual(done.returncode, status, said)
        return said

    def configure(self, script, *options, **settings):
        (self.folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.22)\nproject(probe CXX)\n{script}\n"
        )
        return self.call("cmake", "-S", self.folder, "-B", self.build, *options, **settings)

    def commit(self, folder):
        self.call("git", "init", folder)
        self.call("git", "-C", folder, "add", "--all")
        self.call("git", "-C", folder, "commit", "--message", "All")

    def publish_libraries(self):
        tags = {"doctest": "v2.4.12", "CLI11": "v2.5.0", "nlohmann_json": "v3.11.3"}
        for name, repository in LIBRARIES.items():
            folder = self.folder / "github" / f"{repository}.git"
            folder.mkdir(parents=True)
            (folder / "CMakeLists.txt").write_text(
                f"add_library({name} INTERFACE)\nadd_library({name}::{name} ALIAS {name})\n"
            )
            self.commit(folder)
            self.call("git", "-C", folder, "tag", tags[name])


class Toolkit(Project):
    def cuda(self, *options, before="", **settings):
        script = f"""set(POP_CUDA ON)\n{before}\ninclude([[{ROOT}/cmake/cuda.cmake]])
            message(STATUS "hopper=${{POP_HAS_HOPPER}}")"""
        return self.configure(script, *options, **settings) + " "

    def test_a_toolkit_that_does_not_fit_is_named_with_the_way_out(self):
        nvcc = str(self.bin / "nvcc")
        self.toolkit("11.5")
        self.assertRegex(self.cuda(status=1, CUDACXX=nvcc), "11.5 .* older than 12.*POP_CUDA=OFF")
        self.toolkit("12.4", only_with="g++-13")
        self.install("g++-15", "echo 15.1")
        said = self.cuda(status=1, CUDACXX=nvcc, CUDAHOSTCXX="g++-15")
        self.assertRegex(said, r"12.4 cannot compile with g\+\+-15 15.1 .*than 13.*CUDAHOSTCXX")
        self.assertIn("CUDACXX names no program", self.cuda(status=1, CUDACXX=nvcc + "-14"))

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_which_gpus_are_compiled_for(self):
        # One build folder serves all cases, since CMake takes seconds to get to know nvcc.
        tools = self.folder / "cuda/bin"
        hide = "set(CMAKE_FIND_ROOT_PATH /nowhere)\nset(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM ONLY)"
        self.assertIn("not compiled with nvcc", self.cuda(before=hide))

        # Now a toolkit is installed, off the path, which knows three architectures.
        write_script(
            tools / "nvcc",
            f"""[ "$1" = --list-gpu-arch ] || exec "{NVCC}" "$@"
            printf 'compute_%s\\n' 75 86 80""",
        )
        self.settings["CUDA_HOME"] = str(tools.parent)
        self.assertIn("for sm 75 ", self.cuda(CUDAARCHS=""))  # a login node
        for gpus, chosen in (
            (r"8.6\n8.0\n8.6", "86;80"),
            (r"6.1\n8.0", "80"),
            ("6.1", "75"),
            ("[N/A]", "75"),
            ("12.0", "86"),
        ):
            self.install("nvidia-smi", f"printf '{gpus}\\n'")
            self.assertIn(f"for sm {chosen} ", self.cuda())

        self.assertIn("for sm 89 ", self.cuda(before="set(CMAKE_CUDA_ARCHITECTURES 89)"))
        self.assertIn("for sm 80 -- hopper=OFF", self.cuda(CUDAARCHS="80"))
        self.assertIn("for sm 80 ", self.cuda())
        said = self.cuda("-DCMAKE_CUDA_ARCHITECTURES=75;90")
        self.assertRegex(said, "for sm 75;90 -- hopper=ON|need CUDA 12.4")

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_a_cudnn_front_end_that_is_too_old_is_named(self):
        headers = self.folder / "include"
        headers.mkdir()
        self.publish_libraries()
        stage = ["cmake", "-S", ROOT / "04_attention", "-B", self.build, "-DPOP_TESTS=OFF"]
        stage += [f"-DPOP_CUDNN_FRONTEND={headers}", "-DPOP_EMULATOR=OFF"]
        stage += ["-DPOP_CUDNN_LIBRARY=cudnn", "-DPOP_NVRTC_LIBRARY=nvrtc"]
        for header in ("cudnn_frontend_version.h", "cudnn_frontend.h"):
            self.assertIn("needs libcudnn 9", self.call(*stage, status=1))
            (headers / header).touch()
        for minor, status in ((9, 1), (12, 1), (13, 0)):
            (headers / "cudnn_frontend_version.h").write_text(
                "#define CUDNN_FRONTEND_MAJOR_VERSION 1\n"
                f"#define CUDNN_FRONTEND_MINOR_VERSION {minor}\n"
            )
            said = self.call(*stage, status=status)
            self.assertEqual(f"front end 1.{minor} is older than 1.13" in said, status == 1, said)


class Processor(Project):
    def test_only_x86_is_compiled_for_the_machine_at_hand(self):
        script = f"""set(CMAKE_SYSTEM_PROCESSOR ${{processor}})
            include([[{ROOT}/cmake/toolchain.cmake]])
            message(STATUS "flags=(${{POP_CPU_FLAGS}})")"""
        cpu = Path("/proc/cpuinfo")
        arm = "-march=armv8.2-a+dotprod" if cpu.exists() and " asimddp" in cpu.read_text() else ""
        for processor, flags in (("x86_64", "-march=native"), ("aarch64", arm), ("arm64", "")):
            options = ("-DPOP_CUDA=OFF", "-UPOP_CPU_FLAGS", f"-Dprocessor={processor}")
            self.assertIn(f"flags=({flags})", self.configure(script, *options))


@unittest.skipUnless(shutil.which("git"), "there is no git")
class Sources(Project):
    def libraries(self, *options, **settings):
        script = f"add_library(pop_flags INTERFACE)\ninclude([[{ROOT}/cmake/dependencies.cmake]])"
        options += (*HIDDEN, "-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON")
        return self.configure(script, *options, **settings)

    def test_the_header_libraries_without_git_without_a_network_and_with_both(self):
        said = self.libraries("-DCMAKE_DISABLE_FIND_PACKAGE_Git=ON", status=1)
        self.assertIn("cannot be downloaded (there is no git). Install doctest-dev", said)
        said = self.libraries("-UCMAKE_DISABLE_FIND_PACKAGE_Git", status=1)
        self.assertRegex(said, r"cannot be downloaded \(fatal: .*SOURCE_DIR_DOCTEST=FOLDER")

        self.publish_libraries()
        copy = shutil.move(self.folder / "github/doctest/doctest.git", self.folder / "by hand")
        self.assertIn(
            "fetching v3.11.3", self.libraries(f"-DFETCHCONTENT_SOURCE_DIR_DOCTEST={copy}")
        )
        shutil.rmtree(self.folder / "github")  # what was fetched once needs no network again
        self.assertNotIn("fetching", self.libraries())

    def test_a_clone_with_crlf_in_a_path_with_spaces_through_a_link_from_another_folder(self):
        origin, clone = self.folder / "origin", self.folder / "my course"
        others = [ROOT / name for name in ("cmake", "common", "llm", "tools")]
        for part in [*ROOT.glob("0[0-9]_*"), *others]:
            ignore = shutil.ignore_patterns("golden", "__pycache__")
            shutil.copytree(part, origin / part.name, ignore=ignore)
        for name in ("course", "CMakeLists.txt", ".gitattributes", "LICENSE"):
            shutil.copy(ROOT / name, origin)
        self.commit(origin)
        self.call("git", "clone", "--config", "core.autocrlf=true", origin, clone)
        self.assertNotIn("w/crlf", self.call("git", "-C", clone, "ls-files", "--eol"))

        self.publish_libraries()
        (clone / "env/include").mkdir(parents=True)  # an optional library inside the checkout
        (clone / "env/include/pcre2.h").touch()
        (self.bin / "course").symlink_to(clone / "course")
        self.install("cmake", f'[ "$1" = --build ] || exec "{shutil.which("cmake")}" "$@"')
        options = " ".join([*HIDDEN, "-DPOP_CUDA=OFF", "-DPOP_USE_MPI=OFF"])
        self.call("course", "build", POP_CMAKE_OPTIONS=options, CMAKE_PREFIX_PATH=f"{clone}/env")

        commands = json.loads((clone / "build/compile_commands.json").read_text())
        self.assertIn(clone / "00_popcorn/main.cpp", [Path(entry["file"]) for entry in commands])
