"""./course doctor, on machines that are made of small scripts."""

from tools.setup.tests.machine import Machine


class Doctor(Machine):
    def setUp(self):
        super().setUp()
        self.driver()
        self.toolkit()

    def assert_ready(self, *words, **settings):
        done = self.run_course("doctor", **settings)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        for word in words:
            self.assertIn(word, done.stdout)

    def assert_problem(self, *words, **settings):
        done = self.run_course("doctor", **settings)
        self.assertEqual((done.returncode, done.stderr), (1, ""), done.stdout)
        for word in words:
            self.assertIn(word, done.stdout.partition("PROBLEM")[2])

    def test_minor_versions_are_compatible(self):
        self.driver(cuda="CUDA Version: 12.2")
        self.toolkit("12.6")
        self.assert_ready("RTX 4090, sm_89, 24564 MiB")

    def test_a_machine_without_a_gpu_is_ready(self):
        self.remove("nvidia-smi")
        self.assert_ready("ok       CUDA Toolkit 13.0", "absent   NVIDIA driver")
        self.remove("nvcc")
        self.assert_ready("absent   CUDA Toolkit")

    def test_a_gpu_but_no_toolkit(self):
        self.remove("nvcc")
        self.assert_problem("there is a GPU, but no CUDA Toolkit")

    def test_nvcc_off_the_path(self):
        self.remove("nvcc")
        self.toolkit("12.8", place="usr/local/cuda/bin")
        self.toolkit("12.9", place="module/bin")
        self.assert_ready("Toolkit 12.8")
        self.assert_ready("Toolkit 12.9", CUDA_HOME=f"{self.folder}/module")
        self.assert_ready("Toolkit 12.9", CUDACXX=f"{self.folder}/module/bin/nvcc")

    def test_an_old_driver_in_either_wording(self):
        for wording in ("CUDA Version: 12.4", "KMD Version: 610.43     CUDA UMD Version: 12.4"):
            self.driver(cuda=wording)
            self.assert_problem("supports CUDA 12.4", "toolkit is 13.0", "update the driver")

    def test_a_driver_that_does_not_answer(self):
        self.install("nvidia-smi", "echo 'Driver/library version mismatch'; exit 18")
        self.assert_problem("does not answer: Driver/library version mismatch", "restart")

    def test_values_that_nvidia_smi_does_not_know(self):
        self.driver("GB10, [N/A], 9.0")
        self.assert_ready("GB10, sm_90\n")
        self.driver("A100, 40960, [N/A]", cuda="CUDA Version: N/A")
        self.assert_problem("names no CUDA version", "compute capability of the A100")

    def test_a_jetson_whose_driver_names_no_version(self):
        self.driver("Orin (nvgpu), [N/A], 8.9", cuda="CUDA Version: N/A")
        self.assert_ready("a Jetson's driver", "Orin (nvgpu), sm_89")
        self.driver("Orin (nvgpu), [N/A], [N/A]", cuda="CUDA Version: N/A")
        self.assert_ready("a Jetson's driver", "CUDAARCHS=87")

    def test_an_nvidia_smi_that_has_no_column_for_the_capability(self):
        self.driver("Tesla T4, 15360", cuda="CUDA Version: 11.4")
        self.assert_problem("CUDA 11.4, and the course needs 12", "capability of the Tesla T4")

    def test_an_old_gpu(self):
        self.driver("GTX 1080, 8192, 6.1")
        self.assert_problem("sm_61", "sm_75", "--device cpu")

    def test_a_gpu_newer_than_the_toolkit(self):
        self.driver("RTX 5090, 32607, 12.0")
        self.toolkit("12.4")
        self.assert_problem("12.4", "sm_120", "newer toolkit")

    def test_an_old_or_broken_toolkit(self):
        self.toolkit("11.5")
        self.assert_problem("11.5", "older than 12")
        self.install("nvcc", "exit 127")
        self.assert_problem("does not tell its version")

    def test_a_host_compiler_that_nvcc_refuses_and_the_way_out(self):
        self.toolkit(only_with="g++-13")
        self.assert_problem("13.0", "g++ 14.2", "CUDAHOSTCXX", "unsupported GNU version")
        self.assert_ready(CUDAHOSTCXX="g++-13")

    def test_hidden_gpus(self):
        for value in ("", "-1"):
            self.assert_problem("hides every GPU", CUDA_VISIBLE_DEVICES=value)
        self.assert_ready(CUDA_VISIBLE_DEVICES="0")

    def test_wsl_also_in_a_shell_that_was_not_told_so(self):
        self.assert_ready("never install a Linux driver", WSL_DISTRO_NAME="Ubuntu")
        self.remove("nvidia-smi")
        self.driver(place="usr/lib/wsl/lib")
        self.install("uname", "echo 5.15.167.4-microsoft-standard-WSL2")
        self.assert_ready("never install a Linux driver", "RTX 4090")

    def test_missing_tools(self):
        self.assert_ready("g++ 14.2", CXX="env g++")
        self.install("cmake", "echo cmake version 3.16.3")
        self.remove("c++")
        self.remove("git")
        self.assert_problem("no C++ compiler", "3.16 is older than 3.22", "no git to download")
