"""Watches a forward as it runs, and adds what it does to a graph."""

from __future__ import annotations

import builtins
import contextlib
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import functions, marks
from .counts import Count
from .errors import ExportError, Locator, Site, Unsupported
from .functions.table import Call, arguments_in, map_arguments
from .graph import Graph
from .values import OUTSIDE, Value

# What a tensor can be asked, whatever it holds.
_PROPERTIES = {
    *("dtype", "device", "layout", "dim", "ndim", "ndimension", "names", "get_device", "element_size", "is_floating_point"),
    *("is_cuda", "is_cpu", "is_sparse", "is_quantized", "is_complex", "is_nested", "is_contiguous", "is_leaf", "is_meta"),
    *(
        "requires_grad",
        "grad",
        "grad_fn",
        "retain_grad",
        "register_hook",
        "setting requires_grad",
        "_version",
        "repr",
        "format",
        "hash",
        "type",
    ),
}
_SIZES = {"shape", "size", "len", "numel", "nelement"}
_LARGEST_EXACT = 1 << 24  # of the integers, in float32


@dataclass(frozen=True)
class _Window:
    """Says of a view that it is `base[index]`."""

    base: weakref.ref[torch.Tensor]
    index: object


@dataclass(frozen=True)
class _Binding:
    tensor: weakref.ref[torch.Tensor]
    version: int  # PyTorch counts the changes in place to a tensor and its views
    value: Value
    window: _Window | None


class Recorder(TorchFunctionMode):
    """Knows the value of each tensor that depends on the example. Any other tensor is a constant."""

    def __init__(self, locator: Locator, observe: Callable[[torch.Tensor, Value], None]) -> None:
        super().__init__()
        self.locator = locator
        self.graph = Graph(locator.site("forward"))
        self._observe = observe
        self._bindings: dict[int, _Binding] = {}
        self._readings: list[tuple[frozenset[int], ExportError]] = []
        self._length: Count | None = None
        self._thread: int | None = None  # that is being watched

    @property
    def watching(self) -> bool:
        return self._thread == threading.get_ident()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        thread, self._thread = self._thread, None
        try:
            yield
        finally:
            self._thread = thread

    def run(self, forward: Callable[[], object]) -> object:
        plain_len = builtins.len

        def counted_len(sized: Any) -> int:
            # The built-in one would make a plain integer of the Count that a tensor gives it.
            self._length = None
            length = plain_len(sized)
            return self._length if self._length is not None and self.watching else length

        builtins.len = counted_len
        self._thread = threading.get_ident()
        try:
            with self:
                outputs = forward()
        finally:
            builtins.len = plain_len
            self._thread = None
        for columns, error in self._readings:
            if not columns <= self.graph.columns.of_batches:
                raise error
        return outputs

    def bind(self, tensor: torch.Tensor, value: Value, window: _Window | None = None) -> Value:
        key = id(tensor)
        whole = value.whole or not tensor.is_floating_point()
        value = replace(value, shape=tuple(tensor.shape), whole=whole, is_mask=tensor.dtype == torch.bool)
        if value.is_mask and value.rank == 1:
            value = replace(value, contents=tensor.to("cpu", copy=True))
        if value.marks is not None:
            value = replace(value, reads=marks.columns_in(value.marks))
        reference = weakref.ref(tensor, lambda _: self._bindings.pop(key, None))
        self._bindings[key] = _Binding(reference, tensor._version, value, window)
        if isinstance(value.source, str):
            if value.rows and value.rows.witness is None:
                value.rows.witness = value
            self._observe(tensor, value)
        return value

    def find(self, tensor: torch.Tensor) -> Value | None:
        """Returns None for a constant."""
        binding = self._bindings.get(id(tensor))
        if binding is None:
            return None
        if binding.version != tensor._version:
            reason = "a tensor was changed in place where that could not be recorded, as through a view of it"
            return self.refused(tensor, self.graph.site.error(reason))
        return binding.value

    def value(self, tensor: torch.Tensor, role: str) -> Value:
        value = self.find(tensor)
        if value is None:
            raise Unsupported(f"the tensor of {role} {OUTSIDE}")
        return value

    def refused(self, tensor: torch.Tensor, error: ExportError) -> Value:
        return Value(self.graph, error, tuple(tensor.shape))

    def read(self, columns: frozenset[int], call: str, cause: ExportError | None = None) -> None:
        """Notes that Python has looked at a number. The graph holds for other clouds only if that counts batches."""
        if not self.watching:
            return
        with self.paused():
            self._read(columns, self.locator.site(call), cause, trusts_library=True)

    def _read(self, columns: frozenset[int], site: Site, cause: ExportError | None, trusts_library: bool) -> None:
        if site.code.startswith("assert") or (trusts_library and site.in_library):
            return
        reason = "Python reads a value that depends on the data, so its control flow or its result would be frozen for this example"
        error = site.error(reason)
        error.__cause__ = cause
        if marks.DATA in columns:
            raise error
        self._readings.append((columns, error))  # which column is the batch may not be known yet

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not self.watching:
            return func(*args, **kwargs)
        with self.paused():
            call = Call.of(func, args, kwargs)
            if not any(map(self._varies, arguments_in(call.operands))):
                return call.run()
            if call.name in _PROPERTIES and not (call.name == "type" and call.has_options):
                return call.run()
            if call.name in _SIZES:
                return self._size(call)
            self.graph.site = self.locator.site(call.label)
            return self._record(call)

    def _varies(self, argument: object) -> bool:
        return isinstance(argument, Count) or id(argument) in self._bindings

    def _size(self, call: Call) -> object:
        """Answers with a Count for each size that depends on the cloud."""
        answer, value = call.run(), self.find(call.args[0])
        if value is None or not value.shape or (value.rows and value.rows.of_batches):
            return answer
        sizes: list[int] = list(value.shape)
        if isinstance(value.source, ExportError):
            for axis in range(1 if value.marks is not None else value.rank):
                sizes[axis] = Count(sizes[axis], self, value.reads, refusal=value.source)
        elif value.rows:
            sizes[0] = Count(sizes[0], self, rows=value.rows)
        if call.name in ("numel", "nelement"):
            return Count(answer, self, rows=value.rows) if value.rows and answer == value.shape[0] else _product(sizes)
        if call.name == "len":
            self._length = sizes[0] if isinstance(sizes[0], Count) else None
            return answer
        return sizes[(*call.args[1:], *call.kwargs.values())[0]] if isinstance(answer, int) else torch.Size(sizes)

    def _record(self, call: Call) -> object:
        # The call may overwrite its operands, so they are looked at first.
        operands = call.with_arguments(map_arguments((call.args, call.kwargs), lambda x: self._operand(x, call)))
        varying = [x for x in arguments_in((operands.args, operands.kwargs)) if isinstance(x, (Value, Count))]
        reads = frozenset[int]().union(*(x.reads for x in varying))
        result = call.run()
        results = [call.args[0]] if call.name == "setitem" else [x for x in arguments_in(result) if isinstance(x, torch.Tensor)]
        if not results:
            return self._leave(call, result, varying, reads)
        try:
            values = functions.express(operands, results)
        except (Unsupported, ExportError) as cause:
            inherited = [x.source for x in varying if isinstance(x, Value) and isinstance(x.source, ExportError)]
            error = cause if isinstance(cause, ExportError) else next(iter(inherited), self.graph.site.error(str(cause)))
            values = [self.refused(tensor, error) for tensor in results]
        moved = functions.follow_marks(call, operands, results)
        for tensor, value, tensor_marks in zip(results, values, moved):
            self._accept(call, tensor, replace(value, reads=value.reads and reads, marks=tensor_marks))
        return result

    def _operand(self, argument: object, call: Call) -> object:
        if not isinstance(argument, torch.Tensor):
            return argument
        return self.find(argument) or (argument.clone() if call.in_place and argument is call.args[0] else argument)

    def _accept(self, call: Call, tensor: torch.Tensor, value: Value) -> None:
        if isinstance(value.source, str) and not tensor.is_floating_point() and bool((tensor.long().abs() > _LARGEST_EXACT).any()):
            value = replace(value, source=self.graph.site.error(f"integers beyond {_LARGEST_EXACT} are not supported"))
        before = self._bindings.get(id(tensor))
        window = before.window if before else None
        if before and window and call.in_place:
            self._write_through(window, before.version, value)
        if call.name == "getitem" and all(x is None or x is Ellipsis or type(x) is int for x in arguments_in(call.args[1])):
            window = _Window(weakref.ref(call.args[0]), call.args[1])
        self.bind(tensor, value, window)

    def _write_through(self, window: _Window, version: int, part: Value) -> None:
        """Carries `x[:, 3] *= 2` over from the view, which had that version, to x."""
        base = window.base()
        binding = self._bindings.get(id(base))
        if base is not None and binding and binding.version == version:
            with contextlib.suppress(Unsupported, ExportError):  # then its version gives it away
                self.bind(base, functions.assign(binding.value, window.index, part))

    def _leave(self, call: Call, result: object, varying: list[Value | Count], reads: frozenset[int]) -> object:
        """Deals with a call that gives Python the contents of a tensor."""
        source = varying[0]
        if call.name in ("item", "tolist") and isinstance(source, Value) and source.whole and marks.DATA not in reads:
            return self._counts(result, None if source.marks is None else source.marks.tolist(), reads)
        cause = source.source if isinstance(source, Value) and isinstance(source.source, ExportError) else None
        self._read(reads, self.graph.site, cause, trusts_library=False)
        return result

    def _counts(self, numbers: Any, their_marks: Any, reads: frozenset[int]) -> object:
        if isinstance(numbers, list):
            return [self._counts(number, their_marks and their_marks[i], reads) for i, number in enumerate(numbers)]
        if type(numbers) is not int:
            self._read(reads, self.graph.site, None, trusts_library=False)
            return numbers
        return Count(numbers, self, marks.columns_in(torch.tensor(their_marks)) if their_marks else reads, mark=their_marks)


def _product(sizes: list[int]) -> int:
    product = 1
    for size in sizes:
        product = product * size
    return product
