"""Functions that work element by element. A mask is a value of zeros and ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from ..errors import Unsupported
from ..values import Operand, Value, combine
from .table import rule

COPIES = "clone contiguous detach data cpu cuda requires_grad pin_memory positive pos deepcopy"
CASTS = "to type type_as float double half bfloat16 int long short bool"


@rule(COPIES)
def copy(input: Value, *_args: Any, **_kwargs: Any) -> Value:
    return input


@rule(CASTS)
def cast(input: Value, *_args: Any, result: torch.Tensor, **_kwargs: Any) -> Value:
    if result.dtype == torch.bool:
        return _nonzero(input)
    if result.is_floating_point():
        return copy(input)
    if result.element_size() < 4:
        raise Unsupported(f"{result.dtype} is not supported")
    return copy(input) if input.whole else trunc(input)


@rule("dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout")
def dropout(input: Value, p: float = 0.5, training: bool = True, inplace: bool = False) -> Value:
    if training and p > 0:
        raise Unsupported("it is random even in eval mode: pass training=self.training")
    return copy(input)


@rule("add")
def add(input: Operand, other: Operand, *, alpha: float = 1, result: torch.Tensor) -> Value:
    total = combine("add", input, _times(other, alpha))
    return _nonzero(total) if result.dtype == torch.bool else total


@rule("sub subtract")
def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Value:
    return combine("sub", input, _times(other, alpha))


@rule("rsub")
def rsub(input: Operand, other: Operand) -> Value:
    return combine("sub", other, input)


def _times(x: Operand, factor: float) -> Operand:
    return x if factor == 1 else x * factor


@rule("div truediv divide true_divide")
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None, result: torch.Tensor) -> Value:
    if rounding_mode is not None:
        quotient = combine("div", input, other)
        return quotient.floor() if rounding_mode == "floor" else trunc(quotient)
    if result.is_cuda and isinstance(other, (int, float)) and other != 0:
        # So CUDA does it, and the last bit can decide which voxel a point falls in.
        return combine("mul", input, 1 / other)
    return combine("div", input, other)


@rule("floordiv floor_divide")
def floor_divide(input: Operand, other: Operand) -> Value:
    return combine("div", input, other).floor()


@rule("pow")
def power(input: Value, exponent: float) -> Value:
    exponent = float(exponent)  # it may be a tensor
    if exponent < 0:
        return power(input, -exponent).activate("reciprocal")
    if exponent == 0.5:
        return input.activate("sqrt")
    if exponent == 1:
        return copy(input)
    if exponent in range(2, 9):
        return power(input, exponent - 1) * input
    if exponent.is_integer():
        raise Unsupported(f"the exponent {exponent:g} is not supported")
    return (input.activate("log") * exponent).activate("exp")


@rule("trunc")
def trunc(input: Value) -> Value:
    return input.activate("abs").floor() * (input.above(0) * 2 - 1)


@rule("clamp clip")
def clamp(input: Value, min: Operand | None = None, max: Operand | None = None) -> Value:
    if isinstance(min, (int, float)) and isinstance(max, (int, float)):
        return input.clamp(min, max)
    raised = input if min is None else combine("max", input, min)
    return raised if max is None else combine("min", raised, max)


@rule("hardtanh")
def hardtanh(input: Value, min_val: float = -1, max_val: float = 1, inplace: bool = False) -> Value:
    return input.clamp(min_val, max_val)


@rule("leaky_relu")
def leaky_relu(input: Value, negative_slope: float = 0.01, inplace: bool = False) -> Value:
    return input.activate("leaky_relu", slope=negative_slope)


@rule("prelu")
def prelu(input: Value, weight: torch.Tensor) -> Value:
    if weight.numel() == 1:
        return leaky_relu(input, float(weight))
    slopes = weight.reshape(-1, *[1] * (input.rank - 2))
    return input.activate("relu") + input.clamp(greatest=0) * slopes


@rule("elu")
def elu(input: Value, alpha: float = 1, inplace: bool = False) -> Value:
    return input.activate("elu", slope=alpha)


@rule("celu")
def celu(input: Value, alpha: float = 1, inplace: bool = False) -> Value:
    if alpha <= 0:
        raise Unsupported("alpha must be positive")
    return elu(input / alpha) * alpha


@rule("gelu")
def gelu(input: Value, approximate: str = "none") -> Value:
    return input.activate("gelu_tanh" if approximate == "tanh" else "gelu")


@rule("softplus")
def softplus(input: Value, beta: float = 1, threshold: float = 20) -> Value:
    return input.activate("softplus", beta=beta, threshold=float(threshold))


@rule("where")
def where(condition: Value, input: Operand, other: Operand, *, result: torch.Tensor) -> Value:
    # The two sides are weighted and summed, so both have to be finite.
    if any(not isinstance(x, Value) and not torch.as_tensor(x).isfinite().all() for x in (input, other)):
        raise Unsupported("it selects a value that is not finite")
    return condition * input + _not(condition) * other


@rule("masked_fill")
def masked_fill(input: Operand, mask: Value, value: Operand, *, result: torch.Tensor) -> Value:
    return where(mask, value, input, result=result)


def _not(mask: Value) -> Value:
    return -mask + 1


def _nonzero(x: Value) -> Value:
    return x.activate("abs").above(0)


def _greater(left: Operand, right: Operand) -> Value:
    if isinstance(left, Value) and isinstance(right, (int, float)):
        return left.above(right)
    return combine("sub", left, right).above(0)


def _logical(function: str) -> Callable[..., Value]:
    def build(input: Operand, other: Operand, *, result: torch.Tensor) -> Value:
        if result.dtype != torch.bool:
            raise Unsupported("only masks are supported, and not bits")
        return combine(function, *(_nonzero(x) if isinstance(x, Value) else x != 0 for x in (input, other)))

    return build


@rule("invert logical_not bitwise_not")
def logical_not(input: Value, *, result: torch.Tensor) -> Value:
    if result.dtype != torch.bool:
        raise Unsupported("only masks are supported, and not bits")
    return _not(_nonzero(input))


def _hardsigmoid(x: Value) -> Value:
    return (x + 3).clamp(0, 6) / 6


_OF_ONE: dict[str, Callable[[Value], Value]] = {
    **{
        name: partial(Value.activate, function=name)
        for name in ["relu", "sigmoid", "silu", "tanh", "exp", "log", "sqrt", "reciprocal", "abs", "round"]
    },
    "rsqrt": lambda x: x.activate("inverse_sqrt"),
    "neg negative": lambda x: -x,
    "square": lambda x: x * x,
    "floor": Value.floor,
    "ceil": lambda x: -(-x).floor(),
    "sign": lambda x: x.above(0) - (-x).above(0),
    "log1p": lambda x: (x + 1).activate("log"),
    "log2": lambda x: x.activate("log") / math.log(2),
    "log10": lambda x: x.activate("log") / math.log(10),
    "relu6": lambda x: x.clamp(0, 6),
    "selu": lambda x: elu(x, 1.6732632423543772) * 1.0507009873554805,
    "mish": lambda x: x * softplus(x).activate("tanh"),
    "hardsigmoid": _hardsigmoid,
    "hardswish": lambda x: x * _hardsigmoid(x),
    "softsign": lambda x: x / (x.activate("abs") + 1),
    "log_sigmoid": lambda x: -softplus(-x),
    "tanhshrink": lambda x: x - x.activate("tanh"),
}

_OF_TWO: dict[str, Callable[[Operand, Operand], Value]] = {
    "mul multiply": partial(combine, "mul"),
    "maximum clamp_min": partial(combine, "max"),
    "minimum clamp_max": partial(combine, "min"),
    "gt greater": _greater,
    "lt less": lambda a, b: _greater(b, a),
    "ge greater_equal": lambda a, b: _not(_greater(b, a)),
    "le less_equal": lambda a, b: _not(_greater(a, b)),
    "ne not_equal": lambda a, b: _nonzero(combine("sub", a, b)),
    "eq": lambda a, b: _not(_nonzero(combine("sub", a, b))),
}


def _register() -> None:
    def of_one(function: Callable[[Value], Value]) -> Callable[..., Value]:
        return lambda input, inplace=False: function(input)

    def of_two(function: Callable[[Operand, Operand], Value]) -> Callable[..., Value]:
        return lambda input, other: function(input, other)

    for names, unary in _OF_ONE.items():
        rule(names)(of_one(unary))
    for names, binary in _OF_TWO.items():
        rule(names)(of_two(binary))
    rule("and logical_and bitwise_and")(_logical("min"))
    rule("or logical_or bitwise_or")(_logical("max"))


_register()
