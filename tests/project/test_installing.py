import json
import sys
from pathlib import Path

import pytest

from made_up import LINERNOTES, install, process

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "linernotes-punch"


@pytest.fixture(scope="module")
def with_example(tmp_path_factory):
    return install(EXAMPLE, tmp_path_factory.mktemp("site"))


def test_the_example_plugin_works_from_the_command_line(with_example, collection, tmp_path):
    def run(*arguments):
        return process(LINERNOTES, *arguments, env=with_example, cwd=tmp_path).stdout

    listed = {(row["role"], row["name"]): row["package"] for row in json.loads(run("plugins", "--json"))}
    assert listed["extractor", "punch"] == listed["classifier", "nearest-centre"] == "linernotes-punch"
    run("train", collection, "--target", "genre", "--pipeline", "punchy", "--jobs", 2, "-o", "m.liner")
    song = collection.parent / "audio" / "ambient" / "ambient-1-1.wav"
    assert json.loads(run("tag", "m.liner", song, "--json", "--explain"))["reasons"]["ambient"]
    run("report", "m.liner", "-o", "m.html")
    assert "<h2>Punch</h2>" in (tmp_path / "m.html").read_text()
    without = process(LINERNOTES, "tag", "m.liner", song, cwd=tmp_path, status=2)
    assert "Install linernotes-punch" in without.stderr


def test_the_example_passes_its_own_tests(with_example):
    options = ("-q", "-p", "no:cacheprovider", "-c", EXAMPLE / "pyproject.toml")
    assert "2 passed" in process(sys.executable, "-m", "pytest", *options, EXAMPLE, env=with_example).stdout


def test_the_demo_runs_from_a_wheel_without_extras(tmp_path):
    env = install(ROOT, tmp_path / "site")
    absent = ["torch", "safetensors", "transformers", "timm", "essentia", "dask", "distributed"]
    (tmp_path / "site" / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    )
    where = process(
        sys.executable, "-c", "import linernotes; print(linernotes.__file__)", env=env, cwd=tmp_path
    )
    assert where.stdout.startswith(str(tmp_path))
    shown = process(LINERNOTES, "demo", env=env, cwd=tmp_path).stdout
    assert all(text in shown for text in ("synthetic", "Accuracy", "of the training tracks"))
    assert (tmp_path / "linernotes-demo" / "demo.html").stat().st_size > 10_000
    refused = process(LINERNOTES, "evaluate", tmp_path, "--classifier", "mlp", env=env, status=2)
    assert "pip install 'linernotes[torch]'" in refused.stderr


def test_an_extractor_from_a_script_runs_on_several_workers(collection, tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys\n"
        "import linernotes as ln\n"
        "@ln.extractor(name='who', features={'pid': 'The process'})\n"
        "def who(audio):\n"
        "    return {'pid': os.getpid()}\n"
        "print(ln.extract(sys.argv[1], [who], jobs=2, cache=False)['who.pid'].nunique())\n"
    )
    assert process(sys.executable, tmp_path / "script.py", collection.parent).stdout == "2\n"
