"""Runs the benchmarks that are named, or all that need no outside data."""

import subprocess
import sys

SUITES = [
    "hmms",
    "verbs",
    "chains",
    "mixtures",
    "programs",
    "tables",
    "reports",
    "startup",
    "prompt",
    "workers",
    "scaling",
]

for suite in sys.argv[1:] or SUITES:
    print(f"\n## {suite}\n", flush=True)
    # A process each, so that one suite's threads and imports do not weigh on the next.
    subprocess.run([sys.executable, "-m", f"benchmarks.{suite}"], check=True)
