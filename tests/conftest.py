import os

import pytest

from linernotes.synthetic import write_collection


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["LINERNOTES_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """The label file of 4 styles by 3 artists by 2 synthetic tracks of 4 s. Leave its folder unchanged."""
    return write_collection(tmp_path_factory.mktemp("collection"), artists=3, tracks=2, seconds=4)
