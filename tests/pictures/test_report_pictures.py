"""Pictures of summaries, forecasts and residuals, and of an HMM against its data."""

import numpy as np
import pytest
from scipy import special, stats

import mmmlang as mmm

MODEL = mmm.parse(
    "hmm h { a:{a=1|b=exp(-1 + 2*x)} b:{a=1|b=3}\n a -> y: normal(0, 1)\n b -> y: normal(30, 4) }"
)
DATA = MODEL.sample(400, inputs={"x": np.random.default_rng(0).normal(size=400)}, seed=1)


@pytest.fixture
def draw(tmp_path):
    return lambda x, **options: mmm.plot(x, tmp_path / "x.png", **options).axes


def test_each_estimate_has_its_interval(draw):
    table = MODEL.fit(DATA).summary(DATA)
    (means,) = (axes for axes in draw(table) if axes.get_title() == "y.mean")
    expected = [[row.low, row.high] for row in table if row.parameter.endswith("mean")]
    assert [own[:, 0].tolist() for own in means.collections[0].get_segments()] == expected


def test_a_fan_follows_the_history(draw):
    table = MODEL.forecast(DATA, 5, inputs={"x": 0})
    (axes,) = draw(table)
    assert axes.lines[0].get_ydata().tolist() == table["mean"].tolist()
    assert axes.lines[1].get_xydata()[-1].tolist() == [0, DATA.y[-1]]
    assert axes.collections[1].get_paths()[0].vertices[:, 1].max() == max(table.high)


def test_chances_are_drawn_from_the_first_step(draw):
    (axes,) = draw(mmm.parse("[a b] a:{a=1|b=1} b:{b=1}").forecast(["a"], 3))
    assert axes.get_xlim() == (0.5, 3.5)


def test_a_correlation_never_pairs_two_sequences(draw):
    model = mmm.parse("hmm h { a:{a=1}\n a -> normal(0, 1) }")
    *_, correlations = draw(model.residuals([[1.0, 1.0, 1.0], [-1.0, -1.0], [1.0], [-1.0, -1.0]]))
    assert correlations.patches[0].get_height() == pytest.approx(1)


def test_densities_are_scaled_by_their_states_shares(draw):
    (axes,) = draw(MODEL, data=DATA, kind="density")
    x, y = axes.lines[1].get_data()
    share = np.mean(np.asarray(DATA.y) > 15)
    np.testing.assert_allclose(y, share * stats.norm.pdf(x, 30, 2), atol=1e-4)


def test_a_move_is_drawn_against_its_input(draw):
    x, y = draw(MODEL, data=DATA, kind="inputs")[0].lines[1].get_data()
    np.testing.assert_allclose(y, special.expit(-1 + 2 * x))


def test_refusals(draw):
    with pytest.raises(mmm.MmmError, match="needs a fitted or declared hmm"):
        draw(mmm.chain().fit("abab"), data="ab", kind="density")
    with pytest.raises(mmm.MmmError, match="moves that depend on inputs"):
        draw(mmm.hmm(2).fit("aabb", seed=1), data="ab", kind="inputs")
