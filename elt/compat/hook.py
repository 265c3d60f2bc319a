"""An import hook that serves the old names in `moved`. It touches no module that is not listed there."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from elt.compat import moved

_before_setting: dict[tuple[ModuleType, str], object] = {}


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in moved.MODULES and not moved.MODULES[name].startswith(f"{name}."):
            return ModuleSpec(name, _AliasLoader())
        if not any(
            name in table for table in (moved.MODULES, moved.NAMES, moved.ATTRIBUTES, moved.PARAMETERS)
        ):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _OldNamesLoader(name, spec.origin)
        return spec


class _AliasLoader(Loader):
    """Makes the old path a second name of the new module."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(moved.MODULES[module.__name__])


class _OldNamesLoader(SourceFileLoader):
    """Loads a module as usual, and then adds its old names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for path, renamed in moved.PARAMETERS.get(self.name, {}).items():
            *owners, name = path.split(".")
            owner = functools.reduce(getattr, owners, module)
            setattr(owner, name, _taking_old_keywords(getattr(owner, name), renamed))
        for name, renamed in moved.ATTRIBUTES.get(self.name, {}).items():
            _add_old_attributes(getattr(module, name), renamed)
        module.__class__ = _ModuleWithOldNames


class _ModuleWithOldNames(ModuleType):
    """Reading or setting an old name reads or sets the new one."""

    def __getattr__(self, name: str) -> Any:
        if (place := _new_place(self, name)) is None:
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        module, new_name = place
        return getattr(module, new_name) if new_name else module

    def __setattr__(self, name: str, value: object) -> None:
        # The import system sets each submodule on its package.
        place = None if isinstance(value, ModuleType) else _new_place(self, name)
        if place:
            _before_setting.setdefault(place, getattr(*place))
            setattr(*place, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """`unittest.mock` and pytest undo a patch of a name that the module does not hold by deleting it."""
        if (place := _new_place(self, name)) and place in _before_setting:
            setattr(*place, _before_setting.pop(place))
        else:
            super().__delattr__(name)


def _new_place(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    if target := moved.NAMES.get(module.__name__, {}).get(name):
        other, _, new_name = target.rpartition(":")
        return import_module(other) if other else module, new_name
    if module.__name__ not in moved.MODULES or name.startswith("__"):
        return None
    # A package that was a module. `from package import submodule` asks here first, and must find nothing.
    if PathFinder.find_spec(f"{module.__name__}.{name}", module.__path__):
        return None
    return import_module(moved.MODULES[module.__name__]), name


def _add_old_attributes(cls: Any, renamed: Mapping[str, str]) -> None:
    def alias(new: str) -> property:
        return property(lambda self: getattr(self, new), lambda self, value: setattr(self, new, value))

    for old, new in renamed.items():
        setattr(cls, old, getattr(cls, new) if callable(getattr(cls, new, None)) else alias(new))
    cls.__init__ = _taking_old_keywords(cls.__init__, renamed)


def _taking_old_keywords(function: Callable[..., Any], renamed: Mapping[str, str]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        # An old name wins, since `dataclasses.replace` passes the present value under the new one.
        given = {renamed[old]: keywords.pop(old) for old in renamed if old in keywords}
        return function(*args, **keywords | given)

    # A program that inspects the signature goes on seeing the released names.
    signature, old_names = inspect.signature(function), {new: old for old, new in renamed.items()}
    parameters = [
        each.replace(name=old_names.get(each.name, each.name)) for each in signature.parameters.values()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call
