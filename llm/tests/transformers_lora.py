"""Holds instruction tuning and LoRA against transformers and PEFT.

    python -m llm.tests.transformers_lora

has PEFT write the tiny adapter that llm/tests/tuning.cpp opens, beside the logits that it gives.

    python -m llm.tests.transformers_lora --adapter runs/tuned --data FILE [--converter SCRIPT]

writes nothing that stays. It merges an adapter of ours, and compares four losses on the answers
of FILE, which is JSON Lines: ours and theirs, from the adapter and from the merged model. It exits
with 1 if they are over 1e-4 apart, or if llama.cpp's convert_hf_to_gguf.py refuses the model.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import peft
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file, save_file

from llm.tests.program import require_built, run
from llm.tests.transformers_llamas import FIXTURES, load


def write_fixture() -> None:
    """Unlike ours, it has a scale, and leaves most layers alone."""
    folder = FIXTURES / "adapter"
    shutil.rmtree(folder, ignore_errors=True)
    torch.manual_seed(0)
    config = peft.LoraConfig(
        r=2, lora_alpha=5, target_modules=["v_proj", "up_proj"], init_lora_weights=False
    )
    model: Any = peft.get_peft_model(load(FIXTURES / "qwen2"), config).eval()
    model.peft_config["default"].base_model_name_or_path = "qwen2"
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink()
    ids = load_file(FIXTURES / "qwen2/expected.safetensors")["ids"]
    logits = model(ids[None, :-1].long()).logits[0].detach()
    save_file({"ids": ids, "logits": logits}, folder / "expected.safetensors")


def messages_of(row: dict[str, Any]) -> list[dict[str, str]]:
    if "messages" in row:
        return list(row["messages"])
    question = "\n\n".join(filter(None, [row["instruction"], row.get("input")]))
    return [{"role": "user", "content": question}, {"role": "assistant", "content": row["output"]}]


@torch.no_grad()
def loss_of_answers(model: Any, folder: Path, data: Path) -> tuple[float, int]:
    """Finds the answers by their characters, which is not how the program finds them."""
    tokenizer: Any = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    total, count = 0.0, 0
    for line in data.read_text().splitlines():
        messages = messages_of(json.loads(line))
        text = tokenizer.apply_chat_template(messages, tokenize=False)
        encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        ids, ends = torch.tensor(encoded.input_ids), torch.tensor(encoded.offset_mapping)[:, 1]
        counted = torch.zeros(len(ids), dtype=torch.bool)
        for turn, message in enumerate(messages):
            if message["role"] != "assistant":
                continue
            before = messages[:turn]
            start = len(
                tokenizer.apply_chat_template(before, tokenize=False, add_generation_prompt=True)
            )
            end = start + len(message["content"] + tokenizer.eos_token)
            counted |= (ends > start) & (ends <= end)
        losses = F.cross_entropy(model(ids[None, :-1]).logits[0], ids[1:], reduction="none")
        total, count = total + losses[counted[1:]].sum().item(), count + int(counted.sum())
    return total / count, count


def compare(program: Path, adapter: Path, data: Path, converter: Path | None) -> bool:
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        merged = Path(scratch, "merged")
        run(program, "merge", "--model", adapter, "--out", merged)
        for name, folder in [("adapter", adapter), ("merged", merged)]:
            ours = run(program, "eval", "--model", folder, "--data", data, "--precision", "fp32")
            results[f"ours, {name}"] = ours["loss"], ours["tokens"]
        loader: Any = peft.AutoPeftModelForCausalLM
        adapted = loader.from_pretrained(adapter, dtype=torch.float32).eval()
        results["PEFT, adapter"] = loss_of_answers(adapted, adapter, data)
        results["transformers, merged"] = loss_of_answers(load(merged), merged, data)
        print(json.dumps(results))
        if converter:
            subprocess.run(
                [sys.executable, converter, merged, "--outfile", Path(scratch, "merged.gguf")],
                check=True,
            )
    losses, counts = zip(*results.values(), strict=True)
    return bool(max(losses) - min(losses) <= 1e-4 and len(set(counts)) == 1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare stage 06's LoRA with PEFT's.")
    build = os.environ.get("POP_BUILD_DIR", "build")
    parser.add_argument("--program", type=Path, default=Path(build, "bin/06_llama"))
    parser.add_argument("--adapter", type=Path, help="a folder that `train --lora` wrote")
    parser.add_argument("--data", type=Path, default=Path("06_llama/lesson/questions.jsonl"))
    parser.add_argument("--converter", type=Path, help="llama.cpp's convert_hf_to_gguf.py")
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    if not arguments.adapter:
        return write_fixture()
    require_built(parser, arguments.program)
    program = arguments.program.resolve()
    sys.exit(0 if compare(program, arguments.adapter, arguments.data, arguments.converter) else 1)


if __name__ == "__main__":
    main()
