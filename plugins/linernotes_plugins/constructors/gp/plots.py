"""The search's part of a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import linernotes as ln

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analysis = Mapping[str, Any]
SHOWN_FEATURES, SHOWN_OPERATORS, LABEL_LENGTH = 14, 16, 32
METRICS = {"accuracy": "Accuracy", "roc_auc": "ROC-AUC", "r2": "R²"}
WORDS = {True: "yes", False: "no"}
NOTE = (
    "A name stands for the scaled feature. Every score in this section took part in choosing the formulas, "
    "so it flatters them: the evaluation says what they are worth on unseen music."
)


def section(analysis: Analysis) -> ln.Section:
    blocks: list[str | ln.Grid | ln.Plot] = [analysis["summary"], NOTE]

    def plot(name: str, caption: str, draw: Any, size: tuple[float, float] = (5.6, 3.2)) -> None:
        blocks.append(ln.Plot(f"gp_{name}", caption, partial(draw, analysis), size))

    if features := analysis["features"]:
        # The analysis of a format-1 model does not say what was confirmed.
        rows = [
            [
                f["name"],
                f["formula"],
                f["before"],
                f["after"],
                f["log_loss_saved"],
                WORDS.get(f.get("confirmed")),
            ]
            for f in features
        ]
        header = ["Feature", "Formula", "Score without", "Score with", "Loss saved", "Confirmed"]
        blocks.append(ln.Grid(header, rows, "Each formula's own contribution, on the rows that tested it"))
        blocks.append(
            ln.Grid(["Feature", "LaTeX"], [[f["name"], f["latex"]] for f in features], "As LaTeX", True)
        )
        plot("contributions", "The fall in loss as each is added.", _contributions, (7.6, 1 + len(rows) / 4))
    if analysis["bootstrap"]:
        plot("bootstrap", "Selection scores with 95% bootstrap intervals.", _bootstrap, (5.6, 1.7))
    if top := analysis["top"]:
        plot("trajectory", "The best score so far and the running mean, run after run.", _trajectory)
        plot("distributions", "The scores of each run's formulas: quartiles and range.", _distributions)
        if analysis["feature_pairs"]:
            caption = f"Features that meet in the best {len(top)} formulas: how often, and the mean score."
            plot("feature_pairs", caption, _feature_pairs, (7.6, 6.0))
        if analysis["operator_features"]:
            caption = (
                f"Operators and features in the best {len(top)} formulas. A larger dot is a commoner pair."
            )
            plot("operator_features", caption, _operator_features, (7.6, 4.6))
        rows = [[each["formula"], each["score"], each["nodes"], each["run"]] for each in top]
        header = ["Formula", analysis["score"].capitalize(), "Nodes", "Run"]
        blocks.append(ln.Grid(header, rows, f"The best {len(top)} distinct formulas", folded=True))
    return ln.Section("Composite features", blocks)


def _short(label: str, length: int = LABEL_LENGTH) -> str:
    return label if len(label) <= length else label[: length - 1] + "…"


def _contributions(analysis: Analysis, figure: Figure) -> None:
    axes, features = figure.subplots(), analysis["features"][::-1]
    labels = [_short(f"{each['name']}: {each['formula']}", 58) for each in features]
    axes.barh(range(len(features)), [each["log_loss_saved"] for each in features], tick_label=labels)
    axes.set_xlabel("Loss saved")


def _bootstrap(analysis: Analysis, figure: Figure) -> None:
    bootstrap = analysis["bootstrap"]
    scores, gain = figure.subplots(1, 2, width_ratios=(3, 2))
    for axes, row, key in ((scores, 1, "before"), (scores, 0, "after"), (gain, 0, "gain")):
        axes.plot(bootstrap[key]["interval"], [row, row], color="C0")
        axes.plot(bootstrap[key]["value"], row, "o", color="C0")
    metric = METRICS[bootstrap["metric"]]
    scores.set(yticks=[1, 0], yticklabels=["Without", "With formulas"], ylim=(-0.6, 1.6), xlabel=metric)
    gain.axvline(0, color="C7", linewidth=0.8)
    gain.set(yticks=[], xlabel="Paired gain")


def _trajectory(analysis: Analysis, figure: Figure) -> None:
    axes, done = figure.subplots(), 0
    for run in analysis["runs"]:
        at = done + np.array(run["evaluations"], int)
        axes.plot(at, run["best"], color="C0", drawstyle="steps-post")
        axes.plot(at, run["mean"], color="C1")
        done = at.max(initial=done)
    figure.legend(["Best so far", "Running mean"], loc="outside upper right", ncols=2)
    axes.set(xlabel="Evaluations", ylabel=analysis["score"].capitalize())


def _distributions(analysis: Analysis, figure: Figure) -> None:
    keys = {"whislo": "min", "q1": "q1", "med": "median", "q3": "q3", "whishi": "max"}
    boxes = [
        {"label": number} | {key: run["distribution"][ours] for key, ours in keys.items()}
        for number, run in enumerate(analysis["runs"], 1)
        if run["distribution"]
    ]
    axes, line = figure.subplots(), {"color": "C0"}
    axes.bxp(boxes, showfliers=False, boxprops=line, whiskerprops=line, capprops=line)
    if analysis["fitness"] == "refit" and analysis["features"]:
        axes.axhline(analysis["features"][0]["before"], color="C7", linestyle="--", label="No formula")
        figure.legend(loc="outside upper right")
    axes.set(xlabel="Run", ylabel=analysis["score"].capitalize())


def _commonest(records: Sequence[Analysis], sides: Sequence[int], limit: int) -> list[str]:
    counts: Counter[str] = Counter()
    for record in records:
        for side in sides:
            counts[record["pair"][side]] += record["count"]
    return [name for name, _ in counts.most_common(limit)]


def _feature_pairs(analysis: Analysis, figure: Figure) -> None:
    names = _commonest(analysis["feature_pairs"], (0, 1), SHOWN_FEATURES)
    counts, means = np.full((2, len(names), len(names)), np.nan)
    for record in analysis["feature_pairs"]:
        if set(record["pair"]) <= set(names):
            low, high = sorted(map(names.index, record["pair"]))
            counts[high, low], means[low, high] = record["count"], record["mean"]
    axes, labels = figure.subplots(), [_short(name) for name in names]
    figure.colorbar(
        axes.imshow(counts, cmap="Blues", vmin=0), label="Formulas (below the diagonal)", shrink=0.7
    )
    figure.colorbar(axes.imshow(means, cmap="plasma"), label="Mean score (above it)", shrink=0.7)
    axes.set_xticks(range(len(names)), labels, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), labels)


def _operator_features(analysis: Analysis, figure: Figure) -> None:
    records = analysis["operator_features"]
    kinds, names = _commonest(records, (0,), SHOWN_OPERATORS), _commonest(records, (1,), SHOWN_FEATURES)
    shown = [each for each in records if each["pair"][0] in kinds and each["pair"][1] in names]
    counts, axes = np.array([each["count"] for each in shown]), figure.subplots()
    dots = axes.scatter(
        [kinds.index(each["pair"][0]) for each in shown],
        [names.index(each["pair"][1]) for each in shown],
        s=8 + 220 * counts / counts.max(initial=1),
        c=[each["mean"] for each in shown],
        cmap="plasma",
    )
    figure.colorbar(dots, label="Mean score")
    axes.set_xticks(range(len(kinds)), kinds, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), [_short(name) for name in names])
    axes.invert_yaxis()
