"""A model's sections: its scores, what it listens for, and what its stages and plugins add."""

from collections.abc import Callable, Sequence
from functools import partial

from linernotes.errors import counted, describe
from linernotes.pipeline.model import Model
from linernotes.registry import installed
from linernotes.report.plots import bars
from linernotes.report.scores import evaluation_sections
from linernotes.report.section import Grid, Plot, Section


def model_sections(model: Model) -> list[Section]:
    unmeasured = Section(
        "How accurate it is", ["This model was fitted without measuring it on held-out tracks."]
    )
    sections = evaluation_sections(model.evaluation) if model.evaluation else [unmeasured]
    sections += [*_meaning(model), pipeline_section(model)]
    for component in model.pipeline.components:
        sections += _guarded(component.name, partial(component.sections, model))
    for name in installed().names("section"):
        sections += _guarded(name, partial(_plugin_section, name, model))
    return sections


def pipeline_section(model: Model) -> Section:
    stages = model.pipeline.stages
    chain = " -> ".join(", ".join(part.name for part in parts) for parts in stages.values() if parts)
    used = int((model.weights > 0).sum())
    summaries = [
        f"{name}: {found['summary']}" for name, found in model.analysis.items() if found.get("summary")
    ]
    settings = [
        [part.name, ", ".join(f"{key}={value}" for key, value in part.settings().items())]
        for part in model.pipeline.components
    ]
    return Section(
        "The pipeline",
        [
            f"The pipeline '{model.pipeline.name}' is {chain}, on {counted(used, 'feature')}.",
            *summaries,
            Grid(["Stage", "Settings"], settings, "Settings", folded=True),
        ],
    )


def _meaning(model: Model) -> list[Section]:
    from linernotes.explain.profile import profile

    found = profile(model)
    traits: list[str | Grid] = [
        f"The ideas that most raise each tag's score on its own training tracks ({found.scale}), and where "
        "the tag's median track stands."
    ]
    for tag, reasons in found.traits.items():
        rows = [[reason.text, reason.contribution] for reason in reasons]
        traits.append(Grid([tag, "Mean effect"], rows, tag * (many := len(found.traits) > 12), folded=many))
    importance: list[Plot] = []
    for name, shares in (("family", found.families), ("idea", found.ideas)):
        top = sorted(shares, key=lambda key: -shares[key])[:15]
        if len(top) > 1 or name == "idea":
            caption = f"Each {name}'s share of what moves the scores of training tracks."
            caption += f" The top {len(top)} of {len(shares)}." * (len(top) < len(shares))
            importance.append(
                bars(f"importance-by-{name}", caption, top, [shares[key] for key in top], "Share")
            )
    return [Section("What defines each tag", traits), Section("What it listens to", importance)]


def _plugin_section(name: str, model: Model) -> list[Section]:
    section = installed().get("section", name).build(model)
    return [section] if section else []


def _guarded(name: str, build: Callable[[], Sequence[Section]]) -> Sequence[Section]:
    """One plugin's fault costs its own section, and says so."""
    try:
        return build()
    except Exception as error:
        return [Section(name, [f"This section failed: {describe(error)}"])]
