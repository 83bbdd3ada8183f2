"""A folder of sequence files, read a batch at a time, and data that may or may not be one."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from mmmlang.data.misreadings import refuse_measurements, refuse_whole_sequences
from mmmlang.data.symbols import (
    Tokens,
    alphabet_for,
    encode,
    field_names,
    occurring,
    refuse_inner_end,
    tokens_of,
)
from mmmlang.errors import MmmError, counted
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.values import Value
from mmmlang.runtime.execution.shards import Origins, Shard
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.containers import columns_of, is_sequence
from mmmlang.values.fields import HasFields
from mmmlang.values.output.progress import progress
from mmmlang.values.shapes import Several, Steps, is_one_column

Form = TypeVar("Form")
Result = TypeVar("Result")

BATCH = 1 << 18  # values


class Folder(HasFields):
    """The sequences of some files. `folder.name` is that column of each."""

    noun = "a folder"

    def __init__(self, root: Path, paths: Sequence[Path], read: Callable[[Path], Any]) -> None:
        self._root, self._paths, self._read = root, paths, read

    @property
    def files(self) -> list[str]:
        return list(map(str, self._paths))

    @cached_property
    def _columns(self) -> list[str]:
        return list(map(str, columns_of(self._read(self._paths[0])) or ()))

    def field_names(self) -> list[str]:
        return ["files", *self._columns]

    def field(self, name: str) -> Any:
        if name.casefold() not in map(str.casefold, self._columns):
            return super().field(name)

        def column(path: Path) -> Any:
            content = self._read(path)
            try:
                if columns_of(content) is None:
                    raise MmmError("there are no columns")
                return getattr(content, name) if isinstance(content, dict) else content[name]
            except MmmError as error:
                raise _in_file(error, path) from None

        return Folder(self._root, self._paths, column)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.field(name)

    def __repr__(self) -> str:
        return f"{counted(len(self._paths), 'file')} in {self._root}"

    def __iter__(self) -> Iterator[Any]:
        for path in self._paths:
            yield from self._sequences(path)

    def _sequences(self, path: Path) -> list[Any]:
        content = self._read(path)
        if isinstance(content, list) and (not content or isinstance(content[0], list)):
            return [[row[0] for row in content]] if is_one_column(content) else content
        if not is_sequence(content) and not isinstance(content, str):
            raise MmmError(f"{path} holds no sequence")
        return [list(content) if isinstance(content, str) else content]

    def each_batch(self, work: Callable[[Any], Result]) -> Iterator[tuple[Result, Origins]]:
        batch: list[Any] = []
        origins, size = [], 0
        with progress("reading files", len(self._paths)) as advance:
            for path in self._paths:
                origins.append((len(batch), str(path)))
                batch += (own := self._sequences(path))
                size += sum(map(_values_in, own))
                advance("")
                if size >= BATCH or (batch and path is self._paths[-1]):
                    yield _naming_the_file(work, batch, tuple(origins)), tuple(origins)
                    batch, origins, size = [], [], 0

    def _class_of(self, path: Path) -> str:
        route = path.relative_to(self._root).parts
        if len(route) < 2:
            hint = "put each class's files in a subfolder of its own, or give labels="
            raise MmmError(f"{path} has no label", hint=hint)
        return unicodedata.normalize("NFC", route[0])  # macOS keeps accents apart from letters

    def by_class(self) -> dict[str, "Folder"]:
        """Each subfolder is a class."""
        members: dict[str, list[Path]] = {}
        for path in self._paths:
            members.setdefault(self._class_of(path), []).append(path)
        return {name: Folder(self._root, members[name], self._read) for name in sorted(members)}

    def sequences_with_origins(self) -> Iterator[tuple[Any, str, str | None]]:
        """Each with its file, and its class if the file is in a subfolder."""
        for path in self._paths:
            label = None if path.parent == self._root else self._class_of(path)
            yield from ((own, str(path), label) for own in self._sequences(path))

    def sequence_classes(self) -> list[str]:
        return [self._class_of(path) for path in self._paths for _ in self._sequences(path)]


def _values_in(sequence: Any) -> int:
    if (columns := columns_of(sequence)) is not None:
        return sum(len(cells) if is_sequence(cells) else 1 for cells in columns.values())
    return sequence.size if isinstance(sequence, np.ndarray) else len(sequence)


def _in_file(error: MmmError, path: Path | str) -> MmmError:
    return MmmError(f"{error.message}, in {path}", hint=error.hint)


def _naming_the_file(work: Callable[[Any], Result], batch: list[Any], origins: Origins) -> Result:
    try:
        return work(Several(batch))
    except MmmError as error:
        fault = _in_file(error, f"the files from {origins[0][1]} to {origins[-1][1]}")
    ends = [first for first, _ in origins[1:]] + [len(batch)]
    for (first, path), last in zip(origins, ends, strict=True):
        try:
            if first < last:
                work(Several(batch[first:last]))
        except MmmError as error:
            raise _in_file(error, path) from None
    raise fault


class Parsed(Generic[Form]):
    """Data in the form that `parse` gives it: parsed once, or if a folder, anew on each pass."""

    def __init__(self, data: Any, parse: Callable[[Any], Form] = lambda data: data) -> None:
        self._folder = data if isinstance(data, Folder) else None
        self._parse, self._parsed = parse, [] if self._folder else [parse(data)]

    def each_batch(self, work: Callable[[Form], Result]) -> Iterator[tuple[Result, Origins]]:
        if self._folder is None:
            yield work(self._parsed.pop()), ()
            return
        is_empty = True
        for found in self._folder.each_batch(lambda batch: work(self._parse(batch))):
            yield found
            is_empty = False
        if is_empty:
            raise MmmError(f"there are no sequences in the {self._folder}")

    def each(self, work: Callable[[Form], Result]) -> Iterator[Result]:
        if self._folder is None:
            return map(work, self._parsed)
        return (result for result, _ in self.each_batch(work))

    def shards(self, encode: Callable[[Form], Sequences]) -> Iterator[Shard]:
        """The last pass, which lets go of what was parsed."""
        return itertools.starmap(Shard, self.each_batch(encode))


def learn_symbols(
    data: Any, symbols: Any, end: Value | None
) -> tuple[Alphabet, int | None, Iterator[Shard]]:
    """The alphabet and end symbol of a new model, and its training data."""
    tokens = Parsed(data, tokens_of)
    is_one_list = not isinstance(data, str | Steps | Several)

    def distinct(batch: Tokens) -> list[Value]:
        found, steps = occurring(batch), len(batch.data.steps)
        refuse_measurements(found, steps)
        if is_one_list and (batch.single or isinstance(data, Folder)):
            refuse_whole_sequences(found, steps)
        return found

    values = itertools.chain.from_iterable(tokens.each(distinct))
    alphabet = alphabet_for(values, symbols, end, field_names(data))
    end_symbol = None if end is None else alphabet.find(end)

    def encoded(batch: Tokens) -> Sequences:
        sequences = encode(batch, alphabet)
        refuse_inner_end(sequences, alphabet, end_symbol)
        return sequences

    return alphabet, end_symbol, tokens.shards(encoded)
