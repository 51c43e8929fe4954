"""Functions imported on first use, so that a query never waits for Numba or Polars to load."""

import importlib
from typing import Any


def load(target: str) -> Any:
    """The function at `package.module:name`, below dihedb."""
    module, name = target.split(":")
    return getattr(importlib.import_module(f"dihedb.{module}"), name)


class Method:
    """A library function that takes a Store first, as a method with that function's signature."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __get__(self, instance: object, owner: type) -> Any:
        return load(self._target).__get__(instance, owner)
