"""The default extractors beside the librosa recipe: CPU time with decoding, and a worker's peak memory."""

import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import psutil
import soxr

import linernotes as ln
from common import cpu_seconds, emotify_files, parser, print_table
from linernotes.extraction.analysis import Analyse

NAMES = ("timbre", "rhythm", "tonality")
LONG_RATE = 48_000


def worker_task():
    """What a worker runs on each file."""
    task = Analyse(tuple(ln.installed().get("extractor", name) for name in NAMES), None, timeout=600)

    def analyse(path):
        if error := task(str(path)).error:
            raise RuntimeError(f"{path}: {error}")

    return analyse


def own_seconds(files):
    """The CPU time of `ln.extract` for a file, in this process and its worker together."""

    def spent():
        own = psutil.Process()
        return sum(sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True)))

    ln.extract(files[0], NAMES, jobs=1, cache=False)
    start = spent()
    assert len(ln.extract(files, NAMES, jobs=1, cache=False)) == len(files)
    return (spent() - start) / len(files)


def cpu_rows(files, rounds):
    from recipe import recipe

    sides = {
        "librosa recipe": lambda some: cpu_seconds(recipe, some)[0],
        "default extractors": own_seconds,
    }
    # The sides take turns, so that a change in the machine's load meets them all.
    times = np.mean([[side(files[k::rounds]) for side in sides.values()] for k in range(rounds)], 0)
    return [(name, f"{1000 * each:.1f}", f"1/{times[0] / each:.1f}") for name, each in zip(sides, times)]


def write_long(path, files, minutes):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, LONG_RATE, 0, "NONE", ""))
        for k in range(2 * minutes):
            audio = ln.Audio.load(files[k % len(files)])
            samples = np.resize(soxr.resample(audio.samples, audio.sample_rate, LONG_RATE), 30 * LONG_RATE)
            file.writeframes(np.repeat(samples.clip(-1, 1) * 32767, 2).astype("<i2").tobytes())


def peak_megabytes(*paths):
    """The high-water mark of a fresh process that analyses these files, as Linux records it."""
    code = (
        "import sys, extraction\n"
        "list(map(extraction.worker_task(), sys.argv[1:]))\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    command = [sys.executable, "-c", code, *(path.resolve() for path in paths)]
    return round(int(subprocess.check_output(command, cwd=Path(__file__).parent)) / 1024)


def memory_rows(files):
    yield f"{len(files)} clips of 30 s", peak_megabytes(*files)
    with tempfile.TemporaryDirectory() as folder:
        # Six minutes is the most that is analysed; a longer file is thinned out as it is read.
        path = Path(folder) / "long.wav"
        write_long(path, files, 6)
        yield "6 minutes of 48 kHz stereo WAV, three times", peak_megabytes(path, path, path)
        path = path.with_suffix(".mp3")
        path.write_bytes(b"".join(files[k % len(files)].read_bytes() for k in range(360)))
        yield "3 hours of MP3", peak_megabytes(path)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tracks", type=int, default=100, help="how many tracks to time")
    arguments = options.parse_args()
    chosen = emotify_files(arguments.data, arguments.tracks)
    print_table(("30 s of MP3", "CPU ms", "Share of the recipe"), cpu_rows(chosen, min(4, len(chosen))))
    if sys.platform == "linux":
        print_table(("One worker", "Peak MB"), memory_rows(chosen))
