"""The nodes and weights of graph.json, which docs/graph.md defines."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import torch

from .errors import Site
from .marks import Columns


@dataclass
class Node:
    op: str
    inputs: list[str | None]
    attributes: dict[str, Any]
    output: str
    site: Site = field(compare=False)

    def stored(self) -> dict[str, Any]:
        # Of an operator with two results, only one is ever used.
        outputs = {
            "top_k": [self.output, self.output + ".indices"],
            "voxelize": [self.output, self.output + ".rows"],
        }.get(self.op, [self.output])
        attributes = {key: _stored(value) for key, value in self.attributes.items()}
        node = {"op": self.op, "module": self.site.path, "inputs": self.inputs, "attributes": attributes, "outputs": outputs}
        return {key: value for key, value in node.items() if value}


def _stored(attribute: object) -> object:
    if isinstance(attribute, float) and not math.isfinite(attribute):
        return {math.inf: "+Inf", -math.inf: "-Inf"}.get(attribute, "NaN")
    return attribute


def producer(name: str) -> str:
    """The name of the node that makes a value."""
    return name.partition(".")[0] if name.startswith("%") else name


class Graph:
    """Grows as calls are recorded. Only what the outputs need is stored."""

    def __init__(self, site: Site) -> None:
        self.site = site  # of the call that is being recorded
        self.nodes: dict[str, Node] = {}
        self.weights: dict[str, torch.Tensor] = {}
        self.aliases: dict[str, str] = {}  # what each name that was reserved stands for
        self.columns = Columns()
        self.strides: set[tuple[Fraction, ...]] = set()  # of all the cells
        self._count = 0

    def reserve(self) -> str:
        """Returns a new name. Without a node, it needs an alias."""
        self._count += 1
        return f"%{self._count}"

    def add(self, op: str, *inputs: str | None, **attributes: object) -> str:
        operands = list(inputs)
        while operands[-1] is None:
            operands.pop()
        name = self.reserve()
        self.nodes[name] = Node(op, operands, attributes, name, self.site)
        return name

    def weight(self, role: str, tensor: torch.Tensor) -> str:
        """Stores a copy of a tensor under the path of the current module."""
        values = tensor.detach().to("cpu", torch.float32).clone(memory_format=torch.contiguous_format)
        name = stem = f"{self.site.path or self.site.kind}.{role}"
        repeats = 0
        while name in self.weights and not same_tensor(self.weights[name], values):
            repeats += 1
            name = f"{stem}_{repeats}"
        self.weights[name] = values
        return name

    def optional(self, role: str, tensor: torch.Tensor | None) -> str | None:
        """Stores a vector, if there is one."""
        return None if tensor is None else self.weight(role, tensor.flatten())

    def operand_of(self, op: str, name: str) -> str | None:
        """Returns what a value was made from, if that operator made it."""
        node = self.nodes.get(name)
        return node.inputs[0] if node is not None and node.op == op else None

    def resolve(self, name: str) -> str:
        return self.resolve(self.aliases[name]) if name in self.aliases else name

    def ordered(self, outputs: Iterable[str]) -> list[Node]:
        """The nodes that lead to some values, in an order that they can run in."""
        needed = self.needed(outputs)
        first = self.needed(self.aliases.values()) & needed
        return [node for names in (first, needed - first) for name, node in self.nodes.items() if name in names]

    def needed(self, outputs: Iterable[str]) -> set[str]:
        """The names of all the nodes, inputs and weights that lead to some values."""
        found: set[str] = set()
        waiting = list(outputs)
        while waiting:
            name = producer(self.resolve(waiting.pop()))
            if name not in found:
                found.add(name)
                waiting += filter(None, self.nodes[name].inputs if name in self.nodes else [])
        return found


def same_tensor(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.shape == b.shape and bool(torch.isclose(a, b, rtol=0, atol=0, equal_nan=True).all())
