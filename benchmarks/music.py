"""Faults in new harmony and new waltzes, beside those of the music that they were learned from.

    python -m benchmarks.music DATA

DATA holds bach/chorales_train.csv and chorales_test.csv, and tunes/waltzes.abc and tunes/melody.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import mmmlang as mmm
from benchmarks.harness import figure, heading, row
from mmmlang.errors import Source
from mmmlang.session import Session

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from midi_oracle import notes_in
from music_oracle import harmony_faults, melody_faults

WALTZ = Path(__file__).parents[1] / "examples/waltz.mmm"
KEY, SHARPS = "f major", -1


def on_beats(path):
    pieces = mmm.group(mmm.read(path), "piece")
    return [{name: cells[::4] for name, cells in piece.as_dict().items()} for piece in pieces]


def chords_of(parts):
    return list(zip(*parts.values(), strict=True))


def chorales(folder, seed):
    session, test = Session(seed), on_beats(folder / "chorales_test.csv")

    def timed(code, **names):
        began = time.perf_counter()
        return session.run(Source("benchmark", code), names), time.perf_counter() - began

    train = on_beats(folder / "chorales_train.csv")
    _, learning = timed("use music; style = harmony(train)", train=train)
    found = [timed("harmonise(style, tune)", tune=piece["soprano"]) for piece in test]
    ours = harmony_faults([chords_of(setting) for setting, _ in found])
    heading(f"{len(test)} test chorales", "harmonise", "Bach")
    for fault, rate in harmony_faults(list(map(chords_of, test))).items():
        row(fault, f"{ours[fault]:.1f}%", f"{rate:.1f}%")
    first, *later = (seconds for _, seconds in found)
    print()
    heading("harmony", "first tune", "median tune", "slowest later tune")
    row(*map(figure, (learning, first, statistics.median(later), max(later))))


def waltzes(tunes, count):
    def faults(voices, path):
        notes = []
        for voice in voices:
            mmm.write(voice, path)
            notes.append([(start, end - start, n) for start, end, n, _ in notes_in(path)[0]])
        return melody_faults([(SHARPS, own) for own in notes]), notes

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "waltz.mid"))
        names = mmm.run(WALTZ.read_text("utf-8"), seed=1, tunes=str(tunes), key=KEY, path=path)
        pin = names["ends"]
        strains = mmm.sample(
            names["style"], 150, count=count, where=names["rules"], pin=pin, seed=1
        )
        (ours, notes), (theirs, _) = faults(strains, path), faults(names["corpus"], path)
    heading(f"{tunes.name}: {len(names['corpus'])} waltzes", f"{count} new strains", "corpus")
    for fault in ours:
        row(fault, f"{ours[fault]:.1f}%", f"{theirs[fault]:.1f}%")
    row("eight full bars", f"{statistics.mean(sum(own[-1][:2]) == 24 for own in notes):.1%}", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chorales(options.data / "bach", options.seed)
    for tunes in ("waltzes.abc", "melody"):
        print()
        waltzes(options.data / "tunes" / tunes, 400)


if __name__ == "__main__":
    main()
