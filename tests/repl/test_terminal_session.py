"""The REPL in a pseudo-terminal, read through a terminal emulator as a person would see it."""

import os
import subprocess
import sys
import time

import pytest

pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

UP, TAB, CTRL_C, CTRL_D = "\x1b[A", "\t", "\x03", "\x04"


class Console:
    def __init__(self, folder, arguments, environment):
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS")}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "mmmlang", *arguments],
            cwd=folder,
            env=inherited | {"TERM": "xterm", "XDG_STATE_HOME": str(folder)} | environment,
            dimensions=(100, 70),
            encoding="utf-8",
        )
        self.screen = pyte.Screen(70, 100)
        self.screen.write_process_input = self.child.send  # answers "where is the cursor?"
        self.stream = pyte.Stream(self.screen)
        self.until(lambda: self.line == "mmm>")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def line(self):
        return self.screen.display[self.screen.cursor.y].rstrip()

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
            except pexpect.TIMEOUT:
                continue

    def enter(self, keys):
        """Types an entry, waits for the next prompt, and gives the lines between the two."""
        row = self.screen.cursor.y
        self.child.send(keys + "\r")
        self.until(lambda: self.screen.cursor.y > row and self.line == "mmm>")
        lines = self.screen.display[row + 1 : self.screen.cursor.y]
        return "\n".join(line.rstrip() for line in lines if not line.startswith("...  "))

    def type(self, keys, line):
        self.child.send(keys)
        self.until(lambda: self.line == line)

    def colours(self):
        return {cell.fg for row in self.screen.buffer.values() for cell in row.values()}

    def leave(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF, timeout=60)
        return self.child.wait()


@pytest.fixture
def start(tmp_path):
    consoles = []

    def start(*arguments, **environment):
        consoles.append(Console(tmp_path, arguments, environment))
        return consoles[-1]

    yield start
    for console in consoles:
        console.child.close(force=True)


def test_an_if_waits_a_line_for_its_else(start):
    console = start()
    assert console.enter('if 1 > 2 { print("a") }\relse { print(f"{1 + 1}") }') == "2"
    assert console.enter("if true { print(3) }\r").split()[-1] == "3"


def test_a_model_is_typed_over_several_lines_and_drawn(start):
    console = start()
    assert console.enter("chain m {\rc{c#4} d{it's}  # {\r:{c=3|d=1}\r}") == ""
    assert "...    :{c=3|d=1}\n...  }" in console.text
    assert len(console.colours()) > 3
    assert console.enter("next(m)").split("\n") == [
        "c#4   0.7500  " + "█" * 40,
        "it's  0.2500  " + "█" * 13 + "▍",
    ]
    assert console.enter('_["c#4"] * 4') == "3"
    assert console.enter("a{x}:{a=1}") == "a{x}:{a=1}"
    assert console.enter("|> sample(2)") == '["x", "x"]'
    assert console.enter("\x1b[200~n = [1, 2]\r  |> sum()\rn + 1\x1b[201~") == "4"
    assert "never closed" in console.enter("print(1\r\r")
    assert console.leave(":quit\r") == 0


def test_completion_and_the_signature(start, tmp_path):
    (tmp_path / "words.txt").write_text("a b\n")
    console = start()
    console.type(
        'melody = chain() |> fit(read("wo' + TAB, 'mmm> melody = chain() |> fit(read("words.txt'
    )
    console.type('"), smo' + TAB, 'mmm> melody = chain() |> fit(read("words.txt"), smooth=')
    console.until(lambda: "fit(model, data, seed=none, smooth=none" in console.screen.display[-1])
    marked = lambda: "".join(c.data for c in console.screen.buffer[99].values() if c.underscore)  # noqa: E731
    console.until(lambda: marked() == "smooth=none")
    assert console.enter("1)") == ""
    console.type("melo" + TAB, "mmm> melody")
    console.type(".sym" + TAB, "mmm> melody.symbols")
    assert console.enter("") == '["a", "b"]'


def test_errors_and_interruptions_lose_nothing(start):
    console = start()
    console.enter("kept = 7")
    assert "error: division by zero" in console.enter("kept = 1 / 0")
    console.child.send(
        'print("go" + "ing"); for kept in range(9999) { for j in range(99999) { j } }\r'
    )
    console.until(lambda: "going" in console.text)
    console.type(CTRL_C, "mmm>")
    assert "interrupted" in console.text
    console.type("kept + 1", "mmm> kept + 1")
    console.type(CTRL_C, "mmm>")
    console.type(UP, "mmm> kept + 1")
    assert console.enter("") == "8"
    assert console.leave(CTRL_D) == 0

    later = start()
    later.type(UP, "mmm> kept + 1")


def test_a_script_runs_and_stays_even_if_it_fails(start, tmp_path):
    (tmp_path / "song.mmm").write_text(
        'n = 1\nm = parse("[a b] :{a=1|b=1}")\nprint(next(m))\n1 / 0\n'
    )
    console = start("-i", "song.mmm", "n=5", NO_COLOR="1")
    assert "b  0.5000  ██" in console.text
    assert "song.mmm:4:1" in console.text
    assert console.enter("len(sample(m, n))") == "5"
    assert console.colours() == {"default"}


def test_piped_input_is_a_script_with_plain_output():
    script = 'm = parse("[a b] :{a=3|b=1}")\nnext(m)\nprint(next(m))\n'
    done = subprocess.run(
        [sys.executable, "-m", "mmmlang"], input=script, capture_output=True, text=True, check=True
    )
    assert done.stdout == "{a: 0.75, b: 0.25}\n"


def test_the_prompt_needs_neither_the_parser_nor_the_numerical_libraries():
    code = "import sys, mmmlang.cli, mmmlang.repl.loop; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "prompt_toolkit" in loaded
    assert not {"numpy", "numba", "lark", "scipy"} & set(loaded)
