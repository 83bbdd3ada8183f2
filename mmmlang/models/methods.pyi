"""The names, for editors and type checkers. `make reference` writes this file."""

# isort: skip_file
from mmmlang.values.fields import HasFields
from mmmlang.verbs.classifying import classify as classify
from mmmlang.verbs.classifying import cluster as cluster
from mmmlang.verbs.classifying import evaluate as evaluate
from mmmlang.verbs.classifying import predict as predict
from mmmlang.verbs.constraints import chance as chance
from mmmlang.verbs.constraints import likeliest as likeliest
from mmmlang.verbs.files import save as save
from mmmlang.verbs.fitting import fit as fit
from mmmlang.verbs.hidden import decode as decode
from mmmlang.verbs.hidden import posterior as posterior
from mmmlang.verbs.hidden import trellis as trellis
from mmmlang.verbs.mixtures import influence as influence
from mmmlang.verbs.models import update as update
from mmmlang.verbs.motion import spot as spot
from mmmlang.verbs.photos import steady as steady
from mmmlang.verbs.photos import sweep as sweep
from mmmlang.verbs.photos import trace as trace
from mmmlang.verbs.photos import vary as vary
from mmmlang.verbs.probability import entropy as entropy
from mmmlang.verbs.probability import next_ as next
from mmmlang.verbs.probability import reach as reach
from mmmlang.verbs.probability import score as score
from mmmlang.verbs.probability import stationary as stationary
from mmmlang.verbs.reports import forecast as forecast
from mmmlang.verbs.reports import residuals as residuals
from mmmlang.verbs.reports import summary as summary
from mmmlang.verbs.sampling import sample as sample
from mmmlang.verbs.sampling import stream as stream
from mmmlang.verbs.showing import source as source

class VerbMethods(HasFields):
    chance = chance
    classify = classify
    cluster = cluster
    decode = decode
    entropy = entropy
    evaluate = evaluate
    fit = fit
    forecast = forecast
    influence = influence
    likeliest = likeliest
    next = next
    posterior = posterior
    predict = predict
    reach = reach
    residuals = residuals
    sample = sample
    save = save
    score = score
    source = source
    spot = spot
    stationary = stationary
    steady = steady
    stream = stream
    summary = summary
    sweep = sweep
    trace = trace
    trellis = trellis
    update = update
    vary = vary
