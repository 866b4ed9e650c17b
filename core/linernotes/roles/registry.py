"""Where components, presets, commands and report sections are found by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from typing import Any, ClassVar

import attrs
import pluggy

from linernotes.base.errors import LinernotesError, describe, unknown
from linernotes.base.section import Section
from linernotes.roles import hookspecs
from linernotes.roles.component import Component

ROLES = ("extractor", "constructor", "weighter", "optimizer", "classifier", "preset", "command", "section")

# The keys of a pipeline's file, and the role of what each names.
STAGES = {
    "extractors": "extractor",
    "constructors": "constructor",
    "weighter": "weighter",
    "optimizer": "optimizer",
    "classifier": "classifier",
}


@attrs.frozen
class Preset:
    """A named pipeline. `config` has the keys of a pipeline's TOML file."""

    role: ClassVar[str] = "preset"
    name: str
    summary: str
    config: Mapping[str, Any]


@attrs.frozen
class Command:
    """A subcommand of `linernotes`: a function with Typer's annotations."""

    role: ClassVar[str] = "command"
    name: str
    summary: str
    function: Callable[..., None]


@attrs.frozen
class ReportSection:
    """A section for every report, or for each `ln.Model` for which `build` does not return None."""

    role: ClassVar[str] = "section"
    name: str
    summary: str
    build: Callable[[Any], Section | None]


@attrs.frozen
class Entry:
    """Something registered, and the distribution that it came from."""

    item: Any
    package: str = ""
    package_version: str = ""
    plugin: str = ""


@attrs.define
class Registry:
    """Components, presets, commands and report sections by role and name.

    A plugin that fails to load is kept in `broken`, and matters only when a name is not found.
    """

    entries: dict[tuple[str, str], list[Entry]] = attrs.field(factory=dict)
    broken: list[Entry] = attrs.field(factory=list)
    _source: Entry = Entry(None)

    @classmethod
    def discover(cls) -> "Registry":
        """A registry of everything in the entry-point group `linernotes`."""
        registry, manager = cls(), pluggy.PluginManager("linernotes")
        manager.add_hookspecs(hookspecs)
        sources: dict[object, Entry] = {}
        packages: dict[int, tuple[str, str]] = {}
        for point in entry_points(group="linernotes"):
            # Reading a distribution's name parses its whole metadata file.
            if point.dist and id(point.dist) not in packages:
                packages[id(point.dist)] = point.dist.name, point.dist.version
            source = Entry(None, *packages.get(id(point.dist), ("", "")), point.name)
            with registry._loading(source):
                if not manager.is_registered(plugin := point.load()):
                    manager.register(plugin, f"{source.package}:{point.name}")
                    sources[plugin] = source
                if not manager.get_hookcallers(plugin):
                    raise LinernotesError("it has no linernotes_register function marked with @hookimpl")
        # One plugin at a time, so that each item has its origin and a fault costs only that plugin.
        for plugin, source in sources.items():
            with registry._loading(source):
                manager.subset_hook_caller("linernotes_register", sources.keys() - {plugin})(
                    registry=registry
                )
        return registry

    @contextmanager
    def _loading(self, source: Entry) -> Iterator[None]:
        self._source = source
        try:
            yield
        except (Exception, SystemExit) as error:
            self.broken.append(attrs.evolve(source, item=describe(error)))
        self._source = Entry(None)

    def add(self, item: Component | type[Component] | Preset | Command | ReportSection) -> None:
        """Register a component (a class whose settings all have defaults, or an instance) or other item."""
        made = item() if isinstance(item, type) else item
        if getattr(made, "role", None) not in ROLES or not hasattr(made, "name"):
            raise LinernotesError(f"Cannot register {item!r}: it is not a named linernotes component.")
        self.entries.setdefault((made.role, made.name), []).append(attrs.evolve(self._source, item=made))

    def including(self, components: Iterable[Component | type[Component]]) -> "Registry":
        """A copy in which these components are found, in place of any of the same name."""
        given = Registry()
        for component in components:
            given.add(component)
        return Registry({**self.entries, **given.entries}, self.broken)

    def names(self, role: str) -> list[str]:
        """Return the names that are registered for a role."""
        return sorted(name for kind, name in self.entries if kind == role)

    def get(self, role: str, name: str) -> Any:
        """The item of that name, ready to use."""
        if (role, name) not in self.entries:
            failed = "".join(
                f" The plugin '{entry.plugin}' of {entry.package} failed to load: {entry.item}."
                for entry in [e for e in self.broken if e.plugin == name] or self.broken[:3]
            )
            raise LinernotesError(f"{unknown(role, name, self.names(role))}{failed}")
        if problem := self._problem(role, name):
            raise LinernotesError(f"The {role} '{name}' {problem}")
        return self.entries[role, name][0].item

    def origin(self, component: Component) -> Entry:
        """The entry of a component's class; an empty one for a component that no plugin registered."""
        entries = self.entries.get((component.role, component.name), [])
        return next((entry for entry in entries if type(entry.item) is type(component)), Entry(None))

    def listing(self) -> list[dict[str, Any]]:
        """What `linernotes plugins` prints."""
        rows = []
        for role in ROLES:
            for name in self.names(role):
                problem = self._problem(role, name) or self._lacking(role, name)
                for entry in self.entries[role, name]:
                    item = entry.item
                    summary = item.summary() if isinstance(item, Component) else item.summary
                    summary += f" ({problem})" if problem else ""
                    rows.append((role, name, entry.package, not problem, summary))
        rows += [("plugin", e.plugin, e.package, False, f"Failed to load: {e.item}") for e in self.broken]
        return [dict(zip(("role", "name", "package", "available", "summary"), row)) for row in rows]

    def _problem(self, role: str, name: str) -> str:
        entries = self.entries.get((role, name), [])
        if not entries:
            return f"needs the {role} '{name}', which is not installed"
        if len(entries) > 1:
            claimants = " and ".join(f"'{entry.plugin}' of {entry.package}" for entry in entries)
            return f"is claimed by the plugins {claimants}; uninstall one"
        return entries[0].item.missing() if isinstance(entries[0].item, Component) else ""

    def _lacking(self, role: str, name: str) -> str:
        """The first problem among a preset's components."""
        config = self.entries[role, name][0].item.config if role == "preset" else {}
        return next(filter(None, (self._problem(*key) for key in named_components(config))), "")


def listed(value: Any) -> list[Any]:
    """A stage's entries: one, several, or none for None and "none"."""
    entries = value if isinstance(value, list | tuple) else [value]
    return [
        entry for entry in entries if entry is not None and not (isinstance(entry, str) and entry == "none")
    ]


def named_components(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The role and name of each component that the keys ask for."""
    for key, role in STAGES.items():
        for entry in listed(config.get(key)):
            if isinstance(entry, str | Mapping):
                yield role, entry if isinstance(entry, str) else str(entry.get("name"))


@cache
def installed() -> Registry:
    """The registry of the installed plugins, used wherever no other is passed."""
    return Registry.discover()
