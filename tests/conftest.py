import os
from types import SimpleNamespace

import pytest

import linernotes as ln
from linernotes.audio.synthetic import write_collection
from linernotes.cli import main
from made_up_weights import write_made_up_weights


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["LINERNOTES_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["LINERNOTES_UNDO"] = str(tmp_path_factory.mktemp("records"))
    os.environ["LINERNOTES_WEIGHTS"] = str(
        write_made_up_weights(tmp_path_factory.mktemp("weights") / "w.npz")
    )


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """The label file of 4 styles by 3 artists by 2 synthetic tracks of 4 s. Leave its folder unchanged."""
    return write_collection(tmp_path_factory.mktemp("collection"), artists=3, tracks=2, seconds=4)


@pytest.fixture(scope="session")
def genres(collection):
    return ln.Dataset.load(collection, target="genre")


@pytest.fixture(scope="session")
def model_file(genres, tmp_path_factory):
    """The default pipeline, trained on the collection."""
    path = tmp_path_factory.mktemp("model") / "genres.liner"
    ln.train("default", genres, folds=3, jobs=2).save(path)
    return path


@pytest.fixture
def command(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return run
