"""Find components by kind and name. One faulty plugin never stops the others."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import attrs
import pluggy

from thframe import builtin, hookspecs
from thframe.core.component import Component
from thframe.core.errors import PluginError, RecipeError, suggest
from thframe.hookspecs import HOOKS

C = TypeVar("C", bound=Component)

BUILT_IN = "thframe"
KINDS: dict[str, type[Component]] = {base.kind: base for base in HOOKS}


class Entry(NamedTuple):
    """A component class, and the package or module that it came from."""

    component: type[Component]
    origin: str


class Registry:
    """Built-in components, those of installed plugins, and those registered by hand.

    Built-in names always win, so plugins are imported only when some other name is wanted.
    """

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("thframe")
        self._manager.add_hookspecs(hookspecs)
        self._manager.register(builtin, BUILT_IN)
        self._entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self._collected: set[tuple[str, str]] = set()
        self._origins = {BUILT_IN: BUILT_IN}
        self._problems: list[str] = []
        self._discovered = False
        self._lock = threading.RLock()

    def find(self, base: type[C], name: str) -> type[C]:
        """Return the component class of this kind and name."""
        entry = self._collect(base.kind).get(name) or self.entries(base.kind).get(name)
        if entry is not None:
            return entry.component  # type: ignore[return-value]
        others = [kind for kind in KINDS if name in self.entries(kind)]
        hint = f" (there is a {others[0]} of that name)" if others else ""
        faults = "".join(f" [{problem}]" for problem in self._problems)
        cure = suggest(name, self.entries(base.kind))
        raise RecipeError(f"unknown {base.kind} {name[:80]!r}{hint}; {cure}{faults}")

    def entries(self, kind: str) -> dict[str, Entry]:
        """Return every component of a kind, by name."""
        with self._lock:
            if not self._discovered:
                self._discovered = True
                self._discover()
            return self._collect(kind)

    def problems(self) -> list[str]:
        """Return a line for each fault of an installed plugin."""
        for kind in KINDS:
            self.entries(kind)
        return list(self._problems)

    def register(self, component: type[C]) -> type[C]:
        """Make a component from a script or a notebook usable by name. Works as a decorator.

        Defining it again in the same module replaces it, so a cell can be run twice.
        """
        _check_class(component, Component)
        entries, origin = self.entries(component.kind), component.__module__
        if component.name in entries and entries[component.name].origin == origin:
            del entries[component.name]
        self._add(component, origin)
        return component

    def add_plugin(self, plugin: object, origin: str) -> None:
        """Take in a module or an object that implements hooks."""
        name = f"{origin} {len(self._origins)}"
        self._origins[name] = origin
        self._manager.register(plugin, name)
        for hook in _misspelt_hooks(self._manager, plugin):
            self._report(origin, f"has an unknown hook {hook!r}; {suggest(hook, HOOKS.values())}")
        for hook in HOOKS.values():
            if hasattr(plugin, hook) and self._manager.parse_hookimpl_opts(plugin, hook) is None:
                self._report(origin, f"lacks @thframe.hookimpl on {hook}")

    def _discover(self) -> None:
        from importlib.metadata import entry_points

        points = [(p.dist.name if p.dist else p.name, p) for p in entry_points(group="thframe")]
        for origin, point in sorted(points, key=lambda pair: (pair[0], pair[1].name)):
            try:
                self.add_plugin(point.load(), origin)
            except (Exception, SystemExit) as error:
                self._report(origin, f"failed to load: {_describe(error)}")

    def _collect(self, kind: str) -> dict[str, Entry]:
        """Call each plugin's hook once, separately, so that a fault is traced to its package."""
        with self._lock:
            for hook in getattr(self._manager.hook, HOOKS[KINDS[kind]]).get_hookimpls():
                if (kind, hook.plugin_name) not in self._collected:
                    self._collected.add((kind, hook.plugin_name))
                    self._call(hook, KINDS[kind])
            return self._entries[kind]

    def _call(self, hook: pluggy.HookImpl, base: type[Component]) -> None:
        origin = self._origins[hook.plugin_name]
        try:
            offered: Any = hook.function()
            components = [offered] if isinstance(offered, type) else list(offered)
        except Exception as error:
            if origin == BUILT_IN:
                raise
            self._report(origin, f"failed in {HOOKS[base]}: {_describe(error)}")
            return
        for component in components:
            try:
                _check_class(component, base)
                self._add(component, origin)
            except PluginError as error:
                self._report(origin, f"was partly skipped: {error}")

    def _add(self, component: type[Component], origin: str) -> None:
        entries = self._entries[component.kind]
        if taken := entries.get(component.name):
            raise PluginError(
                f"the {component.kind} name {component.name!r} is already in use by "
                f"{taken.origin}; choose another"
            )
        entries[component.name] = Entry(component, origin)

    def _report(self, origin: str, fault: str) -> None:
        self._problems.append(f"plugin {origin} {fault}")


def _check_class(component: Any, base: type[Component]) -> None:
    bases = tuple(KINDS.values()) if base is Component else (base,)
    if not (isinstance(component, type) and issubclass(component, bases)):
        names = " or ".join(f"thframe.{base.__name__}" for base in bases)
        raise PluginError(f"{component!r} is not a subclass of {names}")
    if not isinstance(getattr(component, "name", None), str):
        raise PluginError(f'{component.__name__} needs a class attribute: name = "..."')
    if any(isinstance(value, type(attrs.field())) for value in vars(component).values()):
        raise PluginError(f"{component.__name__} has options, so it needs @attrs.frozen")


def _misspelt_hooks(manager: pluggy.PluginManager, plugin: object) -> Iterator[str]:
    return (hook.name for hook in manager.get_hookcallers(plugin) or () if not hook.has_spec())


def _describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


registry = Registry()
register = registry.register
