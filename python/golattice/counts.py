"""Python integers that depend on the cloud, such as `len(x)` and `x.shape[0]`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import marks
from .errors import ExportError
from .values import Rows

if TYPE_CHECKING:
    from .recorder import Recorder


class Count(int):
    """An integer that tells the recorder when Python decides something by it, and passes that on to its results."""

    recorder: Recorder
    reads: frozenset[int]
    rows: Rows | None  # if it is their number
    mark: int | None  # if it is a column's greatest value plus something
    refusal: ExportError | None  # if it is a size of a value that cannot be expressed

    def __new__(
        cls,
        number: int,
        recorder: Recorder,
        reads: frozenset[int] = frozenset({marks.DATA}),
        *,
        rows: Rows | None = None,
        mark: int | None = None,
        refusal: ExportError | None = None,
    ) -> Count:
        self = super().__new__(cls, number)
        self.recorder = recorder
        self.reads = reads
        self.rows = rows
        self.mark = mark
        self.refusal = refusal
        return self

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (self.number,)

    @property
    def number(self) -> int:
        return int.__int__(self)

    def __int__(self) -> int:
        self.recorder.read(self.reads, "int()", self.refusal)
        return self.number

    def __float__(self) -> float:
        self.recorder.read(self.reads, "float()", self.refusal)
        return float(self.number)

    def __bool__(self) -> bool:
        return bool(self._compare(operator.ne, 0))

    __hash__ = int.__hash__

    def _compare(self, test: Callable[[Any, Any], Any], other: object) -> Any:
        if not isinstance(other, (int, float)):
            return NotImplemented
        plain = other.number if isinstance(other, Count) else other
        same_rows = isinstance(other, Count) and other.rows is self.rows
        # A guard against an empty cloud is let through: the graph has no need of one.
        is_guard = not isinstance(other, Count) and test(1, plain) == test(2, plain) == test(self.number, plain) and plain <= 1
        if not (self.rows and (same_rows or is_guard)):
            self.recorder.read(self.reads | getattr(other, "reads", frozenset()), "a comparison", self.refusal)
        return test(self.number, plain)

    def _compute(self, function: Callable[[Any, Any], Any], other: object, reflected: bool) -> Any:
        if not isinstance(other, (int, float)):
            return NotImplemented
        plain = other.number if isinstance(other, Count) else other
        result = function(plain, self.number) if reflected else function(self.number, plain)
        reads = self.reads | getattr(other, "reads", frozenset())
        if not isinstance(result, int):
            self.recorder.read(reads, "arithmetic", self.refusal)
            return result
        shifts = function is operator.add or (function is operator.sub and not reflected)
        mark = self.mark + result - self.number if self.mark and shifts and type(other) is int else None
        return Count(result, self.recorder, reads, mark=mark, refusal=self.refusal)


def _define_operators() -> None:
    def comparison(test: Callable[[Any, Any], Any]) -> Callable[[Count, object], Any]:
        return lambda self, other: self._compare(test, other)

    def arithmetic(function: Callable[[Any, Any], Any], reflected: bool) -> Callable[[Count, object], Any]:
        return lambda self, other: self._compute(function, other, reflected)

    for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
        setattr(Count, f"__{name}__", comparison(getattr(operator, name)))
    for name in ["add", "sub", "mul", "floordiv", "truediv", "mod", "pow", "and", "or", "lshift", "rshift"]:
        function = getattr(operator, f"__{name}__")
        setattr(Count, f"__{name}__", arithmetic(function, reflected=False))
        setattr(Count, f"__r{name}__", arithmetic(function, reflected=True))


_define_operators()
