"""Single operations, on the shapes that the stages' `bench` commands use."""

from functools import partial

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from tools.peers import Rows, on_gpu, row


def embedding() -> Rows:
    vocabulary, width, tokens = 50_257, 768, 65_536
    table = torch.randn(vocabulary, width, device="cuda")
    gradient = torch.randn(tokens, width, device="cuda")
    zipf = torch.arange(1.0, vocabulary + 1, device="cuda").reciprocal()
    ids = zipf.multinomial(tokens, replacement=True)
    yield row("lookup", "PyTorch", on_gpu(lambda: functional.embedding(ids, table), calls=5))
    for version, repeatable in (("PyTorch, repeatable", True), ("PyTorch, atomic", False)):
        torch.use_deterministic_algorithms(repeatable)
        ms = on_gpu(lambda: table.index_add_(0, ids, gradient, alpha=-1e-6), calls=5)
        yield row("update", version, ms)


def matmul() -> Rows:
    for name, dtype in (("fp32", torch.float32), ("bf16", torch.bfloat16)):
        a, b = torch.randn(2, 4096, 4096, device="cuda", dtype=dtype)
        yield row(f"matmul in {name}", "cuBLAS", on_gpu(partial(torch.mm, a, b)), flops=2 * 4096**3)


def lstm_milliseconds(batch: int, width: int, dtype: torch.dtype) -> float:
    layer = torch.nn.LSTM(width, width, device="cuda", dtype=dtype)
    x = torch.randn(256, batch, width, device="cuda", dtype=dtype, requires_grad=True)
    gradient = torch.randn_like(x)
    return on_gpu(lambda: layer(x)[0].backward(gradient))


def lstm() -> Rows:
    torch.backends.cudnn.allow_tf32 = False  # so that fp32 means fp32, as it does in the course
    for batch, width, bits in ((1, 128, 32), (64, 256, 32), (64, 512, 16)):
        ms = lstm_milliseconds(batch, width, torch.float32 if bits == 32 else torch.float16)
        yield row(f"LSTM {batch} x {width}, {bits} bits", "cuDNN through PyTorch", ms)


def attention_with(dtype: torch.dtype, backends: dict[str, SDPBackend]) -> Rows:
    shape = (32, 12, 1024, 64)
    inputs = [torch.randn(shape, device="cuda").to(dtype).requires_grad_() for _ in range(3)]
    gradient = torch.randn_like(inputs[0])
    forward = partial(functional.scaled_dot_product_attention, *inputs, is_causal=True)
    for version, backend in backends.items():
        with sdpa_kernel(backend):
            backward = partial(torch.autograd.grad, forward(), inputs, gradient, retain_graph=True)
            times = {"forward": on_gpu(forward, 9, 10), "backward": on_gpu(backward, 9, 10)}
        yield from (row(f"attention {name}", version, ms) for name, ms in times.items())


def attention() -> Rows:
    backends = {"FlashAttention-2": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}
    return attention_with(torch.bfloat16, backends)


def attention_for_t4() -> Rows:
    """The one tuned attention that PyTorch has for sm_75."""
    return attention_with(torch.float16, {"memory-efficient": SDPBackend.EFFICIENT_ATTENTION})
