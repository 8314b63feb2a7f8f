"""The layers of a dense head on a bird's-eye view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Union

import torch

from ..errors import Unsupported
from ..values import Value
from .reductions import reduce
from .table import rule

Pair = Union[int, Sequence[int]]


def _pair(x: Pair) -> list[int]:
    sizes = [x] if isinstance(x, int) else list(x)
    return sizes * 2 if len(sizes) == 1 else sizes


def _kernel(x: Value, size: Pair, stride: Pair, padding: Pair, dilation: Pair = 1) -> dict[str, list[int]]:
    if x.rank != 4:
        raise Unsupported("it must take a batch of images")
    return {"size": _pair(size), "stride": _pair(stride), "padding": _pair(padding), "dilation": _pair(dilation)}


@rule("conv2d")
def conv2d(
    input: Value,
    weight: torch.Tensor,
    bias: torch.Tensor | None = None,
    stride: Pair = 1,
    padding: Pair | str = 0,
    dilation: Pair = 1,
    groups: int = 1,
    *,
    result: torch.Tensor,
) -> Value:
    size = weight.shape[2:]
    if isinstance(padding, str):
        spans = [0 if padding == "valid" else (k - 1) * d for k, d in zip(size, _pair(dilation))]
        if any(span % 2 for span in spans):
            raise Unsupported("padding='same' needs an odd kernel")
        padding = [span // 2 for span in spans]
    kernel = _kernel(input, size, stride, padding, dilation)
    return _convolve(input, weight.flatten(2).permute(2, 1, 0), bias, result.shape, kernel=kernel, groups=groups)


@rule("conv_transpose2d")
def conv_transpose2d(
    input: Value,
    weight: torch.Tensor,
    bias: torch.Tensor | None = None,
    stride: Pair = 1,
    padding: Pair = 0,
    output_padding: Pair = 0,
    groups: int = 1,
    dilation: Pair = 1,
    *,
    result: torch.Tensor,
) -> Value:
    kernel = _kernel(input, weight.shape[2:], stride, padding, dilation)
    by_group = weight.flatten(2).unflatten(0, (groups, -1))
    stored = by_group.permute(3, 1, 0, 2).flatten(2)
    return _convolve(input, stored, bias, result.shape, kernel=kernel, groups=groups, transposed=True, output_padding=_pair(output_padding))


def _convolve(x: Value, weight: torch.Tensor, bias: torch.Tensor | None, shape: Sequence[int], **attributes: Any) -> Value:
    operands = x.graph.weight("weight", weight), x.graph.optional("bias", bias)
    return x.then("conv2d", *operands, to_shape=shape, **attributes)


@rule("pad")
def zero_pad(input: Value, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Value:
    if input.rank != 4 or len(pad) != 4 or mode != "constant" or value or min(pad) < 0:
        raise Unsupported("only images can be padded, and only with zeros")
    left, right, top, bottom = pad
    batches, channels, height, width = input.shape
    above, beside = max(top, bottom), max(left, right)
    shape = (batches, channels, height + 2 * above, width + 2 * beside)
    kernel = _kernel(input, 1, 1, [above, beside])
    padded = _convolve(input, torch.ones(1, 1, channels), None, shape, kernel=kernel, groups=channels)
    return padded.slice(2, above - top, above + height + bottom).slice(3, beside - left, beside + width + right)


@rule("max_pool2d")
def max_pool2d(
    input: Value,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    result: torch.Tensor,
) -> Value:
    if ceil_mode:
        raise Unsupported("ceil_mode is not supported")
    kernel = _kernel(input, kernel_size, stride or kernel_size, padding, dilation)
    return input.then("pool2d", kernel=kernel, reduction="max", to_shape=result.shape)


@rule("avg_pool2d")
def avg_pool2d(
    input: Value,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    result: torch.Tensor,
) -> Value:
    if ceil_mode or divisor_override:
        raise Unsupported("ceil_mode and divisor_override are not supported")
    kernel = _kernel(input, kernel_size, stride or kernel_size, padding)
    return input.then("pool2d", kernel=kernel, reduction="mean", count_padding=count_include_pad, to_shape=result.shape)


def _global_pool(reduction: str, x: Value, output_size: Pair) -> Value:
    if _pair(output_size) != [1, 1]:
        raise Unsupported("only an output of one pixel is supported")
    return reduce(reduction, x, [-2, -1], keepdim=True)


@rule("adaptive_avg_pool2d")
def adaptive_avg_pool2d(input: Value, output_size: Pair) -> Value:
    return _global_pool("mean", input, output_size)


@rule("adaptive_max_pool2d")
def adaptive_max_pool2d(input: Value, output_size: Pair, return_indices: bool = False) -> Value:
    return _global_pool("max", input, output_size)


@rule("interpolate")
def interpolate(
    input: Value, size: Any = None, scale_factor: Any = None, mode: str = "nearest", *, result: torch.Tensor, **_: Any
) -> Value:
    factor = [after // before for after, before in zip(result.shape[2:], input.shape[2:])]
    repeats = input.rank == 4 and all(n * before == after for n, before, after in zip(factor, input.shape[2:], result.shape[2:]))
    is_whole = scale_factor is None or torch.as_tensor(scale_factor).frac().eq(0).all()
    if mode not in ("nearest", "nearest-exact") or not repeats or not is_whole:
        raise Unsupported("only images can be enlarged, and only by repeating each pixel a whole number of times")
    return input.then("upsample2d", factor=factor, to_shape=result.shape)
