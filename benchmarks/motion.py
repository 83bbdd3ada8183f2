"""Moving gestures: the accuracy of `motion`, its speed against aeon's ROCKET, and `spot`.

Usage: python benchmarks/motion.py DATA_FOLDER [folds|accuracy|one|speed|spot]

DATA_FOLDER holds a CSV file for each set, or a folder named motion that does. docs/motion.md says
where to get them. `folds` reads only the training splits, and is the one to choose settings by.
"""

import csv
import importlib.util
import itertools
import statistics
import sys
import time
from functools import cache
from pathlib import Path

import numba
import numpy as np
from scipy.ndimage import gaussian_filter1d

import mmmlang as mmm

FOUR = ["UWaveGestureLibrary", "Libras", "RacketSports", "BasicMotions"]
SETS, UWAVE = [*FOUR, "JapaneseVowels"], FOUR[0]
FILLERS = ["idle", "aimless", "other activities"]


@cache
def load(folder, name, split):
    """The recordings, as an array of arrays, and their labels."""
    folder = Path(folder, "motion") if Path(folder, "motion").is_dir() else Path(folder)
    with (folder / f"{name}.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[0] == split]
    groups = [list(own) for _, own in itertools.groupby(rows, lambda row: row[1])]
    traces = np.empty(len(groups), object)
    for at, own in enumerate(groups):
        traces[at] = np.array([row[3:] for row in own], float)
    return traces, np.array([own[0][2] for own in groups])


@cache
def motion():
    return mmm.run("use motion")["motion"]


def fitted(traces, labels, seed=1):
    return motion().fit(list(traces), labels=labels.tolist(), seed=seed)


def by_motion(train, test, seed=1):
    return fitted(*train, seed).evaluate(list(test[0]), test[1].tolist()).accuracy


def by_rocket(train, test, seed=1):
    from aeon.classification.convolution_based import RocketClassifier

    known, unknown = (np.stack(part[0]).swapaxes(1, 2) for part in (train, test))
    return RocketClassifier(random_state=seed).fit(known, train[1]).score(unknown, test[1])


@numba.njit(fastmath=True)
def _dtw(a, b):
    above = np.full(len(b) + 1, 1e300)
    above[0] = 0
    for i in range(len(a)):
        row = np.full(len(b) + 1, 1e300)
        for j in range(len(b)):
            apart = 0.0
            for channel in range(a.shape[1]):
                apart += (a[i, channel] - b[j, channel]) ** 2
            row[j + 1] = apart + min(row[j], above[j], above[j + 1])
        above = row
    return above[-1]


def by_dtw(train, test):
    """The nearest neighbour, with one warping for all channels and no window."""
    nearest = [np.argmin([_dtw(trace, known) for known in train[0]]) for trace in test[0]]
    return np.mean(train[1][nearest] == test[1])


def ranks(labels, seed):
    """Each recording's place in a shuffle of its own class."""
    rng, found = np.random.default_rng(seed), np.zeros(len(labels), int)
    for label in np.unique(labels):
        found[labels == label] = rng.permutation((labels == label).sum())
    return found


def parted(data, chosen):
    return [(data[0][part], data[1][part]) for part in (chosen, ~chosen)]


def thirds(data, repeats):
    for seed, fold in itertools.product(range(repeats), range(3)):
        yield parted(data, ranks(data[1], seed) % 3 != fold)


def spliced(gestures, fillers, activities, rng):
    """One long recording, and each gesture's start, end and label.

    Gestures are played at 0.8 to 1.25 times their length. Between two there is rest; then, unless
    the filler is "idle", movement as strong as a gesture and up to twice as long. Half of the
    gestures follow that movement at once, and the others after more rest.
    """

    def stretched(trace, steps):
        places = np.linspace(0, len(trace) - 1, steps)
        return np.column_stack([np.interp(places, range(len(trace)), own) for own in trace.T])

    def rest(before, after):
        steps = rng.integers(50, 300)
        return np.linspace(before[-1], after[0], steps) + rng.normal(0, 0.05, (steps, 3))

    def movement(kind):
        steps = rng.integers(200, 630)
        if kind == "aimless":
            trace = gaussian_filter1d(rng.normal(size=(steps, 3)), rng.uniform(8, 30), axis=0)
        else:
            trace = stretched(activities[rng.integers(len(activities))][: steps // 10, :3], steps)
        return (trace - trace.mean(axis=0)) / trace.std(axis=0)

    pieces, truth = [np.zeros((1, 3))], []
    for at in rng.permutation(len(gestures[0])):
        if (kind := rng.choice(fillers)) != "idle":
            pieces += [rest(pieces[-1], unrelated := movement(kind)), unrelated]
        trace = gestures[0][at]
        trace = stretched(trace, round(len(trace) * 1.25 ** rng.uniform(-1, 1)))
        if kind == "idle" or rng.random() < 0.5:
            pieces.append(rest(pieces[-1], trace))
        start = sum(map(len, pieces))
        truth.append((start, start + len(trace), gestures[1][at]))
        pieces.append(trace)
    return np.concatenate([*pieces, rest(pieces[-1], pieces[0])]), truth


def hits(found, truth):
    """Gestures found with the right label, and sharing at least half of the rows that both span."""

    def matches(row, start, end, label):
        shared = min(row.end, end) - max(row.start, start)
        return row.label == label and 2 * shared >= max(row.end, end) - min(row.start, start)

    rows = list(found)
    return sum(any(matches(row, *gesture) for row in rows) for gesture in truth)


def spotting(splits, activities, fillers):
    right = claimed = planted = 0
    for seed, (train, test) in enumerate(splits):
        recording, truth = spliced(test, fillers, activities, np.random.default_rng(seed))
        found = mmm.spot(fitted(*train), recording)
        right, claimed = right + hits(found, truth), claimed + len(found)
        planted += len(truth)
    return f"precision {right / claimed:.1%}, recall {right / planted:.1%} of {planted}"


def _print_accuracies(found):
    for name, share in found.items():
        print(f"{name}: {share:.1%}")
    print(f"mean of the first four: {np.mean([found[name] for name in FOUR]):.1%}")


def _print_one_example(splits):
    shares = np.mean([(by_motion(*split), by_dtw(*split)) for split in splits], axis=0)
    print(f"one example of each class: motion {shares[0]:.1%}, DTW {shares[1]:.1%}")


def folds(folder):
    """Three folds, twice over, inside each training split."""
    splits = {name: list(thirds(load(folder, name, "train"), 2)) for name in SETS}
    _print_accuracies({name: np.mean([by_motion(*s) for s in splits[name]]) for name in SETS})
    uwave = load(folder, UWAVE, "train")
    _print_one_example(parted(uwave, ranks(uwave[1], 0) == rank) for rank in range(15))
    print("spot:", spotting(splits[UWAVE], load(folder, "BasicMotions", "train")[0], FILLERS))


def _split(folder, name):
    return load(folder, name, "train"), load(folder, name, "test")


def accuracy(folder):
    """On the archive's own splits, as the mean of five seeds."""
    _print_accuracies(
        {name: np.mean([by_motion(*_split(folder, name), s) for s in range(5)]) for name in SETS}
    )


def one(folder):
    """Each of UWave's 15 training examples of a class serves once as the only one."""
    train, test = _split(folder, UWAVE)
    _print_one_example((parted(train, ranks(train[1], 0) == rank)[0], test) for rank in range(15))


def speed(folder):
    """Fitting and predicting, as the median of three runs once warmed up."""
    methods = {"motion": by_motion, "ROCKET": by_rocket}
    if importlib.util.find_spec("aeon") is None:
        print("aeon is not installed, so ROCKET is skipped")
        del methods["ROCKET"]
    for name in FOUR:
        split, ours = _split(folder, name), None
        for title, method in methods.items():
            walls, processors = [], []
            for _ in range(4):
                wall, processor = time.perf_counter(), time.process_time()
                share = method(*split)
                walls.append(time.perf_counter() - wall)
                processors.append(time.process_time() - processor)
            seconds, used = statistics.median(walls[1:]), statistics.median(processors[1:])
            ours = ours or seconds
            times = f"{seconds:.2f} s ({used:.2f} s of processor), {seconds / ours:.1f}x motion's"
            print(f"{name}, {title}: {times}, accuracy {share:.1%}", flush=True)


def spot(folder):
    activities = load(folder, "BasicMotions", "test")[0]
    for fillers in FILLERS, *([each] for each in FILLERS):
        found = spotting([_split(folder, UWAVE)], activities, fillers)
        print(f"spot among {', '.join(fillers)}: {found}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (folds, accuracy, one, speed, spot)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or list(parts)[1:]:
        parts[chosen](sys.argv[1])
