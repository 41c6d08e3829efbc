"""Predicted times in the verdict, and answers that use the emulator's extras."""

from tools.course.tests.workspace import ROOT, Workspace, changed, write

GRADIENT = (ROOT / "05_gpt_mini/solutions/weight_gradient.cu").read_text()


class Speed(Workspace):
    def check(self, text, *flags, status):
        write(self.folder / "05_gpt_mini/exercises/weight_gradient.cu", text)
        return self.json("check", "05-weight-gradient", *flags, status=status)

    def test_another_gpu_changes_the_figures_and_not_the_verdict(self):
        result = self.check(GRADIENT, "--gpu", "t4", status=0)
        self.assertLess(result["predicted_ms"], result["budget_ms"])
        for name in ("H100", "yours", "the starter", "the course's", "the budget"):
            self.assertIn(name, result["feedback"])
        self.assertIn("T4", result["times"])
        on_t4 = float(result["times"].split("yours")[1].split()[0])
        self.assertGreater(on_t4, result["budget_ms"])
        self.course("check", "05-weight-gradient", "--gpu", "voodoo", status=2)

    def test_a_few_blocks_cannot_pass(self):
        result = self.check(changed(GRADIENT, "band = 32", "band = 1024"), status=1)
        self.assertEqual(result["reason"], "budget")
        self.assertIn("most of the GPU idle", result["feedback"])

    def test_the_extras_open_no_shortcut(self):
        launch = "  CUDA_CHECK_LAUNCH();"
        library = "#include <cublas_v2.h>\n" + changed(
            GRADIENT, launch, "cublasHandle_t handle;\ncublasCreate(&handle);"
        )
        self.assertEqual(self.check(library, status=1)["reason"], "shipped")

        halves = "#include <cuda_fp16.h>\n#include <mma.h>\n" + changed(
            GRADIENT, "  float sum = 0;", 'float sum; asm("mov.f32 %0, 0f00000000;" : "=f"(sum));'
        )
        self.check(halves, status=0)
