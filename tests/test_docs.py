"""Every example in the README, the manual and the verbs' docstrings runs, and shows what it says.

A page's `mmm` blocks run in order, as one script with seed 1, and its `python` blocks as one
program, in a temporary folder. A `text` block straight after one is its output. An `mmm-error`
block must fail, and its error must hold each line of the `text` block after it.
"""

import doctest
import re
import textwrap
from pathlib import Path

import pytest

from mmmlang.errors import MmmError, Source
from mmmlang.registry import all_verbs
from mmmlang.session import Session
from mmmlang.syntax.parser import is_transition_string
from mmmlang.values.display import literal, show

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```([\w-]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
EXAMPLES = {
    name: examples
    for name, verb in sorted(all_verbs().items())
    if (examples := doctest.DocTestParser().get_examples(verb.function.__doc__ or ""))
}


def blocks_in(text):
    """Each block of code: its line, language, code, and expected output if it has one."""
    fences = list(FENCE.finditer(text))
    for fence, after in zip(fences, [*fences[1:], None], strict=False):
        if fence[1] in ("mmm", "mmm-error", "python"):
            shown = after and after[1] == "text" and not text[fence.end() : after.start()].strip()
            line = text.count("\n", 0, fence.start()) + 1
            expected = textwrap.dedent(after[2]) if shown else None
            yield line, fence[1], textwrap.dedent(fence[2]), expected


def lines(text):
    return [line.rstrip() for line in text.strip("\n").split("\n")]


def check_page(text, name, capsys):
    session, names = Session(seed=1), {}
    for line, language, code, expected in blocks_in(text):
        where = f"{name}, line {line}"
        if language == "mmm-error":
            with pytest.raises(MmmError) as caught:
                session.run(Source("song.mmm", code))
            capsys.readouterr()
            assert expected, f"{where}: the error is not shown"
            for shown in lines(expected):
                # The page may give the script any file name.
                assert re.sub(r"--> [^:]*", "--> song.mmm", shown) in f"error: {caught.value}", (
                    where
                )
            continue
        if language == "python":
            exec(compile(code, where, "exec"), names)  # noqa: S102
        elif (value := session.run(Source(where, code))) is not None and is_transition_string(code):
            print(show(value))
        printed = capsys.readouterr().out
        if expected is not None:
            assert lines(printed) == lines(expected), where


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    check_page(page.read_text("utf-8"), page.name, capsys)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "page",
    [
        "```mmm\nx = 1\n```\n```mmm\nprint(x)\n```\n\n```text\n2\n```\n",
        "```python\nprint(1)\n```\n```text\n2\n```\n",
        "```mmm-error\n1 / 0\n```\n```text\nerror: something else\n```\n",
    ],
)
def test_a_page_that_shows_the_wrong_output_fails(page, capsys):
    with pytest.raises(AssertionError):
        check_page(page, "page", capsys)


@pytest.mark.parametrize("name", EXAMPLES)
def test_docstring(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    session = Session(seed=1)
    for example in EXAMPLES[name]:
        value = session.run(Source(name, example.source))
        if value is not None and example.want:
            print(literal(value))
        assert lines(capsys.readouterr().out) == lines(example.want), example.source
