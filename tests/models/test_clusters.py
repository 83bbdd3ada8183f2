"""Clusters: planted truths, noise, and the best known fits of real careers."""

from pathlib import Path

import numpy as np
import pytest

import mmmlang as mmm

STICKY = "[a b] :{a=9|b=1} a:{a=9|b=1} b:{a=1|b=9}"
RESTLESS = "[a b] :{a=1|b=9} a:{a=2|b=8} b:{a=8|b=2}"
ECHO = "mixed m {{ [a b] lag 2 = 1 {{ :{{a=1|b=1}} a:{{a={0}|b={1}}} b:{{a={1}|b={0}}} }} }}"
LEVELS = "hmm h {{ x:{{x={2}|y=1}} y:{{x=1|y={2}}} x -> normal({0}, 1) y -> normal({1}, 1) }}"
HIDDEN = "hmm h {{ [a b c] x:{{x={0}|y=2}} y:{{x=2|y={0}}} x -> {{a=8|b=1|c=1}} y -> {{b=4|c=4}} }}"


def mixture(first, second):
    return mmm.parse(f"classifier truth with shares=[7, 3] {{ 0 -> {first}\n 1 -> {second} }}")


CHAINS = mixture(f"chain c {{ {STICKY} }}", f"chain c {{ {RESTLESS} }}")


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        (CHAINS, mmm.chain()),
        (CHAINS, mmm.chain(2, end=".")),
        (CHAINS, mmm.parse("[a b] :{a=1|b=1} a:{a=1|b=1} b:{a=1|b=1}")),
        (mixture(ECHO.format(9, 1), ECHO.format(1, 9)), mmm.mixed(2)),
        (mixture(LEVELS.format(0, 4, 9), LEVELS.format(20, 24, 9)), mmm.hmm(2)),
        (mixture(LEVELS.format(0, 4, 9), LEVELS.format(0, 4, 0.3)), mmm.hmm(2)),
        (mixture(HIDDEN.format(30), HIDDEN.format(0.2)), mmm.hmm(2)),
    ],
)
def test_planted_clusters_are_found(truth, model):
    data, labels = truth.sample(40, count=60, states=True, seed=1)
    fitted = model.cluster(2).fit(data, seed=1)
    assert np.mean(np.array(fitted.predict(data)) == labels) > 0.95
    assert fitted.shares[0] == pytest.approx(np.mean(labels == 0), abs=0.05)
    if getattr(fitted.ir.models[0], "end", None) is None:
        assert fitted.score(data) > truth.score(data) - 1


def test_clusters_in_continuous_time():
    rates = "rates r with exact=[a, b] {{ [a b] a:{{b={0}}} b:{{a={0}}} }}"
    data, labels = mixture(rates.format(1), rates.format(9)).sample(
        15, count=20, states=True, seed=2
    )
    assert mmm.rates(exact=True).cluster(2).fit(data, seed=1).predict(data) == list(labels)


def test_a_classifier_scores_as_the_mixture_of_its_classes():
    each = [0.9 * 0.9 * 0.1, 0.1 * 0.2 * 0.8]
    assert CHAINS.score("aab") == pytest.approx(np.log(np.dot(each, [0.7, 0.3])))
    _, labels = CHAINS.sample(1, count=4000, after="aab", states=True, seed=1)
    assert np.mean(labels) == pytest.approx(0.3 * each[1] / np.dot(each, [0.7, 0.3]), abs=0.015)


@pytest.mark.parametrize("model", [mmm.chain(), mmm.mixed(2)])
def test_each_cluster_has_its_own_start(model):
    data = CHAINS.sample(30, count=600, seed=3)
    fitted = model.cluster(2).fit(data, seed=1)
    assert [own.start[0] for own in fitted.models.values()] == pytest.approx([0.9, 0.1], abs=0.07)


def test_the_fit_is_a_maximum_of_the_score_that_it_reports():
    data = CHAINS.sample(6, count=200, seed=4)
    fitted = mmm.chain().cluster(2).fit(data, seed=1)
    assert fitted.training.history[-1] == pytest.approx(fitted.score(data), abs=1e-3)
    assert (np.diff(fitted.training.history) > -1e-6).all()
    assert fitted.parameters == 2 * 3 + 1
    assert fitted.next("aab")["a"] == pytest.approx(
        np.exp(fitted.score("aaba") - fitted.score("aab"))
    )
    assert fitted.fit(data).score(data) == pytest.approx(fitted.score(data), abs=0.01)


def test_compare_counts_the_clusters_and_finds_none_in_noise():
    models = [mmm.chain().cluster(k) for k in (1, 2, 3)]
    for truth, count in [(CHAINS, 2), (mmm.parse(STICKY), 1)]:
        data = truth.sample(20, count=150, seed=5)
        assert len(mmm.compare(models, data, seed=1).best.labels) == count
    held = mmm.compare(models[:2], CHAINS.sample(20, count=60, seed=5), seed=1, folds=3)
    assert len(held.best.labels) == 2


def test_a_new_sequence_may_mix_the_moves_of_two_clusters():
    fitted = mmm.chain().cluster(2).fit(["aaaaaaaa", "abababab"] * 5, seed=1)
    assert fitted.predict("abababaa") == fitted.predict("abab") != fitted.predict("aaaa")


def test_journeys_gaps_and_smoothing():
    data = [list("abz"), list("abbz"), ["b", None, "a", "y"], list("bay"), list("baay")] * 3
    fitted = mmm.chain().cluster(2).fit(data, seed=1)
    assert fitted.predict(data[:5]) == [1, 1, 0, 0, 0] and fitted.models[0].final == ["y", "z"]
    smoothed = mmm.chain().cluster(2).fit(data, seed=1, smooth=1)
    assert np.isfinite(smoothed.score("zzya"))


def test_it_prints_saves_and_draws(tmp_path):
    data = CHAINS.sample(10, count=40, seed=6)
    fitted = mmm.chain().cluster(2).fit(data, seed=1)
    assert str(fitted).startswith("classifier clusters with shares=[")
    for name in ("x.mmm", "x.npz"):
        mmm.save(fitted, tmp_path / name)
        loaded = mmm.load(tmp_path / name)
        assert loaded == fitted and loaded.parameters == fitted.parameters
    assert (
        fitted.plot(tmp_path / "x.png", data=data).axes[2].get_title("left").startswith("cluster 1")
    )
    saved = mmm.load(Path(__file__).parents[1] / "fixtures/clusters-0.2.npz")
    assert saved.title() == "cluster(chain(order=1), 2)" and saved.predict("abab") == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('cluster(chain(), 3) |> fit(["ab", "ba"])', "2 sequences cannot make 3 clusters"),
        ('cluster(chain(), 2) |> fit("abab")', "a list of sequences"),
        ('cluster(chain(), 2) |> fit(["a", "b", "a", "b"])', "one sequence"),
        ('cluster(chain(), 2) |> fit(["ab", "ba"], labels=[1, 2])', "labels= does not apply"),
        ('cluster(chain(), 2) |> fit(["ab", "ba"], smooth="kneser-ney")', "not clusters"),
        ("cluster(cluster(chain(), 2), 2)", "must be a chain"),
        ("cluster(chain(), 0)", "1 or more"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(mmm.MmmError, match=message):
        mmm.run(source)


@pytest.mark.parametrize(("count", "best"), [(2, -8898.04), (3, -8830.23)])
def test_careers_reach_the_best_known_fit_from_nine_seeds_of_ten(shared_data, count, best):
    careers = mmm.group(mmm.read(shared_data / "studies/mvad.csv"), "id").state
    scores = [mmm.chain().cluster(count).fit(careers, seed=s).score(careers) for s in range(10)]
    assert sum(score > best - 0.01 for score in scores) >= 9
