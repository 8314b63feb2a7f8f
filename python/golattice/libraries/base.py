"""What the exporter needs to know of a sparse library, and how it gets between that library and the forward."""

from __future__ import annotations

import abc
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import torch

from ..errors import ExportError, Unsupported
from ..sparse import Layout, Sparse

if TYPE_CHECKING:
    from ..inputs import Inputs
    from ..recorder import Recorder

# Given a tensor with a row for each cell, it returns the example's version of it.
Change = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Hook:
    """A function of a library that is recorded as a whole. All its others are recorded call by call."""

    module: str
    names: str  # functions, or Class.method, with spaces between them
    record: Callable[..., None]  # takes the result, and then the function's own arguments
    when: Callable[..., bool] = lambda *_args, **_kwargs: True
    during: Callable[..., contextlib.AbstractContextManager[object]] = lambda *_args, **_kwargs: contextlib.nullcontext()


class Library(abc.ABC):
    """An instance serves one recording. None imports its library: it is there if the user has imported it."""

    package: ClassVar[str]
    container: ClassVar[tuple[str, str]]  # the module and the name of its sparse tensor

    def __init__(self, recorder: Recorder, inputs: Inputs) -> None:
        self.recorder = recorder
        self.inputs = inputs

    @classmethod
    def owns(cls, thing: object) -> bool:
        return is_instance(thing, *cls.container)

    @staticmethod
    @abc.abstractmethod
    def parts(x: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the features and the coordinates."""

    @abc.abstractmethod
    def layout(self, x: Any) -> Layout: ...

    @abc.abstractmethod
    def stride(self, x: Any) -> tuple[int, ...]: ...

    @abc.abstractmethod
    def copy(self, x: Any, features: torch.Tensor, coords: torch.Tensor) -> Any:
        """Returns a tensor like x that has nothing cached."""

    @abc.abstractmethod
    def hooks(self) -> list[Hook]: ...

    def copy_other(self, thing: object) -> object:
        """Returns the counterpart, for the copies, of something else that is in the example."""
        return thing

    def settings(self) -> contextlib.AbstractContextManager[object]:
        """Makes the library as exact as it can be."""
        return contextlib.nullcontext()

    def add_input(self, name: str, x: Any) -> Sparse:
        return self.inputs.add_sparse(name, *self.parts(x), self.layout(x), self.stride(x), like=None)

    def operand(self, x: Any) -> Sparse:
        return self.inputs.sparse(*self.parts(x), self.layout(x), self.stride(x))

    def bind(self, y: Any, result: Sparse) -> None:
        features, coords = self.parts(y)
        self.recorder.bind(features, result.features)
        if self.recorder.find(coords) is None:
            self.recorder.bind(coords, result.coords(coords))

    @contextlib.contextmanager
    def hooked(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.settings())
            for hook in self.hooks():
                for original, places in _places(hook).items():
                    wrapper = self._wrap(hook, original)
                    for owner, name in places:
                        stack.enter_context(patched(owner, name, wrapper))
            yield

    def _wrap(self, hook: Hook, original: Any) -> Any:
        if isinstance(original, property):
            return original.getter(self._wrap(hook, original.fget))

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if not self.recorder.watching:
                return original(*args, **kwargs)
            with self.recorder.paused():
                if hook.when(*args, **kwargs):
                    with hook.during(*args, **kwargs):
                        result = original(*args, **kwargs)
                    self._record(hook, _label(original, args), result, args, kwargs)
                    return result
            return original(*args, **kwargs)

        return wrapper

    def _record(self, hook: Hook, label: str, result: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        site = self.recorder.graph.site = self.recorder.locator.site(label)
        try:
            hook.record(result, *args, **kwargs)
        except (Unsupported, ExportError) as cause:
            error = cause if isinstance(cause, ExportError) else site.error(str(cause))
            if result is None:
                raise error from None
            for part in result if isinstance(result, tuple) else [result]:
                for tensor in self.parts(part) if self.owns(part) else [part]:
                    if isinstance(tensor, torch.Tensor) and self.recorder.find(tensor) is None:
                        self.recorder.bind(tensor, self.recorder.refused(tensor, error))


def is_instance(thing: object, module: str, name: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get(module), name, ()))


@contextlib.contextmanager
def patched(owner: object, name: str, value: object) -> Iterator[None]:
    """Sets an attribute for a while, if it exists."""
    if not hasattr(owner, name):
        yield
        return
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _label(function: Callable[..., object], args: tuple[Any, ...]) -> str:
    if "." not in function.__qualname__:
        return function.__name__
    owner = type(args[0]).__name__
    return owner if function.__name__ in ("forward", "__init__") else f"{owner}.{function.__name__}"


def _places(hook: Hook) -> dict[Any, set[tuple[object, str]]]:
    """Finds the functions of a hook that this version of the library has, and all the names that they go by."""
    module = sys.modules.get(hook.module)
    places: dict[Any, set[tuple[object, str]]] = {}
    for name in hook.names.split():
        public, _, method = name.partition(".")
        found = getattr(module, public, None)
        if found is not None and not method:
            # The user's modules may have imported it by name.
            modules = [(other, dict(getattr(other, "__dict__", {}))) for other in list(sys.modules.values())]
            places[found] = {(other, alias) for other, names in modules for alias, x in names.items() if x is found}
        elif found is not None:
            for owner in [base for base in found.__mro__ if method in vars(base)][:1]:
                places[vars(owner)[method]] = {(owner, method)}
    return places
