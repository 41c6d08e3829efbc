"""Runs the kernels on CPU tensors, in one `./course emulate` that lasts as long as it is needed."""

import ctypes
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from tools.pytorch import HERE, KERNELS

if TYPE_CHECKING:
    from torch import Tensor

EMULATE = (str(HERE.parents[1] / "course"), "emulate")


class Emulator:
    def __init__(self, kernels: Path = KERNELS, emulate: tuple[str, ...] = EMULATE) -> None:
        self.folder = tempfile.TemporaryDirectory()
        sources = [str(kernels), str(HERE / "emulator.cu"), "-I", str(HERE)]
        self.process = subprocess.Popen(
            [*emulate, *sources, "--check", "all", "--time-limit", "0", "--", self.folder.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def launch(self, name: str, outputs: "list[Tensor]", inputs: "list[Tensor]") -> None:
        assert self.process.stdin and self.process.stdout
        files = [Path(self.folder.name, str(i)) for i in range(len(outputs) + len(inputs))]
        for file, tensor in zip(files, outputs + inputs, strict=True):
            file.write_bytes(ctypes.string_at(tensor.data_ptr(), tensor.nbytes))

        first = inputs[0]
        sizes = math.prod(first.shape[:-1]), math.prod(first.shape[-1:])
        request = name, first.element_size(), len(outputs), len(inputs), *sizes
        print(*request, file=self.process.stdin, flush=True)
        while (line := self.process.stdout.readline()) != "launched\n":
            if not line:
                raise RuntimeError("the emulator has stopped, and says why above")
            print(line, end="", file=sys.stderr)  # a kernel's printf, or a finding

        for file, tensor in zip(files, outputs, strict=False):
            ctypes.memmove(tensor.data_ptr(), file.read_bytes(), tensor.nbytes)

    def close(self) -> bool:
        """Prints the checker's verdict, and returns whether it found nothing."""
        print(self.process.communicate()[0], end="", file=sys.stderr)
        self.folder.cleanup()
        return self.process.returncode == 0
