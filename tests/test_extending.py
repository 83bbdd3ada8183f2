"""A new kind of emission needs nothing outside its own file."""

import subprocess
import sys

EXPONENTIAL = """
from dataclasses import dataclass

import numpy as np
from scipy.stats import expon

import mmmlang as mmm
from mmmlang.ir.hmm import NumberEmissions
from mmmlang.runtime.execution.padding import padded_states
from mmmlang.runtime.emissions.emitter import Evidence
from mmmlang.runtime.emissions.families import Family


@dataclass(frozen=True, eq=False)
class Waits(NumberEmissions):
    name, arguments = "exponential", ("mean",)
    means: np.ndarray

    @classmethod
    def blank(cls, states, steps, covariance):
        return cls(np.ones(states))

    def validate(self, states):
        if self.means.shape != (states,) or not (self.means > 0).all():
            raise ValueError("it has a bad mean")

    def family(self):
        return Exponential(self)


@dataclass
class Exponential(Family):
    ir: Waits

    def evidence(self, steps):
        logs = np.nan_to_num(-steps / self.ir.means - np.log(self.ir.means))
        return Evidence(padded_states(logs, -np.inf), np.arange(len(steps)))

    def statistics(self, steps, posteriors):
        return np.vstack([~np.isnan(steps.T), np.nan_to_num(steps.T)]) @ posteriors

    def estimated(self, statistics, restraint):
        weight, total = statistics[:, : len(self.ir.means)]
        return Exponential(Waits(total / weight))

    def draw(self, states, rng):
        return rng.exponential(self.ir.means[states])


truth = mmm.parse("hmm h { a:{a=9|b=1} b:{a=1|b=9} a -> exponential(1) b -> exponential(20) }")
assert np.isclose(truth.score([3.0]), np.log(expon.pdf(3, scale=[1, 20]).mean()))
learned = mmm.hmm(2, "exponential").fit(truth.sample(3000, seed=1), seed=1, restarts=2)
assert np.allclose(learned.emissions, [1, 20], rtol=0.1), learned
for name in ("model.mmm", "model.npz"):
    learned.save(name)
    assert mmm.load(name) == learned
learned.plot("model.svg")
"""


def test_an_exponential_emission(tmp_path):
    # In a process of its own, since a kind cannot be taken back.
    done = subprocess.run(
        [sys.executable, "-c", EXPONENTIAL], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "density" in (tmp_path / "model.svg").read_text("utf-8")
