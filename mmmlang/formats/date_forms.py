"""The ways that people write dates.

A text's shape is the text with every digit as 0. Texts of one shape have their parts in the same
places, so a million dates need only a few matches.
"""

import re
from functools import lru_cache
from typing import NamedTuple

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
ZEROS = str.maketrans("123456789", "0" * 9)

_LONGEST = 64  # characters
_MONTH = rf"(?P<name>sept|{'|'.join(f'{month[:3]}(?:{month[3:]})?' for month in MONTHS)})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY = "(?P<day>00?)(?:st|nd|rd|th)?"
_YEAR = "'?(?P<year>0000|00(?!:))"
_CLOCK = (
    r"(?P<hour>00?)(?::(?P<minute>00)(?::(?P<second>00)(?:[.,:](?P<fraction>0+))?)?|(?= ?[ap]\.?m))"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
)
_ZONE = r"(?: ?(?P<zone>[a-z]{1,5})?(?:(?P<sign>[+-])(?P<hours>00?)(?::?(?P<minutes>00))?)?)"
_TIME = rf"(?:(?:[T_:,\s]+| at | - ){_CLOCK}{_ZONE}(?: [a-z]{{3,5}}| \([a-z ]+\))?)?"
_CLEAR = (
    rf"(?P<year>0000)[-/.] ?(?P<month>00?)[-/.] ?{_DAY}\.?{_TIME}",
    rf"(?P<year>0000)[年년] ?(?P<month>00?)[月월](?: ?{_DAY}[日일])?{_TIME}",
    rf"(?P<year>0000)[-/ ]?{_MONTH}(?:[-/ ]?{_DAY})?{_TIME}",
    rf"{_DAY}(?: of |\. |[-/. ]?){_MONTH}[-/, ]*{_YEAR}{_TIME}",
    rf"{_MONTH}[-/ ]+{_DAY}[-/, ]+{_YEAR}{_TIME}",
    rf"{_MONTH} +{_DAY} {_CLOCK}{_ZONE} (?P<year>0000)",
    rf"{_MONTH}(?:[-/, ]*(?=0000)|[-/]?(?=00)| ?(?=')){_YEAR}",
    rf"{_DAY}[-/ ]{_MONTH}{_TIME}",
    "(?P<year>0000)(?P<month>00)(?P<day>00)T(?P<hour>00)(?P<minute>00)(?P<second>00)?" + _ZONE,
    rf"q(?P<quarter>0)[-/ ]{_YEAR}",
    "(?P<year>0000)[-/ ]?q(?P<quarter>0)",
    _CLOCK + _ZONE,
)
# These could as well be versions, seasons or codes.
_DOUBTFUL = ("(?P<year>0000)[-/m](?P<month>00?)", "(?P<month>00?)[-/](?P<year>0000)")
_NUMBERS = rf"(?P<a>00?)(?P<mark>[-/.]) ?(?P<b>00?)(?P=mark) ?(?P<c>0000|00){_TIME}"
_DAY_OR_YEAR = rf"{_MONTH} (?P<a>00)"
_NO_YEAR = rf"{_MONTH}[- ]+{_DAY}{_TIME}"
_DATE_LIKE = (
    r"(?:\w+\.?,? )?00?(?:\.? |-| de )[^\W\d]{3,}\.?(?:,? |-| de )0000\b.*",
    r"(?:\w+\.?,? )?00?[-/.]00?[-/.]0000(?!0).*",
    r"00?/00?/00\s.*",
    rf"{_WEEKDAY}(?:{_DAY}[-/ ])?{_MONTH}[-/, ]+0.*0000.*",
    r"(?:week|wk|w|kw|h) ?00?[-/, ]+0000|0000[- ]?w0|0000[-/.年]0[-/.月]0.*",
)


class Form(NamedTuple):
    """Where the parts lie in the texts of one shape, and what its letters say."""

    places: dict[str, slice]
    words: dict[str, str]
    roles: dict[str | None, dict[str, str]]  # for each order, what the unnamed numbers are
    is_doubtful: bool = False

    @property
    def has_date(self) -> bool:
        return not self.places.keys().isdisjoint(("year", "day", "a"))


@lru_cache(maxsize=4096)
def form_of(shape: str) -> Form | None:
    if not _could_be_date(shape):
        return None
    for pattern in (_CLEAR[0], _NUMBERS, *_CLEAR[1:], *_DOUBTFUL, _DAY_OR_YEAR, _NO_YEAR):
        if match := re.fullmatch(_WEEKDAY + pattern, shape, re.IGNORECASE):
            return _form(match, pattern)
    return None


def _form(match: re.Match[str], pattern: str) -> Form:
    parts = {name: text.lower() for name, text in match.groupdict().items() if text}
    places = {name: slice(*match.span(name)) for name, text in parts.items() if text.isdigit()}
    roles: dict[str | None, dict[str, str]] = {}
    is_doubtful = pattern in _DOUBTFUL
    if pattern == _DAY_OR_YEAR:
        roles = {"dmy": {"year": "a"}, "mdy": {"day": "a"}}
    elif pattern == _NUMBERS:
        roles = {"dmy": {"day": "a", "month": "b", "year": "c"}}
        roles["mdy"] = {"month": "a", "day": "b", "year": "c"}
        if parts["a"] == parts["b"] == parts["c"]:
            roles["ymd"] = {"year": "a", "month": "b", "day": "c"}
        is_doubtful = parts["mark"] != "/" and parts["c"] == "00" and "hour" not in parts
    return Form(places, parts, roles, is_doubtful)


def is_date_like(shape: str) -> bool:
    """Whether a person would take it for a date, even if it has no form that is known here."""
    matches = (re.fullmatch(pattern, shape, re.IGNORECASE) for pattern in _DATE_LIKE)
    return _could_be_date(shape) and (form_of(shape) is not None or any(matches))


def _could_be_date(shape: str) -> bool:
    """Spares most texts the patterns, which are slow to compile."""
    if len(shape) > _LONGEST or "0" not in shape:
        return False
    lower = shape.lower()
    has_two_numbers = "0" in shape[shape.index("0") :].lstrip("0")
    return has_two_numbers or lower.endswith("m") or any(month[:3] in lower for month in MONTHS)


def month_of(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def is_month(text: str) -> bool:
    name = text.lower().removesuffix(".")
    return name in MONTHS or name == "sept" or any(name == month[:3] for month in MONTHS)
