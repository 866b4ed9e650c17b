"""The one hook through which every plugin, built in or not, registers what it offers."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from linernotes.registry import Registry

hookspec = pluggy.HookspecMarker("linernotes")
hookimpl = pluggy.HookimplMarker("linernotes")


@hookspec
def linernotes_register(registry: "Registry") -> None:
    """Call `registry.add(...)` for each component, preset, command and report section."""
