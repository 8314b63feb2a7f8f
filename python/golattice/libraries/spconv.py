"""spconv 2."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch

from .. import marks
from ..counts import Count
from ..errors import Unsupported
from ..sparse import NO_LIMIT, Kernel, Layout, Sparse, Step, triple
from ..values import Cells, Value
from .base import Hook, Library, patched

_MODULE = "spconv.pytorch"
_CONVOLUTIONS = " ".join(f"{name}.forward" for name in ["SubMConv3d", "SparseConv3d", "SparseConvTranspose3d", "SparseInverseConv3d"])


@dataclass(frozen=True)
class _Map:
    """What is stored under an indice_key."""

    stored: object  # spconv's own
    layer: Any  # that made it
    step: Step
    before: Cells
    after: Cells


class Spconv(Library):
    package = "spconv"
    container = (_MODULE, "SparseConvTensor")

    @cached_property
    def _maps(self) -> dict[int, _Map]:
        return {}

    @staticmethod
    def parts(x: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return x.features, x.indices

    def layout(self, x: Any) -> Layout:
        return Layout(batch=0, scaled=False)

    def stride(self, x: Any) -> tuple[int, ...]:
        return (1, 1, 1)

    def copy(self, x: Any, features: torch.Tensor, coords: torch.Tensor) -> Any:
        return type(x)(features, coords, x.spatial_shape, x.batch_size)

    def hooks(self) -> list[Hook]:
        return [
            Hook(_MODULE, "SparseConvTensor.__init__", self._construct, when=self._has_fitted_shape),
            Hook(_MODULE, "SparseConvTensor.dense", self._dense),
            Hook(_MODULE, _CONVOLUTIONS, self._convolve, during=_runnable),
            Hook(_MODULE, "SparseMaxPool3d.forward", self._max_pool, during=_runnable),
            Hook(_MODULE, "SparseAvgPool3d.forward", self._mean_pool),
            Hook(_MODULE, "SparseGlobalMaxPool.forward", self._global_pool),
            Hook(_MODULE + ".functional", "sparse_add sparse_add_hash_based", self._add),
        ]

    def operand(self, x: Any) -> Sparse:
        operand = super().operand(x)
        cells, size = operand.cells, operand.layout.to_xyz([int(n) for n in x.spatial_shape])
        if cells.is_input and ((cells.coords[:, 1:] < 0) | (cells.coords[:, 1:] >= torch.tensor(size))).any():
            raise Unsupported(f"the example has cells outside its spatial_shape, {list(x.spatial_shape)}")
        if cells.is_input and cells.size is None and _slack(operand, x) is None:
            cells.size = size
        return operand

    def _has_fitted_shape(self, _x: Any, features: Any, indices: Any, spatial_shape: Any, *_args: Any, **_kwargs: Any) -> bool:
        sizes = [spatial_shape] if isinstance(spatial_shape, torch.Tensor) else spatial_shape
        return any(isinstance(n, Count) or (isinstance(n, torch.Tensor) and self.recorder.find(n)) for n in sizes)

    def _construct(self, _result: None, x: Any, features: Any, indices: Any, spatial_shape: Any, *_args: Any, **_kwargs: Any) -> None:
        """Notes a spatial_shape that the forward has fitted to the cloud."""
        operand = super().operand(x)
        if isinstance(spatial_shape, torch.Tensor):
            their_marks = self.recorder.value(spatial_shape, "sizes").marks
            size_marks = [None] * 3 if their_marks is None else their_marks.tolist()
        else:
            size_marks = [self._mark(n) for n in spatial_shape]
        slack = []
        for column, mark in zip(operand.cells.columns[1:], operand.layout.to_xyz(size_marks)):
            of, added = (mark and marks.above_greatest(mark)) or (None, 0)
            slack.append(added - 1 if of == column else -math.inf)
        x.spatial_shape = [int(n) for n in x.spatial_shape]
        operand.cells.fitted = operand.layout.to_xyz(x.spatial_shape), tuple(slack)

    def _mark(self, size: object) -> int | None:
        value = self.recorder.find(size) if isinstance(size, torch.Tensor) else None
        return int(value.marks) if value and value.marks is not None else getattr(size, "mark", None)

    def _dense(self, result: torch.Tensor, x: Any, channels_first: bool = True) -> None:
        operand = self.operand(x)
        if _slack(operand, x) is not None:
            raise Unsupported("its size depends on the cloud: give the tensor a fixed spatial_shape")
        volume = operand.volume(x.spatial_shape, len(result))
        self.recorder.bind(result, volume if channels_first else volume.permute([0, 2, 3, 4, 1]))

    def _convolve(self, y: Any, layer: Any, input: Any, add_input: Any = None) -> None:
        x = self.operand(input)
        if getattr(layer, "conv1x1", False):
            # spconv reads these weights as (Cin,Cout), whatever their shape. It stores no map for them.
            weight = layer.weight.reshape(layer.in_channels, layer.out_channels)
            self.bind(y, replace(x, features=x.features.linear(weight, layer.bias)))
            return
        weight = _weight(layer)
        stored = self._stored_map(layer, input)
        if layer.inverse:
            if stored is None or stored.after is not x.cells or stored.step.kernel.volume != len(weight):
                raise Unsupported(f"its input and its kernel are not those of the layer with the indice_key {layer.indice_key!r}")
            step = Step("strided" if stored.step.kind == "generative" else "transposed", stored.step.kernel, onto=stored.before)
        elif stored is not None:
            if stored.before is not x.cells or stored.step.kind != "submanifold":
                raise Unsupported(f"the indice_key {layer.indice_key!r} was made for other cells")
            step = stored.step
            if step.kernel.volume != len(weight):
                weight = _as_placed(weight, layer, stored, input)
        else:
            step = self._step(layer, x, input, y)
        result = x.convolve(step, weight.reshape(*step.kernel.size, *weight.shape[1:]), layer.bias, y.indices)
        features = _activate(layer, result.features)
        if add_input is not None:
            features = _activate(layer, features + self.recorder.value(add_input.features, "added features"))
        self._finish(y, layer, input, x, step, replace(result, features=features))

    def _max_pool(self, y: Any, layer: Any, input: Any) -> None:
        x = self.operand(input)
        step = self._step(layer, x, input, y)
        result = x.pool(step, "max", y.indices)
        if getattr(getattr(layer, "algo", None), "name", "Native") == "Native":  # its maximum starts from 0
            result = replace(result, features=result.features.activate("relu"))
        self._finish(y, layer, input, x, step, result)

    def _mean_pool(self, y: Any, layer: Any, input: Any) -> None:
        x = self.operand(input)
        step = self._step(layer, x, input, y)
        self._finish(y, layer, input, x, step, x.pool(step, "mean", y.indices))

    def _global_pool(self, result: torch.Tensor, layer: Any, input: Any) -> None:
        if result.dim() != 2:
            raise Unsupported("spconv's global mean returns only the first channel")
        self.recorder.bind(result, self.operand(input).pool_batches("mean" if getattr(layer, "is_mean", False) else "max", len(result)))

    def _add(self, y: Any, *terms: Any) -> None:
        total, *others = map(self.operand, terms)
        fitted = total.cells.fitted
        for other in others:
            total = total.join("add", other, y.indices)
        total.cells.fitted = fitted and (fitted[0], (-math.inf,) * 3)
        self.bind(y, total)

    def _stored_map(self, layer: Any, input: Any) -> _Map | None:
        stored = input.indice_dict.get(layer.indice_key)
        if stored is not None and id(stored) not in self._maps:
            raise Unsupported(f"the layer that made the indice_key {layer.indice_key!r} could not be recorded")
        return self._maps.get(id(stored))

    def _step(self, layer: Any, x: Sparse, input: Any, y: Any) -> Step:
        kernel = _kernel(layer)
        if getattr(layer, "subm", False):
            return Step("submanifold", Kernel(kernel.size, dilation=kernel.dilation).centred())
        upwards, slack = getattr(layer, "transposed", False), _slack(x, input)
        if slack is None:
            return (
                Step("generative", kernel, limit=tuple(y.spatial_shape))
                if upwards
                else Step("strided", kernel, limit=kernel.limit(input.spatial_shape))
            )
        if upwards or min(_slack_after(slack, kernel.to_xyz(x.layout))) < 0:
            raise Unsupported(
                "it drops cells at the end of a spatial_shape that is computed from the cloud: "
                "use a fixed one, or add a wider margin to the greatest coordinate"
            )
        return Step("strided", kernel, limit=(NO_LIMIT,) * 3 if kernel.reaches_below_zero() else None)

    def _finish(self, y: Any, layer: Any, input: Any, x: Sparse, step: Step, result: Sparse) -> None:
        slack = _slack(x, input)
        if slack is not None and step.kind == "strided" and step.onto is None:
            result.cells.fitted = x.layout.to_xyz(list(y.spatial_shape)), _slack_after(slack, step.kernel.to_xyz(x.layout))
        stored = y.indice_dict.get(getattr(layer, "indice_key", None))
        if stored is not None:
            self._maps.setdefault(id(stored), _Map(stored, layer, step, x.cells, result.cells))
        self.bind(y, result)


@contextlib.contextmanager
def _runnable(layer: Any, input: Any, *_args: Any, **_kwargs: Any) -> Iterator[None]:
    """On a CPU, spconv adds a bias only in training mode, and its threads race."""
    if input.features.is_cuda:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with patched(layer, "training", True):
            yield
    finally:
        torch.set_num_threads(threads)


def _kernel(layer: Any) -> Kernel:
    return Kernel(*map(triple, (layer.kernel_size, layer.stride, layer.padding, layer.dilation)))


def _slack(x: Sparse, tensor: Any) -> tuple[float, ...] | None:
    """The empty cells that a spatial_shape is known to leave on each axis, if it is fitted to the cloud."""
    fitted = x.cells.fitted
    return fitted[1] if fitted and fitted[0] == x.layout.to_xyz(list(tensor.spatial_shape)) else None


def _slack_after(slack: Sequence[float], kernel: Kernel) -> tuple[float, ...]:
    return tuple(max(n + p - span, -1) // s for n, p, span, s in zip(slack, kernel.padding, kernel.spans, kernel.stride))


def _weight_axes(layer: Any) -> list[int]:
    """Where the three axes of the kernel, Cin and Cout are in a layer's weights."""
    sizes = (*triple(layer.kernel_size), layer.in_channels, layer.out_channels)
    current, native, oldest = [1, 2, 3, 4, 0], [0, 1, 2, 4, 3], [0, 1, 2, 3, 4]
    before_2_2 = getattr(sys.modules["spconv"], "__version__", "").startswith(("2.0.", "2.1."))
    is_native = getattr(getattr(layer, "algo", None), "name", "") == "Native"
    for axes in [native, oldest, current] if before_2_2 and is_native else [current, native, oldest]:
        if layer.weight.dim() == 5 and tuple(layer.weight.shape[axis] for axis in axes) == sizes:
            return axes
    raise Unsupported(f"its weights have the shape {tuple(layer.weight.shape)}, which is no layout of spconv's")


def _weight(layer: Any) -> torch.Tensor:
    """Returns (positions,Cin,Cout)."""
    if layer.weight.is_quantized:
        raise Unsupported("it is quantized: export the float model, and use latticebench quantize")
    weight: torch.Tensor = layer.weight.permute(_weight_axes(layer)).flatten(0, 2)
    return weight


def _as_placed(weight: torch.Tensor, layer: Any, stored: _Map, input: Any) -> torch.Tensor:
    """Returns the weights at each position of a map that was made for a kernel of another volume.

    spconv before 2.1.17 allows that, and which weights it then uses depends on its version and its algorithm. So it is
    asked: the layer runs on a block of cells with a 1 in the middle, and with each position's number for its weight.
    """
    kernel, device = stored.step.kernel, input.features.device
    block = torch.cartesian_prod(*(torch.arange(k) * d for k, d in zip(kernel.size, kernel.dilation)))
    indices = torch.nn.functional.pad(block, (1, 0)).int().to(device)
    numbers = torch.zeros(weight.shape, dtype=weight.dtype, device=device)
    numbers[:, 0, 0] = torch.arange(1, len(weight) + 1)
    axes = _weight_axes(layer)
    numbered = numbers.reshape(*triple(layer.kernel_size), *weight.shape[1:]).permute([axes.index(axis) for axis in range(5)])
    probe = type(input)(input.features.new_zeros(len(block), stored.layer.in_channels), indices, [span + 1 for span in kernel.spans], 1)
    impulse = input.features.new_zeros(len(block), layer.in_channels)
    impulse[len(block) // 2, 0] = 1
    with _runnable(stored.layer, probe):
        probe = stored.layer(probe).replace_feature(impulse)
    with _runnable(layer, probe), patched(layer, "bias", None), patched(layer, "weight", torch.nn.Parameter(numbered.contiguous())):
        # A cell sees the middle at the position opposite to its own.
        used = layer(probe).features[:, 0].flip(0).round().long()
    return torch.cat([torch.zeros_like(weight[:1]), weight])[used]


def _activate(layer: Any, features: Value) -> Value:
    """Applies the activation that was fused into a layer."""
    kind = getattr(getattr(layer, "act_type", None), "name", "None_")
    if kind == "LeakyReLU":
        return features.activate("leaky_relu", slope=layer.act_alpha)
    if kind not in ("None_", "ReLU", "Sigmoid"):
        raise Unsupported(f"the fused activation {kind} is not supported")
    return features if kind == "None_" else features.activate(kind.lower())
