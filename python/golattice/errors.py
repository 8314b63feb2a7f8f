"""Errors, and the place in the user's code that they point to."""

from __future__ import annotations

import linecache
import os
import sys
from dataclasses import dataclass
from types import FrameType

import torch


class ExportError(Exception):
    """The model cannot be exported so that it computes the same. Nothing was written."""


class Unsupported(Exception):
    """Says why a call cannot be expressed. The recorder adds where the call was made."""


@dataclass(frozen=True)
class Site:
    """A call, the module that made it, and the line of the user's code that led to it."""

    call: str
    path: str  # of the module, as in its state dict; empty for the model itself
    kind: str  # the module's class
    file: str
    line: int
    in_library: bool  # the call itself was made by PyTorch or a sparse library

    @property
    def label(self) -> str:
        return f"{self.path} ({self.kind})" if self.path else self.kind

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    def error(self, reason: str) -> ExportError:
        return ExportError(f"{self.label}: {self.call}: {reason}\n  at {self.file}:{self.line}\n    {self.code}")


class Locator:
    """Finds sites on the stack, which also shows a `forward` that was called directly."""

    def __init__(self, model: torch.nn.Module, packages: list[str]) -> None:
        self._model = model
        self._paths = {id(module): path for path, module in model.named_modules()}
        self._libraries = tuple(prefix for name in packages for prefix in _prefixes(name))

    def site(self, call: str) -> Site:
        frames = _callers()
        owners = (frame.f_locals.get("self") for frame in frames if "self" in frame.f_code.co_varnames[:1])
        module = next((owner for owner in owners if id(owner) in self._paths), self._model)
        user = next((frame for frame in frames if not self._is_library(frame)), frames[-1])
        return Site(
            call=call,
            path=self._paths[id(module)],
            kind=type(module).__name__,
            file=user.f_code.co_filename,
            line=user.f_lineno,
            in_library=user is not frames[0],
        )

    def _is_library(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename.startswith(self._libraries)


def _prefixes(package: str) -> list[str]:
    """How the names of a package's files start, if it has been imported."""
    module = sys.modules.get(package)
    folders = [os.path.join(folder, "") for folder in getattr(module, "__path__", [])]
    file = getattr(module, "__file__", None)
    return [*folders, file] if file else folders


def _callers() -> list[FrameType]:
    """The frames of the stack that are not the exporter's own, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__", "").partition(".")[0] != "golattice":
            frames.append(frame)
        frame = frame.f_back
    return frames
