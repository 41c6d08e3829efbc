"""Stage 03 in PyTorch: the classifier's loss, and ten steps of training an LSTM language model."""

import math

import torch
import torch.nn.functional as F

from common.support.testing.golden import write_golden

MASKED = -1


def classifier() -> None:
    tokens, width, vocabulary = 11, 16, 13
    # Rounded to bf16, so that a kernel in either type starts from the same numbers.
    features, weight, bias = (
        (0.5 * torch.randn(shape)).bfloat16().double().requires_grad_()
        for shape in ((tokens, width), (vocabulary, width), (vocabulary,))
    )
    targets = torch.randint(vocabulary, (tokens,))
    targets[[2, 10]] = MASKED
    counted = (targets != MASKED).sum()

    logits = F.linear(features, weight, bias)
    losses = F.cross_entropy(logits, targets, ignore_index=MASKED, reduction="none")
    inputs = {"features": features, "weight": weight, "bias": bias}
    gradients = torch.autograd.grad(losses.sum() / counted, list(inputs.values()))
    arrays = {**inputs, "targets": targets, "counted": counted, "losses": losses}
    arrays |= {f"d_{name}": gradient for name, gradient in zip(inputs, gradients, strict=True)}
    write_golden(__file__, "classifier", arrays)


class LstmModel(torch.nn.Module):
    def __init__(self, vocabulary: int, embedding_width: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(vocabulary, embedding_width)
        self.lstm = torch.nn.LSTM(embedding_width, width, layers, batch_first=True)
        self.head = torch.nn.Linear(width, vocabulary)
        for name, bias in self.lstm.named_parameters():
            if name.startswith("bias_hh"):  # PyTorch has two biases where one will do
                bias.requires_grad_(False).zero_()

    def forward(self, ids: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        logits = self.head(self.lstm(self.embedding(ids))[0])
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=MASKED)

    def table(self) -> dict[str, torch.Tensor]:
        """The parameters under our names."""
        table: dict[str, torch.Tensor] = {"embedding": self.embedding.weight}
        for layer in range(self.lstm.num_layers):
            for ours, theirs in (
                ("input", "weight_ih"),
                ("hidden", "weight_hh"),
                ("bias", "bias_ih"),
            ):
                table[f"lstm.{layer}.{ours}"] = getattr(self.lstm, f"{theirs}_l{layer}")
        return table | {"head.weight": self.head.weight, "head.bias": self.head.bias}


def in_our_layout(name: str, array: torch.Tensor) -> torch.Tensor:
    return (array.T if name.endswith(("input", "hidden")) else array).clone()


def learning_rate(peak: float, step: int) -> float:
    """Two steps of warm-up, then a cosine towards a tenth."""
    if step < 2:
        return peak * (step + 1) / 2
    return peak * (0.1 + 0.9 * (1 + math.cos(math.pi * (step - 2) / 8)) / 2)


def ten_steps() -> None:
    steps, batch, length, vocabulary = 10, 4, 5, 11
    text = torch.randint(vocabulary, (steps * batch, length + 1)) ** 2 % vocabulary
    sizes = torch.randint(2, length + 2, (steps * batch,))
    ids = text[:, :-1].view(steps, batch, length)
    padding = torch.arange(1, length + 1) >= sizes[:, None]
    targets = text[:, 1:].masked_fill(padding, MASKED).view(steps, batch, length)
    arrays = {"text": text, "sizes": sizes}

    for kind, peak in ("sgd", 1.0), ("adamw", 0.03):
        torch.manual_seed(1)
        model = LstmModel(vocabulary, 8, 8, layers=2).bfloat16().double()  # rounded, as above
        table = model.table()
        weights = list(table.values())
        arrays |= {name: in_our_layout(name, weight) for name, weight in table.items()}
        gradients = torch.autograd.grad(model(ids[0], targets[0]), weights)
        for name, gradient in zip(table, gradients, strict=True):
            arrays[f"d_{name}"] = in_our_layout(name, gradient)

        groups = [
            {"params": [w for w in weights if w.dim() == 2], "weight_decay": 0.1},
            {"params": [w for w in weights if w.dim() == 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.SGD(weights) if kind == "sgd" else torch.optim.AdamW(groups)
        losses, norms = [], []
        for step in range(steps):
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(peak, step)
            optimizer.zero_grad()
            losses.append(model(ids[step], targets[step]))
            losses[-1].backward()
            norms.append(torch.nn.utils.clip_grad_norm_(weights, 0.35))
            optimizer.step()
        arrays[f"{kind}.losses"] = torch.stack(losses)
        arrays[f"{kind}.norms"] = torch.stack(norms)
        arrays[f"{kind}.embedding"] = model.embedding.weight
    write_golden(__file__, "ten_steps", arrays)


if __name__ == "__main__":
    torch.manual_seed(0)
    classifier()
    ten_steps()
