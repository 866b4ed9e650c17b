"""A fault costs one file, and a stopped run goes on from where it was."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import linernotes as ln
from made_up import LINERNOTES, process, wait_until


def test_a_crash_a_hang_or_lack_of_memory_costs_that_file_alone(collection):
    @ln.extractor(name="fragile", features={"one": "One"})
    def fragile(audio):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        {
            "dance-1-1": lambda: ctypes.string_at(0),
            "dance-2-1": lambda: time.sleep(600),
            "dance-2-2": lambda: os.kill(os.getpid(), signal.SIGKILL),
            "dance-3-1": lambda: np.zeros(2**50),
        }.get(audio.path.stem, int)()
        return [1]

    frame = ln.extract(collection.parent / "audio", [fragile], jobs=2, timeout=10, cache=False)
    causes = {os.path.basename(path): cause for path, cause in frame.attrs["failures"].items()}
    assert len(frame) == 20 and len(causes) == 4
    assert "crashed" in causes["dance-1-1.wav"] and "no result after 10 s" in causes["dance-2-1.wav"]
    assert "memory" in causes["dance-2-2.wav"] and "ran out of memory" in causes["dance-3-1.wav"]


SCRIPT = """
import os, signal, sys, time
import linernotes as ln

# A shell's background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

@ln.extractor(name="slow", features={"level": "Level"})
def slow(audio):
    with open("heard.txt", "a") as log:
        log.write(audio.path.name + "\\n")
    while "folk" in audio.path.name and os.path.exists("wait"):
        time.sleep(0.05)
    return [audio.samples.std()]

print(len(ln.extract(sys.argv[1], [slow], jobs=1)))
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_resumes(collection, tmp_path, how):
    command, env = (
        [sys.executable, "-c", SCRIPT, collection.parent / "audio"],
        {"LINERNOTES_CACHE": str(tmp_path)},
    )
    log = tmp_path / "heard.txt"
    log.touch()
    (tmp_path / "wait").touch()
    run = psutil.Popen(command, cwd=tmp_path, env=os.environ | env, stderr=subprocess.DEVNULL)
    wait_until(lambda: "folk" in log.read_text())
    workers = run.children(recursive=True)
    run.send_signal(how)
    run.wait(60)
    wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    (tmp_path / "wait").unlink()
    log.write_text("")
    assert process(*command, cwd=tmp_path, env=env).stdout == "24\n"
    # Twelve files came before the stop, of which the last three may have been on their way to the cache.
    assert 12 <= len(log.read_text().split()) <= 15


def test_a_full_disk_leaves_the_earlier_output_and_a_usable_cache(collection, tmp_path):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    output, env = tmp_path / "f.csv", {"LINERNOTES_CACHE": str(tmp_path / "cache")}
    command = (LINERNOTES, "extract", collection.parent / "audio", "-o", output, "--force")
    output.write_text("earlier")
    failed = process(*command, env=env, status=2, preexec_fn=nearly_full)
    assert "Cannot write" in failed.stderr and "Traceback" not in failed.stderr
    assert output.read_text() == "earlier" and {path.name for path in tmp_path.iterdir()} == {
        "f.csv",
        "cache",
    }
    assert process(*command, env=env).stderr == "" and len(output.read_text().splitlines()) == 25


def test_two_runs_share_a_cache(collection, tmp_path):
    env = os.environ | {"LINERNOTES_CACHE": str(tmp_path / "cache")}
    runs = [
        subprocess.Popen(
            [LINERNOTES, "extract", collection.parent / "audio", "-j", "1", "-o", tmp_path / name],
            env=env,
            stderr=subprocess.PIPE,
        )
        for name in ("a.csv", "b.csv")
    ]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 2
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
