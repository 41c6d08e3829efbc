"""Holds our tokenizers and our chat against those of transformers.

    ./course get smollm2 && ./course build && python -m llm.tests.transformers_chat

It encodes a seeded mix of scripts, digits and white space with the model's tokenizer, and with
small ones of Llama 3's and Qwen's kinds. Then it holds a greedy chat of three turns. It prints a
JSON object, and exits with 1 if anything differs.

The ids are those of PreTrainedTokenizerFast, which follows tokenizer.json. For SmolLM2, version 5's
AutoTokenizer builds GPT-2's steps instead, without the one for digits: "same_as_auto" shows that.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import tokenizers
import torch
import transformers
from tokenizers import normalizers, pre_tokenizers
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX

from llm.tests.program import require_built

MIX = [
    *" \t\n\r\x0b\x0c\x04\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u3000\ufeff\0'sStTdſ.!(#",
    *"0123456789½²Ⅷ٣७①",
    *["  ", "\n\n", "\r\n", "'LL", "'re", " the", "2024", "3.14", "é", "e\u0301", "\u0323\u0307"],
    *[
        "猫",
        "Привет",
        "مرحبا",
        "नमस्ते",
        "한국어",
        "\u1112\u1161",
        "\u11ab",
        "\u212b",
        "\u0958",
        "ไทย",
    ],
    *["😁", "👨\u200d🔧", "\U00050000", "<|endoftext|>", "<|im_start|>", "<|im_end|>", "<think>"],
]
TURNS = ["Hi! My name is Ada. What is 12 + 30?", "Name the capital of France.", "What is my name?"]


def run(program, *words, lines=""):
    command = [str(program), *map(str, words), "--json"]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def save_small(folder, family, text):
    """Qwen's pattern differs from Llama 3's only in how many digits a piece may have."""
    llama = family == "llama3"
    pattern = PRETOKENIZE_REGEX.replace(r"|\p{N}|", r"|\p{N}{1,3}|") if llama else PRETOKENIZE_REGEX
    made = tokenizers.Tokenizer(tokenizers.models.BPE(ignore_merges=llama))
    if not llama:
        made.normalizer = normalizers.NFC()
    made.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    made.decoder = tokenizers.decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    made.train_from_iterator(
        [text],
        tokenizers.trainers.BpeTrainer(
            vocab_size=3000, initial_alphabet=alphabet, show_progress=False
        ),
    )
    made.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    made.add_tokens(["<think>"])
    if llama:
        made.post_processor = tokenizers.processors.TemplateProcessing(
            single="<|im_start|> $A",
            special_tokens=[("<|im_start|>", made.token_to_id("<|im_start|>"))],
        )
    whole = transformers.PreTrainedTokenizerFast(tokenizer_object=made, eos_token="<|im_end|>")
    whole.save_pretrained(folder)
    return folder


def compare_ids(program, model, scratch):
    mix = "".join(random.Random(1).choices(MIX, k=60_000))
    folders = {family: save_small(scratch / family, family, mix) for family in ("llama3", "qwen")}
    (scratch / "mix.txt").write_bytes(mix.encode())
    results = {}
    for name, folder in {"model": model, **folders}.items():
        theirs = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
        same = True
        for allowed in ([], ["--allow-special"]):
            ids = theirs(mix, split_special_tokens=not allowed)["input_ids"]
            flags = ["--model", folder, "--data", scratch / "mix.txt", *allowed]
            same &= run(program, "tokenize", *flags)["ids"] == ids
        auto = transformers.AutoTokenizer.from_pretrained(folder)(mix)["input_ids"]
        results[name] = {"tokens": len(ids), "same": same, "same_as_auto": auto == ids}
    return results


def compare_chat(program, folder):
    flags = ["--model", folder, "--temperature", 0, "--tokens", 48, "--device", "cpu"]
    ours = run(program, "chat", *flags, lines="\n".join(TURNS))["turns"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    messages, results = [], []
    for message, turn in zip(TURNS, ours, strict=True):
        messages.append({"role": "user", "content": message})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        length = prompt["input_ids"].shape[1]
        ids = model.generate(**prompt, do_sample=False, max_new_tokens=48)[0, length:].tolist()
        text = tokenizer.decode(ids, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": text})
        same = (turn["prompt_tokens"], turn["ids"], turn["text"]) == (length, ids, text)
        results.append({"text": text, "tokens": len(ids), "same": same})
    return results


def main():
    parser = argparse.ArgumentParser(description="Compare ids and a chat with transformers.")
    data, build = os.environ.get("POP_DATA", "data"), os.environ.get("POP_BUILD_DIR", "build")
    parser.add_argument("--program", type=Path, default=Path(build, "bin/06_llama"))
    parser.add_argument("--model", type=Path, default=Path(data, "smollm2"))
    arguments = parser.parse_args()
    require_built(parser, arguments.program)
    if not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Fetch it: ./course get smollm2")

    with tempfile.TemporaryDirectory() as scratch:
        ids = compare_ids(arguments.program, arguments.model, Path(scratch))
    turns = compare_chat(arguments.program, arguments.model)
    print(json.dumps({"ids": ids, "turns": turns}, indent=2))
    sys.exit(0 if all(each["same"] for each in [*ids.values(), *turns]) else 1)


if __name__ == "__main__":
    main()
