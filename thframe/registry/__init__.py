"""The typed registry, fed by the built-in plugin and by installed ones."""

from thframe.registry.lookup import BUILT_IN, KINDS, Registration, Registry, register, registry

__all__ = ["BUILT_IN", "KINDS", "Registration", "Registry", "register", "registry"]
