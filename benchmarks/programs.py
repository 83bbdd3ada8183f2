"""Whole programs, from the start of a process to its end: imports, reading a file, and the work.

The first run is the one after installing, when no kernel has been compiled yet. Needs a Unix.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import compile_sources, heading, row

RUNS = 5


class Program(NamedTuple):
    data: str  # a script that writes data.txt, of `size` steps
    script: str
    python: str
    peer_name: str
    peer: str


_WORDS = """pool = ["w" + join([i]) for i in range(2000)]
shares = [1 / (i + 1) for i in range(2000)]
source = hmm(transitions=[[1]], emissions=[shares])
write([[pool[i] for i in line] for line in sample(source, 20, count=size / 20)], "data.txt")"""
_ROLLS = 'use classics\nwrite([sample(casino, size)], "data.txt")'

PROGRAMS = {
    "learn words and sample": Program(
        _WORDS,
        'm = chain(2, end="$") |> fit(read("data.txt")); print(len(sample(m, 100, count=100)))',
        'm = mmm.chain(2, end="$").fit(mmm.read("data.txt")); print(len(m.sample(100, count=100)))',
        "markovify",
        """import markovify
m = markovify.Chain([line.split() for line in open("data.txt")], 2)
print(len([m.walk() for _ in range(100)]))""",
    ),
    "fit an HMM and decode": Program(
        _ROLLS,
        """data = read("data.txt")[0]
model = hmm(4) |> fit(data, iterations=30, tolerance=0, restarts=1, smooth=0)
print(len(decode(model, data)))""",
        """data = mmm.read("data.txt")[0]
print(len(mmm.hmm(4).fit(data, iterations=30, tolerance=0, restarts=1, smooth=0).decode(data)))""",
        "hmmlearn",
        """import numpy as np
from hmmlearn.hmm import CategoricalHMM
data = np.loadtxt("data.txt", int)[:, None] - 1
m = CategoricalHMM(4, n_iter=30, tol=-np.inf, implementation="scaling").fit(data)
print(len(m.predict(data)))""",
    ),
    "fit a mixed model": Program(
        _ROLLS,
        'print((mixed(3) |> fit(read("data.txt"), iterations=100, tolerance=0)).weights)',
        'print(mmm.mixed(3).fit(mmm.read("data.txt"), iterations=100, tolerance=0).weights)',
        "mtdlearn",
        """import numpy as np
np.int, np.float = int, float
from mtdlearn.mtd import MTD
windows = np.lib.stride_tricks.sliding_window_view(np.loadtxt("data.txt", int) - 1, 4)
m = MTD(3, 1, 100, min_gain=1e-300, verbose=0, n_jobs=1)
m.fit(windows[:, :-1], windows[:, -1])
print(m.lambdas)""",
    ),
}


def run(arguments: list[str], folder: str) -> tuple[float, float]:
    """The seconds, and the peak of resident memory in MB."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))}
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def report(title: str, program: Program, size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        maker = [sys.executable, "-m", "mmmlang", "-e", f"size = {size}\n{program.data}"]
        subprocess.run([*maker, "--seed", "1"], cwd=folder, check=True)
        commands = (
            ["-m", "mmmlang", "-e", program.script],
            ["-c", f"import mmmlang as mmm\n{program.python}"],
            ["-c", program.peer],
        )
        first = run(commands[0], folder)[0]
        rounds = [[run(command, folder) for command in commands] for _ in range(RUNS)]
    (script, _), (python, peak), (peer, peer_peak) = (
        map(statistics.median, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
    )
    ours = (f"{first:.2f} s", f"{script:.2f} s", f"{python:.2f} s", f"{peak:.0f}")
    theirs = (program.peer_name, f"{peer:.2f} s", f"{peer_peak:.0f}", f"{peer / python:.1f}x")
    row(title, f"{size:,}", *ours, *theirs)


def main() -> None:
    compile_sources()
    ours = "first run", "script", "Python", "peak MB"
    heading("program", "steps", *ours, "peer", "its time", "its peak MB", "ratio")
    for title, program in PROGRAMS.items():
        for size in (200, 20_000, 2_000_000):
            report(title, program, size)


if __name__ == "__main__":
    main()
