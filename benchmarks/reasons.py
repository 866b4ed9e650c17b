"""Whether reasons are faithful, what they cost, and how long the report takes."""

import tempfile
import time
from pathlib import Path

import numpy as np

import linernotes as ln
from common import LINERNOTES, emotify, parser, print_table, run


def drops(model, x):
    """How far the best tag's probability falls when features take the training tracks' median values.

    The controls replace as many features, at random, and as many whole ideas, at random.
    """
    random, ideas = np.random.default_rng(0), model.ideas
    scaled = model.fitted.columns.compute(x)[1]
    for row in scaled:
        proba = model.fitted.predict_scaled(row[None])[0]
        tag = proba.argmax()
        top = np.argsort(-ideas.totals(model.attribute(row[None]).values[0, tag]))[:3]
        masks = [np.isin(ideas.index, top)]
        masks += [random.permutation(masks[0]) for _ in range(20)]
        masks += [np.isin(ideas.index, random.choice(len(ideas.names), 3, replace=False)) for _ in range(20)]
        fall = proba[tag] - model.fitted.predict_scaled(np.where(masks, model.memory.typical, row))[:, tag]
        yield proba[tag], fall[0], fall[1:21].mean(), fall[21:].mean()


def measure(name, data, folder):
    test = np.array(data.folds) == data.folds[0]
    model, held = ln.train("default", data.take(np.flatnonzero(~test))), data.take(np.flatnonzero(test)[:200])
    x = held.x if held.x is not None else ln.extract(held).drop(columns="path").to_numpy()
    seconds = []
    for explain in (False, True):
        start = time.perf_counter()
        model.tag(held, explain=explain)
        seconds.append(time.perf_counter() - start)
    model.save(folder / "model.liner")
    report = run(LINERNOTES, "report", folder / "model.liner", "-o", folder / "report.html").seconds
    cost = f"{1000 * (seconds[1] - seconds[0]) / len(held):.1f}"
    return name, *np.mean(list(drops(model, x)), axis=0).tolist(), cost, f"{report:.1f}"


def main(data):
    sources = {
        "Emotify genres": emotify(data, "genre"),
        "Emotify moods": emotify(data, "moods"),
        "Jamendo moods": ln.Dataset.load(data / "tables" / "jamendo_moods.csv"),
    }
    header = [
        "Data",
        "Score",
        "Top 3 reasons",
        "Random features",
        "Random ideas",
        "Explaining, ms",
        "Report, s",
    ]
    with tempfile.TemporaryDirectory() as name:
        print_table(header, (measure(title, each, Path(name)) for title, each in sources.items()))


if __name__ == "__main__":
    main(parser(__doc__).parse_args().data)
