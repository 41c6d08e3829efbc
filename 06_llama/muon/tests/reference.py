"""Muon in PyTorch: three steps of a small table of parameters, from given gradients."""

import torch

from common.support.testing.golden import write_golden

LR, MUON_LR, EMBEDDING_LR, MOMENTUM, DECAY, CLIP = 0.01, 0.2, 0.05, 0.9, 0.1, 4.0
SHAPES = {
    "embedding": (5, 6),
    "qkv": (10, 3 * 4),  # [inputs, outputs]; the other matrices are [outputs, inputs]
    "gain": (7,),
    "up": (20, 6),
    "down": (6, 20),
    "head": (5, 6),
}


def orthogonalise(x: torch.Tensor) -> torch.Tensor:
    """From the singular values, so that it shares no arithmetic with the matmuls it checks."""
    u, s, vt = torch.linalg.svd(x / (x.norm() + 1e-7), full_matrices=False)
    for _ in range(5):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    return (u * s) @ vt


def matrices(table: dict[str, torch.Tensor]) -> list[torch.Tensor]:
    return [*table["qkv"].T.chunk(3), table["up"], table["down"]]


def muon_step(weight: torch.Tensor, mean: torch.Tensor, gradient: torch.Tensor) -> None:
    mean.lerp_(gradient, 1 - MOMENTUM)
    gain = max(1, weight.size(0) / weight.size(1)) ** 0.5
    weight -= MUON_LR * (gain * orthogonalise(gradient.lerp(mean, MOMENTUM)) + DECAY * weight)


def three_steps() -> None:
    start = {name: torch.randn(shape).double() for name, shape in SHAPES.items()}
    table = {name: weight.clone() for name, weight in start.items()}
    means = [torch.zeros_like(matrix) for matrix in matrices(table)]
    adamw = torch.optim.AdamW(
        [
            {"params": [table["embedding"]], "lr": EMBEDDING_LR},
            {"params": [table["head"]]},
            {"params": [table["gain"]], "weight_decay": 0.0},
        ],
        lr=LR,
        weight_decay=DECAY,
    )
    copies = [matrix.clone() for matrix in matrices(table)]
    theirs = torch.optim.Muon(copies, lr=MUON_LR, momentum=MOMENTUM, weight_decay=DECAY)

    arrays = dict(start)
    for step, size in enumerate((1.0, 0.1, 0.15)):  # only the first is clipped
        gradients = {name: size * torch.randn(shape).double() for name, shape in SHAPES.items()}
        for name, gradient in gradients.items():
            arrays[f"d_{name}.{step}"] = gradient.clone()
            table[name].grad = gradient
        torch.nn.utils.clip_grad_norm_(table.values(), CLIP)
        adamw.step()
        for weight, copy, mean, gradient in zip(
            matrices(table), copies, means, matrices(gradients), strict=True
        ):
            muon_step(weight, mean, gradient)
            copy.grad = gradient.clone()
        theirs.step()

    # PyTorch's own Muon iterates in bf16, so it can confirm only the first two digits.
    for ours, copy, first in zip(matrices(table), copies, matrices(start), strict=True):
        assert (ours - copy).norm() < 0.03 * (ours - first).norm()
    arrays |= {f"change.{name}": table[name] - start[name] for name in SHAPES}
    write_golden(__file__, "three_steps", arrays)


if __name__ == "__main__":
    torch.manual_seed(0)
    three_steps()
