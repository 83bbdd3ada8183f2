"""Gesture recognition on real photos: accuracy against HOG + SVM, and the speed of `paper`.

Usage: python benchmarks/gestures.py DATA_FOLDER [accuracy|rooms|speed]

DATA_FOLDER holds marcel/train, marcel/uniform, digits/train and digits/test, or a folder named
gestures that does. docs/gestures.md says where to get them.
"""

import logging
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import gesture_scenes as scenes
import numpy as np
from PIL import Image

import mmmlang as mmm

FIVE = ["A", "B", "C", "Five", "Point"]


def _root(data_folder):
    folder = Path(data_folder)
    return folder / "gestures" if (folder / "gestures").is_dir() else folder


def _splits(root):
    """30 photos of each class to train on and 20 to test on, drawn five times."""
    for seed in range(5):
        photos = mmm.images(root / "marcel/uniform", classes=FIVE, each=50, seed=seed)
        yield mmm.split(photos, 0.6, seed=seed)


def _pipeline(name):
    pipeline = mmm.run("use gestures")[name]
    return lambda train, test, seed: pipeline.fit(train, seed=seed).evaluate(test).accuracy


def hog_svm(train, test, seed):
    from skimage.feature import hog
    from sklearn.svm import SVC

    def features(photos):
        grays = (Image.open(path).convert("L").resize((64, 64)) for path in photos.paths)
        return [hog(np.asarray(gray), 9, (8, 8), (2, 2)) for gray in grays]

    return SVC(C=10).fit(features(train), train.labels).score(features(test), test.labels)


def paper_by_peers(train, test, seed, their_defaults=False):
    """The steps and settings of `paper`, with scipy.ndimage, scikit-learn and hmmlearn."""
    import pywt
    from hmmlearn.hmm import CategoricalHMM
    from scipy import ndimage
    from sklearn.cluster import KMeans

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # it warns of having few photos
    states, clusters = 5, 800

    def vectors(path):
        image = Image.open(path).convert("RGB").resize((128, 128), Image.Resampling.BILINEAR)
        _, cb, cr = np.moveaxis(np.asarray(image.convert("YCbCr")), 2, 0)
        mask = (cb >= 77) & (cb <= 127) & (cr >= 133) & (cr <= 173)
        mask = ndimage.binary_fill_holes(ndimage.median_filter(mask, 3))
        mask = ndimage.minimum_filter(ndimage.maximum_filter(mask, 3), 3)
        blue = np.asarray(image, np.float32)[..., 2] * mask
        return pywt.dwt2(blue, "haar", mode="periodization")[0] / 2

    known, unknown = (np.concatenate([vectors(p) for p in part.paths]) for part in (train, test))
    # The same work as in `quantize`: one random start and ten passes, not k-means++ to the end.
    settings = {} if their_defaults else {"init": "random", "n_init": 1, "max_iter": 10}
    codebook = KMeans(clusters, random_state=seed, **settings).fit(known)
    symbols, labels = codebook.labels_.reshape(len(train), -1), np.array(train.labels)
    allowed = np.eye(states) + np.eye(states, k=1)
    models = {}
    for label in sorted(set(train.labels)):
        own = symbols[labels == label]
        model = CategoricalHMM(
            states, emissionprob_prior=1.3, n_features=clusters, n_iter=10, params="te",
            init_params="", implementation="scaling",
        )  # fmt: skip
        counts = [
            np.bincount(x.ravel(), minlength=clusters) for x in np.array_split(own, states, 1)
        ]
        weights = np.array(counts) + 0.3
        model.startprob_ = np.eye(states)[0]
        model.transmat_ = allowed / allowed.sum(axis=1, keepdims=True)
        model.emissionprob_ = weights / weights.sum(axis=1, keepdims=True)
        models[label] = model.fit(own.reshape(-1, 1), [own.shape[1]] * len(own))
    found = [
        max(models, key=lambda label: models[label].score(sequence))
        for sequence in codebook.predict(unknown).reshape(len(test), -1, 1)
    ]
    return np.mean(np.array(found) == test.labels)


def main(data_folder):
    """Prints the accuracy of `paper`, `hands` and HOG + SVM on the three tasks."""
    root = _root(data_folder)
    tasks = {"marcel/uniform, 30/20, mean of 5 splits": list(_splits(root))}
    for pair in ("digits/train", "digits/test"), ("marcel/train", "marcel/uniform"):
        tasks[" -> ".join(pair)] = [[mmm.images(root / folder) for folder in pair]]
    methods = {"paper": _pipeline("paper"), "hands": _pipeline("hands"), "HOG + SVM": hog_svm}
    print(f"| data | {' | '.join(methods)} |\n|---|---|---|---|")
    for title, splits in tasks.items():
        means = [
            np.mean([method(*split, seed) for seed, split in enumerate(splits)])
            for method in methods.values()
        ]
        print(f"| {title} | {' | '.join(f'{mean:.1%}' for mean in means)} |", flush=True)


CONDITIONS = {
    "other signers": scenes.unchanged,
    "mirrored": scenes.mirrored,
    "tilted by 35 degrees": scenes.tilted,
    "a third of the frame wide, beside a face": scenes.beside_face,
    "the same, pasted on a cluttered picture": scenes.pasted_in_room,
    "the same, with only the hand pasted": scenes.cut_out_in_room,
    "darker skin, simulated": scenes.darker_skin,
    "dim light, simulated": scenes.dim_light,
}
NO_HAND = {
    "no hand": scenes.empty_room,
    "only a face": scenes.only_face,
    "only a face, close up": scenes.close_face,
}


def _row(model, trained_on, title, frames, truth):
    """Frames are given one at a time, as from a camera."""
    model.predict(frames[0])  # loads the kernels
    began = time.process_time()
    found = [model.predict(frame) for frame in frames]
    milliseconds = 1000 * (time.process_time() - began) / len(frames)
    right = np.mean([label == wanted for label, wanted in zip(found, truth, strict=True)])
    none = found.count(None) / len(found)
    print(f"| {trained_on} | {title} | {right:.1%} | {none:.1%} | {milliseconds:.1f} |", flush=True)


def rooms(data_folder):
    """Prints how `hands` does away from a framed, upright hand."""
    root, hands = _root(data_folder), mmm.run("use gestures")["hands"]
    digits, uniform = mmm.images(root / "digits/test"), mmm.images(root / "marcel/uniform")
    print("| trained on | tested on | right | `none` | ms of CPU a frame |\n|---|---|---|---|---|")
    for name, test, conditions in [
        ("digits/train", digits, CONDITIONS),
        ("marcel/train", uniform, {"marcel/uniform": scenes.unchanged}),
    ]:
        model = hands.fit(root / name, seed=0)
        for title, condition in conditions.items():
            _row(model, name, title, scenes.frames_of(test, condition), test.labels)
        for title, condition in NO_HAND.items():
            frames = scenes.frames_of(digits[::2], condition)
            _row(model, name, title, frames, [None] * len(frames))


def speed(data_folder):
    """Prints the time from files to an accuracy, as the median of five splits, once warmed up."""
    splits = list(_splits(_root(data_folder)))
    methods = {
        "paper": _pipeline("paper"),
        "scikit-learn and hmmlearn": paper_by_peers,
        "the same, with KMeans as it comes": partial(paper_by_peers, their_defaults=True),
    }
    medians = []
    for name, method in methods.items():
        seconds, accuracies = [], []
        for seed, split in [(0, splits[0]), *enumerate(splits)]:
            began = time.perf_counter()
            accuracies.append(method(*split, seed))
            seconds.append(time.perf_counter() - began)
        medians.append(statistics.median(seconds[1:]))
        first = f"{seconds[0]:.2f} s the first time, with imports"
        outcome = f"{medians[-1] / medians[0]:.1f}x paper's, accuracy {np.mean(accuracies[1:]):.1%}"
        print(f"{name}: {medians[-1]:.2f} s ({first}), {outcome}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["accuracy"], ["rooms"], ["speed"]):
        sys.exit(__doc__)
    parts = {"accuracy": [main], "rooms": [rooms], "speed": [speed], "": [main, rooms]}
    for part in parts["".join(sys.argv[2:])]:
        part(sys.argv[1])
