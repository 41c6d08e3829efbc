"""Times `chat` with 8-bit weights beside llama.cpp with the same model in its Q8_0.

    ./course get smollm2 && ./course build
    python convert_hf_to_gguf.py data/smollm2 --outtype q8_0 --outfile data/smollm2-q8_0.gguf
    python -m llm.int8.peers [--peer NAME=LLAMA_BENCH ...]

The converter and llama-bench are llama.cpp's. Compile that for this CPU: a package may use none of
its vectors. Both sides read a prompt of 128 tokens, and then write 128. They take turns, and the
peer gets the better of its two attentions. It prints one JSON object.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

TOKENS = 128
QUESTION = "Write a long essay on the history of popcorn, in many paragraphs."
Rates = dict[str, float]  # tokens a second, of "prompt" and of "decode"


def output_of(*command: object) -> Any:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def chat(options: argparse.Namespace, prompt: str, *flags: object) -> Any:
    model = ["--model", options.model, "--device", "cpu", "--threads", options.threads]
    return output_of(options.program, "chat", *model, "--prompt", prompt, "--json", *flags)


def prompt_that_fills(options: argparse.Namespace) -> str:
    """With the template's tokens, it has TOKENS."""
    short = chat(options, QUESTION, "--quantize", "int8", "--tokens", 1)["prompt_tokens"]
    return QUESTION[:-1] + " please" * int(TOKENS - short) + "."


def ours(options: argparse.Namespace, prompt: str, quantize: str) -> Rates:
    said = chat(options, prompt, "--quantize", quantize, "--tokens", TOKENS + 1, "--temperature", 0)
    if said["prompt_tokens"] != TOKENS or len(said["ids"]) != TOKENS + 1:
        sys.exit(f"the model read {said['prompt_tokens']} tokens and wrote {len(said['ids'])}")
    return {"prompt": said["prompt_tokens_per_second"], "decode": said["tokens_per_second"]}


def theirs(options: argparse.Namespace, bench: str, flash_attention: int) -> Rates:
    def rate(*flags: object) -> float:
        model = ["-m", options.gguf, "-t", options.threads, "-fa", flash_attention]
        return float(output_of(bench, *model, "-r", 1, "-o", "json", *flags)[0]["avg_ts"])

    return {
        "prompt": rate("-p", TOKENS, "-n", 0),
        "decode": rate("-p", 0, "-n", TOKENS, "-d", TOKENS),
    }


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m llm.int8.peers", description=__doc__)
    data = Path(os.environ.get("POP_DATA", "data"))
    build = Path(os.environ.get("POP_BUILD_DIR", "build"))
    parser.add_argument("--program", default=build / "bin/06_llama")
    parser.add_argument("--model", default=data / "smollm2")
    parser.add_argument("--gguf", default=data / "smollm2-q8_0.gguf")
    parser.add_argument("--peer", action="append", help="a name, and its llama-bench")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    return parser.parse_args()


def main() -> None:
    options = arguments()
    peers = dict(peer.split("=", 1) for peer in options.peer or ["llama.cpp=llama-bench"])
    prompt = prompt_that_fills(options)
    runs: defaultdict[tuple[str, int], list[Rates]] = defaultdict(list)
    for _ in range(options.rounds):
        runs["int8", 0].append(ours(options, prompt, "int8"))
        for name, bench in peers.items():
            for flash_attention in (0, 1):
                runs[name, flash_attention].append(theirs(options, bench, flash_attention))
        runs["fp32", 0].append(ours(options, prompt, "none"))

    best: defaultdict[str, Rates] = defaultdict(dict)
    for (name, setting), rates in runs.items():
        for job in ("prompt", "decode"):
            each = [rate[job] for rate in rates]
            best[job][name] = max(best[job].get(name, 0), median(each))
            print(f"{name} ({setting}), {job}:", *(f"{x:.0f}" for x in each), file=sys.stderr)
    print(json.dumps({"threads": options.threads, **best}))


if __name__ == "__main__":
    main()
