"""Published hidden models beside statsmodels, depmixS4 and mhsmm. A peer that is absent is skipped.

python -m benchmarks.studies FOLDER [COPIES ...], where the folder holds studies/ and classic/.
"""

import functools
import importlib.util
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import mmmlang as mmm
from benchmarks.harness import figure, heading, row, seconds

Peer = Callable[[Path, int], tuple[float, float] | None]  # its log-likelihood and its seconds


class Study(NamedTuple):
    title: str
    file: str
    settings: dict[str, Any]
    published: float
    peer: Peer | None = None
    columns: tuple[str, ...] = ()  # where `emit` does not name them
    by: str | None = None  # the column that tells sequences apart
    is_one_series: bool = False  # whether copies go end to end, for a peer that takes only one


def in_r(study: str, path: Path, copies: int) -> tuple[float, float] | None:
    if not (rscript := shutil.which("Rscript")):
        return None
    command = [rscript, str(Path(__file__).with_suffix(".R")), study, str(path), str(copies)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"skipping a peer: {done.stderr.strip()[:200]}", file=sys.stderr)
        return None
    height, time = map(float, done.stdout.split()[-2:])
    return height, time


def in_statsmodels(lags: int, path: Path, copies: int) -> tuple[float, float] | None:
    """Without its standard errors, which our fit does not give either."""
    if importlib.util.find_spec("statsmodels") is None:
        return None
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    rate = np.tile(pd.read_csv(path).fedfunds, copies)
    model = MarkovRegression(rate[lags:], k_regimes=2, exog=rate[:-1] if lags else None)
    fit = functools.partial(model.fit, return_params=True)
    return model.loglike(fit()), seconds(fit, warm_up=0)


def r(study: str) -> Peer:
    return functools.partial(in_r, study)


NORMAL = {"states": 2, "emit": "normal"}
SPEED = {"states": 2, "emit": {"rt": "normal", "corr": "symbols"}}
ELK = {"states": 2, "emit": {"step": "gamma", "angle": "vonmises"}}
FAMILY = {"states": 5, "emit": dict.fromkeys(["married", "children", "left"], "symbols")}
REGIMES = NORMAL | {"shared": ["variance"], "start": "stationary"}
speed = functools.partial(Study, file="studies/speed.csv", by="series")
elk = functools.partial(Study, file="studies/elk.csv", by="ID")
rate = functools.partial(
    Study, file="studies/fedfunds.csv", columns=("fedfunds",), is_one_series=True
)
geyser = functools.partial(Study, file="classic/old_faithful.csv", columns=("waiting",))
STUDIES = [
    speed("speed", settings=NORMAL, published=-84.3417, peer=r("rt"), columns=("rt",)),
    speed("speed, two channels", settings=SPEED, published=-296.1078, peer=r("corr")),
    speed(
        "speed, input", settings=SPEED | {"inputs": ["before"]}, published=-248.9722, peer=r("Pacc")
    ),
    Study("sp500", "studies/sp500.csv", NORMAL, 1334.635, r("logret"), ("logret",)),
    elk("elk", settings=ELK, published=-1892.9745),
    elk("elk, input", settings=ELK | {"inputs": ["dist_water"]}, published=-1884.7466),
    rate(
        "fedfunds", settings=REGIMES, published=-508.6359, peer=functools.partial(in_statsmodels, 0)
    ),
    rate(
        "fedfunds, lag",
        settings=REGIMES | {"lags": 1},
        published=-264.7107,
        peer=functools.partial(in_statsmodels, 1),
    ),
    geyser(
        "geyser, Poisson",
        settings=NORMAL | {"stay": "poisson"},
        published=-1093.320,
        peer=r("poisson"),
    ),
    geyser("geyser, table", settings=NORMAL | {"stay": 10}, published=-1086.301, peer=r("table")),
    Study("biofam3c", "studies/biofam3c.csv", FAMILY, -14245.0, by="id"),
    Study("mvad", "studies/mvad.csv", {"states": 5}, -14415.67, columns=("state",), by="id"),
]


def data_of(study: Study, path: Path, copies: int) -> Any:
    table = pd.read_csv(path)
    if "Pacc" in table:
        table["before"] = table.Pacc.shift()
    columns = [*(study.columns or study.settings["emit"]), *study.settings.get("inputs", ())]
    whole = pd.concat([table.assign(copy=number) for number in range(copies)], ignore_index=True)
    if study.is_one_series:
        return mmm.table(whole[columns])
    keys = ["copy", *filter(None, [study.by])]
    groups = mmm.group(mmm.table(whole[keys + columns]), keys)
    return groups[study.columns[0]] if study.columns else groups


def measure(study: Study, folder: Path, copies: int) -> None:
    data = data_of(study, folder / study.file, copies)
    fit = functools.partial(mmm.hmm(**study.settings).fit, data, smooth=0)
    heights = [fit(seed=seed).score(data) / copies for seed in range(10 if copies == 1 else 1)]
    reached = f"{sum(own > study.published - 0.005 for own in heights)} of 10"
    whole, one = (
        statistics.median(
            seconds(functools.partial(fit, seed=seed, restarts=restarts), 0.05, 0)
            for seed in range(5 if copies == 1 else 1)
        )
        for restarts in (None, 1)
    )
    theirs = ["absent", "", "", ""]
    if peer := study.peer and study.peer(folder / study.file, copies):
        height, time = peer
        theirs = [
            f"{height / copies:.4f}",
            figure(time),
            f"{time / whole:.1f}x",
            f"{time / one:.1f}x",
        ]
    ours = f"{statistics.median(heights):.4f}", reached * (copies == 1), figure(whole), figure(one)
    row(study.title, *ours, *theirs)


def main() -> None:
    for copies in [int(word) for word in sys.argv[2:]] or (1, 100):
        print(f"\nAt {copies} times the study's size. Log-likelihoods are for one copy.\n")
        ours = "study", "ours", "seeds that reach the figure", "default fit", "one start"
        heading(*ours, "the peer's", "its one start", "over our default", "over our one start")
        for study in STUDIES:
            if study.peer or copies == 1:
                measure(study, Path(sys.argv[1]), copies)


if __name__ == "__main__":
    main()
