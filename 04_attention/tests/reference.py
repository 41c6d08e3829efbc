"""Stage 04 in PyTorch. `python -m 04_attention.tests.reference` writes the golden files."""

import torch
import torch.nn.functional as F
from torch import Tensor

from common.support.testing.golden import write_golden


def attention(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    """All are [batch, length, heads, head size]. The last query stands at the last key."""
    queries, keys = q.shape[1], k.shape[1]
    visible = torch.ones(queries, keys, dtype=torch.bool)
    if causal:
        visible = visible.tril(keys - queries)
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    return F.scaled_dot_product_attention(q, k, v, attn_mask=visible).transpose(1, 2)


def sinusoidal_positions(positions: int, width: int) -> Tensor:
    rates = 10000.0 ** (-torch.arange(0, width, 2, dtype=torch.float64) / width)
    angles = torch.outer(torch.arange(positions), rates)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width].float()


def attention_model(weights: dict[str, Tensor], ids: Tensor, layers: int, heads: int) -> Tensor:
    """Returns the logits."""
    x = weights["embedding"][ids] + weights["positions"][: ids.shape[1]]
    for layer in range(layers):
        q, k, v = (x @ weights[f"layers.{layer}.qkv"]).unflatten(-1, (3, heads, -1)).unbind(2)
        x = x + attention(q, k, v, causal=True).flatten(2) @ weights[f"layers.{layer}.projection"]
    return x @ weights["head"].T


def attention_golden() -> dict[str, Tensor]:
    arrays: dict[str, Tensor] = {}
    kinds = {"causal": (5, 5), "full": (4, 4), "cross": (3, 7), "cached": (2, 6)}
    for kind, (queries, keys) in kinds.items():
        q, k, v = (torch.randn(2, n, 2, 3, requires_grad=True) for n in (queries, keys, keys))
        out = attention(q, k, v, causal=kind in ("causal", "cached"))
        d_out = torch.randn_like(out)
        d_q, d_k, d_v = torch.autograd.grad(out, (q, k, v), d_out)
        named = {
            "q": q,
            "k": k,
            "v": v,
            "out": out,
            "d_out": d_out,
            "d_q": d_q,
            "d_k": d_k,
            "d_v": d_v,
        }
        arrays |= {f"{kind}.{name}": array for name, array in named.items()}
    return arrays


def positions_golden() -> dict[str, Tensor]:
    x, table = torch.randn(3, 4, 5), torch.randn(6, 5, requires_grad=True)
    out = x + table[:4]
    d_out = torch.randn_like(out)
    (d_table,) = torch.autograd.grad(out, table, d_out)
    sinusoidal = sinusoidal_positions(40, 7)
    return {
        "x": x,
        "table": table,
        "out": out,
        "d_out": d_out,
        "d_table": d_table,
        "sinusoidal": sinusoidal,
    }


def model_golden() -> dict[str, Tensor]:
    vocabulary, context, width, layers, heads = 5, 7, 6, 2, 2
    shapes = {"embedding": (vocabulary, width), "positions": (context, width)}
    for layer in range(layers):
        shapes[f"layers.{layer}.qkv"] = (width, 3 * width)
        shapes[f"layers.{layer}.projection"] = (width, width)
    shapes["head"] = (vocabulary, width)
    weights = {name: (0.4 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    ids, targets = torch.randint(vocabulary, (2, 3, context - 1))

    logits = attention_model(weights, ids, layers, heads)
    loss = F.cross_entropy(logits.flatten(0, 1), targets.flatten())
    gradients = torch.autograd.grad(loss, list(weights.values()))
    arrays = weights | {f"d_{name}": d for name, d in zip(weights, gradients, strict=True)}
    return arrays | {"ids": ids, "targets": targets, "logits": logits, "loss": loss}


def main() -> None:
    torch.manual_seed(0)
    write_golden(__file__, "attention", attention_golden())
    write_golden(__file__, "positions", positions_golden())
    write_golden(__file__, "model", model_golden())


if __name__ == "__main__":
    main()
