"""Whole training steps."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tools.peers import Rows, on_gpu, on_host, row
from tools.peers.gpt import Gpt, Graphed, Trainer
from tools.peers.llama import Llama, MuonTrainer, Sizes

# Modes of torch.compile. The second leaves out PyTorch's graphs, since Graphed records the step.
DEFAULT, AUTOTUNED = "default", "max-autotune-no-cudagraphs"
NAMES = {DEFAULT: "torch.compile", AUTOTUNED: "torch.compile with max-autotune"}
GRAPHED = {mode: f"{name} in one CUDA graph" for mode, name in NAMES.items()}
CHARACTERS = 65  # in Tiny Shakespeare


def gpt2_steps(mode: str, dtype: torch.dtype, attention: SDPBackend) -> Rows:
    torch.cuda.reset_peak_memory_stats()
    trainer = Trainer(Gpt(50_304, 1024, 12, 12, 768).cuda(), 0.95, mode, dtype)
    ids, targets = (torch.randint(50_257, (32, 1024), device="cuda") for _ in range(2))
    with sdpa_kernel(attention):
        ms = on_gpu(lambda: trainer.step(ids, targets), runs=30)
    yield row("GPT-2 step", NAMES[mode], ms, peak_bytes=torch.cuda.max_memory_allocated())

    trainer = Trainer(Gpt(50_304, 1024, 12, 12, 768).cuda(), 0.95, mode, dtype)
    graphed = Graphed(trainer.step, 32, 1024)
    with sdpa_kernel(attention):
        ms = on_gpu(lambda: graphed.step(ids, targets), runs=30)
    yield row("GPT-2 step", GRAPHED[mode], ms)


def gpt2_step(mode: str = DEFAULT) -> Rows:
    """With the vocabulary padded and cuDNN's attention: the fastest of PyTorch's usual set-ups."""
    return gpt2_steps(mode, torch.bfloat16, SDPBackend.CUDNN_ATTENTION)


def gpt2_step_for_t4() -> Rows:
    """What PyTorch gives a T4: fp16 with loss scaling, and its memory-efficient attention."""
    return gpt2_steps(DEFAULT, torch.float16, SDPBackend.EFFICIENT_ATTENTION)


def gpt2_step_on_cpu() -> Rows:
    trainer = Trainer(Gpt(50_257, 1024, 12, 12, 768), 0.95, DEFAULT)
    ids, targets = torch.randint(50_257, (2, 4, 64))
    yield row(
        "GPT-2 step on the CPU", "PyTorch", on_host(lambda: trainer.step(ids, targets)), "cpu"
    )


def learning_rate(step: int) -> float:
    if step < 100:
        return 1e-3 * (step + 1) / 100
    return 1e-4 + 9e-4 * (1 + math.cos(math.pi * (step - 100) / 4900)) / 2


def on_shakespeare(
    preset: str,
    mode: str,
    model: Gpt | Llama,
    step: Callable[[Tensor, Tensor], None],
    before: Callable[[int], object],
    steps: int,
) -> Rows:
    """By characters, in batches of 64 × 256. The steps that compile and record are not counted."""
    text = (Path(os.environ.get("POP_DATA", "data")) / "tinyshakespeare.txt").read_bytes()
    _, ids = torch.tensor(list(text), device="cuda").unique(return_inverse=True)
    train, held_out = ids.tensor_split([len(ids) * 9 // 10])
    windows = train.unfold(0, 257, 1)
    graphed = Graphed(step, batch=64, length=256)

    def split(batch: Tensor) -> tuple[Tensor, Tensor]:
        return batch[:, :-1], batch[:, 1:]

    def seconds_for(numbers: range) -> float:
        start = time.perf_counter()
        for number in numbers:
            batch = windows[torch.randint(len(windows), (64,), device="cuda")]
            before(number)
            graphed.step(*split(batch))
        torch.cuda.synchronize()
        return time.perf_counter() - start

    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        compiling = seconds_for(range(graphed.WARM_UP_STEPS))
        stepping = seconds_for(range(graphed.WARM_UP_STEPS, steps))
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        loss = model.eval()(*split(held_out.unfold(0, 257, 256))).item()
    yield row(
        f"preset {preset}", GRAPHED[mode], 1e3 * stepping, val_loss=loss, compile_seconds=compiling
    )


def mini(mode: str = DEFAULT) -> Rows:
    model = Gpt(CHARACTERS, 256, 6, 6, 384, dropout=0.2).cuda()
    trainer = Trainer(model, 0.99, mode)
    return on_shakespeare(
        "mini",
        mode,
        model,
        trainer.step,
        lambda n: trainer.learning_rate.fill_(learning_rate(n)),
        1500,
    )


def speedrun(mode: str = DEFAULT) -> Rows:
    sizes = Sizes(CHARACTERS, 256, 4, 2, 2, 128, 352, dropout=0.03, speedrun=True)
    model = Llama(sizes).cuda()
    trainer = MuonTrainer(model, mode)
    return on_shakespeare(
        "speedrun",
        mode,
        model,
        trainer.step,
        lambda n: trainer.follow(min(1, (450 - n) / 225)),
        450,
    )


def smollm2_step(mode: str = DEFAULT) -> Rows:
    """A model of SmolLM2-135M's shape, with cuDNN's attention."""
    trainer = Trainer(Llama(Sizes(49_152, 1024, 30, 9, 3, 576, 1536)).cuda(), 0.95, mode)
    graphed = Graphed(trainer.step, 32, 1024)
    ids, targets = (torch.randint(49_152, (32, 1024), device="cuda") for _ in range(2))
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        ms = on_gpu(lambda: graphed.step(ids, targets), runs=15)
    yield row("SmolLM2 step", GRAPHED[mode], ms)
