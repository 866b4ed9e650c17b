"""The harmony extractor: its chords, rules and CPU time."""

import sys
from collections import defaultdict
from functools import cache, partial
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import linernotes as ln
from common import cpu_seconds, emotify_files, parser, print_table
from linernotes_plugins.extractors.harmony import Chord, Harmony, functions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from progressions import PROGRESSIONS, TIMBRES, in_key, render, share_right

# The ontology's names for the roots, and for the qualities that the recogniser hears.
ROOTS = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
QUALITIES = {q: q for q in ("min", "dim", "7", "maj7", "min7")} | {
    "maj": "",
    "hdim7": "dim7",
    "dim7": "dimb7",
}


def chords(options):
    """No seed from 10,000 up was used while the recogniser was designed."""

    def share(style, timbre):
        found = []
        for seed, (name, key) in enumerate(product(PROGRESSIONS, range(12)), 10_000):
            audio, ends = render(true := in_key(name, key), timbre, style, seed=seed)
            found.append(share_right(Harmony().chords(audio), true, ends))
        return float(np.mean(found))

    rows = ((style, [share(style, timbre) for timbre in TIMBRES]) for style in ("block", "band", "broken"))
    print_table(("Style", *TIMBRES, "All"), ((style, *row, float(np.mean(row))) for style, row in rows))


def read_ontology(path):
    """Each class's superclasses, and the rules (class, chord's class, next chord's class)."""

    def named(element):
        return next((value for key, value in element.items() if key.endswith(("about", "resource"))), None)

    above, rules = defaultdict(set), []
    for owner in ElementTree.parse(path).getroot().iterfind("{*}Class"):
        name = named(owner)
        above[name] |= set(filter(None, map(named, owner.iterfind("{*}subClassOf"))))
        for equal in owner.iterfind("{*}equivalentClass"):
            parts = [part for part in map(named, equal.iter()) if part]
            if len(parts) == 1:
                above[name].add(parts[0])
                above[parts[0]].add(name)
            elif len(parts) == 3 and parts[1] == "hasNext":
                rules.append((name, parts[0], parts[2]))
    return above, rules


def ontology(options):
    above, rules = read_ontology(options.data / "ontology" / "functional-harmony.owl")

    @cache
    def classes(name):
        found, new = set(), {name}
        while new:
            found |= new
            new = set().union(*(above[each] for each in new)) - found
        return found

    kinds = {"DominantChordFunction": {"dom", "glob"}, "SubdominantChordFunction": {"sub"}}
    agreed = []
    for root, first, second in product(range(12), QUALITIES, QUALITIES):
        chord, following = classes(ROOTS[root] + QUALITIES[first]), classes("C" + QUALITIES[second])
        derived = set().union(*(classes(name) for name, a, b in rules if a in chord and b in following))
        ours = functions([Chord(root, first), Chord(0, second)])[0]
        agreed.append(all((kind in derived) == (ours in own) for kind, own in kinds.items()))
    print(f"\nThe function is the ontology's for {sum(agreed)} of {len(agreed)} pairs of chords.")


def speed(options):
    """Decoding and resampling, which all extractors share, are left out of both sides."""

    def run(extractors, samples):
        audio = ln.Audio(samples, 22050)
        return [extractor.prepare(audio.at(extractor.sample_rate)) for extractor in extractors]

    tracks = [ln.Audio.load(path).at(22050).samples for path in emotify_files(options.data, options.tracks)]
    sides = (ln.Pipeline().extractors, [Harmony()])
    turns = [[cpu_seconds(partial(run, side), tracks)[0] for side in sides] for _ in range(3)]
    defaults, ours = 1000 * np.median(turns, axis=0)
    row = (len(tracks), f"{defaults:.1f}", f"{ours:.1f}", f"{ours / defaults:.2f}")
    print_table(("Tracks", "Default extractors, ms", "harmony, ms", "Ratio"), [row])


PARTS = {part.__name__: part for part in (chords, ontology, speed)}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--part", action="append", choices=PARTS, help="only this part; all by default")
    arguments.add_argument("--tracks", type=int, default=40, help="how many tracks to time")
    options = arguments.parse_args()
    for name in options.part or PARTS:
        PARTS[name](options)
