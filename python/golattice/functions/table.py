"""Calls of PyTorch's functions, and the table of those that a graph can express."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch

_OPERATORS = {"add", "sub", "mul", "div", "truediv", "floordiv", "pow", "and", "or", "xor", "matmul", "mod"}
# Other spellings of the keywords that rules take.
_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


def map_arguments(arguments: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(arguments, (tuple, list)):
        mapped = [map_arguments(x, change) for x in arguments]
        return mapped if isinstance(arguments, list) else tuple(mapped)
    if isinstance(arguments, dict):
        return {key: map_arguments(x, change) for key, x in arguments.items()}
    if isinstance(arguments, slice):
        return slice(change(arguments.start), change(arguments.stop), change(arguments.step))
    return change(arguments)


def arguments_in(arguments: Any) -> Iterator[Any]:
    found: list[Any] = []
    map_arguments(arguments, found.append)
    return iter(found)


@dataclass(frozen=True)
class Call:
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    label: str  # as the user would know it
    name: str  # `add` for torch.add, Tensor.add_, +, += and so on
    in_place: bool
    reflected: bool  # the operands of an operator are in reverse

    @staticmethod
    def of(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        label = getattr(function, "__name__", str(function))
        if label == "__get__":
            label = getattr(function.__self__, "__name__", label)
        elif label == "__set__":
            label = "setting " + function.__self__.__name__
        if label == "data":
            function = torch.Tensor.detach  # the same, but changes in place through it can be seen
        name = label.strip("_") if label != "_version" else label
        prefix = name[0] if label.startswith("__") and name[1:] in _OPERATORS else ""
        in_place = prefix == "i" or name == "setitem" or bool(kwargs.get("inplace")) or (label[-1] == "_" and label[0] != "_")
        return Call(function, args, kwargs, label, name[len(prefix) :], in_place, prefix == "r")

    @property
    def has_options(self) -> bool:
        return len(self.args) > 1 or bool(self.kwargs)

    @property
    def operands(self) -> Any:
        """The arguments, without a tensor that only lends its dtype and its device."""
        if self.name in ("to", "type_as"):
            return self.args[:1]
        return self.args[1:] if self.name.partition("_")[0] == "new" else self.args, self.kwargs

    @property
    def keywords(self) -> dict[str, Any]:
        return {_KEYWORDS.get(key, key): x for key, x in self.kwargs.items() if not (key == "out" and x is None)}

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def with_arguments(self, arguments: tuple[tuple[Any, ...], dict[str, Any]]) -> Call:
        return replace(self, args=arguments[0], kwargs=arguments[1])


@dataclass(frozen=True)
class Rule:
    """Builds the values of a call's results. It has PyTorch's own parameters, with a Value for each tensor that varies.

    If it has a parameter `result`, that gets the tensor that the call returned.
    """

    build: Callable[..., Any]
    takes_counts: bool


RULES: dict[str, Rule] = {}

_Build = TypeVar("_Build", bound=Callable[..., Any])


def rule(names: str, takes_counts: bool = False) -> Callable[[_Build], _Build]:
    def register(build: _Build) -> _Build:
        RULES.update(dict.fromkeys(names.split(), Rule(build, takes_counts)))
        return build

    return register
