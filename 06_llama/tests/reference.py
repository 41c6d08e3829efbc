"""Stage 06 in PyTorch. `python -m 06_llama.tests.reference` writes the golden files."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from common.support.testing.golden import write_golden

VOCABULARY, LAYERS, HEADS, KV_HEADS, HEAD_SIZE, WIDTH, INNER = 11, 2, 4, 2, 4, 8, 12
BATCH, LENGTH, EPSILON = 2, 7, 1e-3
THETA, FACTOR, SHORT_CONTEXT, FEW_TURNS, MANY_TURNS = 50.0, 8.0, 24, 1.0, 3.0

Weights = dict[str, Tensor]


def random(*shape: int) -> Tensor:
    """Numbers that 16 bits hold exactly."""
    return (torch.randint(-32, 33, shape) / 64).double().requires_grad_()


def angles(first: int, length: int, head_size: int) -> Tensor:
    """[length, head size / 2], with Llama 3's scaling."""
    frequencies = torch.pow(THETA, -torch.arange(0, head_size, 2).double() / head_size)
    turns = SHORT_CONTEXT * frequencies / (2 * math.pi)
    kept = ((turns - FEW_TURNS) / (MANY_TURNS - FEW_TURNS)).clamp(0, 1)
    frequencies = torch.lerp(frequencies / FACTOR, frequencies, kept)
    return torch.outer(torch.arange(first, first + length).double(), frequencies)


def rope(x: Tensor, first: int = 0) -> Tensor:
    """As a multiplication of complex numbers. x is [batch, length, heads, head size]."""
    turn = torch.exp(1j * angles(first, x.shape[1], x.shape[3]))
    a, b = x.chunk(2, dim=-1)
    turned = torch.complex(a, b) * turn[:, None, :]
    return torch.cat([turned.real, turned.imag], dim=-1)


def operations() -> Weights:
    inputs = {"in": random(5, 12), "weight": random(12), "gate": random(5, 12), "up": random(5, 12)}
    inputs["x"] = random(2, 3, 2, 8)
    outputs = {
        "normed": F.rms_norm(inputs["in"], [12], inputs["weight"], EPSILON),
        "gated": F.silu(inputs["gate"]) * inputs["up"],
        "rotated": rope(inputs["x"], first=40),
    }
    given = {f"d_{name}": random(*out.shape) for name, out in outputs.items()}
    torch.autograd.backward(list(outputs.values()), list(given.values()))
    found = {f"d_{name}": x.grad for name, x in inputs.items() if x.grad is not None}
    return inputs | outputs | given | found


def random_weights() -> Weights:
    """Of a model with every optional part: all biases, normed q and k, and a head of its own."""
    queries, keys = HEADS * HEAD_SIZE, KV_HEADS * HEAD_SIZE
    linears = {
        "self_attn.q_proj": (queries, WIDTH),
        "self_attn.k_proj": (keys, WIDTH),
        "self_attn.v_proj": (keys, WIDTH),
        "self_attn.o_proj": (WIDTH, queries),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
    }
    norms = {"input_layernorm": WIDTH, "post_attention_layernorm": WIDTH}
    norms |= {"self_attn.q_norm": HEAD_SIZE, "self_attn.k_norm": HEAD_SIZE}

    weights = {f"{n}.weight": random(VOCABULARY, WIDTH) for n in ("model.embed_tokens", "lm_head")}
    weights["model.norm.weight"] = random(WIDTH) + 1
    for layer in range(LAYERS):
        for name, shape in linears.items():
            weights[f"model.layers.{layer}.{name}.weight"] = random(*shape)
            weights[f"model.layers.{layer}.{name}.bias"] = random(shape[0])
        for name, size in norms.items():
            weights[f"model.layers.{layer}.{name}.weight"] = random(size) + 1
    return weights


def llama_forward(weights: Weights, ids: Tensor) -> Tensor:
    """The features of ids [batch, length]."""

    def linear(x: Tensor, name: str) -> Tensor:
        return F.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def rms_norm(x: Tensor, name: str) -> Tensor:
        return F.rms_norm(x, [x.shape[-1]], weights[f"{name}.weight"], EPSILON)

    def attention(x: Tensor, name: str) -> Tensor:
        q, k, v = (linear(x, f"{name}.{n}_proj").unflatten(2, (-1, HEAD_SIZE)) for n in "qkv")
        q, k = rope(rms_norm(q, f"{name}.q_norm")), rope(rms_norm(k, f"{name}.k_norm"))
        q, k, v = (each.transpose(1, 2) for each in (q, k, v))
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        return linear(mixed.transpose(1, 2).flatten(2), f"{name}.o_proj")

    def mlp(x: Tensor, name: str) -> Tensor:
        gated = F.silu(linear(x, f"{name}.gate_proj")) * linear(x, f"{name}.up_proj")
        return linear(gated, f"{name}.down_proj")

    x = weights["model.embed_tokens.weight"][ids]
    for block in (f"model.layers.{layer}" for layer in range(LAYERS)):
        x = x + attention(rms_norm(x, f"{block}.input_layernorm"), f"{block}.self_attn")
        x = x + mlp(rms_norm(x, f"{block}.post_attention_layernorm"), f"{block}.mlp")
    return rms_norm(x, "model.norm")


def model() -> Weights:
    weights = random_weights()
    ids, targets = torch.randint(VOCABULARY, (2, BATCH, LENGTH))
    features = llama_forward(weights, ids)
    logits = F.linear(features, weights["lm_head.weight"])
    losses = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
    gradients = torch.autograd.grad(losses.sum(), list(weights.values()))
    found = {f"d_{name}": gradient for name, gradient in zip(weights, gradients, strict=True)}
    return weights | found | {"ids": ids, "targets": targets, "losses": losses}


def main() -> None:
    torch.manual_seed(0)
    write_golden(__file__, "operations", operations())
    write_golden(__file__, "llama", model())


if __name__ == "__main__":
    main()
