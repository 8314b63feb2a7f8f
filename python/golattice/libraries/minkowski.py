"""MinkowskiEngine 0.5."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch

from .. import sparse
from ..errors import Unsupported
from ..sparse import Kernel, Layout, Sparse, Step, triple
from ..values import Cells, Value, cat, combine
from .base import Hook, Library, is_instance

_MODULE = "MinkowskiEngine"
_INSTANCE_NORM_EPS = 1e-8


def _layers(names: str) -> str:
    return " ".join(f"Minkowski{name}.forward" for name in names.split())


class Minkowski(Library):
    package = _MODULE
    container = (_MODULE, "SparseTensor")

    @cached_property
    def _known(self) -> dict[object, tuple[Sparse, object]]:
        """A tensor on each coordinate map, and the manager, which is kept so that its id stays its own."""
        return {}

    @cached_property
    def _copies(self) -> dict[object, Any]:
        """The copy of the first tensor of the example on each coordinate map, and beside it that tensor."""
        return {}

    @staticmethod
    def parts(x: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return x.F, x.C

    def layout(self, x: Any) -> Layout:
        return Layout(batch=0, scaled=True)

    def stride(self, x: Any) -> tuple[int, ...]:
        return tuple(x.tensor_stride)

    def copy(self, x: Any, features: torch.Tensor, coords: torch.Tensor) -> Any:
        if _key(x) in self._copies:
            _, first = self._copies[_key(x)]
            return type(x)(features, coordinate_map_key=first.coordinate_map_key, coordinate_manager=first.coordinate_manager)
        managers = [copy.coordinate_manager for own, copy in self._copies.values() if own.coordinate_manager is x.coordinate_manager]
        copy = type(x)(features, coordinates=coords, tensor_stride=x.tensor_stride, coordinate_manager=next(iter(managers), None))
        self._copies[_key(x)] = x, copy
        return copy

    def copy_other(self, thing: Any) -> object:
        if is_instance(thing, _MODULE, "TensorField"):
            raise Unsupported("the example has a TensorField: a model takes voxels, so export the network that takes field.sparse()")
        if not is_instance(thing, _MODULE, "CoordinateMapKey") or not self._copies:
            return thing
        own, copy = next(iter(self._copies.values()))
        if thing == own.coordinate_map_key:
            return copy.coordinate_map_key
        return copy.coordinate_manager.insert_and_map(own.coordinate_manager.get_coordinates(thing), *thing.get_key())[0]

    @contextlib.contextmanager
    def settings(self) -> Iterator[None]:
        """A shared coordinate manager would bring the maps of other clouds."""
        library = sys.modules[_MODULE]
        if not hasattr(library, "sparse_tensor_operation_mode"):
            yield
            return
        mode = library.sparse_tensor_operation_mode()
        library.set_sparse_tensor_operation_mode(type(mode).SEPARATE_COORDINATE_MANAGER)
        try:
            yield
        finally:
            library.set_sparse_tensor_operation_mode(mode)

    def hooks(self) -> list[Hook]:
        def hook(names: str, record: Callable[..., None], *first: object) -> Hook:
            return Hook(_MODULE, _layers(names), partial(record, *first))

        operators = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}
        return [
            Hook(_MODULE, "SparseTensor.__init__", self._construct, when=_is_from_coordinates),
            Hook(_MODULE, "SparseTensor.C SparseTensor.coordinates", self._coordinates),
            Hook(_MODULE, "SparseTensor.dense", self._dense),
            Hook(_MODULE, "SparseTensor.slice SparseTensor.cat_slice SparseTensor.interpolate TensorField.__init__", _refuse_field),
            *(Hook(_MODULE, f"SparseTensor.__{name}__", partial(self._join, f), when=_on_two_maps) for name, f in operators.items()),
            hook("Convolution ConvolutionTranspose GenerativeConvolutionTranspose", self._convolve),
            hook("ChannelwiseConvolution", self._convolve_channels),
            hook("AvgPooling SumPooling MaxPooling PoolingTranspose", self._pool),
            hook("GlobalPooling GlobalSumPooling GlobalAvgPooling GlobalMaxPooling", self._global_pool),
            hook("BroadcastAddition BroadcastMultiplication Broadcast BroadcastConcatenation", self._broadcast),
            hook("InstanceNorm", self._instance_norm),
            hook("Pruning", self._prune),
            hook("Union", self._union),
        ]

    def add_input(self, name: str, x: Any) -> Sparse:
        known = self._cells(x)
        added = self.inputs.add_sparse(name, x.F, x.C, self.layout(x), self.stride(x), like=known)
        self._known.setdefault(_key(x), (added, x.coordinate_manager))
        return added

    def _cells(self, x: Any) -> Cells | None:
        known = self._known.get(_key(x))
        return known[0].cells if known else None

    def operand(self, x: Any) -> Sparse:
        features = self.recorder.value(x.F, "features").check()
        if features.cells is None or features.cells is not self._cells(x):
            raise Unsupported("its features are not on the cells of its coordinate map")
        return replace(self._known[_key(x)][0], features=features)

    def bind(self, y: Any, result: Sparse) -> None:
        self._known.setdefault(_key(y), (result, y.coordinate_manager))
        self.recorder.bind(y.F, result.features)

    def _construct(self, _result: None, x: Any, features: torch.Tensor, coordinates: torch.Tensor, *_args: Any, **_kwargs: Any) -> None:
        given = self.inputs.sparse(features, coordinates, self.layout(x), self.stride(x))
        if given.cells.stride != given.layout.to_xyz(self.stride(x)):
            raise Unsupported("its tensor_stride is not that of its coordinates")
        self.bind(x, given.in_order_of(x.C))

    def _coordinates(self, coords: torch.Tensor, x: Any) -> None:
        if not self.owns(x) or _key(x) not in self._known:
            raise Unsupported("these coordinates could not be recorded")
        if self.recorder.find(coords) is None:
            self.recorder.bind(coords, self._known[_key(x)][0].coords(coords))

    def _dense(self, result: Any, x: Any, shape: Any = None, min_coordinate: Any = None, contract_stride: bool = True) -> None:
        corner = torch.as_tensor(0 if min_coordinate is None else min_coordinate)
        if shape is None or not contract_stride or corner.any() or self.recorder.find(corner):
            raise Unsupported("it needs a fixed shape that starts at 0, and contract_stride")
        self.recorder.bind(result[0], self.operand(x).volume(shape[2:], len(result[0])))

    def _step(self, x: Sparse, kernel: Kernel, y: Any, *, upwards: bool, expands: bool = False) -> Step:
        """MinkowskiEngine goes onto a coordinate map that has the right stride, and makes one only if it has none."""
        onto = self._cells(y)
        if upwards:
            return Step("transposed" if onto else "generative", kernel, onto)
        if onto is x.cells and kernel.is_odd:
            return Step("submanifold", kernel)
        if onto is None and expands and not kernel.is_odd:
            raise Unsupported("expand_coordinates needs an odd kernel")
        if onto is None and not expands and kernel != kernel.blocks():
            onto = x.reach(Step("strided", kernel.blocks()), y.C)
        return Step("strided", kernel, onto)

    def _check_target(self, coordinates: object, y: Any) -> None:
        if coordinates is not None and self._cells(y) is None:
            raise Unsupported("the coordinates that it is given must be those of a sparse tensor of the model")

    def _convolve(self, y: Any, layer: Any, input: Any, coordinates: Any = None) -> None:
        if layer.kernel.dim() == 2:  # it is pointwise, and can follow global pooling
            self.recorder.bind(y.F, self.recorder.value(input.F, "features").linear(layer.kernel, layer.bias))
            return
        self._check_target(coordinates, y)
        x, generator = self.operand(input), layer.kernel_generator
        step = self._step(x, _kernel(generator), y, upwards=layer.is_transpose, expands=generator.expand_coordinates)
        self.bind(y, x.convolve(step, _weight(generator, layer.kernel), layer.bias, y.C))

    def _convolve_channels(self, y: Any, layer: Any, input: Any, coords: Any = None) -> None:
        x, generator = self.operand(input), layer.kernel_generator
        step = self._step(x, _kernel(generator), y, upwards=False)
        self.bind(y, x.convolve(step, _weight(generator, layer.kernel[:, None]), layer.bias, y.C, groups=layer.in_channels))

    def _pool(self, y: Any, layer: Any, input: Any, coordinates: Any = None) -> None:
        self._check_target(coordinates, y)
        x, kernel = self.operand(input), _kernel(layer.kernel_generator)
        if _region(layer.kernel_generator) != "HYPER_CUBE":
            raise Unsupported("only a pool over a whole cube is supported")
        upwards = _is(layer, "PoolingTranspose")
        if kernel.size == kernel.stride and not (upwards and self._cells(y) is None):
            kernel = kernel.blocks()  # it is not centred then, even if it is odd
        step = self._step(x, kernel, y, upwards=upwards)
        if step.kind == "submanifold":
            step = Step("strided", kernel, x.cells)
        reduction = "max" if _is(layer, "MaxPooling") else "mean" if _is(layer, "AvgPooling") else "sum"
        covers = all(k - p >= s and (d == 1 or s == 1) for k, s, p, d in zip(kernel.size, kernel.stride, kernel.padding, kernel.dilation))
        if reduction == "max" and (coordinates is not None or not covers):
            raise Unsupported("a window can be empty, and MinkowskiEngine then gives the least float32")
        self.bind(y, x.pool(step, reduction, y.C))

    def _global_pool(self, y: Any, layer: Any, input: Any, coordinates: Any = None) -> None:
        mode = f"{getattr(layer, 'pooling_mode', '')} {type(layer).__name__}".lower()
        reduction = "max" if "max" in mode else "sum" if "sum" in mode else "mean"
        if y.C[:, 0].tolist() != list(range(len(y.C))):
            raise Unsupported("MinkowskiEngine has put the clouds of the batch in another order: give an example of one cloud, number 0")
        self.recorder.bind(y.F, self.operand(input).pool_batches(reduction, len(y.F)))

    def _broadcast(self, y: Any, layer: Any, input: Any, input_glob: Any) -> None:
        x = self.operand(input)
        features: Value = x.broadcast(self.recorder.value(input_glob.F, "global features"))
        if _is(layer, "BroadcastConcatenation"):
            features = cat([x.features, features], 1)
        elif _is(layer, "BroadcastAddition") or _is(layer, "BroadcastMultiplication"):
            features = combine("add" if _is(layer, "BroadcastAddition") else "mul", x.features, features)
        self.bind(y, replace(x, features=features))

    def _instance_norm(self, y: Any, layer: Any, input: Any) -> None:
        self.bind(y, self.operand(input).group_norm(y.F.shape[1], layer.weight, layer.bias, _INSTANCE_NORM_EPS))

    def _prune(self, y: Any, _layer: Any, input: Any, mask: torch.Tensor) -> None:
        x = self.operand(input)
        kept = sparse.prune(x.features, self.recorder.value(mask, "its mask"))
        assert kept.cells is not None
        self.bind(y, Sparse(kept, kept.cells, x.layout).in_order_of(y.C))

    def _join(self, function: str, y: Any, left: Any, right: Any) -> None:
        self.bind(y, self.operand(left).join(function, self.operand(right), y.C))

    def _union(self, y: Any, _layer: Any, *inputs: Any) -> None:
        total, *others = map(self.operand, inputs)
        for other in others:
            total = total.join("add", other, y.C)
        self.bind(y, total)


def _key(x: Any) -> object:
    stride, name = x.coordinate_map_key.get_key()
    return id(x.coordinate_manager), tuple(stride), name


def _is(layer: object, name: str) -> bool:
    return is_instance(layer, _MODULE, "Minkowski" + name)


def _is_from_coordinates(_x: Any, features: Any, coordinates: Any = None, *_args: Any, **_kwargs: Any) -> bool:
    return coordinates is not None


def _on_two_maps(left: Any, right: Any) -> bool:
    return Minkowski.owns(left) and Minkowski.owns(right) and _key(left) != _key(right)


def _refuse_field(*_args: Any, **_kwargs: Any) -> None:
    raise Unsupported("a TensorField is not supported: latticebench voxelizes the points, and gives each the row of its voxel")


def _region(generator: Any) -> str:
    return str(getattr(generator, "region_type", "HYPER_CUBE")).rpartition(".")[2]


def _kernel(generator: Any) -> Kernel:
    """An odd axis is centred, and an even one starts at 0."""
    size, dilation = triple(generator.kernel_size), triple(generator.kernel_dilation)
    padding = tuple(d * (k // 2) if k % 2 else 0 for k, d in zip(size, dilation))
    return Kernel(size, triple(generator.kernel_stride), padding, dilation)


def _weight(generator: Any, weight: torch.Tensor) -> torch.Tensor:
    size = triple(generator.kernel_size)
    if _region(generator) == "HYPER_CUBE":  # the first axis is the fastest
        return weight.reshape(*size[::-1], *weight.shape[1:]).permute(2, 1, 0, 3, 4)
    if _region(generator) != "HYPER_CROSS":
        raise Unsupported(f"a kernel of the region type {_region(generator)} is not supported")
    # The centre comes first. Then each axis goes from there to its end, and from its start back to there.
    centre = [k // 2 for k in size]
    places = [centre] + [[*centre[:axis], (centre[axis] + n) % k, *centre[axis + 1 :]] for axis, k in enumerate(size) for n in range(1, k)]
    cube = weight.new_zeros(*size, *weight.shape[1:])
    for place, matrix in zip(places, weight):
        cube[tuple(place)] = matrix
    return cube
