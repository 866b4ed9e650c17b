"""The one hook through which every plugin, built in or not, registers what it offers."""

from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("linernotes")
hookimpl = pluggy.HookimplMarker("linernotes")


@hookspec
def linernotes_register(registry: Any) -> None:
    """Call `add` on the `ln.Registry` for each component, preset, command and report section."""
