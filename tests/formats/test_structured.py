"""JSON, JSON Lines, FASTA and .npy in; CSV, JSON, text and Graphviz out."""

import json
import math

import numpy as np
import pytest

import mmmlang as mmm


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_json(tmp_path):
    (tmp_path / "a.json").write_text('{"runs": [["e\\u0301", null], [NaN, 1.5]]}')
    assert mmm.read("a.json").runs == [["é", None], [None, 1.5]]
    (tmp_path / "a.json").write_text('[{"a": 1}, {"a": 2, "b": "007"}]')
    (tmp_path / "a.jsonl").write_text('{"a": 1}\r\n\r\n{"a": 2, "b": "007"}')
    assert mmm.read("a.json") == mmm.read("a.jsonl") == mmm.table(a=[1, 2], b=[None, "007"])


def test_fasta(tmp_path):
    (tmp_path / "a.fa").write_text("; note\n\n>one first\r\nAC gt\r\nA\n\n>two\nGG\n")
    assert mmm.read("a.fa") == [list("ACGTA"), list("GG")]
    assert mmm.read("a.fa", names=True).name == ["one first", "two"]
    assert mmm.chain().fit(mmm.read("a.fa")).next("G") == {"A": 0, "C": 0, "G": 0.5, "T": 0.5}


def test_npy(tmp_path):
    np.save("a.npy", np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)))
    assert mmm.read("a.npy").tolist() == [[0, 1, 2], [3, 4, 5]] and mmm.read("a.npy").dtype.isnative
    np.save("b.npy", np.array([(1, "a")], [("n", int), ("page", "U1")]))
    assert mmm.read("b.npy") == mmm.table(n=[1], page=["a"])
    whole = (tmp_path / "a.npy").read_bytes()
    for length in range(len(whole)):
        (tmp_path / "cut.npy").write_bytes(whole[:length])
        with pytest.raises(mmm.MmmError, match="cut off"):
            mmm.read("cut.npy")
    for array, said in [(np.array([{}]), "not a plain array"), (np.array([1j]), "neither")]:
        np.save("c.npy", array)
        with pytest.raises(mmm.MmmError, match=said):
            mmm.read("c.npy")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.json", "[1]\n[2]", r"\.jsonl"),
        ("a.json", "['a']", "double quotes"),
        ("a.json", "[1,\n]", "comma"),
        ("a.json", " ", "is empty"),
        ("a.json", '{"a": 1, "a": 2}', "'a' twice"),
        ("a.json", "[" * 101 + "]" * 101, "nesting"),
        ("a.json", "[" * 100_000, "nesting"),
        ("a.json", "9" * 5000, "digits"),
        ("a.jsonl", "[1]\n\n[2", "line 3"),
        ("a.jsonl", "[\n1\n]", r"ends in \.json"),
        ("a.fasta", "ACGT", "start with >"),
        ("a.fasta", ">a\n1 ACGT", "'1'"),
        ("a.numbers", "PK", "export it as CSV"),
    ],
    ids=lambda value: value[:20],
)
def test_faults(name, text, said, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(mmm.MmmError, match=said):
        mmm.read(name)


@pytest.mark.parametrize(
    ("value", "name", "text"),
    [
        (np.array([0.1 + 0.2, math.nan]), "a.csv", 'value\n0.30000000000000004\n""\n'),
        ([["a", "b"], ["c"]], "a.csv", "sequence,value\n0,a\n0,b\n1,c\n"),
        ({"a": 0.25, "b": 0.75}, "a.tsv", "key\tvalue\na\t0.25\nb\t0.75\n"),
        (mmm.group({"u": [1, 2, 1], "p": list("abc")}, "u"), "a.csv", "u,p\n1,a\n1,c\n2,b\n"),
        (mmm.table(a=[1, None]), "a.jsonl", '{"a": 1}\n{"a": null}\n'),
        ([["to", "be"], [1]], "new/a.txt", "to be\n1\n"),
        (["a b", "c"], "a.txt", "a b\nc\n"),
        ("é", "a.txt", "é\n"),
    ],
)
def test_written_text(value, name, text, tmp_path):
    mmm.write(value, name)
    assert (tmp_path / name).read_text("utf-8") == text


def test_results_as_json_letters_and_a_diagram(tmp_path):
    model = mmm.parse("[a b] a:{a=3|b=1}")
    mmm.write(model.reach("b", after="a"), "a.json")
    found = json.loads((tmp_path / "a.json").read_text())
    assert found == pytest.approx({"probability": 1, "steps": 4})
    mmm.write([list("a b"), list("c")], "a.txt", by="letter")
    assert mmm.read("a.txt", by="letter") == [list("a b"), list("c")]
    mmm.write(model, "new/a.dot")
    assert (tmp_path / "new/a.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(
    ("value", "name", "said"),
    [
        ([["a b"]], "a.txt", "one word"),
        ([None], "a.txt", "missing"),
        ([-math.inf], "a.json", "infinite"),
        (mmm.chain(), "a.csv", "save"),
        (mmm.parse("[a] :{a=1}").stream(), "a.txt", "slice"),
        (3, "a.csv", "a table"),
        ([1], "a.dot", "a model"),
    ],
)
def test_what_a_format_cannot_hold(value, name, said, tmp_path):
    with pytest.raises(mmm.MmmError, match=said):
        mmm.write(value, name)
    assert not list(tmp_path.iterdir())
