"""The sections of an `Evaluation`, which is called `found` here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from linernotes.base.errors import counted
from linernotes.base.plots import bars, confusion_plot
from linernotes.base.section import INK, Grid, Plot, Section
from linernotes.tasks.metrics import METRIC_NAMES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A plot with more tags than this cannot be read; the tables still list them all.
PLOTTED_TAGS = 80


def evaluation_sections(found: Any) -> list[Section]:
    details = [values_section(found)] if found.task.numeric else [_tags(found), _calibration(found)]
    return [scores_section(found), *gains_sections(found), *details]


def span(interval: Sequence[float] | None, sign: str = "") -> str | None:
    return f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}" if interval else None


def scores_section(found: Any) -> Section:
    metrics = list(found.metrics)
    names = [METRIC_NAMES[metric] for metric in metrics]
    rows = [
        [n, found.metrics[m], span(found.intervals[m]), found.baseline[m]] for n, m in zip(names, metrics)
    ]
    noun, guess = ("target", "Mean") if found.task.numeric else ("tag", "Majority")
    # An error is in the target's own unit, so it cannot share an axis with the others.
    plotted = [metric for metric in metrics if metric != "mae"]
    left = [f"It left out {counted(found.unlabelled, 'unlabelled track')}."] * bool(found.unlabelled)
    left += [f"{counted(len(found.failures), 'file')} could not be used."] * bool(found.failures)
    about = (
        f"{found.tracks:,} tracks and {counted(len(found.tags), noun)}, {found.task.description}. "
        f"Held-out scores over {found.grouping}."
    )
    folds = [[f["fold"], f["train"], f["test"], *(f[metric] for metric in metrics)] for f in found.folds]
    blocks: list[str | Grid | Plot] = [
        " ".join([about, *left]),
        Grid(["Metric", "Score", "95% interval", f"{guess} baseline"], rows),
        *found.notes,
        bars(
            "scores",
            "Each score with its 95% interval. The diamond is the baseline, which never listens to a track.",
            [METRIC_NAMES[metric] for metric in plotted],
            [found.metrics[metric] for metric in plotted],
            "Held-out score",
            intervals=[found.intervals[metric] for metric in plotted],
            marks=[found.baseline[metric] for metric in plotted],
            limits=(-0.52 if found.task.numeric else -0.02, 1.02),
        ),
        Grid(["Fold", "Trained on", "Tested on", *names], folds, "Each fold", folded=True),
    ]
    if found.failures:
        blocks.append(Grid(["File", "Cause"], list(found.failures.items()), "Files left out", folded=True))
    return Section("How accurate it is", blocks)


def gains_sections(found: Any) -> list[Section]:
    if not found.gains:
        return []
    rows = [[g["stage"], g["score"], g.get("gain"), span(g.get("interval"), "+")] for g in found.gains]
    caption = "Each stage added to those above it, on the same held-out tracks:"
    grid = Grid(["Stage", METRIC_NAMES[found.headline], "Gain", "95% interval"], rows, caption)
    return [Section("What each stage gained", [grid])]


def values_section(found: Any) -> Section:
    keys = ("tracks", "r2", "pearson", "mae", "half_width", "coverage")
    header = ["Target", "Tracks", "R²", "Pearson r", "Mean error", "90% interval, ±", "Share inside it"]
    return Section(
        "Each target", [Grid(header, [[tag, *map(found.per_tag[tag].get, keys)] for tag in found.tags])]
    )


def _tags(found: Any) -> Section:
    keys = ("tracks", "precision", "recall", "f1", "roc_auc", "pr_auc")
    metric, name = found.task.tag_metric, METRIC_NAMES[found.task.tag_metric]
    values = {tag: value for tag, each in found.per_tag.items() if (value := each[metric]) is not None}
    order = sorted(found.tags, key=lambda tag: -values.get(tag, -1))
    rows = [[tag, *(found.per_tag[tag][key] for key in keys)] for tag in order]
    header = ["Tag", "Tracks", "Precision", "Recall", "F1", "ROC-AUC", "PR-AUC"]
    many = len(rows) > 20
    blocks: list[Grid | Plot] = [Grid(header, rows, "Every tag's scores" if many else "", folded=many)]
    if shown := [tag for tag in order if tag in values][:PLOTTED_TAGS]:
        marks = [0.5] * len(shown) if metric == "roc_auc" else []
        caption = f"Held-out {name} of each tag." + (" The diamonds mark chance." if marks else "")
        blocks.append(
            bars("tags", caption, shown, [values[t] for t in shown], name, marks=marks, limits=(0, 1))
        )
    if found.confusion and len(found.tags) <= PLOTTED_TAGS:
        blocks.append(confusion_plot("confusion", found.tags, found.confusion))
    return Section("Each tag", blocks)


def _calibration(found: Any) -> Section:
    stated, observed, counts = (
        [each[key] for each in found.calibration] for key in ("stated", "observed", "count")
    )
    error = sum(abs(s - o) * count for s, o, count in zip(stated, observed, counts)) / sum(counts)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=INK, linewidth=0.8, linestyle=":")
        axes.plot(stated, observed, linewidth=1)
        axes.scatter(stated, observed, s=[12 + 160 * count / max(counts) for count in counts], clip_on=False)
        axes.set(xlabel="Stated probability", ylabel="Share that was right", xlim=(0, 1), ylim=(0, 1))

    what = "a track's best tag" if found.task.exclusive else "a tag"
    sentences = [
        f"On held-out tracks, the probability stated for {what} was on average {100 * error:.1f} points "
        "from how often it was right."
    ]
    # Rare tags make most probabilities tiny, and those would hide a fault among the ones that people act on.
    if sure := [row for row in zip(stated, observed, counts) if row[0] >= 0.5]:
        *values, weights = zip(*sure)
        said, right = np.average(values, axis=1, weights=weights)
        sentences.append(f"Those of 50% or more averaged {said:.0%}, and {right:.0%} of them were right.")
    caption = "On the dotted line, a stated 80% is right 80% of the time. Larger points hold more decisions."
    return Section("Calibration", [" ".join(sentences), Plot("calibration", caption, draw, (4.2, 3.6))])
