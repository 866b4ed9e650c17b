"""Each built-in component on a small and a large made-up input, from Python and from the command line."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import linernotes as ln
from common import LINERNOTES, made_up_table, print_table, run
from linernotes.audio.synthetic import STYLES, render, write_wav

# These need a model of the user's, or a network's weights; deep.py and perceptual.py time them.
ELSEWHERE = ("cnn14", "embedding", "mobilenet", "perceptual", "resnet50", "tagger", "wav2vec2", "fusion-head")
BESIDE = {
    "classifier": {},
    "constructor": {"classifier": "linear"},
    "weighter": {"classifier": "linear"},
    "optimizer": {"classifier": "linear"},
}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def names(role, only):
    return [name for name in ln.installed().names(role) if name not in ELSEWHERE and name in (only or [name])]


def extractors(folder, only):
    files = [folder / "short.wav", folder / "long.wav"]
    for file, seconds in zip(files, (3, 300)):
        write_wav(file, render(STYLES[2], 0, 0, seconds))
    for name in names("extractor", only):
        if isinstance(ln.installed().get("extractor", name), ln.Extractor):
            ln.extract(files[0], name, cache=False)
            python = [timed(ln.extract, file, name, cache=False)[0] for file in files]
            options = ("--extractor", name, "--no-cache", "-o", folder / "features.csv")
            commands = [run(LINERNOTES, "extract", file, *options).seconds for file in files]
            yield f"`{name}`", *(f"{seconds:.2f}" for seconds in python + commands)


def stages(folder, only):
    small, large = folder / "small.parquet", folder / "large.parquet"
    made_up_table(300, 30, 4).to_parquet(small)
    made_up_table(10_000, 100, 8).to_parquet(large)
    tables = [ln.Dataset.load(file, keep_untagged=True) for file in (small, large)]
    for role, beside in BESIDE.items():
        for name in names(role, only):
            chosen = beside | {role: name}
            settings = {"formula.expressions": "f0 * f1"} if name == "formula" else {}
            keywords = {key + "s" * (key == "constructor"): value for key, value in chosen.items()}
            pipeline = ln.Pipeline(**keywords, settings=settings)
            options = [f"--{key}={value}" for key, value in chosen.items()]
            options += [f"--set={key}={value}" for key, value in settings.items()]
            train = run(LINERNOTES, "train", small, "--keep-untagged", *options, "-o", folder / "m.liner")
            tag = run(LINERNOTES, "tag", folder / "m.liner", small, "--json")
            pipeline.fit(tables[0])
            (brief, _), (long, model) = (timed(pipeline.fit, table) for table in tables)
            tagging = timed(model.tag, tables[1])[0]
            explaining = timed(model.tag, tables[1].take(np.arange(20)), explain=True)[0] / 20
            seconds = (brief, long, tagging, train.seconds, tag.seconds)
            yield f"`{name}`", *(f"{each:.2f}" for each in seconds), f"{1000 * explaining:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="time only these components")
    only = parser.parse_args().names
    with tempfile.TemporaryDirectory() as name:
        header = ["Extractor", "Python, 3 s", "Python, 5 min", "Command, 3 s", "Command, 5 min"]
        print_table(header, extractors(Path(name), only))
        header = [
            "Stage",
            "Fit small",
            "Fit large",
            "Tag large",
            "`train` small",
            "`tag` small",
            "Explain, ms",
        ]
        print_table(header, stages(Path(name), only))


if __name__ == "__main__":
    main()
