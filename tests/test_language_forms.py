"""`if`, block functions, f-strings and lists of values, in each place that reads source."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.token import Error

import mmmlang as mmm
from mmmlang.cli import main
from mmmlang.errors import Source
from mmmlang.ide.completion import suggestions
from mmmlang.ide.typed import awaits_else, open_brackets, statements
from mmmlang.repl.commands import enter
from mmmlang.repl.workspace import Workspace
from mmmlang.session import Session, warnings_of
from mmmlang.syntax.lexer import MmmLexer

quick = settings(max_examples=150, derandomize=True, deadline=None)
PARTS = [["", "*^", "<", "0="], ["", "+", " "], ["", "9", "012"], ["", ","], ["", ".0", ".3"]]
SPECS = st.tuples(*map(st.sampled_from, [*PARTS, [*"efg%"]])).map("".join)
ENTRIES = [
    'def size(n) {\n  half = n / 2  # }\n  f"{half:.1f};{ {a: "}"}.a}("\n}',
    'if size(1) == "" { x = 1 }\n# why not\nelse if true {\n  x = 2; print("two")\n}',
    "chain m { [f#4 it's -1] :{fs4=1} }",
    "f'{size(x)}{[1, 2][1:]}'",
]


@quick
@given(st.floats(allow_nan=False) | st.integers(-(10**9), 10**9), SPECS)
def test_numbers_are_formatted_as_python_does(number, spec):
    assert mmm.run(f'text = f"{{x:{spec}}}"', x=number)["text"] == format(number, spec)


@pytest.mark.parametrize(
    ("field", "fault"), [("x.__class__", "__class__"), ("1 + nope", "nope"), ("x:9999", "9999")]
)
def test_a_fault_is_placed_inside_the_text(field, fault):
    with pytest.raises(mmm.MmmError) as caught:
        mmm.run(f'x = 1\ny = f"a\\n {{{field}}}"')
    assert (caught.value.line, caught.value.span.text) == (2, fault)


def test_a_value_is_never_read_as_a_template():
    assert mmm.run('y = f"{x}"', x="{x.__class__}")["y"] == "{x.__class__}"


@quick
@given(st.lists(st.sampled_from("c4 C4 f#4 fs4 -1 m1 0.5 7 + . a-b".split()), unique=True))  # noqa: SIM905
def test_listed_values_are_named_as_fit_names_them(items):
    declared = mmm.parse(f"[z {' '.join(items)}] :{{z=1}}")
    fitted = mmm.chain(order=0).fit(["z"], symbols=list(declared.symbols))
    assert fitted.ir.alphabet == declared.ir.alphabet


def test_entries_are_coloured_and_cut_into_statements():
    text = "\n".join(ENTRIES)
    assert [text[start:end] for start, end in statements(text)] == ENTRIES
    assert Error not in [kind for kind, _ in MmmLexer().get_tokens(text)]
    assert not open_brackets(text)
    assert [awaits_else(entry) for entry in ENTRIES] == [False, True, False, False]
    assert not awaits_else(ENTRIES[1] + " else { }")


def test_entries_are_saved_as_a_script(capsys):
    workspace = Workspace()
    for entry in [*ENTRIES, "if true { 5 }"]:
        enter(workspace, entry)
    assert capsys.readouterr() == ('two\n"1.0;}([2]"\n', "")
    mmm.run(workspace.script())
    assert capsys.readouterr().out == "two\n1.0;}([2]\n"


def test_names_complete_inside_a_field():
    session = Session()
    session.define({"row": {"page": 1}})
    assert "row" in suggestions(session, 'print(f"at {ro')
    assert list(suggestions(session, 'print(f"at {row.')) == ["page"]
    assert suggestions(session, 'read(f"data/ro') is None


def test_the_listing_shows_blocks(tmp_path, capsys):
    (path := tmp_path / "a.mmm").write_text(
        'def f(x) { y = x; if y { f"{y:3}" } else if x { 1 } else { 2 } }'
    )
    assert main(["ir", str(path)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "define f(x)",
        "  store %y <- %x",
        "  if %y",
        '    evaluate (text (format %y "3"))',
        "  else if %x",
        "    evaluate 1",
        "  else",
        "    evaluate 2",
    ]


@pytest.mark.parametrize("place", ["if true { @ }", "if @ { }", "def f() { @ }", 'f"{@}"'])
def test_a_model_inside_a_block_is_checked_once(place):
    model = 'parse("[a b] :{a=1}")'
    alone = warnings_of(Source("a", model))
    assert len(warnings_of(Source("a", place.replace("@", model)))) == len(alone) > 0


def test_an_override_replaces_only_a_top_level_name(capsys):
    code = 'def f() { n = 1; n }\nn = 2\ntag = f"{n}"\nif n > 2 { print([f(), n, tag]) }'
    assert main(["-e", code, "n=3", "tag=007"]) == 0
    assert capsys.readouterr().out == '[1, 3, "007"]\n'


def test_symbols_that_depend_on_a_branch_cannot_be_inherited():
    with pytest.raises(mmm.MmmError, match="no symbols named 's'"):
        mmm.run("if true { symbols s { [a] } } else { symbols s { [b] } }\nchain m over s { }")
