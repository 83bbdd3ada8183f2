"""Bytes as text. Unicode is recognised, and any other encoding has to be named."""

import io
import json
import unicodedata

from mmmlang.errors import MmmError

FOR_DATA = (
    'give read() its encoding: encoding="cp1252" is Excel\'s usual one, and others are '
    '"cp1250" (Central Europe), "cp1251" (Cyrillic), "gbk" and "shift-jis"; or save it as UTF-8'
)
FOR_SCRIPTS = "save it as UTF-8"
_PIECE = 1 << 22


def decoded(raw: bytes, name: str, encoding: str | None = None, hint: str = FOR_DATA) -> str:
    """The text of a file, with every kind of line ending as a newline."""
    used = encoding or json.detect_encoding(raw).removesuffix("-sig")
    try:
        text = raw.decode(used)
    except UnicodeDecodeError as error:
        if used.lower().replace("-", "") == "utf8":
            _refuse_binary(raw[:_PIECE].decode("latin-1"), name)
            if hint == FOR_DATA and not raw[: raw.rfind(b"\n", 0, error.start) + 1].isascii():
                hint = "the lines above it are UTF-8, so no other encoding= fits: retype that line"
        line = _with_newlines(raw[: error.start].decode(used, "replace")).count("\n") + 1
        shown = encoding or used.upper()
        raise MmmError(f"{name} is not {shown} text, at line {line}", hint=hint) from None
    except (LookupError, ValueError):
        raise MmmError(f"there is no encoding named {encoding!r}") from None
    _refuse_binary(text, name)
    return _with_newlines(text.removeprefix("\ufeff"))


def _refuse_binary(text: str, name: str) -> None:
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        hint = "remove it, or if the file is text in another encoding, save it as UTF-8"
        raise MmmError(f"{name} is not a text file: line {line} has a zero byte", hint=hint)


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def composed(text: str) -> str:
    """So that an accented letter is one symbol however the file stores it."""
    return unicodedata.normalize("NFC", text)


def as_utf8(raw: bytes, name: str, encoding: str | None) -> bytes:
    """The composed text of a file as UTF-8, with no copy if it is that already."""
    if encoding is None and raw.isascii() and b"\0" not in raw:
        return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw
    text, start, out = decoded(raw, name, encoding), 0, io.BytesIO()
    while start < len(text):  # by whole lines, so that a large file is not held four times
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        out.write(encoded(composed(text[start:end])))
        start = end
    return out.getvalue()


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
