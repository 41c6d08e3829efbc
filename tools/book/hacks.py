"""Applies each edit of "Hack the model" to a copy of the course, and runs it as the page says."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/05_gpt_mini/hack-the-model.md"
EDIT = re.compile(r'^```diff title="(.+?)"\n(.*?)^```', re.DOTALL | re.MULTILINE)
EXPECTED = re.compile(r"validation\s+loss\s+of\s+\*\*([\d.]+)\*\*")
AS_ON_THE_PAGE = ("train", "--preset", "story", "--steps", "200", "--precision", "fp32")
SPREAD = 0.003  # as the page says, for another CPU's rounding
STEPS_ASIDE = "steps aside"


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"{PAGE.name}: {problem}")


def apply(file: Path, diff: str) -> None:
    def side(marks: str) -> str:
        return "".join(f"{line[1:]}\n" for line in diff.splitlines() if line[:1] in marks)

    old, new = side(" -"), side(" +")
    text = file.read_text() if file.exists() else ""
    require(text.count(old) == 1, f"{file.name} does not have these lines just once:\n{old}")
    file.write_text(text.replace(old, new))


class Copy:
    def __init__(self, folder: Path, flags: list[str]) -> None:
        self.folder, self.flags = folder, flags
        listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        for name in filter(None, listed.split("\0")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = ["./course", "run", "05", *words, "--json", *self.flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def result(self, *words: str) -> dict[str, Any]:
        started = time.monotonic()
        done = self.run(*words)
        require(done.returncode == 0, f"`05 {' '.join(words)}` failed:\n{done.stderr[-3000:]}")
        timing = {"waited": time.monotonic() - started, "said": done.stderr}
        return dict(json.loads(done.stdout)) | timing

    def briefly(self, out: str, *words: str) -> dict[str, Any]:
        short = ("--preset", "story", "--steps", "30", "--precision", "fp32")
        return self.result("train", *short, "--out", out, *words)

    def sample(self, model: str, *words: str) -> str:
        greedy = ("--temperature", "0", "--tokens", "30", "--precision", "fp32")
        return str(self.result("sample", "--model", model, *greedy, *words)["samples"])

    def put_back(self, name: str) -> None:
        if (ROOT / name).exists():
            shutil.copy(ROOT / name, self.folder / name)
        else:
            (self.folder / name).unlink(missing_ok=True)


def check_loss(copy: Copy, title: str, section: str) -> None:
    expected = EXPECTED.search(section)
    require(expected is not None, f"{title} names no loss to expect")
    run = copy.result(*AS_ON_THE_PAGE, "--out", "runs/whole", "--overwrite")
    loss, seconds = float(run["val_loss"]), float(run["waited"])
    print(f"{title}: loss {loss:.4f} in {seconds:.1f} s", flush=True)
    if expected:
        require(abs(loss - float(expected[1])) <= SPREAD, f"{title} gives a loss of {loss:.3f}")


def check_edit(copy: Copy, title: str, model: str, stock_loss: float) -> None:
    default = copy.briefly(model)
    print(f"{title}: rebuilt and trained briefly in {default['waited']:.1f} s", flush=True)
    plain = copy.briefly(f"{model}-plain", "--kernels", "plain")
    require(STEPS_ASIDE in default["said"], f"after {title}, nothing stepped aside")
    apart = abs(default["val_loss"] - plain["val_loss"])
    require(apart < 1e-4, f"after {title}, default and plain losses are {apart} apart")
    require(abs(default["val_loss"] - stock_loss) > 1e-3, f"{title} has no effect")
    same = copy.sample(model) == copy.sample(model, "--kernels", "plain")
    require(same, f"after {title}, default and plain kernels write different texts")
    config = json.loads((copy.folder / model / "config.json").read_text())
    require(config["model_type"] != "gpt2", f"after {title}, the model is saved as a GPT-2")


def main() -> None:
    introduction, *sections = PAGE.read_text().split("\n## ")
    hacks = [section for section in sections if EDIT.search(section)]
    require(len(hacks) >= 3, "it should have three edits")
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy(Path(folder), sys.argv[1:])
        stock = copy.briefly("runs/stock")
        require(STEPS_ASIDE not in stock["said"], "something steps aside before any edit")
        check_loss(copy, "The stock model", introduction)

        for number, section in enumerate(hacks):
            title, edits = section.splitlines()[0], EDIT.findall(section)
            for name, diff in edits:
                apply(copy.folder / name, diff)
            if number > 0:
                refusal = copy.run("sample", "--model", f"runs/hack-{number - 1}")
                require(refusal.returncode == 2, f"after {title}, another edit's model loads")
            check_edit(copy, title, f"runs/hack-{number}", stock["val_loss"])
            check_loss(copy, title, section)
            for name, _ in edits:
                copy.put_back(name)


if __name__ == "__main__":
    main()
