"""Checks that no name which users may rely on has gone: commands, flags, exercise ids.

released.txt lists them. With --add, the names that are new in this build join that list.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIST = ROOT / ".ci" / "released.txt"
Names = dict[str, set[str]]  # by what they belong to


def help_of(*command: str | Path) -> str:
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"^\s+(?:-\w,\s*)?(--[\w-]+)", text, re.MULTILINE))


def of_program(program: Path) -> Names:
    text = help_of(program)
    names = {program.name: flags_in(text)}
    listed = re.split(r"^subcommands:", text, flags=re.MULTILINE | re.IGNORECASE)[1:]
    for command in re.findall(r"^  ([a-z][\w-]*)", "".join(listed), re.MULTILINE):
        names[f"{program.name} {command}"] = flags_in(help_of(program, command))
    return names


def present(build: Path) -> Names:
    stages = sorted(stage.name for stage in ROOT.glob("0[0-9]_*"))
    names = {"course": set(re.findall(r"^  (\w+) ", help_of(ROOT / "course"), re.MULTILINE))}
    for program in [*stages, "pop-course", "pop-emulate", "pop-profile"]:
        names |= of_program(build / "bin" / program)
    for manifest in ROOT.glob("tools/course/checks/*/exercises.json"):
        entries = json.loads(manifest.read_text())
        names[f"exercises of {manifest.parent.name}"] = {entry["id"] for entry in entries}
    return names


def main() -> int:
    now = present(Path(sys.argv[1]))
    lines = [line.split(":") for line in LIST.read_text().splitlines()]
    released = {owner: set(names.split()) for owner, names in lines}
    if "--add" in sys.argv:
        released |= {owner: names | released.get(owner, set()) for owner, names in now.items()}
        rows = (f"{owner}: {' '.join(sorted(released[owner]))}\n" for owner in sorted(released))
        LIST.write_text("".join(rows))

    gone = [
        f"{owner} has lost {name}"
        for owner, names in released.items()
        for name in sorted(names - now.get(owner, set()))
    ]
    print("\n".join(gone) or f"released: all {sum(map(len, released.values()))} names are there")
    return 1 if gone else 0


if __name__ == "__main__":
    sys.exit(main())
