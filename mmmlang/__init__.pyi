"""The names, for editors and type checkers. `make reference` writes this file."""

# isort: skip_file
from mmmlang.errors import MmmError as MmmError
from mmmlang.session import run as run
from mmmlang.models.model import Model as Model
from mmmlang.values.record import Record as Record
from mmmlang.values.stream import Stream as Stream
from mmmlang.values.table import Table as Table
from mmmlang.repl.magic import load_ipython_extension as load_ipython_extension
from mmmlang.verbs.basics import abs_ as abs
from mmmlang.verbs.basics import enumerate_ as enumerate
from mmmlang.verbs.basics import exp as exp
from mmmlang.verbs.basics import join as join
from mmmlang.verbs.basics import len_ as len
from mmmlang.verbs.basics import log as log
from mmmlang.verbs.basics import max_ as max
from mmmlang.verbs.basics import mean as mean
from mmmlang.verbs.basics import min_ as min
from mmmlang.verbs.basics import range_ as range
from mmmlang.verbs.basics import round_ as round
from mmmlang.verbs.basics import sum_ as sum
from mmmlang.verbs.basics import zip_ as zip
from mmmlang.verbs.classifying import classify as classify
from mmmlang.verbs.classifying import evaluate as evaluate
from mmmlang.verbs.classifying import predict as predict
from mmmlang.verbs.comparing import compare as compare
from mmmlang.verbs.files import load as load
from mmmlang.verbs.files import save as save
from mmmlang.verbs.files import write as write
from mmmlang.verbs.fitting import fit as fit
from mmmlang.verbs.hidden import decode as decode
from mmmlang.verbs.hidden import hmm as hmm
from mmmlang.verbs.hidden import posterior as posterior
from mmmlang.verbs.hidden import trellis as trellis
from mmmlang.verbs.importing import from_matrix as from_matrix
from mmmlang.verbs.importing import from_prob as from_prob
from mmmlang.verbs.mixtures import couple as couple
from mmmlang.verbs.mixtures import factorial as factorial
from mmmlang.verbs.mixtures import influence as influence
from mmmlang.verbs.mixtures import mixed as mixed
from mmmlang.verbs.models import analyze as analyze
from mmmlang.verbs.models import chain as chain
from mmmlang.verbs.models import parse as parse
from mmmlang.verbs.music import note_name as note_name
from mmmlang.verbs.music import note_numbers as note_numbers
from mmmlang.verbs.music import onsets as onsets
from mmmlang.verbs.music import play as play
from mmmlang.verbs.music import voice as voice
from mmmlang.verbs.photos import images as images
from mmmlang.verbs.photos import sweep as sweep
from mmmlang.verbs.photos import synthetic_hands as synthetic_hands
from mmmlang.verbs.photos import trace as trace
from mmmlang.verbs.photos import vary as vary
from mmmlang.verbs.plotting import plot as plot
from mmmlang.verbs.probability import entropy as entropy
from mmmlang.verbs.probability import next_ as next
from mmmlang.verbs.probability import reach as reach
from mmmlang.verbs.probability import score as score
from mmmlang.verbs.probability import stationary as stationary
from mmmlang.verbs.reading import read as read
from mmmlang.verbs.sampling import blend as blend
from mmmlang.verbs.sampling import sample as sample
from mmmlang.verbs.sampling import stream as stream
from mmmlang.verbs.shaping import sequences as sequences
from mmmlang.verbs.shaping import steps as steps
from mmmlang.verbs.showing import help_ as help
from mmmlang.verbs.showing import print_ as print
from mmmlang.verbs.tables import group as group
from mmmlang.verbs.tables import sort as sort
from mmmlang.verbs.tables import split as split
from mmmlang.verbs.tables import table as table

__version__: str
__all__ = [
    "MmmError",
    "Model",
    "Record",
    "Stream",
    "Table",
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
    "load_ipython_extension",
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
    "run",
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
