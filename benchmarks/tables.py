"""Whole programs that read a click log, sort it by time, group it by user and count the moves.

`python -m benchmarks.tables 100000` runs it at other numbers of rows. Needs a Unix.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import compile_sources, heading, row
from benchmarks.programs import run

# In a process of its own, since a child's peak memory counts what its parent held.
_LOG = """import sys
import numpy as np
import polars as pl
rows, rng = int(sys.argv[1]), np.random.default_rng(1)
users = rng.integers(rows // 10, size=rows)
starts = rng.integers(30 * 86400, size=rows // 10)
# No two clicks of a user tie, so every program has the same answer.
turns = pl.DataFrame({"user": users}).select(pl.int_range(pl.len()).over("user"))[:, 0].to_numpy()
seconds = starts[users] + 60 * turns + rng.integers(60, size=rows)
pages = np.array(["home", "search", "item", "cart", "pay", "help", "account", "offers"])
pl.DataFrame({
    "user": "u" + pl.Series(users).cast(pl.String),
    "timestamp": (np.datetime64("2024-03-01", "s") + seconds).astype("M8[ms]"),
    "page": pl.Series(pages).gather((turns + rng.geometric(0.5, rows)) % len(pages)),
})[rng.permutation(rows)].write_csv("log.csv", datetime_format="%Y-%m-%d %H:%M:%S")"""

_SCRIPT = """visits = read("log.csv") |> sort("timestamp") |> group("user")
model = chain(1) |> fit(visits.page)
print(next(model, ["cart"]).pay)"""
_PYTHON = """import mmmlang as mmm
visits = mmm.group(mmm.sort(mmm.read("log.csv"), "timestamp"), "user")
print(mmm.chain(1).fit(visits.page).next(["cart"]).pay)"""
_PANDAS = """import pandas as pd
log = pd.read_csv("log.csv", engine="pyarrow").sort_values("timestamp", kind="stable")
log["next"] = log.groupby("user", sort=False).page.shift(-1)
moves = log.groupby(["page", "next"]).size()
print(moves["cart", "pay"] / moves["cart"].sum())"""
_POLARS = """import polars as pl
log = pl.scan_csv("log.csv", try_parse_dates=True).sort("timestamp")
log = log.with_columns(next=pl.col("page").shift(-1).over("user")).drop_nulls("next")
moves = log.group_by("page", "next").len().collect().filter(page="cart")
print(moves.filter(next="pay")["len"][0] / moves["len"].sum())"""
_DUCKDB = """import duckdb
moves = duckdb.sql('''
    select page, next, count(*) from (
        select page, lead(page) over (partition by "user" order by "timestamp") as next
        from 'log.csv'
    ) where next is not null group by all''').fetchall()
after = {second: count for first, second, count in moves if first == "cart"}
print(after["pay"] / sum(after.values()))"""

PROGRAMS = {
    "mmm script": ["-m", "mmmlang", "-e", _SCRIPT],
    "mmm in Python": ["-c", _PYTHON],
    "pandas": ["-c", _PANDAS],
    "polars": ["-c", _POLARS],
    "DuckDB": ["-c", _DUCKDB],
}
STARTS = {
    "mmm: a script without a table": ["-m", "mmmlang", "-e", "print(1 + 1)"],
    "Python: import numpy": ["-c", "import numpy"],
}


def write_log(rows: int, folder: str) -> None:
    subprocess.run([sys.executable, "-c", _LOG, str(rows)], cwd=folder, check=True)


def require_one_answer(folder: str) -> None:
    answers = {}
    for name, arguments in PROGRAMS.items():
        output = subprocess.check_output([sys.executable, *arguments], cwd=folder)
        answers[name] = json.loads(output.splitlines()[-1])
    if max(answers.values()) - min(answers.values()) > 1e-9:
        sys.exit(f"the programs disagree: {answers}")


def report(rows: str, programs: dict[str, list[str]], folder: str, runs: int) -> None:
    rounds = [[run(arguments, folder) for arguments in programs.values()] for _ in range(runs)]
    medians = [map(statistics.median, zip(*own, strict=True)) for own in zip(*rounds, strict=True)]
    for name, (seconds, peak) in zip(programs, medians, strict=True):
        row(rows, name, f"{seconds:.2f} s", f"{peak:.0f}")


def main() -> None:
    compile_sources()
    heading("rows", "program", "time", "peak MB")
    for rows in map(int, sys.argv[1:] or (1_000, 1_000_000, 10_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            write_log(rows, folder)
            require_one_answer(folder)
            report(f"{rows:,}", PROGRAMS, folder, 3 if rows > 2_000_000 else 7)
    report("", STARTS, str(Path.cwd()), 15)


if __name__ == "__main__":
    main()
