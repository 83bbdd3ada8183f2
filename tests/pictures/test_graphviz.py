import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from sample_models import AWKWARD, SOURCES

import mmmlang as mmm
from mmmlang.pictures.graphviz import dot_of, write_dot

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")


def arrows(text):
    names = dict(re.findall(r'(\w+) \[label="([^"]*)"(?: shape=box)?\]', text))
    found = re.findall(r'(\w+) -> (\w+) \[label="([^"]*)"', text)
    return {(names.get(tail), names[head]): float(chance) for tail, head, chance in found}


def drawn_texts(model, folder):
    write_dot(model, folder / "x.dot")
    done = subprocess.run(["dot", "-Tsvg", folder / "x.dot"], capture_output=True, check=True)
    assert not done.stderr
    return [node.text for node in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


def test_a_higher_order_chain_has_its_reachable_histories_as_nodes():
    assert arrows(dot_of(mmm.parse(SOURCES["order2"]))) == {
        (None, "a a"): 0.5,
        (None, "a b"): 0.5,
        ("a a", "a b"): 1,
        ("a b", "b a"): 0.25,
        ("a b", "b b"): 0.75,
        ("b a", "a a"): 1,
        ("b b", "b a"): 1,
    }


@pytest.mark.parametrize("options", [{}, {"smooth": 0.5}, {"smooth": "kneser-ney"}, {"end": "."}])
def test_arrows_agree_with_next(options):
    model = mmm.chain(order=1).fit([list("abca"), list("aabcb")], **options)
    found = arrows(dot_of(model))
    for old, new in itertools.product("abc", model.symbols):
        assert found.get((old, new), 0) == pytest.approx(model.next([old])[new], abs=1e-3)


@needs_dot
@pytest.mark.parametrize("kind", SOURCES)
def test_dot_draws_every_kind(kind, tmp_path):
    model = mmm.parse(SOURCES[kind])
    assert {
        name for pair in arrows(dot_of(model)) for name in pair if name and "\\" not in name
    } <= (set(texts := drawn_texts(model, tmp_path)))
    assert len(texts) > 4


@needs_dot
def test_text_stays_text(tmp_path):
    assert set(AWKWARD) <= set(drawn_texts(mmm.chain().fit(AWKWARD), tmp_path))


def test_unfitted_and_huge_models_are_refused():
    with pytest.raises(mmm.MmmError, match="fit it first"):
        dot_of(mmm.chain())
    with pytest.raises(mmm.MmmError, match="100,000 arrows"):
        dot_of(mmm.mixed(order=1).fit(list(range(400)), smooth=1, iterations=1))
