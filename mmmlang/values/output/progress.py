"""Shows how far a slow job has got."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from mmmlang.runtime.execution.side_by_side import (
    is_in_job,
)


@contextlib.contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function to call after each unit of work. On a terminal, a slow job gets a bar."""
    if is_in_job() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda note: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, delay=1, leave=False, dynamic_ncols=True) as bar:

        def advance(note: str) -> None:
            bar.set_postfix_str(note, refresh=False)
            if total and bar.total and bar.n >= bar.total:
                bar.total += total  # several starts can outlast one start's iterations
            bar.update()

        yield advance
