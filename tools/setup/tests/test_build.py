"""What ./course installs, configures, builds and starts, with a CMake that only takes notes."""

import os

from tools.setup.tests.machine import Machine, write_script


class Build(Machine):
    def setUp(self):
        super().setUp()
        self.build = self.course / "build"
        self.install(
            "cmake",
            f"""cd "{self.build}"
            [ "$1" = -S ] && [ ! -f CMakeCache.txt ] && printf 'afresh ' >>notes
            echo "$* host=$CUDAHOSTCXX" >>notes
            : >CMakeCache.txt
            [ -z "$FAIL" ] || {{ echo "CMake Error: $FAIL"; exit 1; }}""",
        )
        for name in ("00_popcorn", "00_popcorn-checked", "00_popcorn-ladders"):
            write_script(self.build / "bin" / name, f'echo "{name} $* ($POP_NO_GPU)"')

    def calls(self, *words, **settings):
        """What the command asks of CMake."""
        (self.build / "notes").write_text("")
        done = self.run_course(*words or ["build"], **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        return (self.build / "notes").read_text()

    def test_with_no_gpu_only_the_emulators_program_is_built_and_is_told_why(self):
        self.toolkit()
        self.assertIn("--target 00_popcorn-checked host", self.calls("run", "0"))
        said = self.run_course("run", "00", "--n", "5").stdout
        self.assertEqual(said, "00_popcorn-checked --n 5 (no NVIDIA driver is installed)\n")
        self.driver()
        self.assertEqual(self.run_course("run", "00").stdout, "00_popcorn  ()\n")
        self.remove("nvcc")
        self.assertIn("(the CUDA Toolkit is not installed", self.run_course("run", "00").stdout)

    def test_the_tuned_kernels_are_built_for_the_emulator_only_when_asked_for(self):
        for words in ("bench", "--device emulated --max-sm 75", "--kernels=fast --device=emulated"):
            self.assertIn(
                "--target 00_popcorn-ladders host", self.calls("run", "0", *words.split())
            )
        for words in ("--device emulated", "bench --device cpu", "bench --kernels plain"):
            self.assertNotIn("ladders", self.calls("run", "0", *words.split()))

    def test_with_a_gpu_bench_builds_them_too_unless_it_is_to_predict_nothing(self):
        self.toolkit()
        self.driver()
        self.assertIn("00_popcorn-checked 00_popcorn-ladders", self.calls("run", "0", "bench"))
        self.assertNotIn("ladders", self.calls("run", "0", "bench", "--gpu=none"))

    def test_calibrate_builds_nothing_until_it_has_a_gpu_and_a_toolkit(self):
        write_script(self.build / "bin/pop-calibrate", 'echo "measuring $*"')
        for lacking, supply in (("NVIDIA driver", self.driver), ("CUDA Toolkit", self.toolkit)):
            done = self.run_course("calibrate")
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, f"there is no GPU to measure: .*{lacking}")
            self.assertFalse((self.build / "notes").exists())
            supply()
        self.assertIn("--target pop-calibrate", self.calls("calibrate"))
        self.assertEqual(self.run_course("calibrate", "--out", "a").stdout, "measuring --out a\n")

    def test_a_toolkit_that_comes_or_changes_after_the_first_build_is_picked_up(self):
        self.calls()
        self.assertNotIn("-S", self.calls())
        for version in ("12.4", "13.0"):
            self.toolkit(version, place="usr/local/cuda/bin")
            self.assertIn("afresh -S", self.calls())
            self.assertNotIn("-S", self.calls())

    def test_also_after_a_configure_that_failed(self):
        self.toolkit("11.5")
        done = self.run_course("build", FAIL="too old")
        self.assertEqual(done.returncode, 1)
        self.assertIn("too old", done.stderr)
        self.toolkit("13.0")
        self.assertIn("afresh -S", self.calls())

    def test_a_gpu_that_comes_or_goes_costs_no_setting(self):
        self.toolkit()
        self.calls()
        self.driver()
        self.assertRegex(self.calls(), "^-S")
        self.remove("nvidia-smi")
        self.assertRegex(self.calls(), "^-S")

    def test_settings_that_are_given_after_the_first_build(self):
        self.toolkit()
        self.calls()
        self.assertIn("-DCMAKE_CUDA_ARCHITECTURES=80;90", self.calls(CUDAARCHS="80;90"))
        self.assertRegex(self.calls(CUDAHOSTCXX="g++-12"), r"^afresh .* host=g\+\+-12")
        self.assertRegex(self.calls(), r"^--build .* host=g\+\+-12")

    def test_build_makes_the_tools_too_unless_they_are_switched_off(self):
        self.assertIn("--target all pop-emulate pop-profile pop-course host", self.calls())
        (self.build / "CMakeCache.txt").write_text("POP_TESTS:BOOL=OFF\n")
        self.assertIn("--target all pop-emulate pop-profile host", self.calls())

    def test_a_pipe_is_told_how_far_a_build_is_but_not_of_every_step(self):
        self.calls()
        self.assertEqual(self.run_course("run", "00").stderr, "")
        self.install("cmake", 'for n in 1 2 3; do echo "[$n/3] Building CXX object $n.o"; done')
        said = self.run_course("run", "00").stderr
        self.assertEqual(said, "Building 00_popcorn-checked: 1 of 3\n")

    def test_bad_arguments_are_refused_before_the_build(self):
        for words in (["run", "07"], ["run", "--json"], ["run", "--mine"], ["popcorn"]):
            self.assertEqual(self.run_course(*words).returncode, 2)
        self.assertFalse((self.build / "notes").exists())

    def test_a_missing_tool_is_named(self):
        self.remove("c++")
        done = self.run_course("build")
        self.assertEqual(done.returncode, 1)
        self.assertIn("please install g++", done.stderr)

    def test_an_optional_package_that_apt_lacks_does_not_hold_up_the_others(self):
        self.remove("c++")
        self.install(
            "apt-get",
            f"""case $* in
            *libcli11*) exit 100 ;;
            *g++*) : >"{self.bin}/c++"; chmod +x "{self.bin}/c++" ;;
            esac""",
        )
        done = self.run_course("build")
        if os.geteuid() == 0:
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("Going on without", done.stderr)
        else:  # with nobody to ask, nothing is installed
            self.assertIn("please install g++", done.stderr)

    def test_skipped_tests_are_not_counted_as_passed(self):
        self.lend("ctest")
        (self.build / "CTestTestfile.cmake").write_text(
            "".join(
                f'add_test({name} /bin/sh -c "exit {status}")\n'
                f"set_tests_properties({name} PROPERTIES SKIP_RETURN_CODE 77)\n"
                for name, status in (("cpu", 0), ("gpu1", 77), ("gpu2", 77), ("wrong", 1))
            )
        )
        done = self.run_course("test")
        self.assertEqual(done.returncode, 1)
        self.assertTrue(done.stdout.endswith("1 passed, 1 failed, 2 skipped\n"), done.stdout)
        self.assertEqual(self.run_course("test", "pu").returncode, 0)
