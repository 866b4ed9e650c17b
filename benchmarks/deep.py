"""The deep extractors on Emotify: their speed, each branch's accuracy, and the fused systems end to end."""

import json
import os
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import deep_plain
import linernotes as ln
from common import LINERNOTES, cpu_seconds, emotify, emotify_files, parser, print_table, run
from linernotes_plugins.extractors.deep.embedding import Wav2Vec2
from linernotes_plugins.extractors.deep.fusion import Fusion
from linernotes_plugins.extractors.deep.spectrogram import Cnn14, MobileNet, ResNet50

SYSTEMS = ("resnet50-roberta", "mobilenet-xlnet")
# A sixth of the presets' trials, and the everyday surrogate in place of the paper's.
BUDGET = [f"{optimizer}.budget=8" for optimizer in ("ga", "pso", "es")] + [
    f"shap-bounded.{setting}"
    for setting in ("trees=40", "depth=3", "rate=0.2", "colsample=0.3", "bins=32", "resamples=0")
]


def backbones(options):
    """Each extractor, the plain script on its weights, and the tracks to time."""
    with tempfile.TemporaryDirectory() as folder:
        # Random weights take as long as the authors' do.
        torch.save(Cnn14().blank("cnn14").state_dict(), checkpoint := Path(folder, "cnn14.pth"))
        for extractor, script, share in (
            (MobileNet(), deep_plain.image, 8),
            (ResNet50(), deep_plain.image, 4),
            (Wav2Vec2(), deep_plain.wav2vec, 1),
            (Cnn14(weights=str(checkpoint)), deep_plain.cnn14, 1),
        ):
            yield extractor, script(extractor.located()), emotify_files(options.data, share * options.tracks)


def one_file(extractor, path):
    return extractor.extract(ln.Audio.load(path).at(extractor.sample_rate))


def distance(ours, theirs):
    return f"{np.linalg.norm(np.subtract(ours, theirs)) / np.linalg.norm(theirs):.2%}"


def cpu(options):
    """Tracks for each second of one core, decoding included, and how far bfloat16 moves the outputs."""

    def row(extractor, plain, files):
        theirs, _ = cpu_seconds(plain, files)
        ours, exact = cpu_seconds(partial(one_file, extractor), files)
        halved, rough = cpu_seconds(partial(one_file, extractor.configure(precision="bfloat16")), files)
        return extractor.name, len(files), 1 / theirs, 1 / ours, 1 / halved, distance(rough, exact)

    header = ("Backbone", "Tracks", "Plain", "Ours", "Ours, bfloat16", "Outputs move by")
    print_table(header, (row(*each) for each in backbones(options)))


def wall(options):
    """Tracks a second on all cores, once the weights are loaded. The script gets torch's own threads."""

    def rate(function, files):
        function(files[: os.cpu_count()])
        start = time.perf_counter()
        function(files)
        return len(files) / (time.perf_counter() - start)

    def row(extractor, plain, files):
        ours = partial(ln.extract, extractors=[extractor], cache=False)
        return extractor.name, len(files), rate(lambda some: [*map(plain, some)], files), rate(ours, files)

    print_table(("Backbone", "Tracks", "Plain", "Ours"), (row(*each) for each in backbones(options)))


def scored(name, pipeline, options):
    start = time.process_time()
    result = ln.evaluate(pipeline, emotify(options.data, "genre"), jobs=options.jobs)
    return name, *accuracies(result), f"{time.process_time() - start:.0f}"


def accuracies(evaluation):
    spread = np.std([fold["accuracy"] for fold in evaluation.folds], ddof=1)
    return evaluation.metrics["accuracy"], spread, evaluation.metrics["macro_f1"]


def branches(options):
    """Each branch alone and then all together, with the network's own head."""
    networks = {
        **{name: {"branches": ["backbone"], "backbone": name} for name in ("resnet50", "mobilenet")},
        **{name: {"branches": [name]} for name in ("wav2vec", "handcrafted", "vae")},
        **{name: {"branches": ["symbolic"], "encoder": name} for name in ("bert", "roberta", "xlnet")},
        **{name: dict(zip(("backbone", "encoder"), name.split("-"))) for name in SYSTEMS},
    }
    # The head needs no held-out columns, so one inner split, for the epochs, is enough.
    pipelines = {
        name: ln.Pipeline("fusion", extractors=[Fusion(**settings, folds=1, precision=options.precision)])
        for name, settings in networks.items()
    }
    pipelines |= {"acoustic-states": ln.Pipeline(extractors=["acoustic-states"], classifier="linear")}
    rows = (scored(name, pipeline, options) for name, pipeline in pipelines.items())
    print_table(("Branch", "Accuracy", "Deviation", "Macro-F1", "CPU s"), rows)


def default(options):
    rows = [scored("default", ln.Pipeline(), options)]
    print_table(("Pipeline", "Accuracy", "Deviation", "Macro-F1", "CPU s"), rows)


def train_and_tag(system, arguments, options):
    """Both through the command line. Returns the model."""
    model, jobs = options.models / f"{system}.liner", ["--jobs", options.jobs] if options.jobs else []
    settings = [f"fusion.precision={options.precision}", *([] if options.whole else BUDGET)]
    arguments = [*arguments, "--target", "genre", "--pipeline", system, *(f"--set={s}" for s in settings)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    trained = run(LINERNOTES, "train", *arguments, "-o", model, *jobs)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    files = emotify_files(options.data, 2)
    tagged = run(LINERNOTES, "tag", model, *files, "--explain", "--json", "--no-cache", *jobs)
    first = json.loads(tagged.output.splitlines()[0])
    print(
        f"\n{trained.output}\n{system}: trained in {trained.seconds:.0f} s "
        f"({sum(after[:2]) - sum(before[:2]):.0f} s of CPU) and {trained.megabytes:.0f} MB; tagged in "
        f"{tagged.seconds:.0f} s and {tagged.megabytes:.0f} MB; {model.stat().st_size:,} bytes.",
        *(reason["text"] for reason in first["reasons"][first["tags"][0]]),
        sep="\n",
        flush=True,
    )
    return ln.load(model)


def systems(options):
    """`train` scores the given folds and then fits every track."""
    for system in options.system or SYSTEMS:
        model = train_and_tag(system, [options.data / "emotify" / "labels.csv"], options)
        print_table(
            ("System", "Accuracy", "Deviation", "Macro-F1"), [(system, *accuracies(model.evaluation))]
        )


def memory(options):
    """Without the cache, so that every worker holds the networks, which outweigh any tracks."""
    folder, labels = options.data / "emotify", options.models / "few.csv"
    pd.read_csv(folder / "labels.csv")[["path", "genre"]][::17].to_csv(labels, index=False)
    for system in options.system or SYSTEMS:
        train_and_tag(system, [labels, "--audio", folder, "--folds", "2", "--no-cache"], options)


PARTS = {part.__name__: part for part in (cpu, wall, branches, default, systems, memory)}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--part", action="append", choices=PARTS, help="only this part; all by default")
    arguments.add_argument("--system", action="append", choices=SYSTEMS, help="only this system")
    arguments.add_argument("--tracks", type=int, default=8, help="how many to time on the slowest backbones")
    arguments.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    arguments.add_argument("--whole", action="store_true", help="give the systems their presets' budget")
    arguments.add_argument("--models", type=Path, help="keep the trained models in this folder")
    arguments.add_argument("--jobs", type=int, help="workers for all but cpu and wall")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.models = options.models or Path(scratch)
        for name in options.part or PARTS:
            PARTS[name](options)
