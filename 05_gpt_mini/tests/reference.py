"""Stage 05 in PyTorch. `python -m 05_gpt_mini.tests.reference` writes the golden file."""

import torch
import torch.nn.functional as F
from torch import Tensor

from common.support.testing.golden import write_golden

VOCABULARY, POSITIONS, LAYERS, HEADS, WIDTH = 11, 8, 2, 2, 8
BATCH, LENGTH, STEPS = 3, 7, 10

Weights = dict[str, Tensor]


def random_weights() -> Weights:
    """Far from the usual zeros and ones, so that a swapped or forgotten parameter shows."""
    shapes: dict[str, tuple[int, ...]] = {
        "wte.weight": (VOCABULARY, WIDTH),
        "wpe.weight": (POSITIONS, WIDTH),
    }
    block = {
        "ln_1": (WIDTH,),
        "attn.c_attn": (WIDTH, 3 * WIDTH),
        "attn.c_proj": (WIDTH, WIDTH),
        "ln_2": (WIDTH,),
        "mlp.c_fc": (WIDTH, 4 * WIDTH),
        "mlp.c_proj": (4 * WIDTH, WIDTH),
    }
    layers = {f"h.{i}.{name}": shape for i in range(LAYERS) for name, shape in block.items()}
    for name, shape in (layers | {"ln_f": (WIDTH,)}).items():
        shapes[f"{name}.weight"] = shape
        shapes[f"{name}.bias"] = shape[-1:]

    weights = {name: torch.randint(-32, 33, shape) / 64 for name, shape in shapes.items()}
    for name, weight in weights.items():
        if name.endswith(".weight") and weight.dim() == 1:
            weight += 1
    return {name: weight.double().requires_grad_() for name, weight in weights.items()}


def gpt_forward(weights: Weights, ids: Tensor) -> Tensor:
    """The features of ids [batch, length]."""

    def linear(x: Tensor, name: str) -> Tensor:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def layer_norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, [WIDTH], weights[f"{name}.weight"], weights[f"{name}.bias"])

    stream = weights["wte.weight"][ids] + weights["wpe.weight"][: ids.shape[1]]
    for layer in range(LAYERS):
        h = f"h.{layer}"
        qkv = linear(layer_norm(stream, f"{h}.ln_1"), f"{h}.attn.c_attn")
        q, k, v = qkv.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        stream = stream + linear(attended.transpose(1, 2).flatten(2), f"{h}.attn.c_proj")

        hidden = linear(layer_norm(stream, f"{h}.ln_2"), f"{h}.mlp.c_fc")
        stream = stream + linear(F.gelu(hidden, approximate="tanh"), f"{h}.mlp.c_proj")
    return layer_norm(stream, "ln_f")


def loss_of(weights: Weights, texts: Tensor) -> Tensor:
    logits = gpt_forward(weights, texts[:, :-1]) @ weights["wte.weight"].T
    return F.cross_entropy(logits.flatten(0, 1), texts[:, 1:].flatten())


def train(weights: Weights, batches: Tensor) -> Tensor:
    """The loss before each step of AdamW."""
    matrices = [weight for weight in weights.values() if weight.dim() == 2]
    vectors = [weight for weight in weights.values() if weight.dim() == 1]
    groups = [{"params": matrices}, {"params": vectors, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.99), weight_decay=0.1)
    losses = []
    for texts in batches:
        optimizer.zero_grad()
        loss = loss_of(weights, texts)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(list(weights.values()), 1.0)
        optimizer.step()
        losses.append(loss.detach())
    return torch.stack(losses)


def main() -> None:
    torch.manual_seed(0)
    weights = random_weights()
    batches = torch.randint(VOCABULARY, (STEPS, BATCH, LENGTH + 1))

    golden = {name: weight.detach().clone() for name, weight in weights.items()}
    golden["batches"] = batches
    golden["features"] = gpt_forward(weights, batches[0, :, :-1])
    gradients = torch.autograd.grad(loss_of(weights, batches[0]), list(weights.values()))
    golden |= {f"d_{name}": gradient for name, gradient in zip(weights, gradients, strict=True)}
    golden["losses"] = train(weights, batches)
    write_golden(__file__, "gpt", golden)


if __name__ == "__main__":
    main()
