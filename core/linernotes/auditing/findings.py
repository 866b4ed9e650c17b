"""What an audit found."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from linernotes.base.errors import some
from linernotes.base.reportable import Reportable
from linernotes.base.section import Grid, Section

Findings: TypeAlias = Sequence[Mapping[str, Any]]
SHOWN = 20


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Audit(Reportable):
    """What is wrong with a collection: a list for each kind of finding, as docs/audit.md describes.

    `tracks` counts the usable ones, and `unreadable` has the cause for each of the others.
    """

    tracks: int
    unreadable: Mapping[str, str]
    duplicates: Findings
    crossings: Findings
    conflicts: Findings
    rare_tags: Findings
    giveaways: Findings
    mislabels: Findings
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        """What `audit --json` prints."""
        return attrs.asdict(self)

    def sections(self) -> Sequence[Section]:
        """A summary, then the first findings of each kind with what to do about them."""
        tables = self._tables()
        summary = Grid(["Check", "Found"], [[title, len(grid.rows)] for title, grid in tables.items()])
        sections = [Section("Audit", [f"Checked {self.tracks:,} tracks.", *self.notes, summary])]
        for title, grid in tables.items():
            if count := len(grid.rows):
                more = [f"And {count - SHOWN:,} more; --json lists them all."] if count > SHOWN else []
                sections.append(Section(title, [attrs.evolve(grid, rows=grid.rows[:SHOWN]), *more]))
        return sections

    def _tables(self) -> dict[str, Grid]:
        return {
            "Unreadable or silent files": Grid(
                ["File", "Cause"], list(self.unreadable.items()), "These files are left out of training."
            ),
            "Duplicates": Grid(
                ["Tracks", "Match", "In one group"],
                [
                    [some(d["tracks"]), "identical" if d["identical"] else "near", _yes(d["same_group"])]
                    for d in sorted(self.duplicates, key=lambda d: d["same_group"])
                ],
                "Versions of one recording flatter a score unless they are in one group: see --group.",
            ),
            "Across the given split": Grid(
                ["Kind", "Name", "Parts", "Tracks"],
                [[c["kind"], c["name"], some(c["parts"]), len(c["tracks"])] for c in self.crossings],
                "These are in several parts of the given split. Move each into one, or give --folds 5.",
            ),
            "Conflicting labels": Grid(
                ["Tracks and their labels"],
                [[some(f"{name} ({some(tags)})" for name, tags in c.items())] for c in self.conflicts],
                "These versions of one recording have different labels.",
            ),
            "Rare tags": Grid(
                ["Tag", "Tracks", "Groups"],
                [list(rare.values()) for rare in self.rare_tags],
                "These tags have too few tracks or artists to be measured well. Add tracks, or merge tags.",
            ),
            "Columns that give the label away": Grid(
                ["Column", "Why", "Tells most of", "Used as a feature"],
                [[g["column"], g["cause"], g["tag"], _yes(g["used"])] for g in self.giveaways],
                "These columns give the label away. Leave out those in use, with --features.",
            ),
            "Doubtful labels": Grid(
                ["Track", "Doubted", "Sounds like", "Doubt"],
                [[m["track"], some(m["doubted"]), some(m["suggested"]), m["doubt"]] for m in self.mislabels],
                "A model that had not heard these tracks disagrees. Listen from the top: it errs too.",
            ),
        }

    def __repr__(self) -> str:
        found = [f"{title.lower()}: {len(grid.rows)}" for title, grid in self._tables().items() if grid.rows]
        return f"Audit({'; '.join([f'{self.tracks} tracks', *found])})"


def _yes(value: bool) -> str:
    return "yes" if value else "no"
