"""Training data in pieces, which need not be in one memory or on one machine."""

import bisect
import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mmmlang.errors import MmmError
from mmmlang.ir.arrays import Floats, Ints, offsets_of
from mmmlang.runtime.execution import workers
from mmmlang.runtime.sequences import Impossible, Sequences

Result = TypeVar("Result")
Origins = tuple[tuple[int, str], ...]  # each file's first sequence in a shard, and its name

_SECONDS_PER_SHARD = 0.04
_MOST_SHARDS = 256  # of data that is in memory
_SAMPLED_STEPS = 200_000


@dataclass(frozen=True)
class Shard:
    """Whole sequences."""

    data: Sequences
    origins: Origins = ()
    known: Ints | None = None  # the hidden state at each step, or -1
    weights: Floats | None = None  # how much each sequence counts, if not once

    @property
    def steps(self) -> int:
        return len(self.data.steps)

    @contextlib.contextmanager
    def placing_errors(self) -> Iterator[None]:
        try:
            yield
        except Impossible as error:
            if not self.origins:
                raise
            at = bisect.bisect(self.origins, error.sequence, key=lambda origin: origin[0])
            first, name = self.origins[at - 1]
            where = f"step {error.step + 1} of sequence {error.sequence - first + 1}"
            raise MmmError(
                f"{error.claim} {where}{name and f', in {name}'}", hint=error.hint
            ) from None

    def part(self, first: int, last: int) -> "Shard":
        steps, offsets = self.data
        rows = slice(offsets[first], offsets[last])
        origins = self.origins or ((0, ""),)
        return Shard(
            Sequences(steps[rows], offsets[first : last + 1] - rows.start),
            tuple((own - first, name) for own, name in origins),
            self.known if self.known is None else self.known[rows],
            self.weights if self.weights is None else self.weights[first:last],
        )


class _Scratch:
    """A shard in a temporary file, which goes when the last shard in its folder does."""

    def __init__(self, shard: Shard, folder: Any, name: int) -> None:
        self._folder, self._origins, self.steps = folder, shard.origins, shard.steps
        self._path = Path(folder.name, f"{name}.npy")
        self._weights = shard.weights
        self._arrays = 2 if shard.known is None else 3
        with self._path.open("wb") as file:
            for array in (*shard.data, shard.known)[: self._arrays]:
                np.save(file, np.asarray(array))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_folder": None}

    def opened(self) -> Shard:
        with self._path.open("rb") as file:
            steps, offsets, *known = (np.load(file) for _ in range(self._arrays))
        return Shard(
            Sequences(steps, offsets), self._origins, next(iter(known), None), self._weights
        )


def _on_disk(shards: Iterable[Shard]) -> list[Shard | _Scratch]:
    import tempfile

    try:
        folder = tempfile.TemporaryDirectory(prefix="mmm-")
        return [_Scratch(shard, folder, number) for number, shard in enumerate(shards)]
    except OSError as error:
        hint = "set TMPDIR to a folder with room for the data"
        raise MmmError(f"cannot write a temporary file: {error.strerror}", hint=hint) from None


def _opened(piece: Shard | _Scratch) -> Shard:
    return piece if isinstance(piece, Shard) else piece.opened()


def _on_shard(work: Callable[..., Result], piece: Shard | _Scratch, own: tuple[Any, ...]) -> Result:
    with (shard := _opened(piece)).placing_errors():
        return work(shard, *own)


class Shards:
    """One shard stays in memory. More wait on disk, as arrays that are quick to read again."""

    def __init__(self, shards: Iterable[Shard]) -> None:
        self._seconds = 0.0
        self._kept: list[Any] = []
        first = list(itertools.islice(rest := iter(shards), 2))
        self._pieces = [*first] if len(first) < 2 else _on_disk(itertools.chain(first, rest))

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[Shard]:
        return map(_opened, self._pieces)

    @property
    def steps(self) -> int:
        return sum(piece.steps for piece in self._pieces)

    def observed(self, skip: int) -> int:
        return sum(int(shard.data.observed(skip).sum()) for shard in self)

    def column(self, part: int) -> "Shards":
        return Shards(
            replace(s, data=s.data._replace(steps=s.data.steps[:, part].copy())) for s in self
        )

    @functools.cached_property
    def sample(self) -> Shard:
        """All the data if it came as one shard, and otherwise some sequences from each."""
        if len(self) == 1:
            return next(iter(self))
        rng, pieces, total = np.random.default_rng(0), [], self.steps
        for shard in self:
            room = math.ceil(_SAMPLED_STEPS * shard.steps / total)
            order = rng.permutation(len(shard.data.offsets) - 1)
            count = np.searchsorted(np.cumsum(shard.data.lengths[order]), room) + 1
            for sequence in order[:count].tolist():
                steps = shard.data.steps[slice(*shard.data.offsets[sequence : sequence + 2])]
                pieces.append(steps[:room].copy())
        return Shard(Sequences(np.concatenate(pieces), offsets_of(list(map(len, pieces)))))

    def for_work(self, seconds_per_step: float) -> "Shards":
        """The same data, ready for `map`: cut finer if it is one shard and enough to spread."""
        ready = Shards([])
        ready._pieces = self._pieces
        ready._seconds = seconds = self.steps * seconds_per_step
        if len(self) == 1 and seconds > workers.WORTH_SPREADING:
            whole, offsets = self.sample, self.sample.data.offsets
            count = min(2 ** round(math.log2(seconds / _SECONDS_PER_SHARD)), _MOST_SHARDS)
            marks = np.searchsorted(offsets, np.linspace(0, self.steps, count + 1)[1:-1])
            cuts = sorted({0, *marks.tolist(), len(offsets) - 1})
            if len(cuts) > 2:
                ready._pieces = [whole.part(*ends) for ends in itertools.pairwise(cuts)]
        return ready

    def map(self, work: Callable[..., Result], *own: Sequence[Any]) -> Iterator[Result]:
        """`work(shard, ...)` for each shard, with its item of each of `own`."""
        if not self._kept:
            self._kept = self._sent()
        jobs = list(zip(*own, strict=True)) or [()] * len(self)
        return workers.run_portable(
            functools.partial(_on_shard, work), jobs, self._seconds, self._kept
        )

    def _sent(self) -> list[Any]:
        leaves = workers.is_worth_spreading(len(self), self._seconds)
        backend = workers.remote_backend() if leaves else None
        if backend and workers.cluster():
            return [workers.kept(shard) for shard in self]
        # Other processes of this machine find a shard on disk, and are sent only its name.
        moves = backend is not None and isinstance(self._pieces[0], Shard)
        return list(map(workers.Kept, _on_disk(self) if moves else self._pieces))
