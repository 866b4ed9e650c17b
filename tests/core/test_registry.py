import attrs
import pytest

import linernotes as ln

GOOD = """
import linernotes as ln

@ln.extractor(name="{name}", features={{"one": "One"}})
def one(audio):
    return {{"one": 1}}

@ln.hookimpl
def linernotes_register(registry):
    registry.add(one)
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    def add(package, source):
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[linernotes]\n{package} = {package}\n")
        (tmp_path / f"{package}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    return add


def test_a_broken_plugin_is_listed_and_fails_only_when_asked_for(plugin):
    plugin("cracked", "import a_module_that_is_absent")
    plugin("sound", GOOD.format(name="sound"))
    registry = ln.Registry.discover()
    assert ln.Pipeline(extractors=["sound"], registry=registry).extractors[0].name == "sound"
    [row] = [row for row in registry.listing() if row["package"] == "cracked"]
    assert not row["available"] and "a_module_that_is_absent" in row["summary"]
    with pytest.raises(ln.LinernotesError, match="a_module_that_is_absent"):
        registry.get("extractor", "cracked")


def test_two_plugins_that_claim_a_name_are_both_named(plugin):
    plugin("first_claim", GOOD.format(name="twin"))
    plugin("second_claim", GOOD.format(name="twin"))
    with pytest.raises(ln.LinernotesError) as error:
        ln.Registry.discover().get("extractor", "twin")
    assert "first_claim" in str(error.value) and "second_claim" in str(error.value)


def test_a_missing_extra_names_its_install_command():
    @attrs.frozen(kw_only=True)
    class Needy(ln.Optimizer):
        """Needs what is absent."""

        name, requires, extra = "needy", ("a_module_that_is_absent",), "deep"

        def minimize(self, objective, dimensions, seed): ...

    with pytest.raises(ln.LinernotesError, match=r"pip install 'linernotes\[deep\]'"):
        ln.Registry().including([Needy]).get("optimizer", "needy")
