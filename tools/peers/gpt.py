"""GPT-2 and its training step, as a PyTorch user who cares about speed would write them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.peers.llama import Llama


def linear(inputs: int, outputs: int, deviation: float = 0.02) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=deviation)
    nn.init.zeros_(layer.bias)
    return layer


class Block(nn.Module):
    def __init__(self, layers: int, heads: int, width: int, dropout: float) -> None:
        super().__init__()
        residual = 0.02 * (2 * layers) ** -0.5
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.qkv = nn.Sequential(nn.LayerNorm(width), linear(width, 3 * width))
        self.projection = linear(width, width, residual)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            linear(width, 4 * width),
            nn.GELU("tanh"),
            linear(4 * width, width, residual),
        )

    def forward(self, x: Tensor) -> Tensor:
        parts = self.qkv(x).chunk(3, dim=-1)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        rate = self.dropout.p if self.training else 0.0
        mixed = functional.scaled_dot_product_attention(q, k, v, dropout_p=rate, is_causal=True)
        x = x + self.dropout(self.projection(mixed.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.mlp(x))


class Gpt(nn.Module):
    def __init__(
        self, vocabulary: int, context: int, layers: int, heads: int, width: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(vocabulary, width))
        self.positions = nn.Parameter(0.02 * torch.randn(context, width))
        blocks = [Block(layers, heads, width, dropout) for _ in range(layers)]
        self.body = nn.Sequential(nn.Dropout(dropout), *blocks, nn.LayerNorm(width))

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(ids, self.tokens) + self.positions[: ids.shape[1]]
        logits = functional.linear(self.body(x), self.tokens)
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def compiled(self, mode: str) -> Callable[[Tensor, Tensor], Tensor]:
        return torch.compile(self, mode=mode)


class Trainer:
    """Fused AdamW with clipping. On a GPU, the model is compiled in `mode` and runs in 16 bits."""

    def __init__(
        self, model: Gpt | Llama, beta2: float, mode: str, dtype: torch.dtype = torch.bfloat16
    ) -> None:
        self.dtype = dtype
        self.scaler = torch.amp.GradScaler(enabled=dtype == torch.float16)
        self.weights = list(model.parameters())
        self.on_gpu = self.weights[0].is_cuda
        self.loss = model.compiled(mode) if self.on_gpu else model
        groups = [
            {
                "params": [w for w in self.weights if (w.dim() == 2) == decays],
                "weight_decay": 0.1 * decays,
            }
            for decays in (True, False)
        ]
        # A tensor, so that a recorded step sees it change.
        self.learning_rate = torch.tensor(6e-4, device=self.weights[0].device)
        self.optimizer = torch.optim.AdamW(
            groups, self.learning_rate, betas=(0.9, beta2), fused=True, capturable=self.on_gpu
        )

    def step(self, ids: Tensor, targets: Tensor) -> None:
        with torch.autocast(ids.device.type, self.dtype, self.on_gpu, cache_enabled=False):
            loss = self.loss(ids, targets)
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()


class Graphed:
    """Replays the whole step as one CUDA graph, as ours does, so that no launch waits for Python.

    The first steps compile and make the optimiser's state. PyTorch wants them on another stream.
    """

    WARM_UP_STEPS = 3

    def __init__(self, step: Callable[[Tensor, Tensor], None], batch: int, length: int) -> None:
        self.eager_step = step
        self.inputs = [
            torch.zeros(batch, length, dtype=torch.long, device="cuda") for _ in range(2)
        ]
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self.steps = 0

    def step(self, ids: Tensor, targets: Tensor) -> None:
        self.inputs[0].copy_(ids)
        self.inputs[1].copy_(targets)
        self.steps += 1
        if self.steps > self.WARM_UP_STEPS:
            self.graph.replay()
            return

        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            self.eager_step(*self.inputs)
        torch.cuda.synchronize()
        if self.steps == self.WARM_UP_STEPS:
            with torch.cuda.graph(self.graph):  # notes the launches down, and runs none
                self.eager_step(*self.inputs)
