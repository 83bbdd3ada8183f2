"""The one way in for users' data. Every model of sequences has an encoder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mmmlang.data.folders import Parsed
from mmmlang.data.numbers import NumberReader
from mmmlang.data.parts import (
    encode_parts,
    lone_step_listed,
    naming_part,
    part_tokens,
    symbols_by_part,
)
from mmmlang.data.symbols import (
    encode,
    lone_value_listed,
    refuse_inner_end,
    require_same_symbols,
    tokens_of,
)
from mmmlang.errors import MmmError
from mmmlang.ir.alphabet import Alphabet
from mmmlang.runtime.execution.shards import Shard
from mmmlang.runtime.sequences import Sequences
from mmmlang.values.arguments import refuse_others
from mmmlang.values.containers import is_sequence


class Encoded(NamedTuple):
    sequences: Sequences
    single: bool  # whether it was given as one sequence, and so wants one result


class Encoder:
    """Turns data in any container into the arrays that one model's algorithms take."""

    def encode(self, data: Any, name: str = "data") -> Encoded:
        """`name` is what an error calls the data."""
        raise NotImplementedError

    def encode_history(self, history: Any, name: str) -> Encoded:
        """As `encode`, except that a lone value is a history of one step."""
        raise NotImplementedError

    def require_symbols(self, symbols: Any) -> None:
        """Refuses a `symbols=` that would add to those of a model with weights."""
        raise NotImplementedError

    def one(self, data: Any, name: str = "data") -> Sequences:
        return _only(self.encode(data, name), name)

    def history(self, history: Any, name: str) -> Sequences:
        return _only(self.encode_history(history, name), name)

    def shards(self, data: Any) -> Iterator[Shard]:
        """Training data, which may be a folder that is read a batch at a time."""
        return Parsed(data).shards(lambda batch: self.encode(batch).sequences)


def _only(encoded: Encoded, name: str) -> Sequences:
    if not encoded.single:
        raise MmmError(f"{name} must be one sequence, not several")
    return encoded.sequences


@dataclass
class SymbolEncoder(Encoder):
    alphabet: Alphabet
    end: int | None = None  # which a history may hold, and data may not
    as_column: bool = False  # for a network of tables, whose steps have a symbol for each variable

    def encode(self, data: Any, name: str = "data") -> Encoded:
        encoded = self._encode(data, name)
        refuse_inner_end(encoded.sequences, self.alphabet, self.end)
        return encoded

    def encode_history(self, history: Any, name: str) -> Encoded:
        if self.alphabet.columns and isinstance(history, Mapping):
            history = {key: own if is_sequence(own) else [own] for key, own in history.items()}
        return self._encode(lone_value_listed(history, self.alphabet), name)

    def _encode(self, data: Any, name: str) -> Encoded:
        tokens = tokens_of(data, name, self.alphabet.columns)
        steps, offsets = encode(tokens, self.alphabet)
        return Encoded(
            Sequences(steps[:, None] if self.as_column else steps, offsets), tokens.single
        )

    def require_symbols(self, symbols: Any) -> None:
        require_same_symbols(symbols, self.alphabet)


@dataclass
class PartsEncoder(Encoder):
    alphabets: Mapping[str, Alphabet]  # by part

    def encode(self, data: Any, name: str = "data") -> Encoded:
        tokens = part_tokens(data, list(self.alphabets), name)
        return Encoded(encode_parts(tokens, list(self.alphabets.values())), tokens.single)

    def encode_history(self, history: Any, name: str) -> Encoded:
        return self.encode(lone_step_listed(history, self.alphabets), name)

    def require_symbols(self, symbols: Any) -> None:
        by_part = symbols_by_part(symbols, list(self.alphabets))
        for (part, alphabet), own in zip(self.alphabets.items(), by_part, strict=True):
            with naming_part(part):
                require_same_symbols(own, alphabet)


@dataclass
class NumberEncoder(Encoder):
    reader: NumberReader

    def encode(self, data: Any, name: str = "data") -> Encoded:
        return Encoded(*self.reader.measured(data, name)[:2])

    def encode_history(self, history: Any, name: str) -> Encoded:
        is_lone = isinstance(history, int | float | np.number)
        return self.encode([history] if is_lone else history, name)

    def require_symbols(self, symbols: Any) -> None:
        refuse_others({"symbols": symbols}, (), "a model that emits numbers")
