"""A Llama, and a step with Muon, as a PyTorch user who cares about speed would write them.

As in ours, q, k and v share a matmul, and so do the gate and the up. On a GPU the stream is kept in
16 bits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_SIZE = 64


@dataclass
class Sizes:
    vocabulary: int
    context: int
    layers: int
    heads: int
    kv_heads: int
    width: int
    inner: int
    dropout: float = 0
    speedrun: bool = False  # normed queries and keys, an untied head, and zeros to start from


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        rrms = torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-5)
        return (wide * rrms * self.weight).type_as(x)


def rope(x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cosines - b * sines, a * sines + b * cosines], dim=-1).type_as(x)


class Block(nn.Module):
    """Takes and returns the stream and the branch that is about to join it, so that each addition
    is compiled with the norm that follows."""

    def __init__(self, n: Sizes) -> None:
        super().__init__()
        self.heads = [n.heads, n.kv_heads, n.kv_heads]
        self.dropout = nn.Dropout(n.dropout)
        self.norm_1, self.norm_2 = RmsNorm(n.width), RmsNorm(n.width)
        self.q_norm = RmsNorm(HEAD_SIZE) if n.speedrun else nn.Identity()
        self.k_norm = RmsNorm(HEAD_SIZE) if n.speedrun else nn.Identity()
        self.qkv = nn.Linear(n.width, sum(self.heads) * HEAD_SIZE, bias=False)
        self.projection = nn.Linear(n.heads * HEAD_SIZE, n.width, bias=False)
        self.gate_up = nn.Linear(n.width, 2 * n.inner, bias=False)
        self.down = nn.Linear(n.inner, n.width, bias=False)
        for last in (self.projection, self.down):
            nn.init.normal_(last.weight, std=0 if n.speedrun else 0.02 * (2 * n.layers) ** -0.5)

    def forward(self, x: Tensor, branch: Tensor, *angles: Tensor) -> tuple[Tensor, Tensor]:
        x = x + branch
        q, k, v = self.qkv(self.norm_1(x)).unflatten(-1, (-1, HEAD_SIZE)).split(self.heads, dim=2)
        q, k = rope(self.q_norm(q), *angles), rope(self.k_norm(k), *angles)
        mixed = functional.scaled_dot_product_attention(
            q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=True, enable_gqa=True
        )
        x = x + self.dropout(self.projection(mixed.transpose(1, 2).flatten(2)))
        gate, up = self.gate_up(self.norm_2(x)).chunk(2, dim=-1)
        return x, self.dropout(self.down(functional.silu(gate) * up))


class Loss(nn.Module):
    def __init__(self, head: nn.Parameter) -> None:
        super().__init__()
        self.norm, self.head = RmsNorm(head.shape[1]), head

    def forward(self, x: Tensor, branch: Tensor, targets: Tensor) -> Tensor:
        logits = functional.linear(self.norm(x + branch), self.head)
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


class Llama(nn.Module):
    def __init__(self, n: Sizes) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.randn(n.vocabulary, n.width) * (1 if n.speedrun else 0.02))
        self.blocks = nn.ModuleList(Block(n) for _ in range(n.layers))
        self.loss = Loss(nn.Parameter(torch.zeros_like(self.tokens)) if n.speedrun else self.tokens)
        frequencies = 10_000 ** -(torch.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
        angles = torch.outer(torch.arange(n.context), frequencies)[:, None]
        self.cosines, self.sines = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(ids, self.tokens)
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        branch = 0 * x
        for block in self.blocks:
            x, branch = block(x, branch, self.cosines, self.sines)
        return self.loss(x, branch, targets)

    def compiled(self, mode: str) -> Callable[[Tensor, Tensor], Tensor]:
        """Block by block: they all share one compilation, which takes seconds and not minutes."""
        for part in [*self.blocks, self.loss]:
            part.compile(mode=mode)
        return self


def orthogonalised(x: Tensor) -> Tensor:
    """Of a batch of matrices."""
    if x.shape[1] > x.shape[2]:
        return orthogonalised(x.mT).mT
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)).bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * (gram @ gram)) @ x
    return x


class MuonTrainer:
    """The optimisers of preset `speedrun`: Muon in batches for the blocks' matrices, and AdamW."""

    MUON_LR, EMBEDDING_LR, OTHER_LR = 0.05, 0.1, 0.006
    DECAY = 0.25
    PARTS = (("qkv", 3), ("projection", 1), ("gate_up", 2), ("down", 1))

    def __init__(self, model: Llama, mode: str) -> None:
        self.model, self.on_gpu = model, model.tokens.is_cuda
        self.loss = model.compiled(mode) if self.on_gpu else model
        self.muon = torch.compile(self.update_matrices, mode=mode, disable=not self.on_gpu)
        self.weights = [
            [block.get_parameter(f"{name}.weight") for block in model.blocks]
            for name, _ in self.PARTS
        ]
        self.means = [torch.zeros_like(torch.stack([*alike])) for alike in self.weights]
        self.peaks = model.tokens.new_tensor([self.MUON_LR, self.EMBEDDING_LR, self.OTHER_LR])
        self.rates = self.peaks.clone()  # a tensor, so that a recorded step sees it change
        norms = [weight for weight in model.parameters() if weight.dim() == 1]
        groups = [
            {"params": [model.tokens], "lr": self.rates[1], "weight_decay": self.DECAY},
            {"params": [model.loss.head], "lr": self.rates[2], "weight_decay": self.DECAY},
            {"params": norms, "lr": self.rates[2], "weight_decay": 0},
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True, capturable=self.on_gpu)

    def follow(self, share: float) -> None:
        torch.mul(self.peaks, share, out=self.rates)

    def update_matrices(self, gradients: list[list[Tensor]]) -> None:
        for alike, theirs, means, (_, parts) in zip(
            self.weights, gradients, self.means, self.PARTS, strict=True
        ):
            gradient = torch.stack(theirs)
            means.lerp_(gradient, 0.1)
            matrices = gradient.lerp(means, 0.9).unflatten(1, (parts, -1)).flatten(0, 1)
            gain = max(1, matrices.shape[1] / matrices.shape[2]) ** 0.5
            changes = orthogonalised(matrices).float().reshape(gradient.shape)
            for weight, change in zip(alike, changes.unbind(), strict=True):
                weight.sub_(self.rates[0] * (gain * change + self.DECAY * weight))

    def step(self, ids: Tensor, targets: Tensor) -> None:
        with torch.autocast(ids.device.type, torch.bfloat16, self.on_gpu, cache_enabled=False):
            loss = self.loss(ids, targets)
        loss.backward()
        with torch.no_grad():
            self.muon([[w.grad for w in alike if w.grad is not None] for alike in self.weights])
        self.adam.step()
        self.model.zero_grad()
