"""model.json, which says how latticebench feeds the model a cloud. docs/models.md defines it."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

import torch

from .errors import ExportError
from .inputs import Input
from .recording import Recording

_VERSION = 2
_AXES = "xyz"

Classes = Union[str, Sequence[str], Mapping[str, int]]


class _Usual(str):
    """A default that holds only for a network that it fits."""


USUAL_FEATURES: str = _Usual("x,y,z,intensity")


@dataclass(frozen=True)
class Settings:
    voxel: list[float]
    origin: list[float] | None  # None is each cloud's minimum corner
    point_range: list[float] | None
    features: list[str]
    features_are_usual: bool
    classes: list[dict[str, Any]]
    axes: tuple[int, ...]

    @staticmethod
    def parse(
        voxel_size: float | Sequence[float],
        origin: Sequence[float] | str,
        point_range: Sequence[float] | None,
        features: str | Sequence[str] | None,
        classes: Classes | None,
        axes: str,
    ) -> Settings:
        sides = torch.as_tensor(voxel_size, dtype=torch.float64).flatten().tolist()
        voxel = _numbers("voxel_size", sides * 3 if len(sides) == 1 else sides, 3)
        if min(voxel) <= 0:
            raise ValueError(f"voxel_size is {voxel_size}, and must be positive")
        if sorted(axes) != list(_AXES):
            raise ValueError(f"axes is {axes!r}, and must name x, y and z in the order of the example's columns, as in 'zyx'")
        box = None if point_range is None else _numbers("point_range", point_range, 6)
        if box and not all(box[axis] < box[3 + axis] for axis in range(3)):
            raise ValueError(f"point_range is {box}, and must be the least x, y and z, and then greater ones")
        return Settings(
            voxel=voxel,
            origin=None if isinstance(origin, str) and origin == "minimum" else _numbers("origin", origin, 3),
            point_range=box,
            features=[name.strip() for name in (features.split(",") if isinstance(features, str) else features or [])],
            features_are_usual=features is USUAL_FEATURES,
            classes=_classes(classes or []),
            axes=tuple(map(_AXES.index, axes)),
        )

    def document(self, recording: Recording) -> dict[str, Any]:
        x, *others = recording.inputs
        settings: dict[str, Any] = {"version": _VERSION, "voxel_size": self.voxel[0]}
        if len(set(self.voxel)) > 1:
            settings["voxel_shape"] = [side / self.voxel[0] for side in self.voxel]
        features = [] if others or not x.cells else self._fitting_features(x)
        origin, corner = self._grid(x, features)
        settings |= {"from_minimum": True} if origin is None else {"origin": origin}
        if self.point_range:
            settings["range"] = self.point_range
        elif x.cells and x.cells.size:
            settings["range"] = corner + [start + n * side for start, n, side in zip(corner, x.cells.size, self.voxel)]
        elif any(corner):
            settings["corner"] = corner
        channels = recording.outputs[0].value.stored_shape[-1]
        if self.classes and len(self.classes) != channels:
            raise ExportError(
                f"there are {len(self.classes)} classes, but the first output, {recording.outputs[0].name}, has {channels} channels"
            )
        return settings | {key: entries for key, entries in [("features", features), ("classes", self.classes)] if entries}

    def _fitting_features(self, x: Input) -> list[str]:
        channels = x.values.shape[1]
        if not self.features or len(self.features) == channels:
            return self.features
        mismatch = f"the network takes {channels} channels, but features names {len(self.features)}: {','.join(self.features)}"
        if not self.features_are_usual:
            raise ExportError(mismatch)
        warnings.warn(f"{mismatch}. None are stored, so latticebench run will ask for --features", stacklevel=4)
        return []

    def _grid(self, x: Input, features: list[str]) -> tuple[list[float] | None, list[float]]:
        """Returns what the features x, y and z are measured from, and where cell (0,0,0) lies from there.

        The example shows that, if it has such features. It also shows a wrong voxel size, and columns in another order.
        """
        corner = self.point_range[:3] if self.point_range else [0.0] * 3
        seen = {axis: self._corner(x, features.index(name), axis) for axis, name in enumerate(_AXES) if name in features}

        def is_at(place: list[float]) -> bool:
            return all(at is None or abs(at - place[axis]) <= self.voxel[axis] for axis, at in seen.items())

        if is_at(corner):
            return self.origin, corner
        if self.origin and not self.point_range and is_at(self.origin):
            return [0.0] * 3, self.origin
        place = ", ".join(f"{_AXES[axis]} = {at:.3f}" for axis, at in seen.items() if at is not None)
        elsewhere = f"by the example's features, cell (0,0,0) lies at {place}"
        if self.origin is None:
            raise ExportError(f"{elsewhere}, but with origin='minimum' x, y and z are measured from that cell: give a fixed origin")
        warnings.warn(
            f"{elsewhere}, but latticebench will have it at {corner}. If training always had it there, give that as origin", stacklevel=4
        )
        return self.origin, corner

    def _corner(self, x: Input, channel: int, axis: int) -> float | None:
        """Returns where a feature puts the start of cell 0, if it follows the cells."""
        assert x.cells is not None
        slopes = [_slope(x.cells.coords[:, 1 + other], x.values[:, channel]) for other in range(3)]
        name, slope = _AXES[axis], slopes[axis]
        if slope is None:
            for other in (other for other in range(3) if slopes[other]):
                raise ExportError(
                    f"the feature {name} follows the column that is taken for {_AXES[other]}: name the columns, as in axes='zyx'"
                )
            return None
        if not math.isclose(slope, self.voxel[axis], rel_tol=0.1):
            raise ExportError(
                f"the feature {name} grows by {slope:.3g} from one cell to the next, but voxel_size is {self.voxel[axis]:g}: "
                f"correct that, or give the feature its divisor, as in {name}/50"
            )
        return float((x.values[:, channel] - (x.cells.coords[:, 1 + axis] + 0.5) * self.voxel[axis]).mean())


def _slope(cells: torch.Tensor, feature: torch.Tensor) -> float | None:
    """Returns how much a feature grows with each cell, if it is the coordinate of a point in that cell."""
    steps, lengths = cells.double() - cells.double().mean(), feature.double() - feature.double().mean()
    if len(cells) < 50 or steps.std() < 3:  # too few to tell
        return None
    slope = float(steps @ lengths / (steps @ steps))
    return slope if (lengths - slope * steps).abs().max() < slope else None


def _numbers(name: str, given: Sequence[float] | str, count: int) -> list[float]:
    numbers = [] if isinstance(given, str) else [float(number) for number in given]
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} is {given!r}, and must be {count} finite numbers")
    return numbers


def _classes(classes: Classes) -> list[dict[str, Any]]:
    if isinstance(classes, str) and "=" in classes:
        raise ValueError("give the codes of classes as a dict, such as {'ground': 2, 'building': 6}")
    names = [name.strip() for name in classes.split(",")] if isinstance(classes, str) else list(classes)
    codes = list(classes.values()) if isinstance(classes, Mapping) else list(range(len(names)))
    if len(set(names)) < len(names) or len(set(codes)) < len(codes) or not all(isinstance(name, str) and name for name in names):
        raise ValueError("each class needs a name and a code of its own")
    return [{"name": name, "read_from": [int(code)], "write_as": int(code)} for name, code in zip(names, codes)]
