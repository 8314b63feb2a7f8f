"""Linear layers, norms, softmax and embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Optional

import torch

from ..errors import Unsupported
from ..values import Operand, Value, combine
from .reductions import amax, total
from .table import rule

Vector = Optional[torch.Tensor]


@rule("linear")
def linear(input: Value, weight: torch.Tensor, bias: Vector = None) -> Value:
    return input.linear(weight.T, bias)


@rule("matmul mm")
def matmul(input: Value, other: torch.Tensor) -> Value:
    if other.dim() == 1:
        return input.linear(other[:, None]).reshape(input.shape[:-1])
    if other.dim() != 2:
        raise Unsupported("its right operand must be a matrix")
    return input.linear(other)


@rule("addmm")
def addmm(input: Operand, mat1: Value, mat2: torch.Tensor) -> Value:
    return combine("add", matmul(mat1, mat2), input)


@rule("conv1d")
def conv1d(
    input: Value, weight: torch.Tensor, bias: Vector = None, stride: Any = 1, padding: Any = 0, dilation: Any = 1, groups: int = 1
) -> Value:
    if input.rank != 3 or weight.shape[2] != 1 or groups != 1:
        raise Unsupported("only a kernel of size 1 with one group is supported")
    channels_last = [0, 2, 1]
    return linear(input.permute(channels_last), weight[:, :, 0], bias).permute(channels_last)


def _affine(x: Value, weight: Vector, bias: Vector) -> list[str | None]:
    return [x.graph.optional("weight", weight), x.graph.optional("bias", bias)]


@rule("batch_norm")
def batch_norm(
    input: Value,
    running_mean: Vector,
    running_var: Vector,
    weight: Vector = None,
    bias: Vector = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Value:
    if training:
        raise Unsupported("it takes its statistics from the batch, even in eval mode")
    statistics = [input.graph.optional("running_mean", running_mean), input.graph.optional("running_var", running_var)]
    operands = [*statistics, *_affine(input, weight, bias)]
    if input.rank == 2:
        return input.then("batch_norm", *operands, eps=eps)
    image = input if input.rank == 4 else input.reshape([*input.shape[:2], 1, torch.Size(input.shape[2:]).numel()])
    return image.then("batch_norm2d", *operands, eps=eps).reshape(input.shape)


def _row_norm(norm: str, x: Value, normalized_shape: Sequence[int], weight: Vector, bias: Vector, eps: float) -> Value:
    if len(normalized_shape) != 1:
        raise Unsupported("only a norm over the last dimension is supported")
    return x.by_last_axis("row_norm", *_affine(x, weight, bias), norm=norm, eps=eps)


@rule("layer_norm")
def layer_norm(input: Value, normalized_shape: Sequence[int], weight: Vector = None, bias: Vector = None, eps: float = 1e-5) -> Value:
    return _row_norm("layer", input, normalized_shape, weight, bias, eps)


@rule("rms_norm")
def rms_norm(input: Value, normalized_shape: Sequence[int], weight: Vector = None, eps: float | None = None) -> Value:
    return _row_norm("rms", input, normalized_shape, weight, None, torch.finfo(torch.float32).eps if eps is None else eps)


@rule("group_norm")
def group_norm(input: Value, num_groups: int, weight: Vector = None, bias: Vector = None, eps: float = 1e-5) -> Value:
    groups = input.reshape([input.shape[0], num_groups, torch.Size(input.shape[1:]).numel() // num_groups])
    normed = groups.by_last_axis("row_norm", norm="layer", eps=eps).reshape(input.shape)
    by_channel = [-1, *[1] * (input.rank - 2)]
    if weight is not None:
        normed *= weight.reshape(by_channel)
    return normed if bias is None else normed + bias.reshape(by_channel)


@rule("softmax")
def softmax(input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Value:
    order = list(range(input.rank))
    axis = _class_axis(input, dim)
    order[axis], order[-1] = order[-1], order[axis]
    return input.permute(order).by_last_axis("row_norm", norm="softmax").permute(order)


@rule("log_softmax")
def log_softmax(input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Value:
    axis = _class_axis(input, dim)
    shifted = input - amax(input, axis, keepdim=True)
    return shifted - total(shifted.activate("exp"), axis, keepdim=True).activate("log")


def _class_axis(x: Value, dim: int | None) -> int:
    implicit = 0 if x.rank in (1, 3) else 1
    return x.axis(implicit if dim is None else dim)


@rule("embedding")
def embedding(input: Value, weight: torch.Tensor, padding_idx: int | None = None, max_norm: float | None = None, **_training: Any) -> Value:
    if max_norm is not None or input.rank > 2:
        raise Unsupported("only a plain table, and a vector or a matrix of indices, are supported")
    table = input.graph.weight("weight", weight)
    shape = (*input.shape, weight.shape[1])
    rows = input.graph.add("embedding", input.as_indices(), table)
    name = rows if input.rank == 1 else input.graph.add("reshape", rows, shape=[-1, *shape[1:]])
    return Value(input.graph, name, shape, input.rows)
