"""The verbs by name, for editors and type checkers. `make reference` writes this file."""

# isort: skip_file
from mmmlang.library.verbs.basics import abs_ as abs
from mmmlang.library.verbs.basics import enumerate_ as enumerate
from mmmlang.library.verbs.basics import exp
from mmmlang.library.verbs.basics import join
from mmmlang.library.verbs.basics import len_ as len
from mmmlang.library.verbs.basics import log
from mmmlang.library.verbs.basics import max_ as max
from mmmlang.library.verbs.basics import mean
from mmmlang.library.verbs.basics import min_ as min
from mmmlang.library.verbs.basics import range_ as range
from mmmlang.library.verbs.basics import round_ as round
from mmmlang.library.verbs.basics import sort
from mmmlang.library.verbs.basics import sum_ as sum
from mmmlang.library.verbs.basics import zip_ as zip
from mmmlang.library.verbs.classifying import classify
from mmmlang.library.verbs.classifying import evaluate
from mmmlang.library.verbs.classifying import predict
from mmmlang.library.verbs.comparing import compare
from mmmlang.library.verbs.files import load
from mmmlang.library.verbs.files import save
from mmmlang.library.verbs.files import write
from mmmlang.library.verbs.fitting import fit
from mmmlang.library.verbs.hidden import decode
from mmmlang.library.verbs.hidden import hmm
from mmmlang.library.verbs.hidden import posterior
from mmmlang.library.verbs.hidden import trellis
from mmmlang.library.verbs.importing import from_matrix
from mmmlang.library.verbs.importing import from_prob
from mmmlang.library.verbs.mixtures import couple
from mmmlang.library.verbs.mixtures import factorial
from mmmlang.library.verbs.mixtures import influence
from mmmlang.library.verbs.mixtures import mixed
from mmmlang.library.verbs.models import analyze
from mmmlang.library.verbs.models import chain
from mmmlang.library.verbs.models import parse
from mmmlang.library.verbs.music import note_name
from mmmlang.library.verbs.music import note_numbers
from mmmlang.library.verbs.music import onsets
from mmmlang.library.verbs.music import play
from mmmlang.library.verbs.music import voice
from mmmlang.library.verbs.photos import images
from mmmlang.library.verbs.photos import sweep
from mmmlang.library.verbs.photos import synthetic_hands
from mmmlang.library.verbs.photos import trace
from mmmlang.library.verbs.photos import vary
from mmmlang.library.verbs.plotting import plot
from mmmlang.library.verbs.probability import entropy
from mmmlang.library.verbs.probability import next_ as next
from mmmlang.library.verbs.probability import reach
from mmmlang.library.verbs.probability import score
from mmmlang.library.verbs.probability import stationary
from mmmlang.library.verbs.reading import read
from mmmlang.library.verbs.sampling import blend
from mmmlang.library.verbs.sampling import sample
from mmmlang.library.verbs.sampling import stream
from mmmlang.library.verbs.shaping import sequences
from mmmlang.library.verbs.shaping import steps
from mmmlang.library.verbs.showing import help_ as help
from mmmlang.library.verbs.showing import print_ as print
from mmmlang.library.verbs.tables import group
from mmmlang.library.verbs.tables import split
from mmmlang.library.verbs.tables import table

__all__ = [
    "abs",
    "analyze",
    "blend",
    "chain",
    "classify",
    "compare",
    "couple",
    "decode",
    "entropy",
    "enumerate",
    "evaluate",
    "exp",
    "factorial",
    "fit",
    "from_matrix",
    "from_prob",
    "group",
    "help",
    "hmm",
    "images",
    "influence",
    "join",
    "len",
    "load",
    "log",
    "max",
    "mean",
    "min",
    "mixed",
    "next",
    "note_name",
    "note_numbers",
    "onsets",
    "parse",
    "play",
    "plot",
    "posterior",
    "predict",
    "print",
    "range",
    "reach",
    "read",
    "round",
    "sample",
    "save",
    "score",
    "sequences",
    "sort",
    "split",
    "stationary",
    "steps",
    "stream",
    "sum",
    "sweep",
    "synthetic_hands",
    "table",
    "trace",
    "trellis",
    "vary",
    "voice",
    "write",
    "zip",
]


class Methods:
    classify = classify
    decode = decode
    entropy = entropy
    evaluate = evaluate
    fit = fit
    influence = influence
    next = next
    posterior = posterior
    predict = predict
    reach = reach
    sample = sample
    save = save
    score = score
    stationary = stationary
    stream = stream
    sweep = sweep
    trace = trace
    trellis = trellis
    vary = vary
