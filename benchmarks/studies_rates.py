"""Chains in continuous time beside msm, and clusters beside seqHMM, where R has them.

python -m benchmarks.studies_rates FOLDER, where the folder holds cav.csv and mvad.csv.
"""

import functools
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import mmmlang as mmm
from benchmarks.harness import figure, heading, row, seconds

MOVES = "1:{2=R|4=R} 2:{1=R|3=R|4=R} 3:{2=R|4=R}"
BEST_CLUSTERS = {2: -8898.04, 3: -8830.23, 4: -8791.03}

# Each prints its figure and its seconds. msm's fit includes the Hessian, and so the errors.
MSM = """
library(msm); d <- read.csv(commandArgs(TRUE)[1])
q <- rbind(c(0, .25, 0, .25), c(.166, 0, .166, .166), c(0, .25, 0, .25), 0)
run <- function() suppressWarnings(msm(state ~ years, subject = PTNUM, data = d, qmatrix = q%s))
times <- numeric(3); for (i in 1:3) times[i] <- system.time(m <- run())[["elapsed"]]
cat(m$minus2loglik, min(times), "\\n")
"""
SEQHMM = """
suppressMessages(library(seqHMM)); d <- read.csv(commandArgs(TRUE)[1]); set.seed(1)
s <- suppressMessages(TraMineR::seqdef(do.call(rbind, split(d$state, d$id))))
k <- %d; times <- numeric(3); best <- -Inf
for (i in 1:3) {
  m <- build_mmm(s, transition_probs = simulate_transition_probs(6, k, diag_c = 5),
                 initial_probs = simulate_initial_probs(6, k))
  times[i] <- system.time(f <- fit_model(m))[["elapsed"]]; best <- max(best, f$logLik)
}
cat(best, median(times), "\\n")
"""


def in_r(program: str, path: Path) -> tuple[float, float] | None:
    """None without R or the package."""
    if not (rscript := shutil.which("Rscript")):
        return None
    done = subprocess.run(
        [rscript, "-", str(path)], input=program, capture_output=True, text=True, check=False
    )
    if done.returncode:
        print(f"skipping a peer: {done.stderr.strip()[:200]}", file=sys.stderr)
        return None
    value, time = map(float, done.stdout.split()[-2:])
    return value, time


def beside(ours: float, peer: tuple[float, float] | None) -> list[str]:
    if peer is None:
        return ["absent", "", ""]
    return [f"{peer[0]:.3f}", figure(peer[1]), f"{peer[1] / ours:.1f}x"]


def transplants(path: Path) -> None:
    patients = mmm.group(mmm.read(path), "PTNUM")
    heading("cav", "-2 log L", "fit", "summary", "msm's -2 log L", "msm", "ratio, with errors")
    for title, exact, rate, arguments in [
        ("plain", [], "0.2", ""),
        ("exact deaths", [4], "0.2", ", deathexact = 4"),
        ("and sex", [4], "0.2*exp(0*sex)", ", deathexact = 4, covariates = ~sex"),
    ]:
        rules = MOVES.replace("R", rate)
        model = mmm.parse(f'rates cav with time="years", exact={exact} {{ [1 2 3 4] {rules} }}')
        fitted = model.fit(patients)
        fit = seconds(functools.partial(model.fit, patients))
        summary = seconds(functools.partial(fitted.summary, patients))
        peer = beside(fit + summary, in_r(MSM % arguments, path))
        row(title, f"{-2 * fitted.score(patients):.3f}", figure(fit), figure(summary), *peer)


def careers(path: Path) -> None:
    data = mmm.group(mmm.read(path), "id").state
    ours = "mvad", "best", "seeds that reach it", "default fit", "one start"
    heading(*ours, "seqHMM's best of 3", "one start", "ratio")
    for count, best in BEST_CLUSTERS.items():
        fit = functools.partial(mmm.chain().cluster(count).fit, data)
        scores = [fit(seed=seed).score(data) for seed in range(10)]
        reached = sum(score > best - 0.01 for score in scores)
        whole = seconds(functools.partial(fit, seed=0))
        one = statistics.median(
            seconds(functools.partial(fit, seed=seed, restarts=1), 0.1, 0) for seed in range(9)
        )
        cells = f"{max(scores):.2f}", f"{reached} of 10", figure(whole), figure(one)
        row(f"{count} clusters", *cells, *beside(one, in_r(SEQHMM % count, path)))


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else ".")
    transplants(folder / "cav.csv")
    print()
    careers(folder / "mvad.csv")
