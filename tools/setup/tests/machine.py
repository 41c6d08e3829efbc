"""A machine in a folder, on which the real ./course meets only the programs that a test puts there.

The folder's name has a space in it. The places where the script looks for CUDA by itself are moved
into the folder, so the tests say the same on a machine with a GPU.
"""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BASICS = (
    "bash cat chmod cut dirname env grep head mkdir mktemp nproc readlink rm sed sort tail uniq"
)
SYSTEM_PLACES = r"/(usr/local/cuda|opt/cuda|usr/lib/wsl|dev/nvidiactl)[\w/]*"
SYSTEM_HEADERS = ":/usr:/usr/local:/opt/homebrew"


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Machine(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="pop machine ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.bin, self.course = self.folder / "bin", self.folder / "course"
        for file in [ROOT / "course", *ROOT.glob("tools/setup/*.sh")]:
            text = re.sub(SYSTEM_PLACES, rf'"{self.folder}\g<0>"', file.read_text())
            copy = self.course / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text.replace(SYSTEM_HEADERS, f":{self.folder}/usr"))
            copy.chmod(0o755)
        self.bin.mkdir()
        self.lend(*BASICS.split())
        for name in ("c++", "g++", "addr2line", "git", "make"):
            self.install(name, f'echo "{name} 14.2"')
        self.install("cmake", 'echo "cmake version 3.28.3"')
        self.install("uname", "echo 6.8.0-generic")

    def lend(self, *names):
        """Puts the real programs on the path."""
        for name in names:
            (self.bin / name).unlink(missing_ok=True)
            (self.bin / name).symlink_to(shutil.which(name))

    def install(self, name, script, place="bin"):
        write_script(self.folder / place / name, script)

    def remove(self, name):
        (self.bin / name).unlink()

    def driver(self, gpu="RTX 4090, 24564, 8.9", cuda="CUDA Version: 13.0", place="bin"):
        """With no third value in `gpu`, nvidia-smi is too old to be asked for it."""
        refusal = "" if gpu.count(",") == 2 else "*compute_cap*) exit 2 ;;"
        script = f'case $1 in "") echo "| {cuda} |" ;; {refusal} *) echo "{gpu}" ;; esac'
        self.install("nvidia-smi", script, place)

    def toolkit(self, version="13.0", only_with="", place="bin"):
        """If `only_with` names a host compiler, this nvcc refuses all others."""
        script = f"""case $* in
            --version) echo "release {version}, V{version}.1" ;;
            --list-gpu-arch) printf 'compute_%s\\n' 75 89 90 ;;
            *{only_with}*) ;;
            *) echo "In file included from cuda_runtime.h:82," >&2
               echo "error: unsupported GNU version! Those later than 13 are not supported!" >&2
               exit 1 ;;
            esac"""
        self.install("nvcc", script, place)

    def run_course(self, *words, **settings):
        return subprocess.run(
            [self.course / "course", *words],
            env={"PATH": str(self.bin)} | settings,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
