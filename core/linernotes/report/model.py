"""A model's sections: its scores, what it listens for, and what its stages and plugins add."""

from collections.abc import Callable, Sequence
from functools import partial

from linernotes.base.errors import counted, describe
from linernotes.base.plots import bars
from linernotes.base.section import Grid, Plot, Section
from linernotes.evaluation.score_sections import evaluation_sections
from linernotes.explain.profile import profile
from linernotes.model.trained import Trained
from linernotes.report.acceptance import acceptance_sections
from linernotes.roles.registry import installed


def model_sections(model: Trained) -> list[Section]:
    unmeasured = Section(
        "How accurate it is", ["This model was fitted without measuring it on held-out tracks."]
    )
    sections = evaluation_sections(model.evaluation) if model.evaluation else [unmeasured]
    sections += [*acceptance_sections(model), *_meaning(model), pipeline_section(model)]
    for component in model.pipeline.components:
        sections += _guarded(component.name, partial(component.sections, model))
    for name in installed().names("section"):
        sections += _guarded(name, partial(_plugin_section, name, model))
    return sections


def pipeline_section(model: Trained) -> Section:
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


def _meaning(model: Trained) -> list[Section]:
    found = profile(model)
    traits: list[str | Grid] = [
        f"The ideas that most raise each tag's score on its own training tracks ({found.scale}), and where "
        "the tag's median track stands."
    ]
    if model.task.numeric:
        traits = [
            "The ideas that most raise each value on its highest quarter of tracks, and where those stand."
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
    return [
        Section(f"What defines each {'value' if model.task.numeric else 'tag'}", traits),
        Section("What it listens to", importance),
    ]


def _plugin_section(name: str, model: Trained) -> list[Section]:
    section = installed().get("section", name).build(model)
    return [section] if section else []


def _guarded(name: str, build: Callable[[], Sequence[Section]]) -> Sequence[Section]:
    """One plugin's fault costs its own section, and says so."""
    try:
        return build()
    except Exception as error:
        return [Section(name, [f"This section failed: {describe(error)}"])]
