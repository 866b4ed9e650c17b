"""A weighter's analysis as tables and plots for the report."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import linernotes as ln

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analysis: TypeAlias = Mapping[str, Any]
Blocks: TypeAlias = "list[str | ln.Grid | ln.Plot]"

SHOWN = 15
WIDE = (7.4, 3.2)
TAG_METRICS = {"f1": "F1", "roc_auc": "ROC-AUC", "r2": "R²"}
# What the agreement is, what is compared, and the key of their difference.
TAG_FIDELITY = ("Agreement", "probabilities", "probability_error")
VALUE_FIDELITY = ("Correlation", "values, in standard deviations", "value_error")


def report(
    name: str, model: ln.Model, measure: str, search: Callable[[str, Analysis], Blocks]
) -> list[ln.Section]:
    """What was chosen and how, then how far the ranking can be trusted."""
    if not model.analysis.get(name):
        return []
    analysis = {**model.analysis[name], "task": model.task}
    chosen: Blocks = [f"{name}: {analysis['summary']}."]
    if not any(analysis["importance"]):
        return [ln.Section("Feature weights", chosen)]
    if analysis["candidates"]:
        chosen += ["These scores made the choice, so they flatter it. They are not results."]
        chosen += search(name, analysis)
    count = min(len(analysis["families"]), SHOWN)
    chosen += [
        ln.Plot(
            f"{name}-importance",
            f"The columns of highest {measure}, relative to the best, and their weights.",
            partial(_importance, analysis),
            (7.4, 1 + 0.22 * min(len(analysis["columns"]), SHOWN)),
        ),
        ln.Plot(
            f"{name}-families",
            f"Each family's share of the {measure}, and how many of its columns were kept.",
            partial(_families, analysis),
            (7.4, 1 + 0.26 * count),
        ),
    ]
    trust = _trust(name, analysis, measure)
    titled = {"Feature weights": chosen, "Checks on the ranking": trust}
    return [ln.Section(title, blocks) for title, blocks in titled.items() if blocks]


def grid_search(name: str, analysis: Analysis) -> Blocks:
    header = ["α", "τ", "Columns", "Selection score", *([] if analysis["task"].numeric else ["Macro-F1"])]
    rows = [
        [t["alpha"], t["tau"], round(t["columns"]), t["score"], t["macro_f1"]][: len(header)]
        for t in analysis["candidates"]
    ]
    caption = "Sensitivity to the weight floor α and the pruning threshold τ. The ring marks the choice."
    return [
        ln.Plot(f"{name}-sensitivity", caption, partial(_grid, analysis), WIDE),
        ln.Grid(header, rows, "Every candidate", folded=True),
    ]


def level_search(name: str, analysis: Analysis) -> Blocks:
    caption = "Change from the whole table at each level of pruning. The ring marks the choice."
    blocks: Blocks = [ln.Plot(f"{name}-levels", caption, partial(_levels, analysis))]
    if "sensitivity" in analysis:
        caption = "Sensitivity to each pruning setting, the others held. Rings mark what each would choose."
        blocks.append(ln.Plot(f"{name}-sensitivity", caption, partial(_settings, analysis), (7.4, 6.0)))
    return blocks


def _trust(name: str, analysis: Analysis, measure: str) -> Blocks:
    rows: list[list[Any]] = []
    plots: Blocks = []
    if fidelity := analysis.get("fidelity"):
        direct = analysis["perturbation"]
        agreement, compared, error = VALUE_FIDELITY if analysis["task"].numeric else TAG_FIDELITY
        rows += [
            [f"{agreement} of the surrogate with {fidelity['original']}", fidelity["agreement"]],
            [f"Mean difference between their {compared}", fidelity[error]],
            ["Rank correlation with perturbation, by column", direct["spearman"]],
            ["Rank correlation with perturbation, by family", direct["family_spearman"]],
        ]
        caption = f"How closely the surrogate follows {fidelity['original']}, on held-out training rows."
        plots.append(ln.Plot(f"{name}-fidelity", caption, partial(_fidelity, fidelity), (5.6, 1.9)))
        caption = f"{measure} against the effect of setting a column, or a whole family, to its mean."
        plots.append(
            ln.Plot(f"{name}-perturbation", caption, partial(_perturbation, analysis, measure), WIDE)
        )
    if stability := analysis.get("stability"):
        rows += [
            [f"Rank correlation between {stability['runs']} surrogates, by column", stability["spearman"]],
            ["The same by family", stability["family_spearman"]],
            ["Overlap of their top tenths (Jaccard)", stability["top_jaccard"]],
        ]
        caption = "Each column's mean rank over surrogates with other seeds and rows, and its deviation."
        plots.append(ln.Plot(f"{name}-stability", caption, partial(_stability, stability)))
    return [ln.Grid(["Check", "Value"], rows), *plots] if rows else []


def _short(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:19]}…{text[-20:]}"


def _bars(axes: Any, labels: list[str], values: Any, **style: Any) -> Any:
    axes.set_yticks(range(len(labels)), [_short(label) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    return axes.barh(range(len(labels)), values, **style)


def _ring(axes: Any, x: float, y: float, colour: str = "C1") -> None:
    axes.plot(x, y, "o", markersize=12, fillstyle="none", color=colour)


def _importance(analysis: Analysis, figure: Figure) -> None:
    importance = np.array(analysis["importance"])
    top = np.argsort(-importance, kind="stable")[:SHOWN]
    axes = figure.subplots()
    _bars(axes, [analysis["columns"][j] for j in top], importance[top] / importance.max(), label="Importance")
    axes.plot(np.array(analysis["weights"])[top], range(len(top)), "o", color="C1", label="Weight")
    figure.legend(loc="outside upper right", ncols=2)


def _families(analysis: Analysis, figure: Figure) -> None:
    top = sorted(analysis["families"], key=lambda family: -family["share"])[:SHOWN]
    left, right = figure.subplots(1, 2, sharey=True)
    names = [family["family"] for family in top]
    _bars(left, names, [100 * family["share"] for family in top])
    bars = _bars(right, names, [100 * family["kept"] / family["columns"] for family in top], color="C2")
    right.bar_label(bars, [f"{family['kept']}/{family['columns']}" for family in top], padding=3)
    left.set_xlabel("Share (%)")
    right.set(xlabel="Columns kept (%)", xlim=(0, 125), xticks=range(0, 101, 25))


def _grid(analysis: Analysis, figure: Figure) -> None:
    tried = analysis["candidates"]
    held = {"alpha": ("tau", min(t["tau"] for t in tried)), "tau": ("alpha", analysis["alpha"])}
    varied = [key for key in held if len({t[key] for t in tried}) > 1] or ["alpha"]
    symbols = {"alpha": "α", "tau": "τ"}
    for axes, key in zip(figure.subplots(1, len(varied), sharey=True, squeeze=False)[0], varied):
        other, value = held[key]
        line = dict(sorted((t[key], t["score"]) for t in tried if t[other] == value))
        axes.plot(list(line), list(line.values()), "o-")
        _ring(axes, analysis[key], line[analysis[key]])
        axes.set_xlabel(f"{symbols[key]}, at {symbols[other]} = {value:g}")
    figure.axes[0].set_ylabel("Selection score")


def _change_label(analysis: Analysis) -> str:
    return f"Change in {TAG_METRICS[analysis['task'].tag_metric]} (points)"


def _curve(axes: Any, search: Analysis, label: str, style: str = ".-") -> None:
    levels = [t["level"] for t in search["candidates"]]
    scores = np.array([t["score"] for t in search["candidates"]], float)
    change = 100 * (scores - scores[0])
    [line] = axes.plot(100 * np.array(levels), change, style, label=label)
    _ring(axes, 100 * search["level"], change[levels.index(search["level"])], line.get_color())


def _levels(analysis: Analysis, figure: Figure) -> None:
    axes, tried = figure.subplots(), analysis["candidates"]
    _curve(axes, analysis, "Mean over tags")
    tags = np.array([t["tag_scores"] for t in tried], float)
    worst = 100 * np.fmin.reduce(tags - tags[0], axis=1)
    axes.plot([100 * t["level"] for t in tried], worst, ".--", label="Worst tag")
    axes.set(xlabel="Level of pruning (%)", ylabel=_change_label(analysis))
    axes.legend()


def _settings(analysis: Analysis, figure: Figure) -> None:
    settings = dict.fromkeys(each["setting"] for each in analysis["sensitivity"])
    for axes, setting in zip(figure.subplots(2, 2, sharex=True, sharey=True).flat, settings):
        searches = [each for each in analysis["sensitivity"] if each["setting"] == setting]
        # The curves often coincide.
        for each, style in zip(searches, (".-", ".--", ".:")):
            _curve(axes, each, str(each["value"]).strip("[]"), style)
        axes.legend(title=setting, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")
    figure.supxlabel("Level of pruning (%)", fontsize="medium")
    figure.supylabel(_change_label(analysis), fontsize="medium")


def _fidelity(fidelity: Analysis, figure: Figure) -> None:
    keys = sorted(
        (key for key in fidelity if key != "original"), key=lambda key: not key.endswith(("accuracy", "r2"))
    )
    labels, axes = [key.replace("_", " ").capitalize().replace("r2", "R²") for key in keys], figure.subplots()
    axes.bar_label(_bars(axes, labels, [fidelity[key] for key in keys]), fmt="%.3f", padding=3)
    axes.use_sticky_edges = all(fidelity[key] >= 0 for key in keys)
    axes.margins(x=0.15)


def _perturbation(analysis: Analysis, measure: str, figure: Figure) -> None:
    direct, (left, right) = analysis["perturbation"], figure.subplots(1, 2)
    left.plot(np.array(analysis["importance"])[direct["positions"]], direct["importance"], ".", alpha=0.6)
    left.set(xlabel=f"A column's {measure}", ylabel="Mean change in prediction")
    points = [
        (100 * f["share"], y, f["family"]) for f, y in zip(analysis["families"], direct["family_importance"])
    ]
    right.plot([point[0] for point in points], [point[1] for point in points], "o", color="C2")
    for x, y, name in sorted(points, reverse=True)[:4]:
        right.annotate(
            _short(name), (x, y), (-5, 4), textcoords="offset points", ha="right", fontsize="small"
        )
    xlim, ylim = ((0, 1.15 * max(point[k] for point in points) or 1) for k in (0, 1))
    right.set(xlabel="A family's share (%)", xlim=xlim, ylim=ylim)


def _stability(stability: Analysis, figure: Figure) -> None:
    order = np.argsort(stability["mean_rank"], kind="stable")
    mean, deviation = (np.array(stability[key])[order] for key in ("mean_rank", "rank_deviation"))
    axes, places = figure.subplots(), np.arange(1, len(order) + 1)
    axes.vlines(places, np.maximum(mean - deviation, 1), np.minimum(mean + deviation, len(order)), alpha=0.3)
    axes.plot(places, mean)
    axes.set(xlabel="Columns, best first", ylabel="Rank")
