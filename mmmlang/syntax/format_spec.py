"""What follows the colon in an f-string's field, such as `>8,.2f`. The notation is Python's."""

import re
from functools import lru_cache
from typing import NamedTuple

from mmmlang import limits
from mmmlang.errors import MmmError

_SPEC = re.compile(
    r"""(?: (?P<fill>.)? (?P<align>[<>^=]) )? (?P<flags>[-+ ]?z?\#?0?) (?P<width>[0-9]*)
        (?P<grouping>[,_]?) (?: \.(?P<precision>[0-9]+) )? (?P<kind>[bdeEfFgGosxX%]?)""",
    re.VERBOSE | re.DOTALL,
)
WHOLE_KINDS = ("b", "d", "o", "x", "X")


class FormatSpec(NamedTuple):
    fill: str
    align: str
    flags: str
    width: str
    grouping: str
    precision: str
    kind: str

    @property
    def needs_number(self) -> bool:
        signs = self.flags.removesuffix("0")
        return bool(signs or self.grouping) or self.align == "=" or self.kind not in ("", "s")


@lru_cache(maxsize=256)
def read_spec(text: str) -> FormatSpec:
    hint = "formats look like .2f, .1%, ,d or >10"
    if (match := _SPEC.fullmatch(text)) is None:
        raise MmmError(f"cannot read the format {text[:40]!r}", hint=hint)
    spec = FormatSpec(*match.groups(""))
    for digits in (spec.width, spec.precision):
        limits.PLACES.check(float(digits or 0))
    number = 0 if spec.kind in WHOLE_KINDS else 0.0
    try:
        format(number if spec.needs_number else "", text)
    except ValueError:
        raise MmmError(f"the parts of the format {text!r} do not go together", hint=hint) from None
    return spec
