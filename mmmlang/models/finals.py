"""The `final` argument of `fit`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmmlang.data.parts import naming_part, part_name
from mmmlang.data.symbols import wanted_symbols
from mmmlang.errors import MmmError, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.runtime.chains.finals import first_departure
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import items, wrong
from mmmlang.values.containers import is_sequence
from mmmlang.values.frames import plain_data
from mmmlang.values.operators import native
from mmmlang.values.plain import plain_value

Final = tuple[int, ...] | None  # None leaves them to be found in the data


def final_symbols(given: Any, alphabet: Alphabet, end: int | None, finds: bool = True) -> Final:
    """The symbols that `given` names. Without it, none unless the model `finds` its own."""
    if given is None:
        return None if finds and end is None else ()
    try:
        final = tuple(np.flatnonzero(wanted_symbols(_listed(given), alphabet)).tolist())
    except MmmError as error:
        raise MmmError(f"{error.message}, in final=", hint=error.hint) from None
    if end in final:
        hint = "a sample holds its final symbol, and never the end symbol; choose one"
        raise MmmError("the end symbol cannot also be final", hint=hint)
    return final


def final_by_part(given: Any, alphabets: Mapping[str, Alphabet], finds: bool) -> list[Final]:
    """`given` is a record by part, or one list for whichever parts have its values."""
    if given is None:
        return [None if finds else ()] * len(alphabets)
    if isinstance(given, Mapping):
        names = {name.casefold(): name for name in alphabets}
        by_part = {}
        for name, values in given.items():
            if (part := names.get(part_name(str(name)).casefold())) is None:
                hint = one_of(str(name), list(alphabets))
                raise MmmError(f"final= names {name!r}, which is not a part", hint=hint)
            by_part[part] = values
    else:
        values = _listed(given)
        by_part = {
            name: [value for value in values if alphabet.find(value) is not None]
            for name, alphabet in alphabets.items()
        }
        for value in values:
            if not any(value in own for own in by_part.values()):
                raise MmmError(f"no part has the symbol {value!r}, in final=")
    final = []
    for name, alphabet in alphabets.items():
        with naming_part(name):
            final.append(final_symbols(by_part.get(name, []), alphabet, None))
    return final


def _listed(given: Any) -> list[Any]:
    given = plain_data(native(given))
    if isinstance(given, Mapping | bool):
        raise wrong("final", "a list of values", given, "final=[] means that there are none")
    is_many = is_sequence(given) or isinstance(given, set | frozenset | tuple)
    return list(map(plain_value, items(given, "final") if is_many else [given]))


def refuse_leaving(data: Sequences, alphabet: Alphabet, final: Sequence[int] | None) -> None:
    if departure := first_departure(data, final or ()):
        symbol, position = departure
        hint = "cut the sequence there, or fit with a final= that does not list it"
        error = data.impossible(
            position, f"the final symbol {alphabet.values[symbol]!r} is left at"
        )
        error.hint = hint
        raise error
