"""The conventions of each sparse library."""

from __future__ import annotations

from .base import Library
from .minkowski import Minkowski
from .spconv import Spconv
from .torchsparse import TorchSparse

LIBRARIES: list[type[Library]] = [Spconv, Minkowski, TorchSparse]


def owner(thing: object) -> type[Library] | None:
    """Returns the library whose sparse tensor something is."""
    return next((library for library in LIBRARIES if library.owns(thing)), None)
