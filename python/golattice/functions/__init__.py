"""Expresses PyTorch's functions with the operators of a graph."""

from __future__ import annotations

import inspect

import torch

from .. import marks
from ..counts import Count
from ..errors import Unsupported
from ..values import Value
from . import elementwise, images, layers, reductions, shapes
from .shapes import assign
from .table import RULES, Call, arguments_in, map_arguments

__all__ = ["assign", "elementwise", "express", "follow_marks", "images", "layers", "reductions", "shapes"]

# The functions that only move elements, and those that leave whole numbers as they are.
_MOVES = {
    *("getitem", "setitem", "cat", "concat", "concatenate", "hstack", "column_stack", "stack", "split", "chunk", "unbind"),
    *("view", "reshape", "flatten", "squeeze", "unsqueeze", "flip", "roll", "narrow", "select", "index_select", "pad", "t", "T"),
}
_KEEPS = {*elementwise.COPIES.split(), *elementwise.CASTS.split(), "floor", "ceil", "round"} - {"half", "bfloat16", "bool"}


def express(call: Call, results: list[torch.Tensor]) -> list[Value]:
    """Returns a value for each result of a call whose operands are values."""
    rule = RULES.get(call.name)
    if rule is None:
        raise Unsupported("go-lattice has no operator for this function")
    counts = [x for x in arguments_in((call.args, call.kwargs)) if isinstance(x, Count)]
    for count in counts:
        if count.refusal:
            raise count.refusal
    if counts and not rule.takes_counts:
        raise Unsupported("it uses a size that depends on the cloud, and would be frozen as a constant")
    signature = inspect.signature(rule.build)
    keywords = call.keywords | ({"result": results[0]} if "result" in signature.parameters else {})
    try:
        bound = signature.bind(*(call.args[::-1] if call.reflected else call.args), **keywords)
    except TypeError as cause:
        raise Unsupported(f"this form of the call is not supported ({cause})") from None
    for name, argument in bound.arguments.items():
        _check_operand(signature.parameters[name], argument)
    built = rule.build(*bound.args, **bound.kwargs)
    values = [built] if isinstance(built, Value) else list(built)
    if [value.shape for value in values] != [tuple(tensor.shape) for tensor in results]:
        raise Unsupported("this form of the call is not supported")
    return values


def _check_operand(parameter: inspect.Parameter, argument: object) -> None:
    """A rule's annotations say which of its operands can depend on the input."""
    annotation = "Any" if parameter.annotation is parameter.empty else parameter.annotation
    varies = any(isinstance(x, Value) for x in arguments_in(argument))
    if varies and not any(kind in annotation for kind in ("Value", "Operand", "Any", "object")):
        raise Unsupported(f"its {parameter.name} must not depend on the input")
    if annotation == "Value" and not varies:
        raise Unsupported(f"its {parameter.name} must depend on the input, if another operand does")


def follow_marks(call: Call, operands: Call, results: list[torch.Tensor]) -> list[torch.Tensor | None]:
    """Returns the marks of each result of a call, where it has any."""
    first = operands.args[0] if operands.args else None
    own = first.marks if isinstance(first, Value) else None
    found: list[torch.Tensor | None] = []
    if call.name in _MOVES:
        found = _move(call, operands, results[0])
    elif own is not None and call.name in _KEEPS and results[0].element_size() >= 4:
        found = [own.to(results[0].device)]
    elif own is not None and call.name in ("max", "amax") and results[0].shape == own.shape[1:] and own.shape[0] > 4:
        found = [marks.greatest(own)]
    elif own is not None and call.name == "add" and marks.are_greatest(own) and not call.kwargs and type(call.args[1]) is int:
        found = [own + call.args[1]]
    return found + [None] * (len(results) - len(found))


def _move(call: Call, operands: Call, result: torch.Tensor) -> list[torch.Tensor | None]:
    """Makes the same call on the marks."""
    moved = {0, 2} if call.name == "setitem" else {0}
    others = [x for place, x in enumerate(operands.args) if place not in moved]
    parts = [x for place, x in enumerate(operands.args) if place in moved]
    if not any(isinstance(x, Value) and x.marks is not None for x in arguments_in(parts)):
        return []
    if any(isinstance(x, Value) for x in arguments_in((others, operands.kwargs))):
        return shapes.marks_of_pruned(operands, result)

    def twin(x: object) -> torch.Tensor:
        if isinstance(x, Value) and x.marks is not None:
            return x.marks.clone()
        column = marks.CONSTANT
        if isinstance(x, Value) and x.reads:
            column = marks.BATCHES if x.reads == {marks.BATCHES} else marks.DATA
        return marks.uniform(column, torch.empty(getattr(x, "shape", ()), device=result.device))

    args = [map_arguments(x, twin) if place in moved else x for place, x in enumerate(operands.args)]
    twins = call.function(*args, **operands.kwargs)
    return list(arguments_in(args[0] if call.name == "setitem" else twins))
