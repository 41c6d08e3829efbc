"""Fails if no test launched some tuned kernel under the checker.

    POP_KERNEL_LOG=$PWD/log ./course test && python .ci/kernels.py build log

Each line of the log is a place in a kernel, and a test program. A kernel counts once for each file
that has it, whatever its template arguments. The name of every kernel ends in _kernel.
"""

import bisect
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ORIGIN = "_ZN3pop7testing6deviceEv"  # the log's places are counted from pop::testing::device()
ONLY_FOR_TIMING = {"02_lstm_cell/fast/cublaslt_tuning.cu"}  # cuBLASLt's kernels, on a GPU


def output_of(*command: str | Path, given: str = "") -> list[str]:
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def functions_in(file: Path) -> list[tuple[int, str]]:
    rows = (line.split() for line in output_of("nm", "--defined-only", "--numeric-sort", file))
    return [(int(address, 16), name) for address, kind, name in rows if kind in "tTW"]


def launched(log: Path) -> set[str]:
    places = defaultdict(set)
    for line in log.read_text().splitlines():
        offset, program = line.split(" ", 1)
        places[program].add(int(offset))

    symbols = set()
    for program, offsets in places.items():
        functions = functions_in(Path(program))
        origin = next(address for address, name in functions if name == ORIGIN)
        for place in offsets:
            symbols.add(functions[bisect.bisect(functions, (origin + place, "")) - 1][1])
    return symbols


def kernels_in(file: Path) -> dict[str, set[str]]:
    """The symbols of each kernel's instances. Those that start with _ZZ lie inside a function."""
    symbols = [name for _, name in functions_in(file) if not name.startswith("_ZZ")]
    names = output_of("c++filt", "--no-params", given="\n".join(symbols))
    kernels = defaultdict(set)
    for symbol, name in zip(symbols, names, strict=True):
        if match := re.match(r"pop::[^<]*\b(\w+_kernel)(<|$)", name):
            kernels[match[1]].add(symbol)
    return kernels


def main(build: Path, log: Path) -> None:
    seen = launched(log)
    count, missed = 0, []
    for source in sorted(Path().glob("0*/**/fast/**/*.cu")):
        if "cudnn" in source.name or str(source) in ONLY_FOR_TIMING:
            continue
        home = Path(*source.parts[: source.parts.index("fast")])  # a stage, or a library in one
        path = source.relative_to(home)
        folders = (f"{home.name}_kernels", f"pop_{home.name}-ladders")
        places = (build / home / f"CMakeFiles/{x}.dir/{x}.rewritten/{path}.cpp.o" for x in folders)
        for kernel, instances in kernels_in(next(filter(Path.exists, places))).items():
            count += 1
            if not instances & seen:
                missed.append(f"{source}: no test launches {kernel} in the emulator")
    if missed or count == 0:
        sys.exit("\n".join(missed) or "no tuned kernel was found")
    print(f"The tests launched all {count} tuned kernels under the checker")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
