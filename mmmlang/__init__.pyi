"""The names, for editors and type checkers. `make reference` writes this file."""

# isort: skip_file
from mmmlang.errors import MmmError as MmmError
from mmmlang.session import run as run
from mmmlang.models.model import Model as Model
from mmmlang.values.record import Record as Record
from mmmlang.values.stream import Stream as Stream
from mmmlang.values.table import Table as Table
from mmmlang.repl.magic import load_ipython_extension as load_ipython_extension
from mmmlang.verbs.arithmetic import abs_ as abs
from mmmlang.verbs.arithmetic import atan2 as atan2
from mmmlang.verbs.arithmetic import ceil as ceil
from mmmlang.verbs.arithmetic import cos as cos
from mmmlang.verbs.arithmetic import exp as exp
from mmmlang.verbs.arithmetic import floor as floor
from mmmlang.verbs.arithmetic import log as log
from mmmlang.verbs.arithmetic import round_ as round
from mmmlang.verbs.arithmetic import sin as sin
from mmmlang.verbs.arithmetic import sqrt as sqrt
from mmmlang.verbs.classifying import classify as classify
from mmmlang.verbs.classifying import cluster as cluster
from mmmlang.verbs.classifying import evaluate as evaluate
from mmmlang.verbs.classifying import predict as predict
from mmmlang.verbs.comparing import compare as compare
from mmmlang.verbs.constraints import avoids as avoids
from mmmlang.verbs.constraints import chance as chance
from mmmlang.verbs.constraints import contains as contains
from mmmlang.verbs.constraints import fills as fills
from mmmlang.verbs.constraints import likeliest as likeliest
from mmmlang.verbs.constraints import matches as matches
from mmmlang.verbs.constraints import occurs as occurs
from mmmlang.verbs.constraints import original as original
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
from mmmlang.verbs.lists import all_ as all
from mmmlang.verbs.lists import any_ as any
from mmmlang.verbs.lists import concat as concat
from mmmlang.verbs.lists import count as count
from mmmlang.verbs.lists import enumerate_ as enumerate
from mmmlang.verbs.lists import flatten as flatten
from mmmlang.verbs.lists import len_ as len
from mmmlang.verbs.lists import range_ as range
from mmmlang.verbs.lists import reverse as reverse
from mmmlang.verbs.lists import unique as unique
from mmmlang.verbs.lists import zip_ as zip
from mmmlang.verbs.live import live as live
from mmmlang.verbs.live import stop as stop
from mmmlang.verbs.live import wait as wait
from mmmlang.verbs.mixtures import couple as couple
from mmmlang.verbs.mixtures import factorial as factorial
from mmmlang.verbs.mixtures import influence as influence
from mmmlang.verbs.mixtures import mixed as mixed
from mmmlang.verbs.models import analyze as analyze
from mmmlang.verbs.models import chain as chain
from mmmlang.verbs.models import parse as parse
from mmmlang.verbs.models import update as update
from mmmlang.verbs.motion import recordings as recordings
from mmmlang.verbs.motion import spot as spot
from mmmlang.verbs.music import chord as chord
from mmmlang.verbs.music import key_of as key_of
from mmmlang.verbs.music import note_name as note_name
from mmmlang.verbs.music import note_numbers as note_numbers
from mmmlang.verbs.music import onsets as onsets
from mmmlang.verbs.music import places as places
from mmmlang.verbs.music import play as play
from mmmlang.verbs.music import to_key as to_key
from mmmlang.verbs.music import transpose as transpose
from mmmlang.verbs.music import voice as voice
from mmmlang.verbs.photos import images as images
from mmmlang.verbs.photos import steady as steady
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
from mmmlang.verbs.rates import rates as rates
from mmmlang.verbs.reading import read as read
from mmmlang.verbs.reports import forecast as forecast
from mmmlang.verbs.reports import residuals as residuals
from mmmlang.verbs.reports import summary as summary
from mmmlang.verbs.sampling import blend as blend
from mmmlang.verbs.sampling import sample as sample
from mmmlang.verbs.sampling import stream as stream
from mmmlang.verbs.shaping import sequences as sequences
from mmmlang.verbs.shaping import steps as steps
from mmmlang.verbs.showing import help_ as help
from mmmlang.verbs.showing import print_ as print
from mmmlang.verbs.showing import source as source
from mmmlang.verbs.sorting import dates as dates
from mmmlang.verbs.sorting import sort as sort
from mmmlang.verbs.statistics import argmax as argmax
from mmmlang.verbs.statistics import bins as bins
from mmmlang.verbs.statistics import cumsum as cumsum
from mmmlang.verbs.statistics import diff as diff
from mmmlang.verbs.statistics import max_ as max
from mmmlang.verbs.statistics import mean as mean
from mmmlang.verbs.statistics import median as median
from mmmlang.verbs.statistics import min_ as min
from mmmlang.verbs.statistics import quantile as quantile
from mmmlang.verbs.statistics import std as std
from mmmlang.verbs.statistics import sum_ as sum
from mmmlang.verbs.tables import columns as columns
from mmmlang.verbs.tables import group as group
from mmmlang.verbs.tables import merge as merge
from mmmlang.verbs.tables import split as split
from mmmlang.verbs.tables import table as table
from mmmlang.verbs.texts import join as join
from mmmlang.verbs.texts import lower as lower
from mmmlang.verbs.texts import replace as replace
from mmmlang.verbs.texts import trim as trim
from mmmlang.verbs.texts import upper as upper

__version__: str
__all__ = [
    "MmmError",
    "Model",
    "Record",
    "Stream",
    "Table",
    "abs",
    "all",
    "analyze",
    "any",
    "argmax",
    "atan2",
    "avoids",
    "bins",
    "blend",
    "ceil",
    "chain",
    "chance",
    "chord",
    "classify",
    "cluster",
    "columns",
    "compare",
    "concat",
    "contains",
    "cos",
    "count",
    "couple",
    "cumsum",
    "dates",
    "decode",
    "diff",
    "entropy",
    "enumerate",
    "evaluate",
    "exp",
    "factorial",
    "fills",
    "fit",
    "flatten",
    "floor",
    "forecast",
    "from_matrix",
    "from_prob",
    "group",
    "help",
    "hmm",
    "images",
    "influence",
    "join",
    "key_of",
    "len",
    "likeliest",
    "live",
    "load",
    "load_ipython_extension",
    "log",
    "lower",
    "matches",
    "max",
    "mean",
    "median",
    "merge",
    "min",
    "mixed",
    "next",
    "note_name",
    "note_numbers",
    "occurs",
    "onsets",
    "original",
    "parse",
    "places",
    "play",
    "plot",
    "posterior",
    "predict",
    "print",
    "quantile",
    "range",
    "rates",
    "reach",
    "read",
    "recordings",
    "replace",
    "residuals",
    "reverse",
    "round",
    "run",
    "sample",
    "save",
    "score",
    "sequences",
    "sin",
    "sort",
    "source",
    "split",
    "spot",
    "sqrt",
    "stationary",
    "std",
    "steady",
    "steps",
    "stop",
    "stream",
    "sum",
    "summary",
    "sweep",
    "synthetic_hands",
    "table",
    "to_key",
    "trace",
    "transpose",
    "trellis",
    "trim",
    "unique",
    "update",
    "upper",
    "vary",
    "voice",
    "wait",
    "write",
    "zip",
]
