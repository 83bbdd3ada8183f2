"""Feeds mutated input to the parser or the model loader, and reports all but MmmError.

    python tools/fuzz.py parser --seconds 600
    python tools/fuzz.py loader --seconds 600

Each kind of failure is printed once, and its input kept in `--out`. The exit status is 1 if there
was any. Needs a Unix, for the alarm that ends a slow case.
"""

import argparse
import contextlib
import io
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import mmmlang as mmm

ROOT = Path(__file__).resolve().parents[1]
SLOW_SECONDS = 20
PHOTO = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
ODD_TOKENS = [
    *"{}[]():|*-=,.\"'#\\\n\0\u00a0\u201c\ud800\u00b2\u0663\u00df",
    *["0", "-1", "1e308", "1e-320", "1e999", "1/0", "9" * 30, "9" * 5000, "none", "true", "->"],
    *["|>", '"\\ud800"', "[]", "{}", '""', "(" * 150, "-" * 150, "lag", "from", "emit", "with"],
    *["if", "else", "def", 'f"', "f'", "{{", "}}", ":>9999", ":.2f", "f#4"],
]
ODD_JSON = [None, True, False, 0, 1, -1, 2, 3, 10_000, 2**31, 10**30, 0.0, 0.5, 1e308, 5e-324]
ODD_JSON += [float("nan"), float("inf"), "", "a", "\ud800", "kneser-ney", [], [[]], [0], {}]
ODD_NUMBERS = [0, 1, -1, -2, 2, 3, 100, 2**31 - 1, -(2**31), 1e308, 5e-324, np.nan, np.inf]
DTYPES = ["i1", "i4", "i8", "u8", "f4", "f8", ">f8", ">i4", "?", "c16", "U2"]


class Slow(BaseException):
    pass


def mutated_source(rng, sources):
    tokens = TOKEN.findall(rng.choice(sources))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(tokens) + 1)
        other = TOKEN.findall(rng.choice(sources))
        start = rng.randrange(len(other))
        new = rng.choice([[], [rng.choice(ODD_TOKENS)], other[start : start + rng.randint(1, 9)]])
        words = [i for i, token in enumerate(tokens) if token.isalnum()]
        if words and rng.random() < 0.5:  # a word for a word mostly parses, and so gets further
            tokens[rng.choice(words)] = rng.choice([tokens[rng.choice(words)], *new[:1]])
        else:
            tokens[at : at + rng.choice([0, 1, 1, 5])] = new
    return "".join(tokens)


def mutated_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content))
        content[at : at + rng.choice([1, 1, 1, 4])] = rng.randbytes(rng.choice([1, 1, 1, 0, 4]))
    return bytes(content[: rng.randrange(len(content))] if rng.random() < 0.1 else content)


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def mutated_array(rng, array):
    choice = rng.random()
    if choice < 0.7 and array.size:
        array = array.copy()
        where = rng.randrange(array.size) if choice < 0.6 else slice(None)
        array.flat[where] = np.array(rng.choice(ODD_NUMBERS)).astype(array.dtype)
        return array
    if choice < 0.8:
        return array.astype(rng.choice(DTYPES))
    array = np.atleast_1d(array)
    shapes = [
        array[1:],
        array[:0],
        array[::-1],
        array.T,
        array[None],
        array.ravel(),
        array[..., :0],
    ]
    return rng.choice([*shapes, np.concatenate([array, array]), np.zeros((), array.dtype)])


def mutated_archive(rng, path):
    """A valid zip, with a changed header or changed arrays."""
    with np.load(path) as saved:
        arrays = dict(saved)
    header = json.loads(arrays.pop("mmmlang").tobytes())
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        if rng.random() < 0.5 and (places := list(places_in(header))):
            (node, key), (donor, given) = rng.choice(places), rng.choice(places)
            if rng.random() < 0.15:
                del node[key]
            else:
                node[key] = json.loads(json.dumps(rng.choice([donor[given], rng.choice(ODD_JSON)])))
        elif arrays:
            name = rng.choice(list(arrays))
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
                arrays[name] = mutated_array(rng, arrays[name])
    arrays["mmmlang"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    rng.choice([np.savez, np.savez_compressed])(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def exercise(model):
    """What was accepted must also be safe to use."""
    with contextlib.suppress(mmm.MmmError):
        str(model)
    data = [PHOTO] if "pipeline" in model.noun else "abab"
    with contextlib.suppress(mmm.MmmError):
        data = mmm.sample(model, 6, seed=1)
    for use in (mmm.score, mmm.next, mmm.decode, mmm.predict):
        with contextlib.suppress(mmm.MmmError):
            use(model, data)


def parser_cases(rng, scratch):
    models = [path.read_text("utf-8") for path in sorted(ROOT.glob("tests/fixtures/*.mmm"))]
    models += [str(mmm.chain(2).fit("abracadabra, said the cat"))] * 3  # long enough to be a run
    models.append("x{a} y{b} z{c} :{x=3|y=4} x:{y=1} *:x{y=2|z=1} z:-z{z=1} y:y|z{z=1|x=2}")
    models.append('[c4 f#4 -1 0.5 "a b"] :{fs4=1|m1=2} m1:{0_5=1|a_b=1}')
    scripts = [*sorted(ROOT.glob("tests/scripts/*.mmm")), *sorted(ROOT.glob("stdlib/*.mmm"))]
    scripts = [path.read_text("utf-8") for path in scripts]
    while True:
        is_model = rng.random() < 0.6
        text = mutated_source(rng, models if is_model else scripts)
        (path := scratch / "case.mmm").write_bytes(text.encode("utf-8", "surrogatepass"))
        if is_model:
            yield path, lambda text=text: exercise(mmm.parse(text))
        else:
            yield path, lambda text=text: mmm.run(text, seed=1, files=False)


def loader_cases(rng, scratch):
    saved = sorted(ROOT.glob("tests/fixtures/*.npz")) * 6 + sorted(
        ROOT.glob("tests/fixtures/*.mmm")
    )
    while True:
        original = rng.choice(saved)
        inside = original.suffix == ".npz" and rng.random() < 0.8
        (path := scratch / f"case{original.suffix}").write_bytes(
            mutated_archive(rng, original) if inside else mutated_bytes(rng, original.read_bytes())
        )
        yield path, lambda path=path: exercise(mmm.load(path))


def outcome_of(case):
    signal.alarm(SLOW_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            case()
    except mmm.MmmError as error:
        str(error)
        return "refused"
    finally:
        signal.alarm(0)
    return "accepted"


def fuzz(target, seconds, seed, out):
    def interrupt(*_):
        raise Slow(f"over {SLOW_SECONDS} s")

    signal.signal(signal.SIGALRM, interrupt)
    warnings.simplefilter("error", RuntimeWarning)
    out.mkdir(parents=True, exist_ok=True)
    cases = {"parser": parser_cases, "loader": loader_cases}[target](random.Random(seed), out)
    counts, seen, end = Counter(), set(), time.monotonic() + seconds
    while time.monotonic() < end:
        path, case = next(cases)
        try:
            counts[outcome_of(case)] += 1
        except (Exception, Slow) as error:
            counts["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            frame = [f for f in frames if "mmmlang" in f.filename or f is frames[0]][-1]
            if (kind := (type(error), frame.filename, frame.lineno)) not in seen:
                seen.add(kind)
                kept = path.replace(out / f"{target}-{len(seen)}{path.suffix}")
                print(f"{kept}: {frame.filename}:{frame.lineno}: {error!a:.200}", flush=True)
    print(f"{target}: {dict(counts)} in {seconds:g} s")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", choices=["parser", "loader"])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    out = options.out or Path(tempfile.mkdtemp(prefix="mmm-fuzz-"))
    return bool(fuzz(options.target, options.seconds, options.seed, out)["failed"])


if __name__ == "__main__":
    sys.exit(main())
