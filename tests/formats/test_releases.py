"""The files in fixtures/ were saved by release 0.1. Each must always load, and mean the same."""

import json
import math
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mmmlang as mmm
from mmmlang.ir.stored import stored_kinds

FIXTURES = Path(__file__).parents[1] / "fixtures"
NEAR, FAR = stats.multivariate_normal([0, 0], [[2, 1], [1, 2]]), stats.multivariate_normal([5, 5])
# Each chance is worked out from the weights in the .mmm file.
CHANCES = {
    "hmm": (["walk"], 0.6 * 0.1 + 0.4 * 0.6),
    "poisson": ([20], stats.poisson.pmf(20, [15, 26]).mean()),
    "normal": (np.array([[2.0, 3.0]]), (NEAR.pdf([2, 3]) + FAR.pdf([2, 3])) / 2),
    "mixed": (["home", "search"], (0.7 / 3 + 0.3) * 0.7 * 0.75),
    "factorial": ({"soprano": [72, 74], "bass": [55, 48]}, 0.25 * (0.8 * 2 / 3 + 0.2) * 0.5),
    "coupled": ({"left": ["x"], "right": ["p"]}, 0.5 * 0.5),
}


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
@pytest.mark.parametrize("kind", CHANCES)
def test_scores(kind, suffix):
    data, chance = CHANCES[kind]
    assert mmm.load(FIXTURES / f"{kind}-0.1{suffix}").score(data) == pytest.approx(math.log(chance))


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_a_classifier(suffix):
    model = mmm.load(FIXTURES / f"classifier-0.1{suffix}")
    assert (model.predict("baba"), model.predict("aaabbb")) == ("fast", "slow")


@pytest.mark.parametrize("kind", ["recogniser", "nearest"])
def test_fitted_pipelines(kind):
    """They were fitted to noisy photos that are bright in the top half, or in the left."""
    top = np.full((16, 16, 3), 40, np.uint8)
    top[:8] = 200
    model = mmm.load(FIXTURES / f"{kind}-0.1.npz")
    assert list(model.predict([top, top.swapaxes(0, 1)])) == ["top", "left"]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.mmm")), ids=lambda path: path.name)
def test_both_formats_hold_one_model(path):
    assert mmm.load(path) == mmm.load(path.with_suffix(".npz"))


def contents(path):
    with np.load(path) as saved:
        arrays = dict(saved)
    return arrays.pop("mmmlang").tobytes().decode(), arrays


def test_every_kind_of_node_is_in_some_file():
    headers = "".join(contents(path)[0] for path in FIXTURES.glob("*.npz"))
    assert [kind for kind in stored_kinds() if f'"kind": "{kind}"' not in headers] == []


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("factorial", "emissions", 0),
        ("factorial", "states", 0.0),
        ("factorial", "transitions", {"kind": "array", "name": "array0"}),
        ("coupled", "states", {"kind": "alphabet", "values": "", "names": ["on"], "written": []}),
        ("coupled", "name", ["a"]),
    ],
)
def test_fields_of_the_wrong_type(kind, field, value, tmp_path):
    text, arrays = contents(FIXTURES / f"{kind}-0.1.npz")
    header = json.loads(text)
    header["model"]["fields"]["parts"][1]["fields"][field] = value
    np.savez(tmp_path / "a.npz", mmmlang=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
    with pytest.raises(mmm.MmmError, match="damaged"):
        mmm.load(tmp_path / "a.npz")


@pytest.mark.parametrize("target", ["parser", "loader"])
def test_a_short_run_of_the_fuzzer(target, tmp_path):
    cases = runpy.run_path(str(FIXTURES.parents[1] / "tools/fuzz.py"))[f"{target}_cases"]
    refused = 0
    for _, (_, case) in zip(range(200), cases(random.Random(0), tmp_path), strict=False):
        try:
            case()
        except mmm.MmmError:
            refused += 1
    assert 0 < refused < 200
