"""TorchSparse 1.4 to 2.1."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import torch

from .. import sparse
from ..errors import Unsupported
from ..sparse import NO_LIMIT, Kernel, Layout, Sparse, Step, triple
from ..values import Cells
from .base import Hook, Library, patched
from .torchsparse_points import Points

_LAYERS = "torchsparse.nn"
_FUNCTIONS = "torchsparse.nn.functional"


@dataclass(frozen=True)
class _Map:
    """A kernel map, which TorchSparse finds again by the tensor's stride and the kernel alone."""

    step: Step
    before: Cells
    after: Cells
    cache: object  # that holds it, and is kept so that its id stays its own


@dataclass(frozen=True)
class _Convolution:
    """The arguments of conv3d, in any version."""

    weight: torch.Tensor
    kernel_size: Any
    bias: torch.Tensor | None = None
    stride: Any = 1
    padding: Any = 0
    dilation: Any = 1
    config: Any = None
    transposed: bool = False
    generative: bool = False


def _version() -> tuple[int, ...]:
    return tuple(int(part[:1]) for part in sys.modules["torchsparse"].__version__.split(".")[:2])


class TorchSparse(Library):
    package = "torchsparse"
    container = ("torchsparse", "SparseTensor")

    @cached_property
    def _maps(self) -> dict[object, _Map]:
        return {}

    @staticmethod
    def parts(x: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return x.feats, x.coords

    def layout(self, x: Any) -> Layout:
        return Layout(batch=0, scaled=False) if _version() >= (2, 1) else Layout(batch=3, scaled=True)

    def stride(self, x: Any) -> tuple[int, ...]:
        return triple(x.stride)

    def copy(self, x: Any, features: torch.Tensor, coords: torch.Tensor) -> Any:
        ranged = {"spatial_range": x.spatial_range} if hasattr(x, "spatial_range") else {}
        return type(x)(features, coords, stride=x.stride, **ranged)

    def settings(self) -> contextlib.AbstractContextManager[object]:
        stack = contextlib.ExitStack()
        stack.enter_context(patched(sys.modules.get("torchsparse.backends"), "allow_tf32", False))
        caches = sys.modules.get("torchsparse.utils.tensor_cache")
        stack.enter_context(patched(caches, "_global_tensor_cache", None))  # it would bring the maps of other clouds
        return stack

    def hooks(self) -> list[Hook]:
        return [
            Hook(_LAYERS, "Conv3d.forward", self._layer),
            Hook(_FUNCTIONS, "conv3d", self._function),
            Hook(_LAYERS, "GroupNorm.forward", self._group_norm),
            Hook(_LAYERS, "GlobalAvgPool.forward", lambda result, _layer, input: self._global_pool("mean", result, input)),
            Hook(_LAYERS, "GlobalMaxPool.forward", lambda result, _layer, input: self._global_pool("max", result, input)),
            Hook(_FUNCTIONS, "global_avg_pool", partial(self._global_pool, "mean")),
            Hook(_FUNCTIONS, "global_max_pool", partial(self._global_pool, "max")),
            Hook(_FUNCTIONS, "spcrop", self._crop),
            Hook("torchsparse", "generative_add", self._add),
            Hook("torchsparse", "SparseTensor.dense", self._dense),
            *Points(self.recorder, self.layout(None)).hooks(),
        ]

    def operand(self, x: Any) -> Sparse:
        operand = super().operand(x)
        if operand.layout.scaled and operand.cells.stride != operand.layout.to_xyz(self.stride(x)):
            raise Unsupported("its stride is not that of its coordinates")
        size = getattr(x, "spatial_range", None)
        if size is not None and any(type(n) is not int for n in size[1:]):
            raise Unsupported("its spatial_range is computed from the cloud: use a fixed one, or none")
        if size is not None and operand.cells.is_input:
            operand.cells.size = operand.cells.size or operand.layout.to_xyz(size[1:])
        return operand

    def _layer(self, y: Any, layer: Any, input: Any) -> None:
        options = {name: getattr(layer, name) for name in ("padding", "generative") if hasattr(layer, name)}
        config = getattr(layer, "_config", None)
        conv = _Convolution(
            layer.kernel, layer.kernel_size, layer.bias, layer.stride, dilation=layer.dilation, config=config, transposed=layer.transposed
        )
        self._convolve(y, input, replace(conv, **options))

    def _function(self, y: Any, input: Any, *args: Any, **kwargs: Any) -> None:
        order = "weight kernel_size bias stride " + (
            "padding dilation config transposed generative" if _version() >= (2, 1) else "dilation transposed"
        )
        given = dict(zip(order.split(), args)) | {name: x for name, x in kwargs.items() if name in order.split()}
        if any(self.recorder.find(x) for x in given.values() if isinstance(x, torch.Tensor)):
            raise Unsupported("its weights must not depend on the input")
        self._convolve(y, input, _Convolution(**given))

    def _convolve(self, y: Any, input: Any, conv: _Convolution) -> None:
        x = self.operand(input)
        kernel = Kernel(triple(conv.kernel_size), triple(conv.stride))  # TorchSparse takes a dilation, and ignores it
        if kernel == Kernel((1, 1, 1)):
            self.bind(y, replace(x, features=x.features.linear(conv.weight.reshape(conv.weight.shape[-2:]), conv.bias)))
            return
        if conv.generative:
            raise Unsupported("generative=True is not supported: it mirrors its kernel, and clamps its cells to the range")
        cache = getattr(input, "_caches", input).kmaps
        key = id(cache), self.stride(y if conv.transposed else input), kernel, triple(conv.dilation)
        cached = self._maps.get(key)
        if (cached and x.cells is not (cached.after if conv.transposed else cached.before)) or (conv.transposed and not cached):
            raise Unsupported("TorchSparse runs it with a kernel map that was made for other cells")
        coords = y.coords
        if cached and conv.transposed:
            step = Step("transposed", cached.step.kernel, onto=cached.before)
        elif cached and kernel.is_strided:
            step = replace(cached.step, onto=cached.after)
            coords = x.layout.write(cached.after)  # before 2.1, the result wrongly has its input's
        else:
            step = cached.step if cached else self._step(x, kernel, conv, input, coords)
        result = x.convolve(step, _weight(conv.weight, kernel.size), conv.bias, coords)
        self._maps.setdefault(key, _Map(step, x.cells, result.cells, cache))
        self.bind(y, result)

    def _step(self, x: Sparse, kernel: Kernel, conv: _Convolution, input: Any, coords: torch.Tensor) -> Step:
        centred = kernel.centred()
        config = _config(conv) if _version() >= (2, 1) else {}
        on_the_fly = config.get("kmap_mode") == "hashmap_on_the_fly"
        if not kernel.is_strided:
            return Step("submanifold", centred) if kernel.is_odd else Step("strided", kernel if on_the_fly else centred, x.cells)
        in_blocks = all(s in (1, k) for s, k in zip(kernel.stride, kernel.size)) or config.get("downsample_mode") == "minkowski"
        if in_blocks and not on_the_fly:
            if _version() == (2, 0) and (x.cells.coords < 0).any():
                raise Unsupported("TorchSparse 2.0 rounds negative coordinates the wrong way: shift the example so that it has none")
            cells = Step("strided", kernel.blocks())
        elif _version() >= (2, 1):
            cells = _clipped(x, replace(kernel, padding=triple(conv.padding)), input.spatial_range)
        else:
            raise Unsupported(
                "before TorchSparse 2.1, its cells depend on the cloud's least coordinates: the stride must be 1 or the kernel's size"
            )
        return cells if on_the_fly or cells.kernel == centred else Step("strided", centred, x.reach(cells, coords))

    def _group_norm(self, y: Any, layer: Any, input: Any) -> None:
        self.bind(y, self.operand(input).group_norm(layer.num_groups, layer.weight, layer.bias, layer.eps))

    def _global_pool(self, reduction: str, result: torch.Tensor, inputs: Any) -> None:
        self.recorder.bind(result, self.operand(inputs).pool_batches(reduction, len(result)))

    def _crop(self, y: Any, input: Any, coords_min: Sequence[int] | None = None, coords_max: Sequence[int] | None = None) -> None:
        x = self.operand(input)
        if not x.layout.scaled or any(type(n) is not int for n in [*(coords_min or []), *(coords_max or [])]):
            raise Unsupported("it needs fixed bounds, and in TorchSparse 2.1 it takes the batch for an axis")

        def in_cells(corner: Sequence[int] | None, default: int) -> list[int]:
            return [-(-n // s) for n, s in zip(x.layout.to_xyz(corner), x.cells.stride)] if corner else [default] * 3

        name = x.graph.add("crop", x.take(), lo=in_cells(coords_min, -NO_LIMIT), hi=in_cells(coords_max, NO_LIMIT))
        self.bind(y, x.result(name, cells=sparse.new_cells(x.graph, name, x.layout.read(y.coords, x.cells.stride), x.cells.stride)))

    def _add(self, y: Any, a: Any, b: Any) -> None:
        self.bind(y, self.operand(a).join("add", self.operand(b), y.coords))

    def _dense(self, result: torch.Tensor, x: Any) -> None:
        self.recorder.bind(result, self.operand(x).volume(x.spatial_range[1:], len(result)).permute([0, 2, 3, 4, 1]))


def _config(conv: _Convolution) -> Any:
    configs = getattr(sys.modules.get(_FUNCTIONS), "conv_config", None)
    return conv.config or (configs and configs.get_global_conv_config()) or {"kmap_mode": "hashmap_on_the_fly"}


def _clipped(x: Sparse, kernel: Kernel, size: Sequence[int] | None) -> Step:
    """Version 2.1 makes the cells of a dense convolution. With no range, its input ends at the greatest cell."""
    if getattr(sys.modules.get("torchsparse.tensor"), "_allow_negative_coordinates", False):
        raise Unsupported("with set_allow_negative_coordinates its cells depend on the cloud's least coordinates")
    drops_below_zero = kernel.reaches_below_zero() or bool((x.cells.coords < 0).any())
    if size is not None:
        return Step("strided", kernel, limit=kernel.size_after(size[1:]) if drops_below_zero else kernel.limit(size[1:]))
    return Step("strided", kernel, limit=(NO_LIMIT,) * 3 if drops_below_zero else None, trim=True)


def _weight(weight: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    """A kernel with an odd number of positions has its first axis fastest, and an even one its last."""
    channels = weight.shape[-2:]
    if weight.numel() // channels.numel() % 2 == 0:
        return weight.reshape(*size, *channels)
    return weight.reshape(*size[::-1], *channels).permute(2, 1, 0, 3, 4)
