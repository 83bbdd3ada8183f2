"""A new family of emissions is one class, and needs nothing outside its own file."""

import subprocess
import sys

import pytest

HEAD = """
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm
from mmmlang.ir.hidden.emissions import parameter
from mmmlang.ir.hidden.parameters import NOT_NEGATIVE, POSITIVE, REAL
from mmmlang.ir.hidden.terms import Term
from mmmlang.runtime.emissions.emission import Emission
"""

EXPONENTIAL = """
@dataclass(frozen=True, eq=False)
class Waits(Emission):
    name, support = "waits", NOT_NEGATIVE
    mean: np.ndarray = parameter(POSITIVE)

    @classmethod
    def start(cls, data, weights):
        return cls((weights * data.values).sum(axis=0) / weights.sum(axis=0))

    def log_density(self, data):
        return -data.values / self.mean - np.log(self.mean)

    def statistics(self, data, weights):
        return np.array([weights.sum(axis=0), (weights * data.values).sum(axis=0)])

    def updated(self, statistics):
        return Waits(statistics[1] / statistics[0])

    def draw(self, states, given, rng):
        return rng.exponential(self.mean[states])

    def moments(self, given):
        return self.mean, self.mean**2


truth = mmm.parse("hmm h { a:{a=9|b=1} b:{a=1|b=9} a -> waits(1) b -> waits(20) }")
assert np.isclose(truth.score([3.0]), np.log(stats.expon.pdf(3, scale=[1, 20]).mean()))
assert truth.next() == pytest.approx({"mean": 10.5, "variance": 401 - 10.5**2})
assert truth.sample(3, pin={1: 2.5})[1] == 2.5
with pytest.raises(mmm.MmmError, match="-5 at step 2 of sequence 2, which is not 0 or more"):
    truth.score([[1.0], [2.0, -5]])
with pytest.raises(mmm.MmmError, match="a mean that is not above 0"):
    mmm.parse("hmm h { a -> waits(-1) }")
name, parameters = "waits", 5
"""

ECHO = """
@dataclass(frozen=True, eq=False)
class Echo(Emission):
    name, reads = "echo", (Term(lag=1),)
    slope: np.ndarray = parameter(REAL)
    noise: np.ndarray = parameter(POSITIVE, named=True)

    @classmethod
    def start(cls, data, weights):
        blank = cls(weights[0] * 0, weights[0] * 0 + 1)
        return blank.updated(blank.statistics(data, weights))

    def log_density(self, data):
        return stats.norm.logpdf(data.values, self.slope * data.given, self.noise)

    def statistics(self, data, weights):
        x, y = data.given, data.values
        return np.hstack([x**0, x * x, x * y, y * y]).T @ weights

    def updated(self, statistics):
        count, xx, xy, yy = statistics
        return Echo(xy / xx, np.sqrt((yy - xy**2 / xx) / count))

    def draw(self, states, given, rng):
        return rng.normal(self.slope[states] * np.nan_to_num(given[:, 0]), self.noise[states])

    def moments(self, given):
        return self.slope * given, self.noise**2


truth = mmm.parse("hmm h { a:{a=19|b=1} b:{a=1|b=19} a -> echo(-0.6, 1) b -> echo(0.9, 3) }")
one = mmm.parse("hmm h { a -> echo(0.5, 2) }")
# No sequence looks back into the one before it.
each = one.score([[1.0, 2, 4], [7.0], [3.0, 1]], each=True)
logs = stats.norm.logpdf([2, 4, 1], [0.5, 1, 1.5], 2)
assert np.allclose(each, [logs[:2].sum(), 0, logs[2]])
long = np.random.default_rng(0).normal(size=600_000)  # which is scored in pieces
assert abs(one.score(long) - stats.norm.logpdf(long[1:], long[:-1] / 2, 2).sum()) < 1e-5
assert one.next([1.0, 6.0]) == {"mean": 3, "variance": 4}
assert abs(np.mean(one.sample(1, after=[100.0], count=400, seed=1)) - 50) < 0.5
assert abs(next(one.stream(after=[1000.0], seed=1)) - 500) < 10
name, parameters = "echo", 7
"""

EVERYTHING = """
data = truth.sample(3000, seed=1)
learned = mmm.hmm(2, name).fit(data, seed=1, restarts=3)
order = np.argsort(learned.ir.emissions.centres)
for found, planted in zip(*(model.ir.emissions.arrays.values() for model in (learned, truth))):
    assert np.allclose(found[order], planted, rtol=0.1), learned
assert learned.parameters == parameters
assert np.diff(learned.training.history).min() > -1e-8
assert mmm.compare([mmm.hmm(1, name), learned], data).best.parameters == parameters
online = learned.filter()
for value in data[:20]:
    online.update(value)
assert np.isclose(online.log_likelihood, learned.score(data[:20]))
assert online.next() == pytest.approx(learned.next(data[:20]))
assert mmm.parse(str(learned)) == learned
for file in ("model.mmm", "model.npz"):
    learned.save(file)
    assert mmm.load(file) == learned
learned.plot("model.svg")
learned.plot("data.svg", data=data[:50])
"""


@pytest.mark.parametrize(
    ("family", "drawn"), [(EXPONENTIAL, "density"), (ECHO, "slope")], ids=["waits", "echo"]
)
def test_a_family_of_one_class_does_everything(tmp_path, family, drawn):
    # In a process of its own, since a family cannot be taken back.
    script = [sys.executable, "-c", HEAD + family + EVERYTHING]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert drawn in (tmp_path / "model.svg").read_text("utf-8")
