"""Sums, means, maxima and norms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Union

import torch

from .. import sparse
from ..errors import Unsupported
from ..values import Operand, Value, combine
from .table import rule

Dims = Union[int, Sequence[int], None]

_WIDEST_MATRIX = 4096  # of the rows that are summed by a matrix of ones


@dataclass(frozen=True)
class Labels:
    """Says of a value that it is the best channel of some scores."""

    scores: Value


def reduce(reduction: str, x: Value, dim: Dims, keepdim: bool) -> Value:
    dims = range(x.rank) if dim is None else [dim] if isinstance(dim, int) else dim or range(x.rank)
    axes = sorted({axis % x.rank for axis in dims})
    kept = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    if x.rows and 0 in axes:
        reduced = sparse.pool_all(x, reduction)
        reduced = reduce(reduction, reduced, 1, keepdim=True) if 1 in axes else reduced
    elif x.rank == 4 and axes == [2, 3]:
        reduced = x.then("global_pool2d", reduction=reduction, to_shape=x.shape[:2])
    elif reduction != "max" and x.rows and math.prod(x.shape[1:]) <= _WIDEST_MATRIX:
        reduced = _by_matrix(reduction, x, kept)
    else:
        reduced = _along_last(reduction, _to_last(x, axes))
    return reduced.reshape(kept if keepdim else [size for axis, size in enumerate(x.shape) if axis not in axes])


def _by_matrix(reduction: str, x: Value, kept: list[int]) -> Value:
    """Sums within rows by a linear layer, which keeps them on their cells."""
    outputs = math.prod(kept[1:])
    output_of_each = torch.arange(outputs).reshape(kept[1:]).expand(x.shape[1:]).flatten()
    matrix = torch.eye(outputs)[output_of_each]
    flat = x.reshape([x.shape[0], len(matrix)])
    return flat.linear(matrix if reduction == "sum" else matrix * outputs / len(matrix))


def _to_last(x: Value, axes: list[int]) -> Value:
    others = [axis for axis in range(x.rank) if axis not in axes]
    return x.permute(others + axes).reshape([*(x.shape[axis] for axis in others), math.prod(x.shape[axis] for axis in axes)])


def _along_last(reduction: str, x: Value) -> Value:
    if reduction == "max":
        return x.then("top_k", k=1, to_shape=(*x.shape[:-1], 1))
    return x.linear(torch.full((x.shape[-1], 1), 1 if reduction == "sum" else 1 / x.shape[-1], dtype=torch.float32))


@rule("sum")
def total(input: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    return reduce("sum", input, dim, keepdim)


@rule("mean")
def mean(input: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    return reduce("mean", input, dim, keepdim)


@rule("amax")
def amax(input: Value, dim: Dims = None, keepdim: bool = False) -> Value:
    return reduce("max", input, dim, keepdim)


@rule("amin")
def amin(input: Value, dim: Dims = None, keepdim: bool = False) -> Value:
    return -amax(-input, dim, keepdim)


@rule("argmax")
def argmax(input: Value, dim: int, keepdim: bool = False) -> Value:
    axis = input.axis(dim)
    best = _along_last("max", _to_last(input, [axis]))
    indices = replace(best, source=best.name + ".indices").then("cast", to="float32")
    shape = input.with_size(axis, 1) if keepdim else input.shape[:axis] + input.shape[axis + 1 :]
    return replace(indices.reshape(shape), meaning=Labels(input))


@rule("argmin")
def argmin(input: Value, dim: int, keepdim: bool = False) -> Value:
    return argmax(-input, dim, keepdim)


@rule("max")
def greatest(input: Value, dim: Operand | None = None, keepdim: bool = False) -> Value | list[Value]:
    if dim is None:
        return amax(input)
    if not isinstance(dim, int):
        return combine("max", input, dim)
    values = amax(input, dim, keepdim)
    if input.rows and dim % input.rank == 0:
        return [values, replace(values, source=input.graph.site.error("go-lattice has rows in another order"))]
    return [values, argmax(input, dim, keepdim)]


@rule("min")
def least(input: Value, dim: Operand | None = None, keepdim: bool = False) -> Value | list[Value]:
    result = greatest(-input, dim if dim is None or isinstance(dim, int) else -dim, keepdim)
    return -result if isinstance(result, Value) else [-result[0], result[1]]


@rule("norm")
def norm(input: Value, p: float | str | None = 2, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    if p == 1:
        return total(input.activate("abs"), dim, keepdim)
    if p not in (2, "fro", None):
        raise Unsupported(f"only the norms 1 and 2 are supported, and not {p}")
    return total(input * input, dim, keepdim).activate("sqrt")


@rule("linalg_norm linalg_vector_norm")
def vector_norm(input: Value, ord: float | None = 2, dim: int = -1, keepdim: bool = False) -> Value:
    return norm(input, ord, input.axis(dim), keepdim)


@rule("normalize")
def normalize(input: Value, p: float = 2, dim: int = 1, eps: float = 1e-12) -> Value:
    return input / norm(input, p, dim, keepdim=True).clamp(least=eps)
