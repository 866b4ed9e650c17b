"""The `harmony` extractor: how often chords act as dominants and subdominants, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs

import linernotes as ln
from linernotes_plugins.extractors.harmony.chords import Chord, Span, parse_chord, read_lab
from linernotes_plugins.extractors.harmony.functions import functions, progressions

__all__ = ["Chord", "Harmony", "Span", "functions", "parse_chord", "progressions", "read_lab"]

# In the order of the published tables' columns.
PATTERNS = """dom sub sub_sub sub_dom dom_sub dom_tonic glob_sub glob_dom sub_sub_dom sub_dom_sub dom_sub_dom
sub_dom_tonic dom_tonic_sub dom_sub_sub sub_sub_sub glob_sub_glob glob_dom_tonic glob_sub_sub dom_dom
glob_glob dom_dom_sub glob_glob_dom glob_dom_glob glob_glob_sub dom_dom_tonic glob_sub_dom dom_tonic_dom
glob_dom_sub sub_dom_dom dom_dom_dom glob_dom_dom glob_glob_glob""".split()  # noqa: SIM905
WORDS = {"dom": "weak dominant", "glob": "major dominant", "sub": "subdominant", "tonic": "tonic"}


@attrs.frozen(kw_only=True)
class Harmony(ln.Extractor):
    """Chord progressions: the shares of dominants, subdominants and 30 short sequences of chord functions.

    `source` is "auto" (a `.lab` file beside the audio if there is one), "audio" or "lab". A higher
    `smoothing` makes the recogniser hold chords longer. With `major_dominants=False`, `dom` leaves out
    the major dominants, as it does in the published tables.
    """

    name: ClassVar[str] = "harmony"

    source: Literal["auto", "audio", "lab"] = attrs.field(
        default="auto", validator=attrs.validators.in_(("auto", "audio", "lab"))
    )
    smoothing: float = attrs.field(default=0.1, validator=[attrs.validators.ge(0), attrs.validators.le(10)])
    major_dominants: bool = True

    def features(self) -> Sequence[ln.Feature]:
        kind = "dominants" if self.major_dominants else "weak dominants"
        return [
            ln.Feature(
                "dom",
                f"Share of chords that are {kind}, which pull towards the next chord",
                idea=kind,
                high=f"many {kind}: chords that resolve",
                low=f"few {kind}",
            ),
            ln.Feature(
                "sub",
                "Share of chords that are subdominants, which settle gently onto the next chord",
                idea="subdominants",
                high="many subdominants: gentle chord changes",
                low="few subdominants",
            ),
            *map(_sequence_feature, PATTERNS[2:]),
        ]

    def sidecars(self, path: Path) -> Sequence[Path]:
        return () if self.source == "audio" else (path.with_suffix(".lab"),)

    def chords(self, audio: ln.Audio) -> list[Span]:
        """The chords that the features count: those of the `.lab` file, or else those that are heard."""
        from linernotes_plugins.extractors.harmony.recognition import recognise

        for lab in filter(Path.is_file, self.sidecars(audio.path) if audio.path else ()):
            spans = read_lab(lab)
            # A segment of joined excerpts has no known place in the file.
            if audio.start is None or audio.excerpts:
                return spans
            start, end = audio.start, audio.start + audio.duration
            return [span for span in spans if span.end > start and span.start < end]
        if self.source == "lab":
            raise ln.AudioError("has no .lab file beside it. Add one, or set harmony.source=auto")
        return recognise(audio, smoothing=self.smoothing)

    def shares(self, chords: Iterable[Chord | None]) -> dict[str, float]:
        """The features of a series of chords, in which None ends a progression. NaN if it has no chord."""
        runs = [functions(progression) for progression in progressions(chords)]
        if not runs:
            return dict.fromkeys(PATTERNS, float("nan"))
        counts = {
            size: Counter("_".join(run[i : i + size]) for run in runs for i in range(len(run) - size + 1))
            for size in (1, 2, 3)
        }
        if self.major_dominants:
            counts[1]["dom"] += counts[1].pop("glob", 0)
        of_size = {pattern: counts[pattern.count("_") + 1] for pattern in PATTERNS}
        return {pattern: found[pattern] / max(found.total(), 1) for pattern, found in of_size.items()}

    def extract(self, audio: ln.Audio) -> dict[str, float]:
        return self.shares(span.chord for span in self.chords(audio))


def _sequence_feature(pattern: str) -> ln.Feature:
    steps = [WORDS[function] for function in pattern.split("_")]
    words = " → ".join(steps)
    return ln.Feature(
        pattern,
        f"Share of {'pairs' if len(steps) == 2 else 'triples'} of chords that go {words}",
        idea=f"{steps[0]} → {steps[1]}",
        high=f"chords often go {words}",
        low=f"chords seldom go {words}",
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Harmony)
