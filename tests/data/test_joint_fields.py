"""Joint symbols whose fields have names."""

import math
from pathlib import Path

import pytest

import mmmlang as mmm

TUNE = {"pitch": ["c4", "d4", "c4", "e4", "c4", "d4", "d4"], "beats": [1, 1, 2, 1, 1, 2, 1]}
SWAPPED = {"loud": range(7), "BEATS": TUNE["beats"], "pitch": TUNE["pitch"]}
PAIRS = list(zip(*TUNE.values(), strict=True))
KINDS = {"chain": mmm.chain(1), "mixed": mmm.mixed(2), "hmm": mmm.hmm(2)}


@pytest.fixture(params=KINDS)
def model(request):
    return KINDS[request.param].fit(mmm.steps(TUNE), seed=1)


def test_names_are_printed_and_saved(model, tmp_path):
    assert model.columns == ["pitch", "beats"]
    assert 'columns=["pitch", "beats"]' in str(model)
    for suffix in (".mmm", ".npz"):
        model.save(path := tmp_path / f"tune{suffix}")
        assert mmm.load(path).columns == model.columns and mmm.load(path) == model
    assert model.fit(mmm.steps(SWAPPED)).columns == model.columns


def test_later_data_is_matched_by_name(model):
    expected = model.score(PAIRS)
    for data in (mmm.steps(SWAPPED), SWAPPED, mmm.table(SWAPPED)):
        assert model.score(data) == expected
    assert model.score([mmm.steps(SWAPPED), TUNE]) == pytest.approx(2 * expected)
    groups = mmm.group(mmm.table({**SWAPPED, "loud": [0] * 7}), "loud")
    assert model.score(groups) == pytest.approx(expected)
    assert model.next({"beats": 1, "pitch": "c4"}) == model.next([("c4", 1)])
    with pytest.raises(mmm.MmmError, match="has no column 'beats'"):
        model.score(mmm.steps({"pitch": ["c4"], "beat": [1]}))


def test_sequences_to_learn_from_may_differ_in_order():
    learned = mmm.chain(1, end="stop").fit([mmm.steps(TUNE), mmm.steps(SWAPPED)])
    assert learned == mmm.chain(1, end="stop").fit([PAIRS, PAIRS])
    assert mmm.parse(str(learned)).columns == ["pitch", "beats"]
    assert learned.sample(9, pin={"pitch": {-1: "d4"}}, seed=1)[-1][0] == "d4"


def test_pins_and_constraints_by_field(model):
    pairs = [[a, b] for a in model.symbols for b in model.symbols]
    chances = {tuple(pair): math.exp(model.score(pair)) for pair in pairs}
    allowed = {p: c for p, c in chances.items() if p[0][0] == "c4" and p[1][1] == 2 and c}
    pin = {"pitch": ["c4"], "beats": {1: 2}}
    where = {"pitch": mmm.matches("c4:*"), "beats": mmm.matches([None, 2])}
    for asked in ({"pin": pin}, {"where": where}):
        assert model.chance(2, **asked) == pytest.approx(sum(allowed.values()))
        assert set(map(tuple, model.sample(2, count=50, seed=1, **asked))) <= allowed.keys()
    fresh = sum(c for (a, b), c in chances.items() if a[0] + b[0] not in "".join(TUNE["pitch"]))
    for corpus in (mmm.steps(TUNE), TUNE["pitch"]):
        assert model.chance(2, where={"pitch": mmm.original(corpus, 1)}) == pytest.approx(fresh)
    assert sum(beats for _, beats in model.sample(9, where=mmm.fills(4, 2), seed=1)) == 4


def test_a_blend_matches_fields():
    backward = mmm.steps({"beats": TUNE["beats"], "pitch": TUNE["pitch"]})
    a, b = (mmm.chain(1).fit(data) for data in (mmm.steps(TUNE), backward))
    assert mmm.blend(a, b, 0.5).score(TUNE) == pytest.approx(a.score(TUNE))


@pytest.mark.parametrize("suffix", [".mmm", ".npz"])
def test_a_saved_model(suffix):
    saved = mmm.load(Path(__file__).parents[1] / "fixtures" / f"fields-0.2{suffix}")
    assert saved.next({"beats": [2], "pitch": ["c4"]})["e4", 1] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.sample(3, pin={"pich": ["c4"]}), "did you mean 'pitch'"),
        (lambda m: m.sample(3, pin={"pitch": ["e4"], "beats": [2]}), "pin 0 .* is impossible"),
        (lambda m: m.sample(3, where=mmm.contains("c4")), r"where=\{pitch: "),
        (lambda _: mmm.parse('chain c with columns=["x", "y"] { [a] :{a=1} }'), "each field"),
    ],
)
def test_errors(model, call, message):
    with pytest.raises(mmm.MmmError, match=message):
        call(model)
