"""An example linernotes plugin."""

from pathlib import Path

import attrs
import numpy as np

import linernotes as ln

CREST = ln.Feature(
    "crest", "Peak level over average level", idea="punch", high="punchy peaks", low="squashed peaks"
)


@ln.extractor(name="punch", features=[CREST])
def punch(audio: ln.Audio) -> dict[str, float]:
    """How far the peaks stand above the average level."""
    return {"crest": np.abs(audio.samples).max() / audio.samples.std()}


@attrs.frozen(eq=False)
class Centres(ln.Predictor):
    weights: ln.Array
    offsets: ln.Array
    task: ln.Task

    def predict_proba(self, x: ln.Array) -> ln.Array:
        return ln.probabilities(x @ self.weights.T + self.offsets, self.task)

    def save(self, folder: Path) -> None:
        ln.save_arrays(folder, weights=self.weights, offsets=self.offsets)
        ln.save_json(folder, "task", self.task)


@attrs.frozen(kw_only=True)
class NearestCentre(ln.Classifier):
    """Asks whether a track is nearer to the average track with a tag or to the average one without it."""

    name = "nearest-centre"

    sharpness: float = 1.0

    def search_space(self) -> dict[str, ln.Range]:
        return {"sharpness": ln.Range(0.1, 10, log=True)}

    def fit(self, train: ln.Table, context: ln.Context) -> Centres:
        inside, outside = (y.T @ train.x / y.sum(axis=0)[:, None] for y in (train.y == 1, train.y == 0))
        weights = self.sharpness * (inside - outside) / np.sqrt(train.x.shape[1])
        return Centres(weights, -(weights * (inside + outside)).sum(axis=1) / 2, train.task)

    def load(self, folder: Path) -> Centres:
        return Centres(**ln.load_arrays(folder), task=ln.load_json(folder, "task"))


def punch_section(model: ln.Model) -> ln.Section | None:
    names = [feature.name for feature in model.features]
    if "punch.crest" not in names:
        return None
    crest, y = model.memory.x[:, names.index("punch.crest")], model.memory.y
    rows = [[tag, float(crest[y[:, j] == 1].mean())] for j, tag in enumerate(model.tags)]
    return ln.Section("Punch", [ln.Grid(["Tag", "Deviations from the mean"], rows)])


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(punch)
    registry.add(NearestCentre)
    config = {"extractors": ["timbre", "punch"], "classifier": "nearest-centre"}
    registry.add(ln.Preset("punchy", "Timbre and punch, with the nearest centre.", config))
    registry.add(ln.ReportSection("punch", "Each tag's punch.", punch_section))
