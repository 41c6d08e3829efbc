"""`gated_gelu(gate, value)`: an operation of PyTorch that runs the kernels of gated_gelu.cu."""

from functools import cache
from typing import Any

import torch
from torch import Tensor

from tools.pytorch.emulator import Emulator
from tools.pytorch.gpu import Gpu


@cache
def kernels(device: str) -> Any:
    """Compiled when they are first needed."""
    return {"cuda": Gpu, "cpu": Emulator}[device]()


# [region run]
def run(name: str, outputs: int, *inputs: Tensor) -> list[Tensor]:
    first = inputs[0]
    if first.dtype not in (torch.float32, torch.float64):
        raise TypeError(f"the kernels take float32 or float64, not {first.dtype}")
    if len({(tensor.shape, tensor.dtype, tensor.device) for tensor in inputs}) > 1:
        raise ValueError("the tensors must have one shape, one type and one device")

    results = [first.new_empty(first.shape) for _ in range(outputs)]
    kernels(first.device.type).launch(name, results, [tensor.contiguous() for tensor in inputs])
    return results


# [endregion]


# [region operation]
@torch.library.custom_op("popcorn::gated_gelu", mutates_args=())
def gated_gelu(gate: Tensor, value: Tensor) -> Tensor:
    return run("forward", 1, gate, value)[0]


@torch.library.custom_op("popcorn::gated_gelu_backward", mutates_args=())
def gated_gelu_backward(d_out: Tensor, gate: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    d_gate, d_value = run("backward", 2, d_out, gate, value)
    return d_gate, d_value


def save(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor, Tensor]:
    return gated_gelu_backward(d_out, *ctx.saved_tensors)


gated_gelu.register_autograd(backward, setup_context=save)

# Only the shapes of the results, for torch.compile.
gated_gelu.register_fake(lambda gate, value: gate.new_empty(gate.shape))
gated_gelu_backward.register_fake(
    lambda d_out, gate, value: (gate.new_empty(gate.shape), gate.new_empty(gate.shape))
)
# [endregion]
