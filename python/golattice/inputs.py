"""Makes the graph's inputs of an example."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import torch

from . import marks, sparse
from .errors import Unsupported
from .recorder import Recorder
from .sparse import Layout, Sparse
from .values import Cells, Rows, Value, cat

_MOST_COLUMNS = 5  # of a tensor that may hold coordinates


@dataclass
class Input:
    """An input of the graph, and its contents in the example."""

    name: str
    values: torch.Tensor
    cells: Cells | None = None


@dataclass
class _Plain:
    """A plain tensor of the example. It is an input, or some channels or coordinates of a sparse one."""

    name: str
    contents: torch.Tensor
    value: Value
    columns: list[int] = field(default_factory=list)


class Inputs:
    def __init__(self, recorder: Recorder, axes: tuple[int, ...]) -> None:
        self._recorder = recorder
        self._graph = recorder.graph
        self._axes = axes
        self._sparse: list[Input] = []
        self._plain: list[_Plain] = []
        self._rows: dict[int, Rows] = {}  # of the plain tensors, by their number

    def add_sparse(
        self, name: str, features: torch.Tensor, coords: torch.Tensor, layout: Layout, stride: Sequence[int], like: Cells | None
    ) -> Sparse:
        """Adds a library's sparse tensor. `like` has the cells of an earlier one that it shares them with."""
        if coords.dim() != 2 or coords.shape[1] != 4:
            raise Unsupported(f"{name} has {coords.shape[-1] - 1} spatial dimensions, and only 3 are supported")
        layout = replace(layout, axes=self._axes)
        cells = like or self._new_cells(name, coords, layout, stride, Rows(len(coords), in_order=True))
        self._sparse.append(Input(name, _contents(features), cells))
        on_cells = name if like is None else self._graph.add("reindex", name, like.first)
        x = Sparse(sparse.features_of(self._graph, on_cells, cells, features.shape[1]), cells, layout)
        self._recorder.bind(features, x.features)
        self._recorder.bind(coords, x.coords(coords))
        return x

    def _new_cells(self, name: str, coords: torch.Tensor, layout: Layout, stride: Sequence[int], rows: Rows) -> Cells:
        stride_xyz = tuple(map(Fraction, layout.to_xyz(stride)))
        found = layout.read(coords, stride_xyz)
        repeated = len(found) - len(found.unique(dim=0))
        if repeated or len(found) == 0:
            raise Unsupported(f"of the example's {len(found)} rows, {repeated} repeat a cell: it must be voxelized, and not empty")
        cells = sparse.new_cells(self._graph, name, found, stride_xyz, rows)
        cells.is_input = True
        return cells

    def add_plain(self, name: str, tensor: torch.Tensor, is_offsets: bool) -> Value:
        if tensor.dim() == 0 or tensor.numel() == 0:
            error = self._graph.site.error(f"the input {name} must have rows; to store it as a constant, pass it as a Python number")
            return self._recorder.bind(tensor, self._recorder.refused(tensor, error))
        rows = self._rows.setdefault(len(tensor), Rows(len(tensor), in_order=True))
        # Which of the tensors are inputs is not known yet, and a witness must not make one of another.
        rows.witness = rows.witness or Value(self._graph, self._graph.reserve(), (len(tensor), 1), rows)
        whole = not tensor.is_floating_point() or bool((tensor == tensor.round()).all())
        plain = _Plain(name, _contents(tensor), Value(self._graph, self._graph.reserve(), tuple(tensor.shape), rows))
        if is_offsets:
            plain.value = replace(plain.value, reads=frozenset({marks.BATCHES}))
        elif whole and tensor.dim() <= 2 and tensor[0].numel() <= _MOST_COLUMNS:
            plain.columns = self._graph.columns.new(tensor[0].numel())
            plain.value = replace(plain.value, marks=marks.of_columns(plain.columns, tensor))
            rows.input_columns += plain.columns
        self._plain.append(plain)
        return self._recorder.bind(tensor, plain.value)

    def sparse(self, features: torch.Tensor, coords: torch.Tensor, layout: Layout, stride: Sequence[int] = (1, 1, 1)) -> Sparse:
        """Returns what a library's sparse tensor is. If it is the first on the example's plain coordinates, they become cells."""
        value = self._recorder.value(features, "features").check()
        places = self._recorder.value(coords, "coordinates")
        if places.rank != 2 or places.shape[1] != 4:
            raise Unsupported(f"it has {places.shape[-1] - 1} spatial dimensions, and only 3 are supported")
        columns = [None if places.marks is None else marks.whole_column(places.marks[:, column]) for column in layout.spatial]
        rows = value.rows
        known = rows.cells.columns[1:] if rows and rows.cells else rows.input_columns if rows else []
        spatial = [column for column in columns if column is not None and column in known]
        if rows is None or places.marks is None or len(set(spatial)) < 3:
            places.check()
            raise Unsupported(
                "its coordinates are not those that its features came with. They can be sliced, joined, cast and masked, "
                "but not computed: voxelize and shift the cloud before the model"
            )
        batch = marks.columns_in(places.marks[:, layout.batch])
        if marks.DATA in batch or batch & set(spatial):
            raise Unsupported("its batch column is computed from the data")
        self._graph.columns.of_batches |= batch
        if rows.cells is None:
            layout = replace(layout, axes=tuple(self._axes[sorted(spatial).index(column)] for column in spatial))
            cells = self._new_cells(self._graph.reserve(), coords, layout, stride, rows)
            own_batch = marks.whole_column(places.marks[:, layout.batch])
            cells.columns = [own_batch if own_batch in rows.input_columns else cells.columns[0], *layout.to_xyz(spatial)]
            return Sparse(value, cells, layout)
        layout = replace(layout, axes=tuple(known.index(column) for column in spatial))
        if not torch.equal(layout.read(coords, rows.cells.stride), rows.cells.coords):
            raise Unsupported("its coordinates are not those that its features came with")
        return Sparse(value, rows.cells, layout)

    def finish(self, outputs: list[str]) -> tuple[list[Input], dict[str, str]]:
        """Returns the inputs that the outputs need, and their names by what the nodes call them."""
        needed = self._graph.needed(outputs)
        inputs = [x for x in self._sparse if x.name in needed]
        names = {x.name: x.name for x in inputs}
        for rows in self._rows.values():
            given = [x for x in self._plain if x.value.rows is rows]
            used = [x for x in given if x.value.name in needed]
            assert rows.witness is not None
            is_witnessed = rows.witness.name in needed
            if rows.cells and (used or is_witnessed or rows.cells.first in needed):
                inputs.append(self._gather(rows.cells, used, rows.witness))
                names[rows.cells.first] = inputs[-1].name
                continue
            if is_witnessed:
                used = used or given[:1]
                self._graph.aliases[rows.witness.name] = used[0].value.as_matrix().slice(1, 0, 1).name
            inputs += map(self._dense, used)
            names |= {x.name: x.name for x in used}
        return inputs, names

    def _dense(self, x: _Plain) -> Input:
        name = x.name
        if x.contents.dim() == 1:
            name = self._graph.add("reshape", name, shape=[0, 1])
        self._graph.aliases[x.value.name] = name if x.contents.is_floating_point() else self._graph.add("cast", name, to="float32")
        return Input(x.name, x.contents)

    def _gather(self, cells: Cells, used: list[_Plain], witness: Value) -> Input:
        """Makes one sparse input of plain tensors: the coordinates are its cells, and the others its channels."""
        places = [x for x in used if set(x.columns) & set(cells.columns)]
        channels = [x for x in used if not set(x.columns) & set(cells.columns)]
        contents = [x.contents.float().reshape(cells.rows.count, -1) for x in channels]
        values = torch.cat(contents or [torch.ones(cells.rows.count, 1)], dim=1)
        whole = Sparse(sparse.features_of(self._graph, cells.first, cells, values.shape[1]), cells, Layout(0, scaled=False))
        self._graph.aliases[witness.name] = whole.features.slice(1, 0, 1).name
        start = 0
        for x in channels:
            end = start + math.prod(x.value.shape[1:])
            self._define(x, whole.features.slice(1, start, end))
            start = end
        for x in places:
            self._define(x, self._coordinates(x, whole))
        return Input(channels[0].name if len(channels) == 1 else "cloud", values, cells)

    def _coordinates(self, x: _Plain, whole: Sparse) -> Value:
        cells = whole.cells
        if not set(x.columns) <= set(cells.columns):
            raise self._graph.site.error(f"the input {x.name} holds coordinates and other columns too: pass those apart")
        own = whole.coords(cells.coords) * torch.tensor([1, *map(float, cells.stride)])
        return cat([own.slice(1, place, place + 1) for place in map(cells.columns.index, x.columns)], 1)

    def _define(self, x: _Plain, matrix: Value) -> None:
        self._graph.aliases[x.value.name] = matrix.reshape(x.value.shape).name


def _contents(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().to("cpu", torch.float32 if tensor.is_floating_point() else torch.int64, copy=True)
