"""Sparse tensors and their layers, in terms that all the libraries share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

import torch

from . import marks
from .errors import Unsupported
from .graph import Graph
from .values import Cells, Rows, Value

NO_LIMIT = 2**31 - 1

_T = TypeVar("_T")


@dataclass(frozen=True)
class Layout:
    """How a library's tensor of coordinates holds cells."""

    batch: int  # its column: 0 or 3
    scaled: bool  # the coordinates are multiplied by the stride
    axes: tuple[int, ...] = (0, 1, 2)  # which of x, y and z each spatial column is

    @property
    def spatial(self) -> list[int]:
        return [column for column in range(4) if column != self.batch]

    @property
    def order(self) -> list[int]:
        """Which of batch, x, y and z each column is."""
        order = [1 + axis for axis in self.axes]
        order.insert(self.batch, 0)
        return order

    def to_xyz(self, per_column: Sequence[_T]) -> tuple[_T, ...]:
        return tuple(per_column[self.axes.index(axis)] for axis in range(3))

    def steps(self, stride: Sequence[Fraction]) -> torch.Tensor:
        """How far apart the coordinates of neighbours are in batch, x, y and z."""
        return torch.tensor([1, *(int(s) if self.scaled else 1 for s in stride)])

    def read(self, coords: torch.Tensor, stride: Sequence[Fraction]) -> torch.Tensor:
        ordered = coords.detach().cpu().long()[:, [self.order.index(place) for place in range(4)]]
        if (ordered % self.steps(stride)).any():
            raise Unsupported(f"the coordinates are not multiples of the stride, {[int(s) for s in stride]}")
        return (ordered // self.steps(stride)).int()

    def write(self, cells: Cells) -> torch.Tensor:
        return (cells.coords * self.steps(cells.stride))[:, self.order]


@dataclass(frozen=True)
class Kernel:
    size: tuple[int, ...]
    stride: tuple[int, ...] = (1, 1, 1)
    padding: tuple[int, ...] = (0, 0, 0)
    dilation: tuple[int, ...] = (1, 1, 1)

    @property
    def volume(self) -> int:
        return math.prod(self.size)

    @property
    def spans(self) -> list[int]:
        """How far its last position is from its first."""
        return [(k - 1) * d for k, d in zip(self.size, self.dilation)]

    @property
    def is_odd(self) -> bool:
        return self.volume % 2 == 1

    @property
    def is_strided(self) -> bool:
        return self.stride != (1, 1, 1)

    def blocks(self) -> Kernel:
        """The kernel that has this stride, and takes each cell once."""
        return Kernel(self.stride, self.stride)

    def centred(self) -> Kernel:
        return replace(self, padding=tuple(span // 2 for span in self.spans))

    def to_xyz(self, layout: Layout) -> Kernel:
        return Kernel(*map(layout.to_xyz, (self.size, self.stride, self.padding, self.dilation)))

    def size_after(self, size: Sequence[int]) -> tuple[int, ...]:
        """The size of a dense convolution's output."""
        return tuple((n + 2 * p - span - 1) // s + 1 for n, p, span, s in zip(size, self.padding, self.spans, self.stride))

    def reaches_below_zero(self) -> bool:
        """Whether a strided layer makes negative cells from others."""
        return any(span - p >= s for span, p, s in zip(self.spans, self.padding, self.stride))

    def limit(self, size: Sequence[int]) -> tuple[int, ...] | None:
        """The size after a strided layer, if the cells of a grid can reach beyond that."""
        after = self.size_after(size)
        overflows = any((n - 1 + p) // s >= m for n, p, s, m in zip(size, self.padding, self.stride, after))
        return after if overflows or self.reaches_below_zero() else None


def triple(x: int | Sequence[int]) -> tuple[int, ...]:
    numbers = (x,) * 3 if isinstance(x, int) else tuple(int(n) for n in x)
    if len(numbers) != 3:
        raise Unsupported(f"it has {len(numbers)} spatial dimensions, and only 3 are supported")
    return numbers


@dataclass(frozen=True)
class Step:
    """How a layer leads from cells to cells. Its triples are in the order of the library's columns."""

    kind: str  # submanifold, strided, transposed or generative
    kernel: Kernel
    onto: Cells | None = None  # the result's cells, if they are known already
    limit: tuple[int, ...] | None = None  # only the cells from 0 up to this are made
    trim: bool = False  # the greatest input cell bounds those that are made


@dataclass(frozen=True)
class Sparse:
    """Features on cells, and the layout that the library has the cells in."""

    features: Value
    cells: Cells
    layout: Layout

    @property
    def graph(self) -> Graph:
        return self.features.graph

    def take(self) -> str:
        """Returns the sparse value, for a layer to work on."""
        self.cells.latest = on_cells(self.features)
        return self.cells.latest

    def coords(self, like: torch.Tensor) -> Value:
        """Returns the value of the library's tensor of coordinates."""
        cells, order = self.cells, self.layout.order
        own = Value(self.graph, self.graph.add("coords", cells.first), (cells.rows.count, 4), cells.rows).then("cast", to="float32")
        steps = self.layout.steps(cells.stride)
        value = (own * steps if steps.max() > 1 else own).pick(1, order)
        return replace(value, whole=True, marks=marks.of_columns([cells.columns[place] for place in order], like))

    def result(self, name: str, channels: int | None = None, cells: Cells | None = None) -> Sparse:
        cells = cells or self.cells
        return Sparse(features_of(self.graph, name, cells, channels or self.features.shape[1]), cells, self.layout)

    def convolve(self, step: Step, weight: torch.Tensor, bias: torch.Tensor | None, coords: torch.Tensor, groups: int = 1) -> Sparse:
        """Takes (K0,K1,K2,Cin,Cout) weights, and the coordinates of the library's result."""
        stored = weight.permute(*self.layout.to_xyz([0, 1, 2]), 3, 4).flatten(0, 2)
        operands = [self.graph.weight("weight", stored), self.graph.optional("bias", bias)]
        return self._relate("conv", step, operands, coords, weight.shape[-1], {"groups": groups} if groups > 1 else {})

    def pool(self, step: Step, reduction: str, coords: torch.Tensor) -> Sparse:
        kind = "generative" if step.kind == "transposed" else step.kind
        return self._relate("pool", replace(step, kind=kind), [], coords, self.features.shape[1], {"reduction": reduction})

    def reach(self, step: Step, coords: torch.Tensor) -> Cells:
        """Returns the cells that a step makes, for another to go onto."""
        one_channel = replace(self, features=self.features.slice(1, 0, 1))
        return one_channel.pool(step, "sum", coords).cells

    def _relate(
        self, op: str, step: Step, operands: list[str | None], coords: torch.Tensor, channels: int, attributes: dict[str, Any]
    ) -> Sparse:
        kernel = step.kernel.to_xyz(self.layout)
        limit = step.limit and self.layout.to_xyz(step.limit)
        upwards = step.kind in ("transposed", "generative")
        stride = tuple(t / s if upwards else t * s for t, s in zip(self.cells.stride, kernel.stride))
        found = self.layout.read(coords, stride)
        key = (step.kind, kernel, limit, step.trim)
        made_before = self.cells.derived.get(key)
        onto = self.cells if step.kind == "submanifold" else step.onto
        if onto is None and made_before and torch.equal(made_before.coords, found):
            onto = made_before
        if onto and (onto.stride != stride or not torch.equal(onto.coords, found)):
            raise Unsupported("the library put its result on other cells than its kernel leads to")
        finds_its_way = step.kind == "submanifold" or (op == "conv" and step.kind == "transposed" and self.cells.origin == (onto, kernel))
        if onto is None:
            attributes = attributes | {name: bound for name, bound in [("limit", limit), ("trim", step.trim)] if bound}
        target = None if finds_its_way or onto is None else onto.latest
        name = self.graph.add(op, self.take(), *operands, target, kind=step.kind, kernel=asdict(kernel), **attributes)
        if onto is None:
            onto = self.cells.derived[key] = new_cells(self.graph, name, found, stride)
            if op == "conv" and step.kind == "strided" and kernel.dilation == (1, 1, 1):
                onto.origin = (self.cells, kernel)
        return self.result(name, channels, onto)

    def join(self, function: str, other: Sparse, coords: torch.Tensor) -> Sparse:
        """Combines two tensors on the union of their cells. A cell that only this one has stays as it is."""
        if other.cells.stride != self.cells.stride or other.layout != self.layout:
            raise Unsupported("its operands lie on different grids")
        fills = [0, 1 if function in ("mul", "div") else 0]
        name = self.graph.add("join", self.take(), other.take(), function=function, join="outer", fills=fills)
        stride = self.cells.stride
        return self.result(name, cells=new_cells(self.graph, name, self.layout.read(coords, stride), stride))

    def in_order_of(self, coords: torch.Tensor) -> Sparse:
        """Returns the same tensor, of which the library has the rows in another order."""
        found = self.layout.read(coords, self.cells.stride)
        if torch.equal(found, self.cells.coords):
            return self
        name = self.take()
        cells = new_cells(self.graph, name, found, self.cells.stride)
        cells.is_input = self.cells.is_input
        return self.result(name, cells=cells)

    def pool_batches(self, reduction: str, batches: int) -> Value:
        name = self.graph.add("global_pool", self.take(), reduction=reduction)
        return Value(self.graph, name, (batches, self.features.shape[1]), Rows(batches, in_order=True, of_batches=True))

    def broadcast(self, pooled: Value) -> Value:
        """Gives each cell the row of its cloud."""
        pooled.check()
        if not (pooled.rows and pooled.rows.of_batches):
            raise Unsupported("what it broadcasts must come from global pooling")
        return self.result(self.graph.add("broadcast", pooled.name, self.cells.latest), pooled.shape[1]).features

    def group_norm(self, groups: int, weight: torch.Tensor | None, bias: torch.Tensor | None, eps: float) -> Sparse:
        affine = self.graph.optional("weight", weight), self.graph.optional("bias", bias)
        return self.result(self.graph.add("group_norm", self.take(), *affine, groups=groups, eps=eps))

    def volume(self, size: Sequence[int], batches: int) -> Value:
        """Returns (batches, C, and the library's three axes)."""
        size_xyz = self.layout.to_xyz([int(n) for n in size])
        name = self.graph.add("to_dense", self.take(), size=size_xyz)
        rows = Rows(batches, in_order=True, of_batches=True)
        volume = Value(self.graph, name, (batches, *size_xyz, self.features.shape[1]), rows)
        return volume.permute([0, 4, *(1 + axis for axis in self.layout.axes)])


def new_cells(graph: Graph, name: str, coords: torch.Tensor, stride: tuple[Fraction, ...], rows: Rows | None = None) -> Cells:
    """Describes the cells of the sparse value that has that name."""
    rows = rows or Rows(len(coords))
    rows.cells = Cells(rows, coords, stride, graph.columns.new(4), first=name, latest=name)
    graph.columns.of_batches.add(rows.cells.columns[0])
    graph.strides.add(stride)
    return rows.cells


def features_of(graph: Graph, name: str, cells: Cells, channels: int) -> Value:
    return Value(graph, graph.add("features", name), (cells.rows.count, channels), cells.rows)


def on_cells(x: Value) -> str:
    """Returns a matrix or a vector, whose rows are cells, as a sparse value."""
    if x.cells is None or x.rank > 2:
        raise Unsupported("it must take a row for each cell of a sparse tensor")
    return x.graph.operand_of("features", x.name) or x.graph.add("with_features", x.cells.first, x.name)


def prune(x: Value, mask: Value) -> Value:
    """Keeps the rows where a mask is set. All that one mask selects lies on the same cells."""
    cells, name = x.cells, on_cells(x)
    keeps = mask.name
    if cells is None or mask.rows is not x.rows or mask.contents is None:
        raise Unsupported("its mask must be computed from features on the same cells")
    kept = cells.derived.get(keeps)
    if kept:
        name = x.graph.add("reindex", name, kept.latest)
    else:
        name = x.graph.add("prune", name, keeps)
        kept = cells.derived[keeps] = new_cells(x.graph, name, cells.coords[mask.contents], cells.stride)
        kept.fitted = cells.fitted
    return features_of(x.graph, name, kept, x.stored_shape[1]).reshape((kept.rows.count, *x.shape[1:]))


def pool_all(x: Value, reduction: str) -> Value:
    """Reduces all the rows to one. That is global pooling if there is one cloud, and the graph takes no more."""
    name = on_cells(x)
    if x.cells and x.cells.coords[:, 0].any():
        raise Unsupported("it mixes the clouds of a batch: give an example of one cloud")
    return Value(x.graph, x.graph.add("global_pool", name, reduction=reduction, batches=1), (1, x.stored_shape[1]))
