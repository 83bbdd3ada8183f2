"""Constrained draws on real data, beside markovify's retrying.

Run `python -m benchmarks.constraints DATA`, where DATA holds text/ptb.train.txt (the Penn Treebank)
and tunes/melody (the Nottingham database).
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import markovify

import mmmlang as mmm
from benchmarks.harness import figure, heading, row, seconds

SENTENCES = 100
PEER_SECONDS = 30  # markovify is stopped after this long, and its time scaled by what it found
WORDS = ["violin", "olympic", "concert"]


def timed(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def our_sentences(corpus: list[list[str]], word: str) -> list:
    model = mmm.chain(2, end="</s>").fit(corpus)
    where = [mmm.matches("*{8,20}"), mmm.contains([word]), mmm.original(corpus, longest=6)]
    return model.sample(100, where=where, count=SENTENCES, seed=1)


def markovify_seconds(corpus: list[list[str]], word: str) -> tuple[float, int]:
    """Its own test for copies is slower, so that comes last, for sentences that pass the rest."""
    began = time.process_time()
    peer = markovify.Text(None, parsed_sentences=corpus, state_size=2).compile(inplace=True)
    ready, found = time.process_time(), 0
    while found < SENTENCES and (not found or time.process_time() - ready < PEER_SECONDS):
        words = peer.chain.walk()
        if 8 <= len(words) <= 20 and word in words:
            found += peer.test_sentence_output(words, 1.0, 6)
    return ready - began + (time.process_time() - ready) * SENTENCES / found, found


def sentences(path: Path) -> None:
    corpus = [line.split() for line in path.read_text().splitlines()]
    counts = Counter(word for sentence in corpus for word in sentence)
    our_sentences(corpus[:2000], "the")  # loads the compiled kernels
    heading(f"{SENTENCES} sentences with", "mmm", "markovify", "", "markovify found")
    for word in WORDS:
        ours = timed(lambda word=word: our_sentences(corpus, word))
        theirs, found = markovify_seconds(corpus, word)
        title = f"{word} (seen {counts[word]} times)"
        row(title, figure(ours, "s"), figure(theirs, "s"), f"{theirs / ours:.0f}x", found)


def tunes(folder: Path) -> None:
    voices = [mmm.read(path)[0] for path in sorted(folder.glob("*.mid"))]
    corpus = [mmm.steps({"pitch": each.pitch, "duration": each.duration}) for each in voices]
    where = [mmm.fills(64, 4), mmm.original(corpus, longest=8)]
    heading("16 bars, no 9 notes copied, ending on d", "once fitted")
    for order in (1, 2, 3, 4, 5):
        model = mmm.chain(order).fit(corpus)
        ending = {-1: [value for value in model.symbols if value[0] in ("d4", "d5")]}
        took = seconds(lambda m=model, pin=ending: m.sample(400, where=where, pin=pin, seed=1))
        row(f"order {order}", figure(took))


def lengths() -> None:
    model = mmm.parse("[a b c] :{a=1|b=1|c=1} a:{a=5|b=1|c=1}")
    where = [mmm.avoids("a:a:a"), mmm.matches("...:c")]
    model.sample(100_000, where=where)  # starts the compiler, which short jobs do without
    heading("steps", "for each step")
    for n in (1_000, 10_000, 100_000):
        row(f"{n:,}", figure(seconds(lambda n=n: model.sample(n, where=where, seed=1)) / n, "ns"))


if __name__ == "__main__":
    lengths()
    for data in map(Path, sys.argv[1:]):
        print()
        tunes(data / "tunes" / "melody")
        print()
        sentences(data / "text" / "ptb.train.txt")
