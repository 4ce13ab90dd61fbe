"""Python runs this at its start. It has unittest report each test, and then runs the module that it hides."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class UnittestFinder:
    """Waits for the program to import unittest, which most never do."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "unittest":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name)
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_watch(module: ModuleType) -> None:
            load(module)
            try:
                from shadow_probe import watch_unittest
            except ImportError:  # The program has replaced `sys.path`.
                return
            watch_unittest()

        spec.loader.exec_module = load_and_watch  # type: ignore[method-assign]
        return spec


def run_hidden_module() -> None:
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        module = sys.modules["sitecustomize"] = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


sys.meta_path.insert(0, UnittestFinder())
run_hidden_module()
