"""TorchSparse's ways between points and voxels, as SPVCNN takes them.

Its code hashes coordinates, looks the hashes up, and passes the rows that it finds to a kernel. A graph has no
hashes, so each of those tensors only gets a *meaning*, and the operator is added when the last call is reached.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from .. import marks, sparse
from ..errors import Unsupported
from ..functions.table import rule
from ..sparse import Layout, Sparse
from ..values import Cells, Value, filled
from .base import Hook

if TYPE_CHECKING:
    from ..recorder import Recorder

_FUNCTIONS = "torchsparse.nn.functional"
_ONLY_AS_IN_SPVCNN = "TorchSparse's hashes can be used only to voxelize and to interpolate, as SPVCNN does"
_WEIGHT_EPS = 1e-8  # that calc_ti_weights adds to the sum of a point's weights

_Meaning = TypeVar("_Meaning")


@dataclass(frozen=True)
class _Hashes:
    """Of the (N,4) coordinates of points, or of their neighbours at some offsets."""

    places: Value
    contents: torch.Tensor
    layout: Layout
    offsets: torch.Tensor | None = None

    def grid(self, places: Value | None = None) -> tuple[str, str]:
        """Returns the positions and the batches of the points."""
        positions = (places or self.places).slice(1, self.layout.spatial[0], self.layout.spatial[-1] + 1)
        return positions.name, self.places.slice(1, self.layout.batch, self.layout.batch + 1).as_indices()


@dataclass(frozen=True)
class _Voxels:
    """The hashes of some cells, in their order."""

    cells: Cells
    layout: Layout
    made_from: _Hashes | None = None


@dataclass(frozen=True)
class _Found:
    """The row among the voxels of each point, or of its neighbours."""

    points: _Hashes
    voxels: _Voxels

    @property
    def spacing(self) -> list[int]:
        steps: list[int] = self.voxels.layout.steps(self.voxels.cells.stride)[1:].tolist()
        return steps


@dataclass(frozen=True)
class _Counts:
    found: _Found


@dataclass(frozen=True)
class _Weights:
    """The trilinear weights of the corners around some positions."""

    corners: _Found
    positions: Value


@rule("unique")
def _unique(
    input: Value, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: Any = None, *, result: torch.Tensor
) -> Value:
    """Voxelizes, if it is given the hashes of points."""
    points = input.meaning
    if not isinstance(points, _Hashes) or points.offsets is not None or input.contents is None:
        raise Unsupported("go-lattice has no operator for this function")
    positions, batches = points.grid()
    name = input.graph.add("voxelize", positions, positions, batches, voxel_size=[1, 1, 1])
    coords = points.contents.new_zeros(len(result), 4)
    coords[torch.searchsorted(result, input.contents)] = points.contents
    stride = (Fraction(1),) * 3
    cells = sparse.new_cells(input.graph, name, points.layout.read(coords, stride), stride)
    return replace(input, shape=tuple(result.shape), meaning=_Voxels(cells, points.layout, points))


class Points:
    def __init__(self, recorder: Recorder, layout: Layout) -> None:
        self._recorder = recorder
        self._layout = layout

    def hooks(self) -> list[Hook]:
        return [
            Hook(_FUNCTIONS, "sphash", self._hash),
            Hook(_FUNCTIONS, "sphashquery", self._query),
            Hook(_FUNCTIONS, "spcount", self._count),
            Hook(_FUNCTIONS, "spvoxelize", self._voxelize),
            Hook(_FUNCTIONS, "calc_ti_weights", self._weigh),
            Hook(_FUNCTIONS, "spdevoxelize", self._devoxelize),
        ]

    def _mean(self, tensor: torch.Tensor, meaning: object) -> None:
        value = self._recorder.refused(tensor, self._recorder.graph.site.error(_ONLY_AS_IN_SPVCNN))
        self._recorder.bind(tensor, replace(value, meaning=meaning, contents=tensor.clone()))

    def _meaning(self, tensor: torch.Tensor, kind: type[_Meaning]) -> _Meaning:
        value = self._recorder.value(tensor, "rows")
        if not isinstance(value.meaning, kind):
            value.check()
            raise Unsupported(_ONLY_AS_IN_SPVCNN)
        return value.meaning

    def _hash(self, result: torch.Tensor, coords: torch.Tensor, offsets: torch.Tensor | None = None) -> None:
        places = self._recorder.value(coords, "coordinates").check()
        if offsets is not None and self._recorder.find(offsets):
            raise Unsupported("its offsets must not depend on the input")
        self._mean(result, _Hashes(places, coords.clone(), self._layout, offsets))

    def _query(self, result: torch.Tensor, queries: torch.Tensor, references: torch.Tensor) -> None:
        voxels = self._recorder.value(references, "hashes").meaning
        if not isinstance(voxels, _Voxels):
            voxels = self._voxels(self._meaning(references, _Hashes))
        found = _Found(self._meaning(queries, _Hashes), voxels)
        if voxels.layout.axes != (0, 1, 2):
            raise Unsupported("points can be looked up only among cells whose columns are x, y and z")
        voxels.layout.read(found.points.contents, voxels.cells.stride)  # only corners of cells have their hashes
        self._mean(result, found)

    def _voxels(self, hashes: _Hashes) -> _Voxels:
        cells, their_marks = hashes.places.cells, hashes.places.marks
        if cells is None or their_marks is None or hashes.offsets is not None:
            raise Unsupported(_ONLY_AS_IN_SPVCNN)
        if [marks.whole_column(their_marks[:, column]) for column in self._layout.spatial] != cells.columns[1:]:
            raise Unsupported("points can be looked up only among cells whose columns are x, y and z")
        return _Voxels(cells, self._layout)

    def _count(self, result: torch.Tensor, coords: torch.Tensor, num: int) -> None:
        self._mean(result, _Counts(self._meaning(coords, _Found)))

    def _voxelize(self, result: torch.Tensor, feats: torch.Tensor, coords: torch.Tensor, counts: torch.Tensor) -> None:
        features, found = self._recorder.value(feats, "features").check(), self._meaning(coords, _Found)
        points, cells = found.points, found.voxels.cells
        if self._meaning(counts, _Counts).found is not found or points.offsets is not None or features.rows is not points.places.rows:
            raise Unsupported(_ONLY_AS_IN_SPVCNN)
        graph = features.graph
        rows = graph.add("locate", cells.first, *points.grid(), voxel_size=found.spacing)
        name = graph.add("scatter", features.name, rows, cells.first, reduction="mean")
        means = Sparse(sparse.features_of(graph, name, cells, features.shape[1]), cells, self._layout)
        # The mean of the coordinates that the voxels were made from is the voxels' own.
        are_coordinates = found.voxels.made_from is points and features.whole and torch.equal(feats, points.contents.to(feats))
        self._recorder.bind(result, means.coords(result) if are_coordinates else means.features)

    def _weigh(self, result: torch.Tensor, coords: torch.Tensor, idx_query: torch.Tensor, scale: float = 1) -> None:
        positions, corners = self._recorder.value(coords, "positions").check(), self._meaning(idx_query, _Found)
        points = corners.points
        cube = torch.cartesian_prod(*[torch.tensor([0, int(scale)])] * 3)
        least = (coords[:, :3] / scale).floor() * scale
        if (
            corners.spacing != [scale] * 3
            or positions.rows is not points.places.rows
            or points.offsets is None
            or points.offsets.tolist() != cube.tolist()
            or not torch.equal(least, points.contents[:, self._layout.spatial].to(least))
        ):
            raise Unsupported("it must be given the eight cells around each point")
        self._mean(result, _Weights(corners, positions.slice(1, 0, 3)))

    def _devoxelize(self, result: torch.Tensor, feats: torch.Tensor, coords: torch.Tensor, weights: torch.Tensor) -> None:
        features, corners = self._recorder.value(feats, "features").check(), self._meaning(coords, _Found)
        weighted = self._meaning(weights, _Weights)
        rows = weighted.positions.rows
        if (
            weighted.corners is not corners
            or features.cells is not corners.voxels.cells
            or not coords.shape == weights.shape == (len(result), 8)
        ):
            raise Unsupported(_ONLY_AS_IN_SPVCNN)
        _, batches = corners.points.grid()

        def sample(x: Value) -> Value:
            name = x.graph.add(
                "devoxelize", sparse.on_cells(x), weighted.positions.name, batches, voxel_size=corners.spacing, sampling="linear"
            )
            return Value(x.graph, name, (len(result), x.shape[1]), rows)

        # The weights are shared out among the corners that are present.
        present = sample(filled(features.rows, (features.shape[0], 1), 1))
        self._recorder.bind(result, sample(features) / (present + _WEIGHT_EPS))
