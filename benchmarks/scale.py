"""Time and peak memory as the files, the rows and a file's length grow."""

import tempfile
from pathlib import Path

import av
import pandas as pd

import linernotes as ln
from common import LINERNOTES, emotify_files, made_up_table, parser, print_table, run


def clips(data, folder, count, seconds):
    """Distinct MP3 clips: runs of frames cut from Emotify's files at different places."""
    sources = emotify_files(data)
    for number, source in enumerate(sources[:count]):
        with av.open(source) as container:
            packets = [packet for packet in container.demux(audio=0) if packet.size]
            size = round(seconds / float(packets[0].duration * packets[0].time_base))
            frames = list(map(bytes, packets))
        for copy in range(len(range(number, count, len(sources)))):
            (folder / str(copy)).mkdir(parents=True, exist_ok=True)
            (folder / str(copy) / f"{number}.mp3").write_bytes(b"".join(frames[5 * copy : 5 * copy + size]))


def tag(model, inputs, cache, *options):
    output = cache.with_suffix(".csv")
    command = (LINERNOTES, "tag", model, inputs, "-o", output, *options)
    return run(*command, env={"LINERNOTES_CACHE": str(cache)}, allowed=(0, 1)), len(pd.read_csv(output))


def files(data, folder, model, counts, seconds):
    for count in counts:
        clips(data, folder / str(count), count, seconds)
        (cold, rows), (warm, _) = (
            tag(model, folder / str(count), folder / f"cache-{count}") for _ in range(2)
        )
        assert rows == count
        yield (
            count,
            f"{cold.seconds:.1f}",
            round(cold.megabytes),
            f"{warm.seconds:.1f}",
            round(count / warm.seconds),
        )


def workers(data, folder, model):
    """Emotify's own 30 s files, three times over so that start-up weighs little."""
    inputs = [data / "emotify" / "audio"] * 3
    times = [
        run(LINERNOTES, "tag", model, *inputs, "--no-cache", "-j", jobs, "-o", folder / "w.csv").seconds
        for jobs in (1, 2)
    ]
    yield f"{times[0]:.1f}", f"{times[1]:.1f}", f"{times[0] / times[1]:.2f}"


def long_file(data, folder, model):
    with (folder / "mix.mp3").open("wb") as mix:
        for source in emotify_files(data)[:360]:
            with av.open(source) as container:
                mix.writelines(map(bytes, container.demux(audio=0)))
    for options in ((), ("--timeline",)):
        usage = run(LINERNOTES, "tag", model, folder / "mix.mp3", "--no-cache", *options)
        yield " ".join(["tag", *options]), f"{usage.seconds:.1f}", round(usage.megabytes)


def tables(folder, counts):
    for count in counts:
        made_up_table(count, 500, 50).to_parquet(table := folder / "table.parquet")
        usage = run(LINERNOTES, "train", table, "--keep-untagged", "-o", folder / "table.liner")
        tagging = run(LINERNOTES, "tag", folder / "table.liner", table, "-o", folder / "table.csv")
        score = ln.load(folder / "table.liner").evaluation.metrics["roc_auc"]
        yield count, f"{usage.seconds:.1f}", round(usage.megabytes), score, f"{tagging.seconds:.1f}"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--files", type=int, nargs="*", default=[400, 4000, 40_000])
    arguments.add_argument("--seconds", type=float, default=3, help="the length of the clips")
    arguments.add_argument("--rows", type=int, nargs="*", default=[10_000, 100_000])
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.files:
            model = folder / "genres.liner"
            run(LINERNOTES, "train", given.data / "emotify" / "labels.csv", "--target", "genre", "-o", model)
            header = ["Files", "First run, s", "Peak MB", "Rescan, s", "Rescan, files/s"]
            print_table(header, files(given.data, folder, model, given.files, given.seconds))
            print_table(["One worker, s", "Two workers, s", "Speed-up"], workers(given.data, folder, model))
            print_table(["A three-hour file", "Seconds", "Peak MB"], long_file(given.data, folder, model))
        if given.rows:
            print_table(["Rows", "train, s", "Peak MB", "ROC-AUC", "tag, s"], tables(folder, given.rows))


if __name__ == "__main__":
    main()
