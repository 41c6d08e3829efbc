"""Has the transformers library write the tiny models that llm/tests/llamas.cpp opens.

    python -m llm.tests.transformers_llamas

Beside each model, expected.safetensors holds what transformers gives for it: the logits of a text,
and every gradient of the mean loss. With `--real data/smollm2`, it writes nothing, and compares the
program's loss on that model with transformers'. It exits with 1 if they are over 1e-4 apart.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import save_file

from llm.tests.program import require_built, run
from llm.tests.transformers_model import TEXT

FIXTURES = Path(__file__).parent / "fixtures"
SIZES = {
    "vocab_size": 13,
    "hidden_size": 12,
    "intermediate_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 64,
}
LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 50.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 3.0,
    "original_max_position_embeddings": 32,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {"rope_parameters": LLAMA_3, "tie_word_embeddings": True, "rms_norm_eps": 1e-2},
    "qwen2": {"rope_parameters": {"rope_type": "default", "rope_theta": 1e6}},
    "qwen3": {"head_dim": 4, "num_attention_heads": 4, "num_key_value_heads": 2},
}


def load(folder: Path) -> Any:
    loader: Any = transformers.AutoModelForCausalLM
    return loader.from_pretrained(folder, dtype=torch.float32).eval()


def write(family: str) -> None:
    """The Llama is stored as large ones are: in bf16, and in several files."""
    folder = FIXTURES / family
    shutil.rmtree(folder, ignore_errors=True)
    maker: Any = transformers.AutoModelForCausalLM
    model = maker.from_config(transformers.AutoConfig.for_model(family, **SIZES | FAMILIES[family]))
    for name, weight in model.named_parameters():
        weight.data = torch.rand_like(weight) - 0.5 + name.endswith("norm.weight")
    if family == "llama":
        model.bfloat16().save_pretrained(folder, max_shard_size=2000)
    else:
        model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()

    model, ids = load(folder), torch.randint(SIZES["vocab_size"], (12,))
    logits = model(ids[None, :-1]).logits[0]
    torch.autograd.backward(F.cross_entropy(logits, ids[1:]))
    expected = {name: weight.grad for name, weight in model.named_parameters()}
    expected |= {"ids": ids.float(), "logits": logits.detach()}
    save_file(expected, folder / "expected.safetensors")


@torch.no_grad()
def compare(program: Path, folder: Path) -> bool:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
    ids = torch.tensor(tokenizer(TEXT.read_text())["input_ids"])
    theirs = F.cross_entropy(load(folder)(ids[None, :-1]).logits[0], ids[1:]).item()
    flags = ["--data", TEXT, "--context", len(ids) - 1, "--precision", "fp32"]
    ours = run(program, "eval", "--model", folder, *flags)["loss"]
    print(json.dumps({"tokens": len(ids), "transformers": theirs, "ours": ours}))
    return bool(abs(ours - theirs) <= 1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare stage 06 with transformers.")
    build = os.environ.get("POP_BUILD_DIR", "build")
    parser.add_argument("--program", type=Path, default=Path(build, "bin/06_llama"))
    parser.add_argument("--real", type=Path, help="a model's folder")
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    if arguments.real:
        require_built(parser, arguments.program)
        sys.exit(0 if compare(arguments.program.resolve(), arguments.real) else 1)
    torch.manual_seed(0)
    for family in FAMILIES:
        write(family)


if __name__ == "__main__":
    main()
