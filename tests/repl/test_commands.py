import re

import pytest

import mmmlang as mmm
from mmmlang.ide.typed import open_brackets, statements
from mmmlang.registry import all_verbs
from mmmlang.repl.commands import enter
from mmmlang.repl.completion import completions, signature
from mmmlang.repl.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(seed=1)


@pytest.fixture
def say(workspace, capsys):
    def say(text):
        enter(workspace, text)
        return "".join(capsys.readouterr()).rstrip("\n")

    return say


def test_a_saved_script_prints_what_the_entries_did(say, tmp_path, capsys):
    entries = ["x = 2  # two", "(x) + 1 # three", "x = _ * 2", "[a b] :{a=1}", "_.order", "x"]
    shown = [say(entry) for entry in entries]
    say("y = x; z = 1 / 0; x = 0")
    say("nonsense(")
    say("help(fit)")
    assert say(":save kept.mmm").startswith("wrote")
    names = mmm.run((tmp_path / "kept.mmm").read_text())
    assert capsys.readouterr().out.split() == " ".join(shown).split()
    assert (names["x"], names["y"], "z" in names) == (6, 6, False)


def test_load_keeps_names_and_finds_files_beside_the_script(say, tmp_path):
    (tmp_path / "my songs").mkdir()
    (tmp_path / "my songs/a.mmm").write_text('use "b.mmm"\ndef twice(x, by=2) = by * x\n99\n')
    (tmp_path / "my songs/b.mmm").write_text("chain m { [a] :{a=1} }")
    assert say(":load my songs/a.mmm") == ""
    assert say(":names") == "_  99\nm  a chain\ndef twice(x, by=)"


def test_a_mistake_anywhere_in_an_entry_runs_none_of_it(say):
    assert "<repl>:2:1" in say('print("r" + "an")\nprnt(1)')
    assert "ran" not in say('print("r" + "an")\nprnt(1)')


def test_names_functions_and_models_can_be_redefined(say):
    say("def f(x) = x\nchain m { [a] :{a=1} }")
    say("def f(x) = x + x\nchain m { [b] :{b=1} }")
    assert say("f(m.symbols)") == '["b", "b"]'


def test_long_values_are_shortened_but_kept_whole(say):
    assert re.search(r"\.\.\.\s+999,9\d\d\s+more\]$", say("range(1000000)"))
    assert say("len(_)") == "1000000"
    assert "... 80 more rows\n" in say("table(n=range(100))")
    assert len(say("chain(order=1) |> fit(range(500))").split("\n")) == 21


def test_time_and_ir(say, workspace):
    assert re.fullmatch(r"2\ntook [\d.]+ m?s", say(":time 1 + 1"))
    assert say(":ir y = 1").startswith("store $y <- 1")
    assert "y" not in workspace.session.scope.variables


@pytest.mark.parametrize(
    ("entry", "answer"),
    [
        (":laod x", "did you mean 'load'?"),
        (":load", "write :load FILE"),
        (":load none.mmm", "there is no file"),
        (":load ~nobody9/x.mmm", "there is no file"),
        (":names x", "takes nothing"),
        (":save x.mmm", "nothing to save"),
        (":{a=1} a{x}", "a{x}:{a=1}"),
        (":a{a=1} a{x}", "a{x}a:{a=1}"),
        ("help", ":save FILE"),
        ("help()", "stationary"),
        ("help(sampel)", "did you mean 'sample'?"),
        ("help(invent)", "use text"),
        ("x = 1; help(sample)", "mmm> parse("),
    ],
)
def test_answers(say, entry, answer):
    assert answer in say(entry)


@pytest.mark.parametrize("name", sorted(all_verbs()))
def test_every_verb_has_help(say, name):
    usage, _, explanation = say(f"help({name})").partition(")\n")
    assert usage.startswith(f"{name}(")
    assert explanation.strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("statio", ["stationary("]),
        ("tun", ["tune"]),
        ("tune |> sample(3, see", ["seed="]),
        ("sample(tune, 3, seed=1, see", []),
        ("tune.tr", ["training", "transitions"]),
        ("tune.training.co", ["converged"]),
        ("rows[0].", ["pitch"]),
        ("nothing.", []),
        ('fit(tune, "ab", smooth="k', ["kneser-ney"]),
        ("help(statio", ["stationary"]),
        ("use te", ["text"]),
        (":lo", ["load"]),
        (":load so", ["ngs/"]),
    ],
)
def test_completions(workspace, tmp_path, say, text, expected):
    (tmp_path / "songs").mkdir()
    say('tune = chain() |> fit("ab"); rows = table(pitch=[1])')
    assert [found.text for found in completions(workspace, text)] == expected


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("sample(", "model"),
        ("m |> sample(", "n"),
        ('sample(parse("(,"), [1, 2', "n"),
        ("sample(m, 3, count=len(x) + ", "count=none"),
        ("fit(m, x, method=", "method=none"),
        ("print(1, 2, ", "values..."),
    ],
)
def test_the_signature_marks_the_argument_within_the_width(workspace, text, marked):
    pieces = signature(workspace, text, 50)
    assert [piece for style, piece in pieces if style] == [marked]
    assert marked in "".join(piece for _, piece in pieces)[:50]


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("chain m {\n c{c#4} d{it's} e{(} # {", "{"),
        ('x = ["]", {a: "}"', "[{"),
        ("for x in xs { # }", "{"),
        ("a{x} :{a=1|", "{"),
        ("hmm h { a -> normal([0, 1], [1,", "{(["),
        ("mixed m { lag 1 = 0.5 { a:{a=1}", "{{"),
        ("factorial f { part p { c{c#4} from p lag 2 = 1 { c:{c=1} } }", "{"),
        ("pipeline p(n=1) { resize(n, n) # }", "{"),
        ("f([1, 2)", ""),
    ],
)
def test_open_brackets(text, marks):
    assert "".join(bracket.mark for bracket in open_brackets(text)) == marks


def test_statements():
    text = 'a = ";" # one\n\nb = a\n  # two\n  |> len(); for x in a {\n x; x\n}\n'
    assert [text[start:end] for start, end in statements(text)] == [
        'a = ";"',
        "b = a\n  # two\n  |> len()",
        "for x in a {\n x; x\n}",
    ]
