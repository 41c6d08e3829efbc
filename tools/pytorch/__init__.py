"""A kernel of your own as a PyTorch operation. docs/05_gpt_mini/into-pytorch.md explains it."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNELS = HERE / "gated_gelu.cu"
