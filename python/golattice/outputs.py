"""Chooses the graph's outputs among what a forward returned."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from . import libraries, sparse, tree
from .errors import ExportError, Unsupported
from .functions.reductions import Labels
from .recorder import Recorder
from .sparse import Sparse
from .values import OUTSIDE, Value


@dataclass(frozen=True)
class Output:
    name: str
    stored: str  # its name in the graph
    value: Value
    contents: torch.Tensor | None

    @property
    def is_per_point(self) -> bool:
        return self.value.cells is not None and self.value.cells.is_input


def choose(
    recorder: Recorder, returned: object, given: set[int], wanted: Sequence[str] | None, operand: Callable[[Any], Sparse]
) -> list[Output]:
    """Returns the outputs that are wanted, or else all. `given` has the ids of the example's own parts, which are none."""
    found = {_name(path): leaf for path, leaf in tree.leaves(returned).items() if _is_data(leaf) and id(leaf) not in given}
    unknown = [name for name in wanted or [] if name not in found]
    if unknown or not found:
        raise ExportError(f"the forward returns {list(found) or 'no tensor of its own'}" + (f", and not {unknown}" if unknown else ""))
    outputs = []
    for name in wanted or found:
        try:
            outputs.append(_output(recorder, name, found[name], operand))
        except (Unsupported, ExportError) as cause:
            error = cause if isinstance(cause, ExportError) else recorder.locator.site(f"the output {name}").error(str(cause))
            others = f"\nThe output {name} needs that. To leave it out, choose among {list(found)} with outputs=[...]."
            raise ExportError(f"{error}{others if len(found) > 1 else ''}") from None
    return outputs if wanted else _scores_first(outputs)


def _name(path: tree.Path) -> str:
    name = ".".join(path)
    return "output" if not path else f"output_{name}" if path[0].isdigit() else name


def _is_data(leaf: object) -> bool:
    return isinstance(leaf, (torch.Tensor, np.ndarray)) or libraries.owner(leaf) is not None


def _output(recorder: Recorder, name: str, leaf: Any, operand: Callable[[Any], Sparse]) -> Output:
    library = libraries.owner(leaf)
    tensor = library.parts(leaf)[0] if library else leaf
    value = recorder.find(tensor)
    if value is None:
        raise Unsupported(f"it does not depend on the example, or it {OUTSIDE}")
    if library and not (value.rows and value.rows.of_batches):
        operand(leaf)  # checks its coordinates
    recorder.graph.site = recorder.locator.site(f"the output {name}")
    return Output(name, _stored(value, tensor), value, tensor.detach().cpu())


def _stored(value: Value, tensor: torch.Tensor) -> str:
    if value.cells:  # its rows mean nothing without them
        return sparse.on_cells(value.as_matrix())
    if value.rows and value.rank == 1:
        value = value.then("reshape", shape=[-1])
    return value.name if tensor.is_floating_point() else value.then("cast", to="int64").name


def _scores_first(outputs: list[Output]) -> list[Output]:
    """latticebench takes a point's class from the greatest channel of the first output."""
    per_point = [x for x in outputs if x.is_per_point]
    scores = next((x for x in per_point if not x.value.whole), None)
    labels = next((x.value.meaning for x in per_point if isinstance(x.value.meaning, Labels)), None)
    if scores is None and labels:
        scores = Output("scores", sparse.on_cells(labels.scores), labels.scores, None)
    return outputs if scores is None else [scores, *(x for x in outputs if x is not scores)]
