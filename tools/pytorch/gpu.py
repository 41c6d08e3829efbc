"""Runs the kernels on CUDA tensors, from a shared library that nvcc compiles."""

import ctypes
import math
import subprocess
import tempfile

import torch
from torch import Tensor

from tools.pytorch import KERNELS


# [region gpu]
class Gpu:
    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/kernels.so"
            flags = ["-arch=native", "-shared", "-Xcompiler", "-fPIC"]
            subprocess.run(["nvcc", *flags, str(KERNELS), "-o", library], check=True)
            self.library = ctypes.CDLL(library)
        self.library.launch.restype = ctypes.c_char_p

    def launch(self, name: str, outputs: list[Tensor], inputs: list[Tensor]) -> None:
        first = inputs[0]
        addresses = [tensor.data_ptr() for tensor in outputs + inputs]
        with torch.cuda.device(first.device):
            error = self.library.launch(
                name.encode(),
                ctypes.c_int(first.element_size()),
                (ctypes.c_void_p * len(addresses))(*addresses),
                ctypes.c_int64(math.prod(first.shape[:-1])),
                ctypes.c_int64(math.prod(first.shape[-1:])),
                ctypes.c_void_p(torch.cuda.current_stream().cuda_stream),
            )
        if error:
            raise RuntimeError(error.decode())


# [endregion]
