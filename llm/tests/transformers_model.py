"""Holds the program against the transformers library, on a model of GPT-2's full size.

    ./course get gpt2 && ./course build
    python -m llm.tests.transformers_model                         # real weights, on the CPU
    python -m llm.tests.transformers_model --device gpu --random   # in fp32 and in bf16

On the CPU it also gives the model tokens of its own, and fine-tunes it on either side until it ends
its answers with one of them. `--only own-tokens --model data/distilgpt2` does just that.

It shows each difference beside its limit, prints them as a JSON object with `checks`, and exits
with 1 if any is too large.
"""

import argparse
import copy
import json
import os
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file
from torch import Tensor

from llm.tests.program import require_built, run

TEXT = Path(__file__).parents[2] / "LICENSE"
PROMPT = "The best way to make popcorn is"
BATCH, LENGTH, STEPS, RATE = 2, 32, 10, 3e-5
ANSWERS = {"Salt?": "A pinch of salt.", "Butter?": "Melted, with [kernel] on top."}
TEMPLATE = "{% for m in messages %}<|user|>{{ m['content'] }}<|bot|>{% endfor %}"


def say(line: str) -> None:
    print(line, file=sys.stderr)


class Comparison:
    def __init__(self, program: Path, device: str, folder: Path, scratch: Path) -> None:
        self.program, self.device, self.folder, self.scratch = program, device, folder, scratch
        self.model, self.tokenizer = self.load(folder)
        self.checks: list[dict[str, object]] = []

    def load(self, folder: Path) -> tuple[Any, Any]:
        loader: Any = transformers.AutoModelForCausalLM
        model, found = loader.from_pretrained(folder, output_loading_info=True)
        if found["missing_keys"]:
            sys.exit(f"transformers misses {found['missing_keys']} in {folder}")
        model = model.to("cuda" if self.device == "gpu" else "cpu").eval()  # so no dropout
        return model, transformers.AutoTokenizer.from_pretrained(folder)

    def ours(self, *arguments: object, precision: str = "fp32") -> Any:
        return run(self.program, *arguments, "--device", self.device, "--precision", precision)

    def report(self, name: str, difference: float, limit: float) -> None:
        passed = difference <= limit
        self.checks.append(
            {"name": name, "error": difference, "tolerance": limit, "passed": passed}
        )
        say(f"{'ok' if passed else 'FAILED':6} {name}: {difference:.3g} (limit {limit:.3g})")

    def ids(self, tokenizer: Any, text: str) -> Tensor:
        return torch.tensor(tokenizer(text)["input_ids"], device=self.model.device)

    @torch.no_grad()
    def loss(self, name: str, folder: Path, model: Any, tokenizer: Any) -> None:
        ids = self.ids(tokenizer, TEXT.read_text())
        theirs = F.cross_entropy(model(ids[None, :-1]).logits[0], ids[1:]).item()
        ours = self.ours("eval", "--model", folder, "--data", TEXT, "--context", len(ids) - 1)
        self.report(f"{name} {theirs:.5f}, difference", abs(ours["loss"] - theirs), 1e-4)

    def greedy(self) -> None:
        prompt = self.ids(self.tokenizer, PROMPT)[None]
        written = self.model.generate(
            prompt, max_new_tokens=50, do_sample=False, eos_token_id=-1, pad_token_id=0
        )
        flags = ["--prompt", PROMPT, "--tokens", 50, "--temperature", 0, "--ignore-eos"]
        ours = self.ours("sample", "--model", self.folder, *flags)["ids"]
        pairs = zip(ours, written[0, prompt.shape[1] :].tolist(), strict=True)
        self.report("greedy tokens of 50 that differ", sum(a != b for a, b in pairs), 0)

    @torch.no_grad()
    def logits(self, precision: str) -> None:
        """Our `cache` command itself fails unless cached and uncached logits agree."""
        file = self.scratch / "logits.safetensors"
        flags = ["--tokens", 256 if self.device == "gpu" else 32, "--logits", file]
        ids = self.ours("cache", "--model", self.folder, *flags, precision=precision)["ids"]
        ids = torch.tensor([ids], device=self.model.device)
        exact = self.model(ids).logits[0].cpu()

        def error(logits: Tensor) -> float:
            return float((logits.float().cpu() - exact).norm() / exact.norm())

        limit = 1e-5
        if precision == "bf16":
            with torch.autocast("cuda", torch.bfloat16):
                mixed = error(self.model(ids).logits[0])
            limit = error(copy.deepcopy(self.model).bfloat16()(ids).logits[0])
            say(f"       PyTorch's bf16: {limit:.3g}; under autocast: {mixed:.3g}")
        for name, logits in load_file(file).items():
            self.report(f"{name} logits in {precision}, relative error", error(logits), limit)

    def our_steps(self, ids: Tensor, precision: str) -> Tensor:
        """The training shard holds exactly one batch, so both sides read the same tokens."""
        shards, out = self.scratch / "shards", self.scratch / precision
        shards.mkdir(exist_ok=True)
        header = struct.pack("<256i", 20240520, 1, len(ids), *[0] * 253)
        for name in ("train.bin", "val.bin"):
            (shards / name).write_bytes(header + struct.pack(f"<{len(ids)}H", *ids.tolist()))
        flags = f"--batch {BATCH} --context {LENGTH} --steps {STEPS} --eval-every {STEPS}"
        flags += f" --lr {RATE} --warmup-steps 0 --final-lr-share 1"
        flags += " --dropout 0 --weight-decay 0.1 --clip 1"
        folders = ["--model", self.folder, "--data", shards, "--out", out]
        self.ours("train", *folders, *flags.split(), precision=precision)
        log = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
        return torch.tensor([line["loss"] for line in log if "loss" in line])

    def their_steps(self, ids: Tensor, dtype: torch.dtype, autocast: bool = False) -> Tensor:
        model = copy.deepcopy(self.model).to(dtype)
        weights = list(model.parameters())
        groups = [
            {"params": [w for w in weights if w.dim() == 2], "weight_decay": 0.1},
            {"params": [w for w in weights if w.dim() == 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, lr=RATE, fused=True)
        losses = []
        for _ in range(STEPS):
            optimizer.zero_grad()
            with torch.autocast(ids.device.type, torch.bfloat16, enabled=autocast):
                logits = model(ids[:-1].view(BATCH, -1)).logits
            loss = F.cross_entropy(logits.float().flatten(0, 1), ids[1:])
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            losses.append(loss.item())
        return torch.tensor(losses)

    def fine_tuning(self, precision: str) -> None:
        ids = self.ids(self.tokenizer, TEXT.read_text())[: BATCH * LENGTH + 1]
        exact = self.their_steps(ids, torch.float32)

        def error(losses: Tensor) -> float:
            return float((losses - exact).abs().max())

        limit = 1e-3
        if precision == "bf16":
            limit = error(self.their_steps(ids, torch.bfloat16))
            mixed = error(self.their_steps(ids, torch.float32, autocast=True))
            say(f"       PyTorch's bf16: {limit:.3g}; under autocast: {mixed:.3g}")
        name = f"ten steps in {precision} from {exact[0]:.3f} to {exact[-1]:.3f}, difference"
        self.report(name, error(self.our_steps(ids, precision)), limit)
        if precision == "fp32":
            out = self.scratch / precision
            self.loss("transformers on our checkpoint: loss", out, *self.load(out))

    def same_answers(self, name: str, folder: Path, file: Path) -> None:
        """On a model that has learned ANSWERS, each of which ends in a token of its own."""
        model, tokenizer = self.load(folder)
        ours = ["--model", folder, "--allow-special"]
        ids = self.ids(tokenizer, file.read_text())
        same = run(self.program, "tokenize", *ours, "--data", file)["ids"] == ids.tolist()
        self.report(f"{name}: {len(ids)} ids, lists that differ", int(not same), 0)
        with torch.no_grad():
            theirs = F.cross_entropy(model(ids[None, :-1]).logits[0], ids[1:]).item()
        loss = self.ours("eval", *ours, "--data", file, "--context", len(ids) - 1)["loss"]
        self.report(f"{name}: loss {theirs:.5f}, difference", abs(loss - theirs), 1e-4)

        for question in ANSWERS:
            prompt = tokenizer.apply_chat_template(
                [{"role": "user", "content": question}], tokenize=False
            )
            start = self.ids(tokenizer, prompt)[None]
            written = model.generate(start, max_new_tokens=30, do_sample=False)[0, start.shape[1] :]
            text = tokenizer.decode(written[:-1])
            sample = self.ours("sample", *ours, "--prompt", prompt, "--tokens", 30, "--top-k", 1)
            faults = [
                sample["ids"] != written.tolist(),
                sample["completion"] != text,
                written[-1] != tokenizer.convert_tokens_to_ids("<|end|>"),
            ]
            self.report(f"{name}: {text!r} and then its end token, faults", int(sum(faults)), 0)

    def own_tokens(self) -> None:
        """transformers adds tokens and fine-tunes; we do; and it adds to what we made."""
        model, tokenizer = self.load(self.folder)
        roles = {"eos_token": "<|end|>", "pad_token": "[PAD]"}
        tokenizer.add_special_tokens(roles | {"additional_special_tokens": ["<|user|>", "<|bot|>"]})
        tokenizer.add_tokens(transformers.AddedToken("[kernel]", lstrip=True))
        tokenizer.chat_template = TEMPLATE
        torch.manual_seed(0)
        model.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=512)
        rows = model.get_input_embeddings().weight.data[-2048:]  # the new ones start all alike
        rows += 0.05 * torch.randn_like(rows)
        model.generation_config.eos_token_id = [tokenizer.eos_token_id, model.config.eos_token_id]

        def save(name: str) -> Path:
            model.save_pretrained(self.scratch / name)
            tokenizer.save_pretrained(self.scratch / name)
            return self.scratch / name

        untrained, file = save("untrained"), self.scratch / "answers.txt"
        text = "".join(f"<|user|>{q}<|bot|>{answer}<|end|>" for q, answer in ANSWERS.items())
        file.write_text(text * 6)
        ids = self.ids(tokenizer, text * 2)
        optimizer = torch.optim.AdamW(model.parameters(), lr=5e-4, fused=True)
        for step in range(40):
            optimizer.zero_grad()
            window = ids[step % (len(ids) // 2) :][None, :32]
            model(window, labels=window).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        del optimizer
        self.same_answers("tuned by transformers", save("theirs"), file)

        out = self.scratch / "ours"
        flags = "--allow-special --steps 40 --batch 2 --context 24 --lr 5e-4 --eval-every 40"
        self.ours("train", "--model", untrained, "--data", file, "--out", out, *flags.split())
        self.same_answers("tuned by us", out, file)

        def carried(model: Any, tokenizer: Any) -> list[object]:
            added = {i: repr(token) for i, token in tokenizer.added_tokens_decoder.items()}
            ends = model.generation_config.eos_token_id
            return [added, tokenizer.special_tokens_map, tokenizer.chat_template, ends]

        before = carried(model, tokenizer)
        model, tokenizer = self.load(out)
        lost = sum(a != b for a, b in zip(before, carried(model, tokenizer), strict=True))
        self.report("of added tokens, roles, template and end tokens, lost", lost, 0)
        leaks = sum(str(self.scratch) in each.read_text() for each in out.glob("*.json"))
        self.report("files that hold a path", leaks, 0)

        tokenizer.add_tokens("<|later|>")
        self.same_answers("ours, saved again with a token more", save("again"), file)


def with_random_weights(program: Path, folder: Path) -> Path:
    """GPT-2's sizes and tokenizer. No bias is left at 0 and no norm at 1."""
    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config())
    for weight in model.parameters():
        if weight.dim() == 1:
            weight.data += 0.02 * torch.randn_like(weight)
    model.save_pretrained(folder)
    run(program, "tokenize", "--prompt", "", "--out", folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare stage 05 with transformers.")
    data, build = os.environ.get("POP_DATA", "data"), os.environ.get("POP_BUILD_DIR", "build")
    parser.add_argument("--model", type=Path, default=Path(data, "gpt2"))
    parser.add_argument("--program", type=Path, default=Path(build, "bin/05_gpt_mini"))
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--random", action="store_true", help="random weights of GPT-2's size")
    parser.add_argument("--only", choices=["maths", "own-tokens"], help="one part")
    arguments = parser.parse_args()
    real = arguments.device == "cpu" and not arguments.random  # random weights learn too slowly
    parts = ["maths", "own-tokens"] if real else ["maths"]
    if arguments.only:
        parts = [arguments.only]
    if not arguments.random and not (arguments.model / "config.json").exists():
        parser.error(f"{arguments.model} has no config.json. Fetch it: ./course get gpt2")
    require_built(parser, arguments.program)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.model
        if arguments.random:
            folder = with_random_weights(arguments.program, Path(scratch) / "random")
        check = Comparison(arguments.program.resolve(), arguments.device, folder, Path(scratch))
        if "maths" in parts:
            check.loss("loss", folder, check.model, check.tokenizer)
            check.greedy()
            for precision in ("fp32", "bf16") if arguments.device == "gpu" else ("fp32",):
                check.logits(precision)
                check.fine_tuning(precision)
        if "own-tokens" in parts:
            check.own_tokens()
    print(json.dumps({"device": arguments.device, "checks": check.checks}))
    sys.exit(0 if all(each["passed"] for each in check.checks) else 1)


if __name__ == "__main__":
    main()
