"""Runs a forward on a copy of an example, and returns what it did."""

from __future__ import annotations

import contextlib
import inspect
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from . import libraries, outputs, tree
from .arguments import arguments_of, copy_arguments, row_counts
from .errors import ExportError, Locator, Unsupported
from .example import Layers
from .graph import Graph, Node, producer, same_tensor
from .inputs import Input, Inputs
from .libraries.base import Library
from .outputs import Output
from .recorder import Recorder
from .state import undisturbed
from .thinning import Thinning, is_offsets

_GRAPH_VERSION = 1


@dataclass
class Recording:
    graph: Graph
    inputs: list[Input]
    outputs: list[Output]
    layers: Layers
    names: dict[str, str]  # in graph.json, of each input and each result of a node

    def __post_init__(self) -> None:
        self.nodes = self.graph.ordered(x.stored for x in self.outputs)
        # Names that count only what is stored let two recordings be compared.
        self.names |= {node.output: f"%{number}" for number, node in enumerate(self.nodes)}
        operands = {name for node in self.nodes for name in node.inputs}
        self.weights = {name: tensor for name, tensor in self.graph.weights.items() if name in operands}

    def name(self, recorded: str) -> str | None:
        """Returns None for a value that is not stored."""
        name = self.graph.resolve(recorded)
        stored = self.names.get(producer(name))
        return name if name in self.weights else stored and stored + name[len(producer(name)) :]

    def stride(self, x: Input) -> list[int] | None:
        """Upsampling divides a stride, which has to stay whole."""
        scale = [math.lcm(*(stride[axis].denominator for stride in self.graph.strides)) for axis in range(3)]
        return [int(s * n) for s, n in zip(x.cells.stride, scale)] if x.cells else None

    def stored(self, node: Node) -> dict[str, Any]:
        renamed = [name and self.name(name) for name in node.inputs]
        return Node(node.op, renamed, node.attributes, self.names[node.output], node.site).stored()

    def document(self) -> dict[str, Any]:
        def described(x: Input) -> dict[str, Any]:
            dtype = "float32" if x.values.is_floating_point() else "int64"
            return {"name": x.name, "dtype": dtype, "shape": [-1, *x.values.shape[1:]]} | ({"stride": self.stride(x)} if x.cells else {})

        return {
            "version": _GRAPH_VERSION,
            "inputs": [described(x) for x in self.inputs],
            "nodes": [self.stored(node) for node in self.nodes],
            "outputs": [{"name": x.name, "value": self.name(x.stored)} for x in self.outputs],
        }


def record(model: torch.nn.Module, example: object, axes: tuple[int, ...], wanted: Sequence[str] | None) -> Recording:
    """Records the model twice. What differs on a thinner example was computed where the recorder could not see it."""
    arguments = arguments_of(model, example)
    with undisturbed(model):
        recording = _record(model, arguments, axes, wanted, None)
        thinning = Thinning(x.cells.coords for x in recording.inputs if x.cells)
        try:
            again = _record(model, arguments, axes, wanted, thinning)
        except ExportError:
            raise
        except Exception as cause:
            reason = f"the forward fails on a part of the example, so it holds something that fits only this one: {cause!r}"
            raise recording.graph.site.error(reason) from cause
    _check_same(recording, again)
    return recording


def _record(
    model: torch.nn.Module,
    arguments: inspect.BoundArguments,
    axes: tuple[int, ...],
    wanted: Sequence[str] | None,
    thinning: Thinning | None,
) -> Recording:
    layers = Layers()
    locator = Locator(model, ["torch", *(library.package for library in libraries.LIBRARIES)])
    recorder = Recorder(locator, layers.observe)
    inputs = Inputs(recorder, axes)
    present = {library: library(recorder, inputs) for library in libraries.LIBRARIES if library.package in sys.modules}
    with contextlib.ExitStack() as stack:
        for library in present.values():
            stack.enter_context(library.hooked())
        try:
            copied = copy_arguments(dict(arguments.arguments), present, thinning)
            given = _add_inputs(copied, present, inputs)
        except Unsupported as cause:
            raise locator.site("the example").error(str(cause)) from None
        call = inspect.BoundArguments(arguments.signature, copied)
        returned = recorder.run(lambda: model(*call.args, **call.kwargs))

    def operand(x: Any) -> Any:
        return next(library for library in present.values() if library.owns(x)).operand(x)

    chosen = outputs.choose(recorder, returned, {id(leaf) for leaf, value in given if _is_as_given(recorder, leaf, value)}, wanted, operand)
    used, names = inputs.finish([x.stored for x in chosen])
    return Recording(recorder.graph, used, chosen, layers, names)


def _add_inputs(arguments: Any, present: dict[type[Library], Library], inputs: Inputs) -> list[tuple[Any, object]]:
    """Returns each part of the example, with what its tensor is bound to."""
    counts = row_counts(arguments)
    given: list[tuple[Any, object]] = []
    for path, leaf in tree.leaves(arguments).items():
        library, name = libraries.owner(leaf), ".".join(path)
        if library:
            given.append((leaf, present[library].add_input(name, leaf).features.source))
        elif isinstance(leaf, torch.Tensor):
            given.append((leaf, inputs.add_plain(name, leaf, is_offsets(leaf, counts)).source))
        else:
            given.append((leaf, None))
    return given


def _is_as_given(recorder: Recorder, leaf: Any, source: object) -> bool:
    library = libraries.owner(leaf)
    value = recorder.find(library.parts(leaf)[0] if library else leaf)
    return value is None or value.source == source


def _check_same(first: Recording, second: Recording) -> None:
    reason = (
        "it is not the same on a part of the example. So a branch before it, or one of its operands, is random or was "
        "computed from the data outside the recording, and would be frozen as a constant"
    )
    for node, other in zip(first.nodes, second.nodes):
        weights = [name for name in node.inputs if name and name in first.weights]
        if first.stored(node) != second.stored(other) or not all(
            same_tensor(first.weights[name], second.weights[name]) for name in weights
        ):
            raise node.site.error(reason)
    if first.document() != second.document():
        raise first.graph.site.error(reason)
