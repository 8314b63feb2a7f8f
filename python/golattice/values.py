"""What the recorder knows of a tensor that depends on the example."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Union

import torch

from .errors import ExportError, Unsupported
from .graph import Graph
from .marks import DATA

OUTSIDE = "was computed outside the recording, by NumPy, TorchScript or an extension, and would be frozen as a constant"


@dataclass(eq=False)
class Rows:
    """The first dimension of some tensors, whose length depends on the cloud. No other dimension may."""

    count: int  # in the example
    # The rows of inputs, and those of batches, keep their order in go-lattice. Cells that a layer makes do not.
    in_order: bool = False
    of_batches: bool = False  # there is one for each cloud
    cells: Cells | None = None
    # The columns of the example's plain tensors with these rows that may turn out to be coordinates.
    input_columns: list[int] = field(default_factory=list)
    # Some value with these rows, for making others.
    witness: Value | None = None


@dataclass(eq=False)
class Cells:
    """The cells of sparse tensors."""

    rows: Rows
    coords: torch.Tensor  # (N,4) int32 on the CPU: batch, x, y and z, divided by the stride, in Python's order
    stride: tuple[Fraction, ...]
    columns: list[int]  # the numbers of batch, x, y and z in marks
    first: str  # the first sparse value on them
    latest: str  # the last that a layer took, which as a target keeps nothing else alive
    is_input: bool = False
    # The cells and the kernel of the convolution that made them, if a transposed one can find its own way back.
    origin: tuple[Cells, object] | None = None
    derived: dict[object, Cells] = field(default_factory=dict)
    # The declared size of the grid, if it is fixed.
    size: tuple[int, ...] | None = None
    # Or else its size in the example, and how many empty cells it is known to have beyond the greatest.
    fitted: tuple[tuple[int, ...], tuple[float, ...]] | None = None


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor as a dense float32 value of the graph, whatever its dtype is in Python.

    A call that cannot be expressed gives a value with an error for its source. That is raised only if an output
    turns out to need the value, so a forward can go on logging, and computing losses.
    """

    graph: Graph
    source: str | ExportError
    shape: tuple[int, ...]
    rows: Rows | None = None
    whole: bool = False  # it holds only whole numbers
    is_mask: bool = False  # its dtype is bool
    marks: torch.Tensor | None = None
    reads: frozenset[int] = frozenset({DATA})  # the columns that it depends on
    meaning: object = None  # for a library that needs to know more
    contents: torch.Tensor | None = None  # in the example, if it selects or names cells

    @property
    def name(self) -> str:
        if isinstance(self.source, ExportError):
            raise self.source
        return self.source

    def check(self) -> Value:
        """Raises the error, if there is one, before any other that follows from it."""
        return replace(self, source=self.name)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def cells(self) -> Cells | None:
        return self.rows.cells if self.rows else None

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """The shape in the graph, where a vector of rows is a column, so that it can stay on its cells."""
        if self.rows and self.rank == 1:
            return (self.shape[0], 1)
        return self.shape or (1,)

    def then(self, op: str, *operands: str | None, to_shape: Sequence[int] | None = None, **attributes: Any) -> Value:
        """Applies an operator that keeps the rows."""
        name = self.graph.add(op, self.name, *operands, **attributes)
        return Value(self.graph, name, self.shape if to_shape is None else tuple(to_shape), self.rows)

    def axis(self, dim: int) -> int:
        """Resolves a dimension that must not be the rows."""
        if not isinstance(dim, int):
            raise Unsupported(f"the dimension must be one number, not {dim!r}")
        dim %= max(self.rank, 1)
        if dim == 0 and self.rows:
            raise Unsupported("it works across rows, whose number and order depend on the cloud")
        return dim

    def with_size(self, axis: int, size: int) -> tuple[int, ...]:
        return (*self.shape[:axis], size, *self.shape[axis + 1 :])

    def activate(self, function: str, **attributes: Any) -> Value:
        return self.then("activate", function=function, **attributes)

    def clamp(self, least: float = -math.inf, greatest: float = math.inf) -> Value:
        return self.then("clamp", min=float(min(least, greatest)), max=float(greatest))

    def above(self, threshold: float) -> Value:
        return replace(self.activate("above", threshold=float(threshold)), whole=True)

    def floor(self) -> Value:
        if self.whole:
            return self
        nearest = self.activate("round")
        return replace(nearest - (nearest - self).above(0), whole=True)

    def reshape(self, shape: Sequence[int]) -> Value:
        if self.rows and (not shape or shape[0] != self.shape[0]):
            raise Unsupported("it mixes the rows, whose number depends on the cloud, with other dimensions")
        result = replace(self, shape=tuple(shape), marks=None, meaning=None)
        if result.stored_shape == self.stored_shape:
            return result
        stored = [0, *result.stored_shape[1:]] if self.rows else list(result.stored_shape)
        if isinstance(self.meaning, Reshaped) and self.meaning.before.stored_shape == result.stored_shape:
            return replace(result, source=self.meaning.before.source)
        return replace(result, source=self.graph.add("reshape", self.name, shape=stored), meaning=Reshaped(self))

    def permute(self, order: Sequence[int]) -> Value:
        if self.rows and order[0] != 0:
            raise Unsupported("it moves the rows, whose number depends on the cloud, from the first dimension")
        if list(order) == sorted(order):
            return self
        return self.then("permute", order=list(order), to_shape=[self.shape[axis] for axis in order])

    def slice(self, axis: int, start: int, end: int) -> Value:
        if (start, end) == (0, self.shape[axis]):
            return self
        part = self.then("slice", axis=axis, start=start, end=end, to_shape=self.with_size(axis, end - start))
        return replace(part, whole=self.whole)

    def pick(self, axis: int, indices: Sequence[int]) -> Value:
        """Takes the indices on one axis, with a slice for each run of them."""
        if not indices:
            raise Unsupported("it selects nothing")
        runs: list[list[int]] = []
        for index in indices:
            if runs and runs[-1][1] == index:
                runs[-1][1] += 1
            else:
                runs.append([index, index + 1])
        return cat([self.slice(axis, start, end) for start, end in runs], axis)

    def linear(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Value:
        """Multiplies the last dimension by (Cin,Cout) weights."""
        operands = self.graph.weight("weight", weight), self.graph.optional("bias", bias)
        return self.by_last_axis("conv", *operands, channels=weight.shape[1], kind="linear")

    def by_last_axis(self, op: str, *operands: str | None, channels: int | None = None, **attributes: Any) -> Value:
        """Applies an operator that takes a matrix to each vector along the last dimension."""
        shape = self.with_size(self.axis(-1), channels or self.shape[-1])
        if self.rank == 2:
            return self.then(op, *operands, to_shape=shape, **attributes)
        matrix = self.then("reshape", shape=[-1, self.shape[-1]])
        return matrix.then(op, *operands, **attributes).then("reshape", shape=[-1, *shape[1:]], to_shape=shape)

    def as_matrix(self) -> Value:
        return self.reshape([self.shape[0], math.prod(self.shape[1:])])

    def as_indices(self) -> str:
        return self.then("cast", to="int32").then("reshape", shape=[-1]).name

    def __add__(self, other: Operand) -> Value:
        return combine("add", self, other)

    def __sub__(self, other: Operand) -> Value:
        return combine("sub", self, other)

    def __mul__(self, other: Operand) -> Value:
        return combine("mul", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return combine("div", self, other)

    def __neg__(self) -> Value:
        return self * -1


Operand = Union[Value, torch.Tensor, float]


@dataclass(frozen=True)
class Reshaped:
    before: Value


def shared_rows(operands: Sequence[Operand], rank: int) -> Rows | None:
    """Returns the rows of a result of that rank, whose operands are lined up row by row."""
    varying = [x for x in operands if isinstance(x, Value) and x.rows]
    if not varying:
        return None
    if any(x.rank != rank for x in varying):
        raise Unsupported("it lines up rows, whose number depends on the cloud, with another dimension")
    for x in operands:
        is_fixed = isinstance(x, torch.Tensor) or (isinstance(x, Value) and not x.rows)
        if is_fixed and not isinstance(x, float) and len(x.shape) == rank and x.shape[0] != 1:
            raise Unsupported(f"an operand of shape {tuple(x.shape)} has a value for each row, but {OUTSIDE}")
    # One row, as of a pooled cloud, is repeated.
    rows, *others = sorted((x.rows for x in varying if x.rows), key=lambda rows: (-rows.count, rows.cells is None))
    for other in others:
        repeated = other.count == 1 and other.cells is None
        if not (other is rows or repeated or (rows.in_order and other.in_order)):
            raise Unsupported("it pairs the rows of tensors that lie on different cells")
    return rows


def combine(function: str, left: Operand, right: Operand) -> Value:
    """Applies add, sub, mul, div, min or max, with broadcasting. One operand at least is a value."""
    shape = tuple(torch.broadcast_shapes(*(getattr(x, "shape", ()) for x in (left, right))))
    rows = shared_rows([left, right], len(shape))
    if isinstance(left, Value):
        result = _combine(function, left, right)
    elif not isinstance(right, Value):
        raise Unsupported("neither operand is a tensor that was recorded")
    elif function == "sub":
        result = _combine("add", -right, left)
    elif function == "div":
        result = _combine("mul", right.activate("reciprocal"), left)
    else:
        result = _combine(function, right, left)
    whole = function != "div" and all(x.whole if isinstance(x, Value) else isinstance(x, int) for x in (left, right))
    return replace(result, shape=shape, rows=rows, whole=whole)


def _combine(function: str, left: Value, right: Operand) -> Value:
    if isinstance(right, Value):
        return left.then("arithmetic", right.name, function=function)
    if isinstance(right, torch.Tensor) and (right.numel() > 1 or right.dim() > left.rank):
        return left.then("arithmetic", left.graph.weight(function, right), function=function)
    number = float(right)
    if function == "min":
        return left.clamp(greatest=number)
    if function == "max":
        return left.clamp(least=number)
    if function == "sub":
        function, number = "add", -number
    return left.then("scalar", function=function, value=number)


def cat(parts: Sequence[Value], dim: int) -> Value:
    joined, *others = parts
    axis = joined.axis(dim)
    rows = shared_rows(parts, joined.rank)
    for part in others:
        shape = joined.with_size(axis, joined.shape[axis] + part.shape[axis])
        joined = joined.then("cat", part.name, axis=axis, to_shape=shape)
    return replace(joined, rows=rows, whole=all(part.whole for part in parts))


def filled(rows: Rows | None, shape: Sequence[int], number: float) -> Value:
    """Returns a value that has one number everywhere."""
    if rows is None or rows.witness is None:
        raise Unsupported("its size depends on the cloud")
    zeros = rows.witness.as_matrix().slice(1, 0, 1).above(math.inf)  # even where it is NaN
    row = torch.full((1, math.prod(shape[1:])), float(number))
    return replace((zeros + row).reshape(shape), whole=float(number).is_integer(), reads=frozenset())
