"""Final symbols with every verb, against sums over all short sequences."""

import itertools
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmmlang as mmm
from mmmlang.compiler.declarations import compile_model
from mmmlang.compiler.rule_warnings import declaration_warnings
from mmmlang.errors import Source
from mmmlang.runtime.process import particles as pin_particles
from mmmlang.syntax.parser import parse_source

FIXTURES = Path(__file__).parents[1] / "fixtures"
PATHS = [list(path) for path in ["abX", "aY", "bY", "abY", "baabX", "aab", "bbaX", "ab", "aXX"]]
PATIENTS = [
    {"health": list(health), "drug": list(drug)}
    for health, drug in [("wsDD", "nyyn"), ("wwsw", "nnyy"), ("swsD", "ynny"), ("wDDD", "nnyn")]
]
MAKERS = {
    "order 0": lambda: mmm.chain(0).fit(PATHS),
    "order 1": lambda: mmm.chain(1).fit(PATHS),
    "order 3": lambda: mmm.chain(3).fit(PATHS),
    "added": lambda: mmm.chain(2).fit(PATHS, smooth=0.5, final=["X", "Y"]),
    "kneser-ney": lambda: mmm.chain(2).fit(PATHS, smooth="kneser-ney", final=["X", "Y"]),
    "declared": lambda: mmm.parse("chain c with final=[x, Y] { [X Y a b] *:*{a=3|b=1|X=1} }"),
    "refitted": lambda: mmm.chain(2).fit(PATHS).fit(PATHS[:5]),
    "blend": lambda: mmm.blend(MAKERS["declared"](), MAKERS["order 1"](), 0.4),
    "blend of order 0": lambda: mmm.blend(MAKERS["order 0"](), MAKERS["order 0"](), 0.4),
    "mixed": lambda: mmm.mixed(2).fit(PATHS),
    "mixed without lag 1": lambda: mmm.mixed(lags=[2]).fit(PATHS, smooth=1, final=["X", "Y"]),
    "mixed refitted": lambda: mmm.mixed(2).fit(PATHS).fit(PATHS),
}


@pytest.fixture(params=MAKERS)
def model(request):
    return MAKERS[request.param]()


def samples_by_chance(model, n):
    """Every sample of up to `n` steps, from `next` alone."""
    found, going = {}, {"": 1.0}
    for _ in range(n):
        going = {
            path + value: chance * step
            for path, chance in going.items()
            for value, step in model.next(list(path)).items()
            if step
        }
        found |= {path: going.pop(path) for path in list(going) if path[-1] in "XY"}
    return found | going


def assert_drawn_as(samples, chances):
    counts, total = Counter(map("".join, samples)), sum(chances.values())
    assert set(counts) <= set(chances)
    for path, chance in chances.items():
        expected = len(samples) * chance / total
        assert abs(counts[path] - expected) < 5 * math.sqrt(expected) + 3


def test_a_final_symbol_is_absorbing(model):
    assert model.final == ["X", "Y"]
    assert model.next(["a", "X"])["X"] == pytest.approx(1)
    assert model.score(list("aXb")) == -math.inf
    assert model.score(list("aXXX")) == pytest.approx(model.score(list("aX")))
    assert model.transitions[..., 0, 0] == pytest.approx(1)
    shares = model.stationary()
    assert shares["X"] + shares["Y"] == pytest.approx(1)
    assert model.reach("X").probability == pytest.approx(shares["X"])
    assert model.reach("X", after=["Y"]).probability == 0


def test_scores_agree_with_next_and_sum_over_gaps(model):
    for path, chance in samples_by_chance(model, 3).items():
        assert math.exp(model.score(list(path))) == pytest.approx(chance)
    for last in "bX":
        filled = (["a", *gap, last] for gap in itertools.product("abXY", repeat=2))
        total = sum(math.exp(model.score(path)) for path in filled)
        assert math.exp(model.score(["a", None, None, last])) == pytest.approx(total)


def test_a_sample_stops_and_a_stream_starts_afresh(model, both_ways):
    assert_drawn_as(model.sample(3, count=1000, seed=1), samples_by_chance(model, 3))
    assert len(model.sample(5, after=["a", "X"])) == 0
    values = ["X", *model.stream(after=["X"], seed=1)[:3000]]
    firsts = [value for before, value in itertools.pairwise(values) if before in "XY"]
    assert_drawn_as(firsts, samples_by_chance(model, 1))


@pytest.mark.parametrize("pin", [{-1: "X"}, {1: "b"}, {2: "X"}, {-2: "b"}, {0: "a", -1: "Y"}])
def test_pins_count_back_from_where_the_sample_stops(model, pin):
    chances = {
        path: chance
        for path, chance in samples_by_chance(model, 4).items()
        if all(-len(path) <= at < len(path) and path[at] == value for at, value in pin.items())
    }
    assert_drawn_as(model.sample(4, pin=pin, count=500, seed=1), chances)


def test_it_prints_saves_and_draws(model, tmp_path):
    assert mmm.parse(str(model)) == model
    model.save(tmp_path / "model.npz")
    assert mmm.load(tmp_path / "model.npz") == model
    mmm.write(model, tmp_path / "model.dot")
    assert "X" in (tmp_path / "model.dot").read_text()


@pytest.mark.parametrize("last", [4, -1, 0.5, True, "if", "none", "no sale", "007", "1e3", (60, 2)])
def test_any_final_value_parses_back(last):
    model = mmm.chain().fit([["a", last], ["b", last]])
    assert model.final == [last]
    assert mmm.parse(str(model)) == model


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.text("abc", max_size=6), st.sampled_from("XY")), min_size=1, max_size=6),
    st.integers(1, 4),
)
def test_the_chance_of_each_ending_is_its_share_at_any_order(journeys, order):
    paths = [[*way, last] for way, last in journeys] * 2
    model = mmm.chain(order).fit(paths)
    share = np.mean([path[-1] == paths[0][-1] for path in paths])
    for each in (model, model.fit(paths)):
        assert each.reach(paths[0][-1]).probability == pytest.approx(share)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("abcc", {}),
        ([list("abz"), list("ba")], {}),
        ([list("az"), list("az"), ["z", None, "a"]], {}),
        (PATHS, {"final": []}),
        (PATHS, {"smooth": 1}),
        (PATHS, {"end": "."}),
    ],
)
@pytest.mark.parametrize("blank", [mmm.chain(), mmm.mixed(2)])
def test_none_is_found(blank, data, options):
    assert blank.fit(data, **options).final == []


@pytest.mark.parametrize("blank", [mmm.chain(2), mmm.mixed(2)])
def test_a_sequence_stops_at_a_final_symbol_or_at_the_end(blank):
    model = blank.fit([list("aX"), list("a"), list("a"), list("a")], end=".", final=["X"])
    assert math.exp(model.score(list("aX"))) == pytest.approx(1 / 4, abs=1e-4)
    assert set(map("".join, model.sample(5, count=50, seed=1))) == {"a", "aX"}
    assert list(model.sample(5, pin={-1: "X"})) == ["a", "X"]
    assert model.fit([list("aX"), list("a")]).next(["a"])["X"] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("blank", [mmm.chain(), mmm.mixed(2), mmm.chain().fit(PATHS)])
def test_wrong_final_symbols_are_refused(blank):
    with pytest.raises(mmm.MmmError, match="'b' is left at step 3 of sequence 1"):
        blank.fit(PATHS, final=["b"])
    with pytest.raises(mmm.MmmError, match="no symbol 'Z', in final="):
        blank.fit(PATHS, final=["Z"])


def test_a_declared_chain_finds_those_that_it_has_no_rule_for():
    template = mmm.parse("[a b X Y] :{a=1|b=1} a:{a=1|b=1|X=1|Y=1} b:{a=1|b=1|X=1|Y=1}")
    fitted, afresh = template.fit(PATHS), mmm.chain().fit(PATHS)
    assert fitted.final == ["X", "Y"]
    assert fitted.next() == pytest.approx(afresh.next())


def test_kneser_ney_backs_off_to_all_steps_and_not_to_the_first():
    paths = [list("abX"), list("acX"), list("adX"), list("aeb")]
    after = mmm.chain().fit(paths, smooth="kneser-ney", final=["X"], symbols="abcdefX").next(["f"])
    assert after["X"] > after["a"]


@pytest.mark.parametrize("order", [1, 2])
def test_a_blend_leaves_a_symbol_that_only_one_chain_stays_on(order):
    stays = mmm.chain(order).fit(PATHS)
    for goes in (mmm.chain().fit("aXbXab"), mmm.parse("[a b X] a:X{b=1} X:a{a=1}")):
        blend = mmm.blend(stays, goes, 0.25)
        assert blend.final == ["Y"]
        for history in (["X"], ["a", "X"], ["b", "X"]):
            expected = 0.75 + 0.25 * goes.next(history)["X"]
            assert blend.next(history)["X"] == pytest.approx(expected)


def test_a_blend_by_step_stops_too():
    morph = mmm.blend(MAKERS["order 1"](), MAKERS["order 3"](), [0, 0.5, 1])
    assert_drawn_as(morph.sample(3, count=500, seed=1), samples_by_chance(morph, 3))
    assert all(each[-1] == "X" for each in morph.sample(9, count=9, pin={-1: "X"}, seed=1))


def test_a_folder_gives_what_its_sequences_do(tmp_path, monkeypatch):
    monkeypatch.setattr("mmmlang.data.folders.BATCH", 4)
    for number, path in enumerate(PATHS):
        mmm.write([path], tmp_path / f"{number}.json")
    for blank in (mmm.chain(2), mmm.mixed(2)):
        assert blank.fit(mmm.read(tmp_path)) == blank.fit(PATHS)


def test_a_part_stays_on_its_final_value(both_ways):
    model = mmm.factorial().fit(PATIENTS)
    assert model.final == {"health": ["D"], "drug": []}
    assert model == mmm.parse(str(model)) == mmm.factorial().fit(PATIENTS, final=["D"])
    assert model.next({"health": ["D"], "drug": ["y"]})["health"]["D"] == 1
    assert model.stationary()["health"]["D"] == pytest.approx(1)
    assert model.fit(PATIENTS, final={"drug": []}).final["health"] == []
    for each in model.sample(12, count=30, seed=1):
        assert len(each["health"]) == 12
        assert "D" not in "".join(each["health"]).rstrip("D")


def test_a_part_stays_in_an_approximate_draw(monkeypatch):
    monkeypatch.setattr("mmmlang.limits.JOINT_STATES", mmm.limits.Limit(1, "joint states"))
    monkeypatch.setattr(pin_particles, "PARTICLES", 100)
    model = mmm.factorial().fit(PATIENTS, smooth=1, final={"health": ["D"]})
    for each in model.sample(6, count=10, pin={"health": {5: "w"}}, seed=1):
        assert not each.exact
        assert "D" not in list(each["health"])


def test_matrices_and_triples_find_theirs():
    for model in (
        mmm.from_matrix([[1, 1, 2], [0, 0, 0], [0, 0, 0]], ["on", "won", "lost"]),
        mmm.from_matrix({"on": {"won": 1, "lost": 2}, "won": {}}),
        mmm.from_prob("on won 1, on lost 2"),
    ):
        assert model.final == ["lost", "won"]
        assert model.reach("won").probability == pytest.approx(1 / 3)
    assert mmm.from_matrix({"on": {"won": 1, "lost": 1}}).next(["on"])["won"] == 0.5


@pytest.mark.parametrize("total", [1, 100, 1000, 12])
def test_a_transposed_matrix_is_refused_whatever_its_total(total):
    for rows in ([[0.9, 0.5], [0.1, 0.5]], [[0.5, 0.2, 0], [0.4, 0.2, 0], [0.1, 0.6, 0]]):
        matrix, labels = np.array(rows) * total, list("abc")[: len(rows)]
        with pytest.raises(mmm.MmmError, match="transpose"):
            mmm.from_matrix(matrix, labels)
        assert mmm.from_matrix(matrix.T, labels).next(["a"])["a"] == pytest.approx(rows[0][0])


def warnings_of(text):
    source = Source("<test>", text)
    found = declaration_warnings(parse_source(source)[0], compile_model(source))
    return [f"{each.message}: {each.hint}" for each in found]


def test_check_knows_final_symbols():
    assert not warnings_of("chain c with final=[x] { [a x] :{a=1} a:{a=1|x=1} }")
    assert not warnings_of("mixed m with final=[x] { [a x] lag 1 = 1 { a:{a=1|x=1} } }")
    (warning,) = warnings_of("chain c with final=[x] { [a x] a:{x=1} x:{a=1} }")
    assert "'x' is final" in warning
    (warning,) = warnings_of("chain c { [a x] a:{x=1} }")
    assert "final=[x]" in warning


@pytest.mark.parametrize("suffix", ["mmm", "npz"])
def test_saved_models_keep_their_final_symbols(suffix):
    chain, mixed, factorial = (
        mmm.load(FIXTURES / f"final_{kind}-0.2.{suffix}")
        for kind in ("chain", "mixed", "factorial")
    )
    assert chain.final == mixed.final == ["X", "Y"]
    assert [chain.next()["a"], mixed.next()["a"]] == pytest.approx([6 / 9] * 2)
    assert factorial.final == {"health": ["D"], "drug": []}
