"""What `audit` finds in Emotify with planted faults and in the published GTZAN table, and how it scales."""

import tempfile
import time
import tracemalloc
from itertools import combinations
from pathlib import Path

import av
import numpy as np
import pandas as pd

import linernotes as ln
from common import parser, print_table
from linernotes.auditing.checks import NEAR
from linernotes.auditing.marks import Marks
from linernotes.auditing.overlap import overlaps

# Suffix, codec, sample rate and bits a second.
CODECS = [
    ("mp3", "libmp3lame", 22050, 48_000),
    ("m4a", "aac", 44100, 64_000),
    ("opus", "libopus", 48000, 32_000),
]


def encode(samples, path, codec, rate, bits):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate=rate, layout="mono", bit_rate=bits)
        frame = av.AudioFrame.from_ndarray(np.array(samples, ndmin=2), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode(None))


def planted(data, folder, seed):
    """A label file with 5% of the genres swapped, ten re-encoded copies, and ten cut-downs of 10 s."""
    random = np.random.default_rng(seed)
    table = pd.read_csv(data / "emotify" / "labels.csv")[["path", "genre", "artist"]]
    table["path"] = [str((data / "emotify" / path).absolute()) for path in table.path]
    order, swaps = random.permutation(len(table)), len(table) // 20
    for row in order[:swaps]:
        table.loc[row, "genre"] = random.choice(sorted(set(table.genre) - {table.genre[row]}))
    added = {}
    for number, row in enumerate(order[swaps : swaps + 20]):
        suffix, codec, rate, bits = CODECS[number % 3]
        samples = 0.7 * ln.Audio.load(table.path[row]).at(rate).samples
        if number >= 10:
            samples = samples[random.integers(len(samples) - 10 * rate) :][: 10 * rate]
        encode(samples, path := folder / f"{seed}-{number}.{suffix}", codec, rate, bits)
        added[str(path)] = table.path[row]
        table.loc[len(table)] = [str(path), table.genre[row], f"unknown {number}"]
    table.to_csv(folder / "labels.csv", index=False)
    return set(table.path[order[:swaps]]), added


def emotify(data, seed, jobs):
    with tempfile.TemporaryDirectory() as folder:
        swapped, added = planted(data, Path(folder), seed)
        found = ln.audit(ln.Dataset.load(Path(folder) / "labels.csv"), seed=seed, jobs=jobs)
    sets = [set(each["tracks"]) for each in found.duplicates]
    hits = [any({copy, original} <= tracks for tracks in sets) for copy, original in added.items()]
    own = (sorted("/".join(Path(p).parts[-2:]) for p in tracks - added.keys()) for tracks in sets)
    others = "; ".join(" = ".join(tracks) for tracks in own if len(tracks) > 1)
    ranked = [each["track"] for each in found.mislabels]
    top = len(swapped.intersection(ranked[: found.tracks // 10]))
    listed = f"{len(swapped.intersection(ranked))} among {len(ranked)}"
    return seed, sum(hits[:10]), sum(hits[10:]), f"{top} of {len(swapped)}", listed, others


def scale(data, count, marks, jobs):
    """Search made-up sets that collide by chance as often as Emotify's do, with 100 copies among them."""
    files = sorted((data / "emotify" / "audio").rglob("*.mp3"))
    real = [set(each.item["landmarks"].tolist()) for each in ln.prepare(Marks(), files, jobs=jobs)]
    chance = np.mean([n for a, b in combinations(real, 2) if (n := len(a & b)) < NEAR["landmarks"][0]])
    different, random = int(np.mean(list(map(len, real))) ** 2 / chance), np.random.default_rng(0)
    sets = [
        np.unique(random.integers(different, size=marks, dtype=np.uint32) * 2654435761) for _ in range(count)
    ]
    sets[-100:] = [own[::3] for own in sets[:100]]
    tracemalloc.start()
    start = time.process_time()
    pairs = list(overlaps(sets, least=NEAR["landmarks"][0], share=NEAR["landmarks"][1]))
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    right = sum(b - a == count - 100 for a, b in pairs)
    return count, marks, right, len(pairs) - right, f"{seconds:.1f}", peak // 2**20


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    options.add_argument("--tracks", type=int, nargs="*", default=[10_000, 100_000])
    options.add_argument("--marks", type=int, default=1000, help="a track; 1,000 is about four minutes")
    options.add_argument("--jobs", type=int)
    given = options.parse_args()
    print_table(
        [
            "Seed",
            "Copies of 10",
            "Cut-downs of 10",
            "Swaps in the top 10%",
            "Swaps listed",
            "Other duplicates",
        ],
        (emotify(given.data, seed, given.jobs) for seed in given.seeds),
    )
    published = ln.Dataset.load(given.data / "tables" / "gtzan_as_published.csv", target="blues..rock")
    print_table(
        ["Column", "Cause"], ([g["column"], g["cause"]] for g in ln.audit(published, jobs=1).giveaways)
    )
    print_table(
        ["Tracks", "Marks a track", "Copies of 100", "False pairs", "CPU seconds", "Peak MB"],
        (scale(given.data, count, given.marks, given.jobs) for count in given.tracks),
    )
