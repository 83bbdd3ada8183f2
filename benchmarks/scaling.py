"""Time and peak memory at the usual size and at ten times it, each job in a fresh process.

    python -m benchmarks.scaling [chain hmm csv photos] [--scale 0.1]

A job's input is written beforehand, and its clock covers reading that input. The job first runs on
a small input, so that imports and compiling are not counted; `added` is the peak less what the
process held by then. Needs a Unix.
"""

import argparse
import contextlib
import io
import os
import resource
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import mmmlang as mmm
from mmmlang.runtime.execution import jit

ROOT = Path(__file__).resolve().parents[1]


def write_symbols(folder: Path, size: int) -> None:
    rng = np.random.default_rng(1)
    states = np.cumsum(rng.random(size) < 0.1) % 4
    np.save(folder / "symbols.npy", 2 * states + rng.integers(4, size=size))


def write_log(folder: Path, size: int) -> None:
    maker = runpy.run_path(str(ROOT / "tools/make_clicks.py"))
    maker["write_log"](folder / "log.csv", maker["clicks"](size // 4)[:size])


def write_photos(folder: Path, size: int) -> None:
    """Links to 120 distinct photos. Each is still read and decoded by itself."""
    from PIL import Image

    from mmmlang.gestures.synthetic import GESTURES, draw_hand

    rng, names = np.random.default_rng(1), list(GESTURES)
    for number in range(size):
        (home := folder / names[number % len(names)]).mkdir(exist_ok=True)
        if (original := number % (20 * len(names))) == number:
            Image.fromarray(draw_hand(home.name, rng)).save(home / f"{number}.jpg")
        else:
            os.link(home / f"{original}.jpg", home / f"{number}.jpg")


def chain_job(folder: Path) -> None:
    data = mmm.read(folder / "symbols.npy")
    model = mmm.chain(order=3).fit(data)
    model.score(data)
    model.sample(len(data), seed=1)


def hmm_job(folder: Path) -> None:
    data = mmm.read(folder / "symbols.npy")
    mmm.hmm(states=4).fit(data, seed=1, iterations=10, tolerance=0, restarts=1).decode(data)


def csv_job(folder: Path) -> None:
    script = (ROOT / "examples/clicks.mmm").read_text("utf-8")
    mmm.run(script, seed=1, path=folder / "log.csv", out=folder / "unusual.csv")


def photos_job(folder: Path) -> None:
    script = "use gestures; all = images(folder); paper(clusters=50) |> fit(all) |> evaluate(all)"
    mmm.run(script, seed=1, folder=folder)


class Job(NamedTuple):
    unit: str
    usual: int
    prepare: Callable[[Path, int], None]
    run: Callable[[Path], None]


JOBS = {
    "chain": Job("observations", 1_000_000, write_symbols, chain_job),
    "hmm": Job("observations", 1_000_000, write_symbols, hmm_job),
    "csv": Job("rows", 100_000, write_log, csv_job),
    "photos": Job("photos", 2_000, write_photos, photos_job),
}


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def measured(job: Job, small: Path, folder: Path) -> tuple[float, float, float]:
    jit.PATIENCE = jit.PATIENCE_ONCE_STARTED = -1.0  # so that the small run loads every kernel
    with contextlib.redirect_stdout(io.StringIO()):
        job.run(small)
        before, began = peak_megabytes(), time.perf_counter()
        job.run(folder)
    return time.perf_counter() - began, peak_megabytes(), peak_megabytes() - before


def in_a_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(job: Job, size: int) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as folder:
        # Apart from this process, since a child starts with its parent's peak.
        in_a_fresh_process(job.prepare, Path(small), max(job.usual // 100, 24))
        in_a_fresh_process(job.prepare, Path(folder), size)
        return in_a_fresh_process(measured, job, Path(small), Path(folder))


def main(names: list[str] | None = None, scale: float = 1) -> None:
    print("| job | size | seconds | peak MB | added MB | growth in time | in added memory |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for name in names or JOBS:
        job, usual = JOBS[name], None
        for size in (round(job.usual * scale), round(job.usual * scale * 10)):
            seconds, peak, added = measure(job, size)
            growth = " | "
            if usual:
                memory = f"{added / usual[1]:.1f}x" if usual[1] >= 1 else "too small to tell"
                growth = f"{seconds / usual[0]:.1f}x | {memory}"
            figures = f"{seconds:.2f} | {peak:,.0f} | {added:,.0f} | {growth}"
            print(f"| {name} | {size:,} {job.unit} | {figures} |", flush=True)
            usual = seconds, added


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--scale", type=float, default=1, help="a factor on every size")
    options = parser.parse_args()
    if unknown := set(options.names) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()!r}")
    main(options.names, options.scale)
