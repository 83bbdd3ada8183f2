"""A column's cells, as they are spelled in its file, and as text or numbers."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa

from mmmlang.formats.dates import is_moment
from mmmlang.formats.tables import buffers
from mmmlang.formats.tables.buffers import Arrow, Texts, arrow_of
from mmmlang.formats.tables.layout import Mark
from mmmlang.formats.tables.numerals import (
    NOT_AVAILABLE,
    Number,
    number_of,
    percentage_of,
    plain_numbers,
)
from mmmlang.ir.arrays import Flags, Ints
from mmmlang.ir.values import number_in

STATED_GAP = "\0"  # stands for R's NA. Unlike an empty cell, it keeps its row from being blank.

Reading = list[Number | None]  # a number for each distinct cell

_FORMULA = re.compile(r"'*[=+@\t\r-]")
_SAMPLED = 256
_MANY = 20_000  # distinct cells, past which importing Arrow's compute functions pays
_VERY_LONG = 2_000_000  # cells, past which encoding them in parts pays
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and follow no period in the data


def guarded(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and number_in(text) is None else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def trimmed(texts: Texts) -> Texts:
    if not buffers.may_be_padded(texts):
        return texts
    from pyarrow import compute

    return compute.utf8_trim_whitespace(texts)


class Cells:
    """Whatever is done in Python is done to a sample of the cells, or to the distinct ones."""

    def __init__(self, name: str, position: int, texts: Texts, missing: Collection[str]) -> None:
        self.name, self.position, self.texts = name, position, texts
        self._gaps = {"", STATED_GAP, *missing}
        self._readings: dict[Mark, Reading | None] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> str:
        return str(self.texts[row].as_py())

    def count(self, cell: str) -> int:
        """How often `cell` occurs, if it does not mark a gap."""
        return 0 if self.is_gap(cell) else int(buffers.equal_to(self.texts, cell).sum())

    def is_gap(self, cell: str) -> bool:
        """Whether it is missing in a column of numbers."""
        return cell in self._gaps or (len(cell) < 5 and cell.lower() in NOT_AVAILABLE)

    @cached_property
    def sample(self) -> list[str]:
        if len(self) <= _SAMPLED:
            return list(self.texts.to_pylist())
        return [self[int(step * _GOLDEN % 1 * len(self))] for step in range(_SAMPLED)]

    @cached_property
    def _encoded(self) -> tuple[Arrow, Ints]:
        return buffers.dictionary_encoded(self.texts)

    @cached_property
    def distinct(self) -> list[str]:
        return list(self._encoded[0].to_pylist())

    @cached_property
    def counts(self) -> Counter[str]:
        """Of the cells that are not missing in a column of numbers."""
        pairs = zip(self.distinct, np.bincount(self._encoded[1]).tolist(), strict=True)
        return Counter({cell: count for cell, count in pairs if not self.is_gap(cell)})

    @cached_property
    def _is_percent(self) -> bool:
        filled = [cell for cell in self.sample if not self.is_gap(cell)] or self.counts
        return 2 * sum(cell.endswith("%") for cell in filled) > len(filled)

    def number(self, cell: str, mark: Mark) -> Number | None:
        return (percentage_of if self._is_percent else number_of)(cell, mark)

    def reading(self, mark: Mark) -> Reading | None:
        """None unless there are numbers, and nothing else but gaps."""
        if mark not in self._readings:
            self._readings[mark] = self._read(mark)
        return self._readings[mark]

    def _read(self, mark: Mark) -> Reading | None:
        distinct = self._encoded[0]
        if len(distinct) < _MANY or self._is_percent:
            numbers: Reading = [None] * len(distinct)
            others = list(enumerate(self.distinct))
        else:
            numbers = plain_numbers(distinct, mark)
            for row in np.flatnonzero(self._gaps_among(pa.chunked_array([distinct]))).tolist():
                numbers[row] = None
            rows = [row for row, number in enumerate(numbers) if number is None]
            cells = distinct.take(arrow_of(np.array(rows, np.int64))).to_pylist()
            others = list(zip(rows, cells, strict=True))
        for row, cell in others:
            if not self.is_gap(cell):
                numbers[row] = self.number(cell, mark)
                if numbers[row] is None:
                    return None
        return numbers if any(number is not None for number in numbers) else None

    def _gaps_among(self, texts: Texts) -> Flags:
        return np.logical_or.reduce([buffers.equal_to(texts, gap) for gap in self._gaps])  # type: ignore[no-any-return]

    def as_numbers(self, numbers: Reading) -> Arrow | Reading:
        """A list where 64 bits would not hold a whole number exactly."""
        codes, kinds = self._encoded[1], set(map(type, numbers))
        most = 2**53 if float in kinds else 2**63 - 1
        if int in kinds and any(type(each) is int and abs(each) > most for each in numbers):
            return list(np.array(numbers, object)[codes])
        known = None
        if type(None) in kinds:
            known = np.array([number is not None for number in numbers])[codes]
            numbers = [0 if number is None else number for number in numbers]
        return arrow_of(np.array(numbers, np.float64 if float in kinds else np.int64)[codes], known)

    def as_text(self) -> Arrow:
        """Dictionary-encoded, but for a long column of timestamps, which hardly repeat."""
        if len(self) > _MANY and self._is_timestamps():
            if not (gaps := self._gaps_among(self.texts)).any():
                return _all_unguarded(self.texts)
            return _all_unguarded(self.texts).take(arrow_of(np.arange(len(self)), ~gaps))
        if len(self) > _VERY_LONG and 2 * len(set(self.sample)) > _SAMPLED:
            distinct, codes = buffers.dictionary_encoded_in_parts(self.texts)
        else:
            distinct, codes = self._encoded
        known, texts = None, pa.chunked_array([distinct])
        if (gaps := self._gaps_among(texts)).any():
            known = ~gaps[codes]
        if buffers.any_holds(texts, "'"):  # =a and '=a become one
            distinct, merged = buffers.dictionary_encoded(_all_unguarded(texts))
            codes = merged[codes]
        return pa.DictionaryArray.from_arrays(arrow_of(codes, known), distinct, safe=False)

    def _is_timestamps(self) -> bool:
        filled = [cell for cell in self.sample if not self.is_gap(cell)]
        return len(set(filled)) > 0.95 * len(filled) and is_moment(filled[0])


def _all_unguarded(texts: Texts) -> Texts:
    if not buffers.any_holds(texts, "'"):
        return texts
    from pyarrow import compute

    return compute.replace_substring_regex(
        texts, f"^'({_FORMULA.pattern})", r"\1", max_replacements=1
    )
