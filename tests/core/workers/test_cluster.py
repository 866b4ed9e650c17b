"""A real scheduler and two workers on loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import attrs
import numpy as np
import psutil
import pytest
from distributed import Client

import linernotes as ln
from made_up import LINERNOTES, install, process, table, wait_until

EXAMPLE = Path(__file__).parents[3] / "examples" / "linernotes-punch"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file, site = folder / "scheduler.json", folder / "site"
    site.mkdir()
    env = os.environ | {"PYTHONPATH": str(site)}

    def start(*arguments):
        shared = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [Path(sys.executable).with_name("dask"), *arguments, *shared, "--scheduler-file", file]
        return psutil.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)

    started = [start("scheduler", "--port", "0"), *(start("worker", "--nthreads", "1") for _ in range(2))]
    try:
        with Client(scheduler_file=str(file), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(
                client=client, address=client.scheduler.address, workers=started[1:], site=site
            )
    finally:
        for each in started:
            kill(each)


def kill(parent):
    with suppress(psutil.NoSuchProcess):
        for each in [parent, *parent.children(recursive=True)]:
            each.kill()


def test_folds_and_trials_give_the_local_results(cluster):
    pipeline, data = ln.Pipeline(classifier="svm", optimizer={"name": "ga", "budget": 4}), table()
    for folds in (2, (70, 15, 15)):
        there, here = (
            ln.evaluate(pipeline, data, folds=folds, jobs=1, scheduler=s) for s in (cluster.client, None)
        )
        np.testing.assert_allclose(there.scores, here.scores, atol=1e-6)


def test_trials_run_on_the_workers(cluster):
    @attrs.frozen(kw_only=True)
    class Where(ln.Weighter):
        name = "where"

        def fit(self, train, context):
            return ln.Weights(np.ones(6), {"pids": context.map(lambda _: os.getpid(), range(4))})

    model = ln.Pipeline(classifier="linear", weighter=Where()).fit(table(), scheduler=cluster.client)
    theirs = {child.pid for worker in cluster.workers for child in worker.children(recursive=True)}
    assert set(model.analysis["where"]["pids"]) <= theirs


def test_a_worker_without_the_plugin_or_with_another_version_is_named(cluster, collection, tmp_path):
    env = install(EXAMPLE, tmp_path / "site")
    options = ("--extractor", "punch", "--no-cache", "--scheduler", cluster.address)
    command = (LINERNOTES, "extract", collection, *options)
    lacking = process(*command, "-o", tmp_path / "f.csv", env=env, status=2).stderr
    assert "tcp://127.0.0.1" in lacking and "lacks the plugin package linernotes-punch" in lacking
    (cluster.site / "linernotes_punch-0.9.dist-info").mkdir()
    (cluster.site / "linernotes_punch-0.9.dist-info" / "METADATA").write_text(
        "Name: linernotes-punch\nVersion: 0.9\n"
    )
    cluster.client.restart()
    older = process(*command, "-o", tmp_path / "f.csv", env=env, status=2).stderr
    assert "has version 0.9 of linernotes-punch" in older and "Traceback" not in older


def test_the_command_line_tags_on_the_cluster(cluster, model_file, collection):
    options = ("--json", "--no-cache", "--scheduler", cluster.address)
    printed = process(LINERNOTES, "tag", model_file, collection.parent / "new", *options).stdout
    local = ln.load(model_file).tag(collection.parent / "new")
    assert [json.loads(line)["scores"] for line in printed.splitlines()] == [
        pytest.approx(r.scores) for r in local
    ]


def test_losing_a_worker_in_mid_run_loses_no_file(cluster, collection, tmp_path):
    @ln.extractor(name="gate", features={"one": "One"})
    def gate(audio):
        if audio.path.stem == "dance-3-1":
            os._exit(1)
        while "folk" in audio.path.stem and not (tmp_path / "open").exists():
            (tmp_path / f"{os.getpid()}.waiting").touch()
            time.sleep(0.05)
        return [1]

    def extract(**options):
        return ln.extract(collection.parent / "audio", ["timbre", "rhythm", gate], cache=False, **options)

    with ThreadPoolExecutor(1) as background:
        run = background.submit(extract, scheduler=cluster.client)
        try:
            wait_until(lambda: len(list(tmp_path.glob("*.waiting"))) == 2)
            kill(cluster.workers[0])
        finally:
            (tmp_path / "open").touch()
    assert len(cluster.client.nthreads()) == 1
    assert run.result().equals(extract()) and len(run.result()) == 23
    assert [Path(path).stem for path in run.result().attrs["failures"]] == ["dance-3-1"]
