"""Functions that move elements: reshaping, indexing, joining and filling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from .. import marks, sparse
from ..counts import Count
from ..errors import ExportError, Unsupported
from ..values import OUTSIDE, Operand, Rows, Value, cat, filled
from .table import Call, arguments_in, rule

_EVERYTHING = slice(None)


def _leading_rows(sizes: object) -> Rows | None:
    """Returns the rows that the first of some sizes counts. No other size may depend on the cloud."""
    first, *others = [x for x in arguments_in(sizes) if isinstance(x, int)] or [0]
    if any(isinstance(x, Count) for x in others) or (isinstance(first, Count) and first.rows is None):
        raise Unsupported("a size depends on the cloud, and would be frozen as a constant")
    return first.rows if isinstance(first, Count) else None


@rule("view reshape flatten unflatten squeeze unsqueeze view_as reshape_as", takes_counts=True)
def reshape(input: Value, *args: Any, result: torch.Tensor, **kwargs: Any) -> Value:
    _leading_rows((args, kwargs))
    if any(isinstance(x, torch.dtype) for x in arguments_in((args, kwargs))):
        raise Unsupported("it reads the bits as another type")
    if input.rows and input.cells is None and input.shape[0] == 1 and result.shape[:1] != (1,):
        # The row of the only cloud becomes a vector. With more clouds the graph gives an error.
        fixed = input.then("reshape", shape=list(result.shape) or [1], to_shape=result.shape)
        return replace(fixed, rows=None)
    return input.reshape(result.shape)


@rule("permute")
def permute(input: Value, *order: Any, dims: Sequence[int] = ()) -> Value:
    return input.permute([axis % input.rank for axis in arguments_in((order, dims))])


@rule("transpose swapaxes swapdims t T mT")
def transpose(input: Value, dim0: int = -2, dim1: int = -1) -> Value:
    order = list(range(input.rank))
    if input.rank > 1:
        order[dim0], order[dim1] = order[dim1], order[dim0]
    if isinstance(input.source, ExportError):  # it keeps its meaning
        return replace(input, shape=tuple(input.shape[axis] for axis in order))
    return input.permute(order)


@rule("cat concat concatenate")
def concatenate(tensors: Sequence[Operand], dim: int = 0) -> Value:
    parts = [x for x in tensors if isinstance(x, Value)]
    if len(parts) < len(tensors):
        raise Unsupported(f"one of the tensors {OUTSIDE}")
    return cat(parts, dim)


@rule("stack")
def stack(tensors: Sequence[Operand], dim: int = 0) -> Value:
    def widen(x: Value) -> Value:
        shape = list(x.shape)
        shape.insert(dim % (x.rank + 1), 1)
        return x.reshape(shape)

    return concatenate([widen(x) if isinstance(x, Value) else x for x in tensors], dim)


@rule("narrow")
def narrow(input: Value, dim: int, start: int, length: int) -> Value:
    axis = input.axis(dim)
    start %= input.shape[axis]
    return input.slice(axis, start, start + length)


@rule("select")
def select(input: Value, dim: int, index: int) -> Value:
    axis = input.axis(dim)
    return narrow(input, axis, index, 1).reshape(input.shape[:axis] + input.shape[axis + 1 :])


@rule("split split_with_sizes")
def split(input: Value, split_size_or_sections: int | list[int], dim: int = 0) -> list[Value]:
    axis = input.axis(dim)
    return [input.pick(axis, part.tolist()) for part in torch.arange(input.shape[axis]).split(split_size_or_sections)]


@rule("chunk")
def chunk(input: Value, chunks: int, dim: int = 0) -> list[Value]:
    return split(input, -(-input.shape[dim] // chunks), dim)


@rule("unbind")
def unbind(input: Value, dim: int = 0) -> list[Value]:
    return [select(input, dim, index) for index in range(input.shape[dim])]


@rule("flip")
def flip(input: Value, *axes: Any, dims: Any = ()) -> Value:
    for dim in arguments_in((axes, dims)):
        input = input.pick(input.axis(dim), range(input.shape[dim])[::-1])
    return input


@rule("index_select")
def index_select(input: Value, dim: int, index: Operand) -> Value:
    return getitem(input, (*[_EVERYTHING] * (dim % input.rank), index))


def _per_axis(x: Value, index: object) -> list[Any]:
    """Returns an entry for each axis, and None where one is inserted."""
    entries = list(index) if isinstance(index, tuple) else [index]
    if not any(entry is Ellipsis for entry in entries):
        entries.append(Ellipsis)
    place = next(i for i, entry in enumerate(entries) if entry is Ellipsis)
    named = sum(entry is not None for entry in entries) - 1
    entries[place : place + 1] = [_EVERYTHING] * (x.rank - named)
    return entries


def _is_everything(entry: object) -> bool:
    return isinstance(entry, slice) and entry == _EVERYTHING


@rule("getitem")
def getitem(input: Value, index: object) -> Value:
    entries = _per_axis(input, index)
    lists = [entry for entry in entries if isinstance(entry, (list, torch.Tensor, Value))]
    if len(lists) > 1 or (lists and any(isinstance(entry, int) for entry in entries)):
        raise Unsupported("a list or a tensor as an index goes only with slices")
    if isinstance(entries[0], Value):
        input, entries[0] = _take_rows(input, entries[0]), _EVERYTHING
    shape: list[int] = []
    axis = 0
    for entry in entries:
        if entry is None:
            shape.append(1)
            continue
        if not _is_everything(entry):
            if isinstance(entry, Value):
                raise Unsupported("only the first index may depend on the input")
            if axis == 0 and input.rows and isinstance(entry, torch.Tensor):
                raise Unsupported(f"the index {OUTSIDE}")
            entry = entry.cpu() if isinstance(entry, torch.Tensor) else entry
            input = input.pick(input.axis(axis), torch.arange(input.shape[axis])[entry].flatten().tolist())
        if not isinstance(entry, int):
            shape.append(input.shape[axis])
        axis += 1
    return input.reshape(shape)


def _take_rows(x: Value, index: Value) -> Value:
    if index.rank != 1 or x.rank > 2:
        raise Unsupported("only a vector can select rows, and only those of a vector or a matrix")
    if index.is_mask:
        return sparse.prune(x, index)
    if x.rows and not x.rows.in_order:
        raise Unsupported("it selects cells by their row, and go-lattice has them in another order")
    gathered = x.then("gather", index.as_indices(), to_shape=(index.shape[0], *x.shape[1:]))
    return replace(gathered, rows=index.rows)


def marks_of_pruned(call: Call, result: torch.Tensor) -> list[torch.Tensor | None]:
    """Marks `coords[mask]` as the coordinates of the cells that are kept."""
    coords, index = call.args[:2]
    mask, *others = index if isinstance(index, tuple) else [index]
    if call.name != "getitem" or not isinstance(mask, Value) or not all(map(_is_everything, others)) or coords.rank != 2:
        return []
    kept = coords.cells.derived.get(mask.source) if coords.cells else None
    if kept is None:
        return []
    renumbered = dict(zip(coords.cells.columns, kept.columns))
    columns = [renumbered.get(marks.whole_column(column), marks.DATA) for column in coords.marks.T]
    return [marks.of_columns(columns, result)]


@rule("setitem")
def assign(input: Value, index: object, new: Operand) -> Value:
    """Returns the input with a range of its channels replaced."""
    rows, *entries = _per_axis(input, index)
    if input.rank != 2 or not _is_everything(rows) or len(entries) != 1 or not isinstance(entries[0], (int, slice)):
        raise Unsupported("only whole columns of a matrix can be assigned to")
    columns = torch.arange(input.shape[1])[entries[0]].flatten().tolist()
    if not columns or columns != list(range(columns[0], columns[-1] + 1)):
        raise Unsupported("the columns must be next to each other")
    shape = (input.shape[0], len(columns))
    if isinstance(new, Value) and new.rank == 1 and isinstance(entries[0], int):
        new = new.reshape(shape)
    part = new if isinstance(new, Value) and new.shape == shape else filled(input.rows, shape, 0) + new
    before = [input.slice(1, 0, columns[0])] if columns[0] > 0 else []
    after = [input.slice(1, columns[-1] + 1, input.shape[1])] if columns[-1] + 1 < input.shape[1] else []
    return cat([*before, part, *after], 1)


@rule("expand expand_as broadcast_to", takes_counts=True)
def expand(input: Operand, *args: Any, result: torch.Tensor, **kwargs: Any) -> Value:
    like = next((x for x in arguments_in((args, kwargs)) if isinstance(x, Value)), input)
    rows = _leading_rows((args, kwargs)) or (like.rows if isinstance(like, Value) else None)
    return filled(rows, result.shape, 0) + input


def _fill(rows: Rows | None, result: torch.Tensor) -> Value:
    if result.numel() == 0:
        raise Unsupported("the example has no rows here")
    return filled(rows, result.shape, float(result.flatten()[0]))


@rule("zeros ones full new_zeros new_ones new_full", takes_counts=True)
def fill(*args: Any, result: torch.Tensor, **kwargs: Any) -> Value:
    if any(isinstance(x, Value) for x in arguments_in((args[1:], kwargs))):
        raise Unsupported("its size and its number must not be tensors that depend on the input")
    return _fill(_leading_rows((args, kwargs)), result)


@rule("zeros_like ones_like full_like")
def fill_like(input: Value, fill_value: float = 0, *, result: torch.Tensor, **_kwargs: Any) -> Value:
    return _fill(input.rows, result)
