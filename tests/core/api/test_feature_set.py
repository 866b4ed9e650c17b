import shutil
import threading

import numpy as np
import pytest

import linernotes as ln


@pytest.fixture
def folder(collection, tmp_path):
    return shutil.copytree(collection.parent / "audio", tmp_path / "audio")


def test_new_labels_cost_a_fit_and_read_no_audio(folder):
    features, data = ln.FeatureSet.extract(folder, ["timbre"], jobs=1, cache=False), ln.Dataset.load(folder)
    pipeline = ln.Pipeline(extractors=["timbre"], classifier="linear")
    expected = [each.scores for each in pipeline.fit(data, jobs=1).tag(folder, jobs=1)]
    shutil.rmtree(folder)
    model = pipeline.fit(features.labelled(data), cache=False)
    assert [each.scores for each in model.tag(features)] == [pytest.approx(each) for each in expected]
    some = features.labelled(dict(zip(features.paths[:12], np.linspace(0, 1, 12))))
    assert len(some) == 12 and pipeline.fit(some, cache=False).task == "numeric"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_reports_its_progress_and_can_be_cancelled(folder, jobs):
    cancel, seen = threading.Event(), []

    def progress(label, done, total):
        seen.append(done)
        if done >= 3:
            cancel.set()

    with pytest.raises(ln.Cancelled):
        ln.FeatureSet.extract(folder, ["timbre"], jobs=jobs, cache=False, progress=progress, cancel=cancel)
    assert seen == sorted(seen) and 3 <= seen[-1] < 24


def test_abandoning_a_stream_leaves_another_thread_s_work(folder):
    model = ln.Pipeline(extractors=["timbre"], classifier="linear").fit(ln.Dataset.load(folder), jobs=1)
    abandoned, kept = (model.stream(folder, jobs=2, cache=False) for _ in range(2))
    results = [next(kept)]
    next(abandoned)
    thread = threading.Thread(target=results.extend, args=[kept])
    thread.start()
    abandoned.close()
    thread.join()
    assert [each.error for each in results] == [""] * 24
