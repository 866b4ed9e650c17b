"""Whether reasons are faithful, how they are worded, what they cost, and how long the report takes."""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

import linernotes as ln
from common import LINERNOTES, emotify, parser, print_table, run
from linernotes.explain.choice import chosen
from linernotes.explain.track import Track

WORDS = {"dB, Hz or movement": r"\bdB\b|Hz\b|movement", "Tempo": r"\btempo\b"}


def drops(model, x):
    """How far the best tag's probability falls when features take the training tracks' median values.

    The features are those of the first three reasons that are given for it. The controls replace as many
    features, at random, and three whole ideas, at random.
    """
    random, ideas = np.random.default_rng(0), model.ideas
    for values, row in zip(*model.fitted.columns.compute(x)):
        proba = model.predict(row[None])[0]
        tag = proba.argmax()
        given = chosen(model, tag, model.attribute(row[None]).values[0, tag], Track(values, row))
        top = [each.idea for each in given if each.effect > 0][:3]
        masks = [np.isin(ideas.index, top)]
        masks += [random.permutation(masks[0]) for _ in range(20)]
        masks += [np.isin(ideas.index, random.choice(len(ideas.names), 3, replace=False)) for _ in range(20)]
        fall = proba[tag] - model.predict(np.where(masks, model.memory.typical, row))[:, tag]
        yield proba[tag], fall[0], fall[1:21].mean(), fall[21:].mean()


def shares(results):
    """The share of all the reasons whose text has each of `WORDS`."""
    texts = [each.text for result in results for given in result.reasons.values() for each in given]
    return [float(np.mean([bool(re.search(words, text)) for text in texts])) for words in WORDS.values()]


def measure(name, data, pipeline, folder):
    test = np.array(data.folds) == data.folds[0]
    model, held = ln.train(pipeline, data.take(np.flatnonzero(~test))), data.take(np.flatnonzero(test)[:200])
    x = held.x if held.x is not None else ln.FeatureSet.extract(held, model.pipeline.extractors).x
    seconds = []
    for explain in (False, True):
        start = time.perf_counter()
        results = model.tag(held, explain=explain)
        seconds.append(time.perf_counter() - start)
    model.save(folder / "model.liner")
    report = run(LINERNOTES, "report", folder / "model.liner", "-o", folder / "report.html").seconds
    cost = f"{1000 * (seconds[1] - seconds[0]) / len(held):.1f}"
    faithful = np.mean(list(drops(model, x)), axis=0).tolist()
    return name, *faithful, *shares(results), cost, f"{report:.1f}"


def main(data, pipeline):
    sources = {
        "Emotify genres": emotify(data, "genre"),
        "Emotify moods": emotify(data, "moods"),
        "Jamendo moods": ln.Dataset.load(data / "tables" / "jamendo_moods.csv"),
    }
    falls = ["Top 3 reasons", "Random features", "Random ideas"]
    header = ["Data", "Score", *falls, *WORDS, "Explaining, ms", "Report, s"]
    with tempfile.TemporaryDirectory() as name:
        print_table(header, (measure(title, each, pipeline, Path(name)) for title, each in sources.items()))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--pipeline", default="default", help="a preset or a pipeline's file")
    main(**vars(arguments.parse_args()))
