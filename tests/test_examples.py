"""The example scripts about chains, and the standard library's `text`."""

import random
import re
from pathlib import Path

import pytest

import mmmlang as mmm
from mmmlang.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def output_of(capsys):
    def run(name, *arguments):
        assert main([str(EXAMPLES / name), *arguments, "--seed", "1"]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def words():
    """Consonants and vowels in turn, so that one letter of history is worth a lot."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "klmnpst" for vowel in "aeiou"]
    return sorted({"".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(600)})


def bits_in(output):
    return [float(bits) for bits in re.findall(r"^ +\d +([\d.]+)$", output, re.MULTILINE)]


def test_demo_learns_back_the_chain_that_it_sampled(output_of):
    output = output_of("demo.mmm")
    learned = mmm.parse(output[output.index("chain learned") :])
    assert learned.order == 1
    expected = {"c4": 0, "d4": 0.5, "e4": 0.25, "g4": 0.25}
    assert learned.next(["c4"]) == pytest.approx(expected, abs=0.07)


def test_spelling(output_of, words, tmp_path):
    # Some of these are held out, and the models must know their letters all the same.
    rare = [letter * 4 for letter in "bcdfghjqrvwxyz"]
    (tmp_path / "words.txt").write_text("\n".join(["Proper", *words, *rare]))
    output = output_of("spelling.mmm", f"path={tmp_path / 'words.txt'}", "highest=2", "count=5")
    bits, invented = bits_in(output), output.splitlines()[-1].split()
    assert len(bits) == 3 and bits[1] < bits[0] - 0.6
    assert len(set(invented) - set(words)) == 5


def test_spelling_english(output_of, shared_data):
    path = shared_data / "words/english.txt"
    output = output_of("spelling.mmm", f"path={path}")
    bits, invented = bits_in(output), output.splitlines()[-1].split()
    assert len(bits) == 6 and bits == sorted(bits, reverse=True) and bits[-1] < 2.5 < 4 < bits[0]
    assert len(set(invented) - set(path.read_text("utf-8").split())) == 12


def test_chain_orders_finds_the_order_of_a_known_source(output_of, tmp_path):
    source = mmm.parse("[1 2] 1:1{1=1|2=9} 2:2{1=1|2=9} 1:2{1=9|2=1} 2:1{1=9|2=1}")
    (tmp_path / "series.csv").write_text("state\n" + mmm.join(source.sample(500, seed=1), "\n"))
    assert output_of("chain_orders.mmm", f"path={tmp_path / 'series.csv'}").endswith("order 2\n")


def test_chain_orders_on_the_koeberg_wind(output_of, shared_data):
    path = shared_data / "classic/koeberg_wind.csv"
    output = output_of(
        "chain_orders.mmm", f"path={path}", "skip=14", "highest=3", "parameters=nonzero"
    )
    bic = [float(line.split()[-2]) for line in output.splitlines()[1:5]]
    assert bic == pytest.approx([1929.4, 899.1, 927.9, 949.5], abs=0.05)


def test_a_speller_takes_words_as_text_or_as_letters(words):
    expected = mmm.chain(3, "\n").fit(list(map(list, words)), smooth="kneser-ney")
    for given in (words, list(map(list, words)), [[word] for word in words]):
        assert mmm.run("use text; m = speller(words)", words=given)["m"] == expected


def test_invented_words_are_new_distinct_and_of_the_length_asked(words):
    code = "use text; new = invent(speller(words, 1), 30, words, shortest=4, longest=4, seed=1)"
    new = mmm.run(code, words=words)["new"]
    assert len(set(new) - set(words)) == 30 and set(map(len, new)) == {4}
