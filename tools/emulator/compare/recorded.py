"""Runs the programs in tools/emulator/examples/recorded on a GPU, and keeps what each prints.

Each prints one line for each operation, and the tests hold the emulator to it:

    name: any text              must be the same
    name ~1e-6: 0.5 -3 inf      each number may differ by that share of the recorded one
    name ~1e-6+1e-7: 0.5 -3     and by that much more, for results near 0
"""

import argparse
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.emulator.compare import examples

LIBRARIES = ["-lcublas", "-lcublasLt", "-lcurand", "-lcufft", "-lcusparse", "-lcuda"]


def output_of(*words: str | Path, seconds: int = 400) -> str:
    done = subprocess.run(words, capture_output=True, text=True, timeout=seconds)
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def describe_machine() -> tuple[str, str]:
    """The recordings' first line, and the architecture to build for."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    gpu, capability = output_of(*query).strip().rsplit(", ", 1)
    number = int(capability.replace(".", ""))
    architecture = f"{number}a" if number >= 90 else str(number)
    version = re.findall(r"release (\S+),", output_of("nvcc", "--version"))[0]
    return f"# {gpu}, sm_{architecture}, CUDA {version}\n", architecture


def record(source: Path, heading: str, architecture: str, folder: Path) -> bool:
    """Leaves an earlier recording alone unless the program builds and ends well."""
    target = f"-gencode=arch=compute_{architecture},code=sm_{architecture}"
    flags = ["-std=c++17", "--extended-lambda", "--expt-relaxed-constexpr", "-w", target]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch) / source.stem
            output_of("nvcc", *flags, source, "-o", program, *LIBRARIES)
            printed = output_of(program, seconds=60)
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        print(f"{source.name} failed: {error}")
        return False
    (folder / f"{source.stem}.txt").write_text(heading + printed)
    print(f"{source.name}: {len(printed.splitlines())} lines")
    return True


def main() -> None:
    sources = {source.stem: source for source in examples("recorded")}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="the programs to record; by default all")
    parser.add_argument("--into", type=Path, help="write there, and not beside the programs")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(sources)):
        parser.error(f"there is no {unknown[0]}: choose from {', '.join(sources)}")
    try:
        heading, architecture = describe_machine()
    except (OSError, RuntimeError) as error:
        raise SystemExit(f"recording needs a GPU and nvcc: {error}") from error
    if arguments.into:
        arguments.into.mkdir(parents=True, exist_ok=True)

    def record_one(name: str) -> bool:
        source = sources[name]
        return record(source, heading, architecture, arguments.into or source.parent)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        recorded = list(pool.map(record_one, arguments.names or sources))
    raise SystemExit(0 if all(recorded) else 1)


if __name__ == "__main__":
    main()
