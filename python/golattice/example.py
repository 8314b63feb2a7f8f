"""example.safetensors, which `latticebench verify` replays. docs/graph.md defines it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import save_file

from .errors import Site
from .values import Value

if TYPE_CHECKING:
    from .recording import Recording

FILE = "example.safetensors"

_VERSION = 1
_SAMPLED_ROWS = 16
# How far a result may be from Python's, as a part of the greatest value, by the coarsest type that Python computed in.
_TOLERANCES = {torch.float16: 2e-2, torch.bfloat16: 1e-1}
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Sample:
    """Some rows of a tensor, as a matrix with the last dimension of its value in the graph."""

    value: Value
    site: Site
    count: int  # of all its rows
    rows: torch.Tensor
    values: torch.Tensor
    scale: float


def _matrix(tensor: torch.Tensor, value: Value) -> torch.Tensor:
    return tensor.detach().reshape(-1, value.stored_shape[-1]).float()


def _scale(values: torch.Tensor) -> float:
    return float(values.nan_to_num(0, 0, 0).abs().max()) if values.numel() else 0


class Layers:
    """Keeps a few rows of each value, which are enough to find the first one that differs."""

    def __init__(self) -> None:
        self.samples: dict[str, _Sample] = {}
        self.tolerance = _TOLERANCE

    def observe(self, tensor: torch.Tensor, value: Value) -> None:
        self.tolerance = max(self.tolerance, _TOLERANCES.get(tensor.dtype, 0))
        if value.name in self.samples or value.whole or tensor.numel() == 0:
            return
        matrix = _matrix(tensor, value)
        rows = torch.linspace(0, len(matrix) - 1, _SAMPLED_ROWS, dtype=torch.float64).long().unique()
        self.samples[value.name] = _Sample(value, value.graph.site, len(matrix), rows, matrix[rows].cpu(), _scale(matrix))


def write(recording: Recording, folder: Path) -> None:
    tensors: dict[str, torch.Tensor] = {}
    layers = []
    for x in recording.inputs:
        tensors[f"inputs.{x.name}.values"] = x.values
        if x.cells:
            tensors[f"inputs.{x.name}.cells"] = x.cells.coords
    for y in recording.outputs:
        if y.contents is None:
            continue
        values = y.contents.reshape(len(y.contents), y.contents.shape[1:].numel()).float() if y.value.cells else y.contents
        tensors[f"outputs.{y.name}.values"] = values.float() if values.is_floating_point() else values.long()
        if y.value.cells:
            tensors[f"outputs.{y.name}.cells"] = y.value.cells.coords
    for recorded, sample in recording.layers.samples.items():
        name = recording.name(recording.graph.operand_of("features", recorded) or recorded)
        cells = sample.value.cells
        on = cells and recording.name(cells.first)
        if name is None or f"layers.{name}.values" in tensors or (cells and (on is None or sample.value.rank > 2)):
            continue
        layer: dict[str, Any] = {
            "name": name,
            "module": sample.site.label,
            "call": sample.site.call,
            "rows": sample.count,
            "scale": sample.scale,
        }
        tensors[f"layers.{name}.values"] = sample.values
        if cells:
            layer["on"] = on
            tensors[f"layers.{name}.cells"] = cells.coords[sample.rows]
        else:
            tensors[f"layers.{name}.rows"] = sample.rows
        layers.append(layer)
    metadata = {"version": str(_VERSION), "tolerance": str(recording.layers.tolerance), "layers": json.dumps(layers)}
    save_file({name: tensor.clone(memory_format=torch.contiguous_format) for name, tensor in tensors.items()}, str(folder / FILE), metadata)
