"""Arrow's arrays made from, and seen as, numpy's.

Arrow's own conversions import pandas, which takes longer than reading a million rows. Its compute
functions are slow to import too, so they are left to the files that need them.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from mmmlang.formats.encodings import encoded
from mmmlang.ir.arrays import Array, Flags, Ints, offsets_of
from mmmlang.runtime.execution.side_by_side import Work, side_by_side

Arrow: TypeAlias = Any  # an array or a chunked array
Texts: TypeAlias = Any  # a chunked array of strings

_PARTS = 4


def arrow_of(values: Array, known: Flags | None = None) -> Arrow:
    """Numbers or flags, with a null wherever they are not `known`."""
    content = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(values)
    validity = None if known is None or known.all() else _bits(known)
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [validity, content]
    )


def _bits(flags: Flags) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def numpy_of(numbers: Arrow, dtype: Any) -> Array:
    """An array with no nulls, whose items are laid out as `dtype`'s are."""
    skipped = numbers.offset * np.dtype(dtype).itemsize
    return np.frombuffer(numbers.buffers()[1] or b"", dtype, len(numbers), skipped)


def strings_of(texts: Sequence[str]) -> Arrow:
    spelled = list(map(encoded, texts))
    offsets = np.cumsum([0, *map(len, spelled)], dtype=np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(spelled))
    return pa.StringArray.from_buffers(len(texts), *buffers)


def _spellings(texts: Texts) -> Iterator[tuple[Ints, Array]]:
    """For each chunk, its offsets and bytes. Text i is `content[offsets[i]:offsets[i + 1]]`."""
    for chunk in filter(len, texts.chunks):
        _, offsets, content = chunk.buffers()
        places = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
        yield places, np.frombuffer(content or b"", np.uint8, places[-1])


def equal_to(texts: Texts, text: str) -> Flags:
    wanted, found, done = encoded(text), np.zeros(len(texts), np.bool_), 0
    for offsets, content in _spellings(texts):
        rows = np.flatnonzero(np.diff(offsets) == len(wanted))
        for place, byte in enumerate(wanted):
            if not len(rows := rows[content[offsets[rows] + place] == byte]):
                break
        found[done + rows] = True
        done += len(offsets) - 1
    return found


def any_holds(texts: Texts, letter: str) -> bool:
    return any((content == ord(letter)).any() for _, content in _spellings(texts))


def may_be_padded(texts: Texts) -> bool:
    """Whether any text starts or ends with a space, or with a letter beyond ASCII."""
    for offsets, content in _spellings(texts):
        signed = content.view(np.int8)  # which puts the bytes beyond ASCII below the space
        if len(signed) and signed.min() <= ord(" "):
            for places in (offsets, offsets - 1):
                if signed.take(places, mode="clip").min() <= ord(" "):
                    return True
    return False


def dictionary_encoded(texts: Texts) -> tuple[Arrow, Ints]:
    """The distinct texts in the order that they come, and which of them each text is.

    Each chunk is its own dictionary, and Arrow merges them, as it does when any two differ.
    """
    rows = arrow_of(np.arange(max(map(len, texts.chunks), default=0), dtype=np.int32))
    chunks = [
        pa.DictionaryArray.from_arrays(rows[: len(chunk)], chunk, safe=False)
        for chunk in [*texts.chunks, strings_of([])]
    ]
    merged = pa.chunked_array(chunks).unify_dictionaries().chunks
    codes = np.concatenate([numpy_of(chunk.indices, np.int32) for chunk in merged])
    return merged[0].dictionary, codes


def dictionary_encoded_in_parts(texts: Texts) -> tuple[Arrow, Ints]:
    """As `dictionary_encoded`, in no set order, and faster where very many texts are distinct.

    Equal texts fall in the same part, so the parts need no merging. Their smaller hash tables also
    miss the processor's cache less often.
    """
    parts = np.concatenate([_part_of(*spelling) for spelling in _spellings(texts)])
    codes = np.empty(len(texts), np.int32)

    def encode(part: int) -> Arrow:
        belongs = parts == part
        distinct, codes[belongs] = dictionary_encoded(texts.filter(arrow_of(belongs)))
        return distinct

    found = list(side_by_side(Work.COLUMNS, encode, range(_PARTS), 1e-7 * len(texts)))
    codes += offsets_of(list(map(len, found))).astype(np.int32)[parts]
    return pa.concat_arrays(found), codes


def _part_of(offsets: Ints, content: Array) -> Array:
    """By each text's last byte and its middle one."""
    if not len(content):
        return np.zeros(len(offsets) - 1, np.uint8)
    starts, ends = offsets[:-1], offsets[1:]
    lengths = ends - starts
    last, middle = (content.take(at, mode="clip") for at in (ends - 1, starts + lengths // 2))
    return np.where(lengths > 0, (last + middle) % _PARTS, 0).astype(np.uint8)


def release_memory() -> None:
    """Arrow keeps what it has freed for its own later use, where numpy cannot have it."""
    pa.default_memory_pool().release_unused()
