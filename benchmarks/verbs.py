"""Every verb on every kind of model: from Python, from a script, and in the fastest peer.

The inputs are drawn anew on each run unless --seed is given, so nothing can be tuned to them.
"""

import argparse
import math
import secrets
import tempfile
from functools import partial
from pathlib import Path

import mmmlang as mmm
from benchmarks.harness import figure, heading, megabytes, row, seconds, side_by_side
from benchmarks.jobs import KINDS, Job
from mmmlang.runtime.execution import jit

SIZES = {"small": 200, "large": 200_000}
_LOOP_SECONDS = 0.02  # a script repeats a quick call, so that compiling one line is not the measure


def from_python(job: Job) -> object:
    result = getattr(mmm, job.verb)(*job.arguments, **job.options)
    return result[: job.take] if job.take else result


def python_and_script(job: Job, once: float) -> list[float]:
    repeats = math.ceil(_LOOP_SECONDS / once)
    names = {f"a{at}": value for at, value in enumerate(job.arguments)}
    listed = [*names, *(f"{name}=o_{name}" for name in job.options)]
    names |= {f"o_{name}": value for name, value in job.options.items()}
    call = f"{job.verb}({', '.join(listed)})" + (f"[:{job.take}]" if job.take else "")
    script = f"for i in range({repeats}) {{ {call} }}"

    def loop() -> None:
        for _ in range(repeats):
            from_python(job)

    return [each / repeats for each in side_by_side(loop, partial(mmm.run, script, **names))]


def report(title: str, job: Job, peers: dict) -> None:
    ours = partial(from_python, job)
    python, script = python_and_script(job, seconds(ours, budget=0.01, warm_up=0.15))
    cells = [figure(python), f"{script / python:.2f}", f"{megabytes(ours)[1]:.1f}"]
    if peers:
        theirs, name = min((seconds(peer, 0.1, 0.02), name) for name, peer in peers.items())
        peak = f"{megabytes(peers[name])[1]:.1f}" if theirs < 0.5 else ""
        cells += [name, figure(theirs), peak, f"{theirs / python:.1f}x"]
    row(title, job.title, *cells, *[""] * (7 - len(cells)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--verb", action="append")
    options = parser.parse_args()
    jit.PATIENCE = jit.PATIENCE_ONCE_STARTED = -1.0  # `programs` times the start
    print(f"Seed {options.seed}.\n")
    ours = "Python", "script / Python", "peak MB"
    heading("model", "verb", *ours, "peer", "its time", "its peak MB", "ratio")
    for kind in options.kinds or KINDS:
        for size in options.size or SIZES:
            with tempfile.TemporaryDirectory() as folder:
                jobs, peers = KINDS[kind](SIZES[size], options.seed, Path(folder))
                for job in jobs:
                    if job.verb in (options.verb or [job.verb]):
                        report(f"{kind}, {size}", job, peers.get(job.title, {}))


if __name__ == "__main__":
    main()
