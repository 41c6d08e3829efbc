"""Checks the operation against finite differences and against PyTorch, and times it on a GPU."""

import argparse
import json
import statistics
import sys
from collections.abc import Callable

import torch
from torch import Tensor

from tools.pytorch.operation import gated_gelu, kernels

Operation = Callable[[Tensor, Tensor], Tensor]
TIMED_SHAPE = (16384, 3072)  # 16 texts of 1,024 tokens, in GPT-2's MLP


def say(text: str) -> None:
    print(text, file=sys.stderr)


def pytorchs_own(gate: Tensor, value: Tensor) -> Tensor:
    return torch.nn.functional.gelu(gate, approximate="tanh") * value


def drawn(shape: tuple[int, int], dtype: torch.dtype, device: str) -> list[Tensor]:
    return [torch.randn(shape, dtype=dtype, device=device, requires_grad=True) for _ in range(2)]


def both_passes(operation: Operation, inputs: list[Tensor], d_out: Tensor) -> list[Tensor]:
    out = operation(*inputs)
    return [out, *torch.autograd.grad(out, inputs, d_out)]


def check(shape: tuple[int, int], device: str) -> float:
    """Raises if either check fails. Returns the largest difference from PyTorch."""
    # [region check]
    torch.autograd.gradcheck(gated_gelu, drawn((3, 7), torch.float64, device))

    inputs, d_out = drawn(shape, torch.float32, device), torch.randn(shape, device=device)
    ours = both_passes(gated_gelu, inputs, d_out)
    theirs = both_passes(pytorchs_own, inputs, d_out)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
    # [endregion]
    return max((a - b).abs().max().item() for a, b in zip(ours, theirs, strict=True))


def milliseconds(job: Callable[[], object]) -> float:
    """Ten at a time, so that Python prepares each launch while the GPU runs the one before."""
    times = []
    for _ in range(12):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(10):
            job()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 10)
    return statistics.median(times[1:])  # the first warms up


def time_one(version: str, operation: Operation) -> dict[str, object]:
    inputs = drawn(TIMED_SHAPE, torch.float32, "cuda")
    d_out = torch.randn(TIMED_SHAPE, device="cuda")
    ms = milliseconds(lambda: both_passes(operation, inputs, d_out))
    say(f"  {version:8} {ms:.3f} ms")
    return {"name": version, "version": version, "ms": ms}


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.pytorch", description=__doc__)
    parser.add_argument("--json", action="store_true", help="also print one JSON object")
    arguments = parser.parse_args()

    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    where = torch.cuda.get_device_name() if on_gpu else "the emulator"
    say(f"Compiling the kernels for {where}")
    try:
        most = check(TIMED_SHAPE if on_gpu else (5, 131), device)
    finally:  # a finding of the checker may be why the values were wrong
        faultless = on_gpu or kernels(device).close()
    if not faultless:
        return 1
    say(f"\ngated_gelu in PyTorch {torch.__version__}, on {where}")
    say("  gradcheck passes, in double")
    say(f"  in float, the result and both gradients differ from PyTorch's by {most:.1e} at most")

    timings = []
    if on_gpu:
        say(f"\nForward and backward, for {TIMED_SHAPE[0]:,} tokens of width {TIMED_SHAPE[1]:,}")
        timings = [time_one("yours", gated_gelu), time_one("PyTorch", pytorchs_own)]
    if arguments.json:
        print(json.dumps({"torch": torch.__version__, "device": where, "timings": timings}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
