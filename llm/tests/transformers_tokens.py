"""Holds our added tokens against those of transformers. It needs no download.

    ./course build && python -m llm.tests.transformers_tokens

Each trial draws tokens with random flags, saves them in one of the layouts that versions of
transformers have used, and encodes a text that is made to trip them up. It prints a JSON
object with the number of encodings that differ, and exits with 1 if any do.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import transformers

from llm.tests.program import require_built

CONTENTS = ["<a>", "<a><b>", "<b>", "pop", "pop corn", "corn", " the", "the", "é", "猫", "\t", "_"]
FILLERS = [" ", "  ", "\n", "\u3000", "x", "'s", "1", "½", "\u0301", "Ⓐ", ".", "<|endoftext|>"]
FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")


def write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value))


def save(tokenizer: Any, folder: Path, layout: str) -> None:
    tokenizer.save_pretrained(folder)
    if layout == "tokenizer.json":
        return
    whole = json.loads((folder / "tokenizer.json").read_text())
    for file in folder.iterdir():
        file.unlink()
    write(folder / "vocab.json", whole["model"]["vocab"])
    merges = "".join(f"{left} {right}\n" for left, right in whole["model"]["merges"])
    (folder / "merges.txt").write_text(f"#version: 0.2\n{merges}")

    added = {token.pop("id"): token for token in whole["added_tokens"]}
    config = {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": tokenizer.add_bos_token}
    if layout == "added_tokens_decoder":
        config |= {"added_tokens_decoder": added, "pad_token": tokenizer.pad_token}
    else:
        write(folder / "added_tokens.json", {token["content"]: i for i, token in added.items()})
        roles = {"pad_token": tokenizer.pad_token, "eos_token": tokenizer.eos_token}
        write(folder / "special_tokens_map.json", roles)
    write(folder / "tokenizer_config.json", config)


def differences(ours: Callable[..., Any], scratch: Path, trials: int) -> Iterator[tuple[str, int]]:
    """For each layout, how many encodings differ: as saved by them, and as saved again by us."""
    base, file = scratch / "base", scratch / "text.txt"
    ours("tokenize", "--tokenizer", "bpe", "--data", __file__, "--vocab-size", 600, "--out", base)
    loader: Any = transformers.GPT2Tokenizer
    for layout in ("tokenizer.json", "added_tokens_decoder", "added_tokens.json"):
        differing = 0
        for trial in range(trials):
            dice = random.Random(f"{layout} {trial}")
            tokenizer = loader.from_pretrained(base)
            for content in dice.sample(CONTENTS, 7):
                flags = {flag: dice.random() < 0.3 for flag in FLAGS}
                # tokenizers itself fails on a tab that another token has swallowed.
                flags["lstrip"] &= not content.isspace()
                tokenizer.add_tokens(transformers.AddedToken(content, **flags))
            tokenizer.add_special_tokens({"pad_token": dice.choice(["[PAD]", "<b>"])})
            tokenizer.add_bos_token = dice.random() < 0.3
            theirs, again = scratch / f"{layout}-{trial}", scratch / f"{layout}-{trial}-again"
            save(tokenizer, theirs, layout)
            ours("tokenize", "--model", theirs, "--prompt", "", "--out", again)

            text = "".join(dice.choices([*CONTENTS, *FILLERS, "[PAD]"], k=2000))
            file.write_bytes(text.encode())
            for allowed in ([], ["--allow-special"]):
                ids = ours("tokenize", "--model", theirs, "--data", file, *allowed)["ids"]
                for folder in (theirs, again):
                    encoded = loader.from_pretrained(folder)(text, split_special_tokens=not allowed)
                    differing += encoded["input_ids"] != ids
        yield layout, differing


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare added tokens with transformers.")
    build = os.environ.get("POP_BUILD_DIR", "build")
    parser.add_argument("--program", type=Path, default=Path(build, "bin/05_gpt_mini"))
    parser.add_argument("--trials", type=int, default=30, help="for each layout")
    arguments = parser.parse_args()
    require_built(parser, arguments.program)

    def ours(*words: object) -> Any:
        command = [str(arguments.program), *map(str, words), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    with tempfile.TemporaryDirectory() as scratch:
        differing = dict(differences(ours, Path(scratch), arguments.trials))
    print(json.dumps({"encodings_each": 4 * arguments.trials, "differing": differing}))
    sys.exit(1 if any(differing.values()) else 0)


if __name__ == "__main__":
    main()
