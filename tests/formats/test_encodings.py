"""Data and scripts give the same text however an editor saves them."""

import pytest

import mmmlang as mmm
from mmmlang.cli import main

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
SHORT = ["é", "café", "€5", "£1", "½", "°C", "Š", "œuf", "Größe", "ação", "\u201chi\u201d \u2013 x"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_short_files(encoding, tmp_path):
    for text in SHORT:
        (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
        assert mmm.read(path, by="line") == [text]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_one_accent_at_the_end_of_a_long_file(encoding, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(("word\n" * 100_000 + "café\n").encode(encoding))
    assert mmm.read(path, by="line")[-1] == "café"


@pytest.mark.parametrize("encoding", [*ENCODINGS, "utf-16-le"])
def test_scripts_and_what_they_use(encoding, tmp_path, capsys):
    (tmp_path / "m.mmm").write_bytes("chain m {\r\n a{café}\r\n :{a=1}\r\n}".encode(encoding))
    (tmp_path / "s.mmm").write_bytes('use "m.mmm"\rprint("é", m.symbols)\r'.encode(encoding))
    assert main([str(tmp_path / "s.mmm")]) == 0
    assert capsys.readouterr().out == 'é ["café"]\n'


def test_other_encodings_are_named(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("日本".encode("shift-jis"))
    assert mmm.read(path, by="line", encoding="shift-jis") == ["日本"]
    for name in ["klingon", "hex", "\0", "\ud800"]:
        with pytest.raises(mmm.MmmError, match="encoding"):
            mmm.read(path, encoding=name)


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("café", "cp1252"),
        ("żółć", "cp1250"),
        ("лес", "cp1251"),
        ("你好", "gbk"),
        ("日本", "shift-jis"),
    ],
)
def test_an_older_encoding_is_never_guessed(word, encoding, name, tmp_path):
    (path := tmp_path / name).write_bytes(f"word\r\nplain\r\n{word}\r\n".encode(encoding))
    with pytest.raises(mmm.MmmError, match=f'not UTF-8 text, at line 3(?s:.*)"{encoding}"'):
        mmm.read(path)
    assert word in str(mmm.read(path, encoding=encoding))


def test_a_stray_byte_in_utf8_is_placed(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("café\n".encode() * 4000 + b"don\x92t\n")
    with pytest.raises(mmm.MmmError, match=r"line 4001(?s:.*)retype that line"):
        mmm.read(path)


def test_a_script_is_told_to_be_saved_as_utf8(tmp_path, capsys):
    (path := tmp_path / "s.mmm").write_bytes('print("é")'.encode("cp1252"))
    assert main([str(path)]) == 1
    assert capsys.readouterr().err.endswith("at line 1\n  hint: save it as UTF-8\n")


def test_a_log_with_colours_is_text(tmp_path):
    (path := tmp_path / "a.log").write_bytes(b"\x1b[31mWARN\x1b[0m disk\n" * 200)
    assert len(mmm.read(path)) == 200


def test_a_binary_file_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"PK\3\4" + bytes(range(256)))
    with pytest.raises(mmm.MmmError, match="not a text file"):
        mmm.read(path)


@pytest.mark.parametrize(
    ("code", "said"),
    [("print(\u201ca\u201d)", "curly quote"), ("x =\xa01", "no-break space")],
)
def test_pasted_characters_are_named(code, said):
    with pytest.raises(mmm.MmmError, match=said):
        mmm.run(code)
