"""Makes a second example of the first, with fewer cells and other features."""

from __future__ import annotations

from collections.abc import Iterable

import torch

_SCALE = 0.875
_PERIOD = 7  # one row in so many is left out


def is_offsets(tensor: torch.Tensor, row_counts: set[int]) -> bool:
    """Whether a tensor lists where the rows of each cloud end, as Pointcept's `offset` does."""
    if tensor.dim() != 1 or len(tensor) == 0 or tensor.is_floating_point():
        return False
    return len(tensor) < int(tensor[-1]) and int(tensor[-1]) in row_counts and bool((tensor.diff() > 0).all())


class Thinning:
    def __init__(self, cells: Iterable[torch.Tensor]) -> None:
        """Takes the (N,4) cells of each sparse input."""
        self._kept: dict[int, torch.Tensor] = {}  # by the number of rows
        for coords in cells:
            kept = torch.arange(len(coords)) % _PERIOD != 1
            # The extent changes too, unless the cloud is flat there.
            for column in coords.T[1:]:
                for extreme in (column == column.min(), column == column.max()):
                    kept &= ~extreme if extreme.sum() * 10 < len(coords) else True
            # Each cloud keeps its first row.
            kept[0] = True
            kept[1:] |= coords[1:, 0] != coords[:-1, 0]
            self._kept.setdefault(len(coords), kept)

    def _rows(self, tensor: torch.Tensor) -> torch.Tensor:
        kept = self._kept.get(len(tensor)) if tensor.dim() > 0 else None
        return tensor if kept is None else tensor[kept.to(tensor.device)]

    def sparse(self, features: torch.Tensor, coords: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self._rows(features) * _SCALE, self._rows(coords)

    def plain(self, tensor: torch.Tensor, row_counts: set[int]) -> torch.Tensor:
        if tensor.is_floating_point():
            may_be_coordinates = bool((tensor == tensor.round()).all())
            return self._rows(tensor) * (1 if may_be_coordinates else _SCALE)
        if tensor.dim() == 1 and len(tensor) > 0 and len(tensor) not in self._kept:
            # Offsets count rows, and a map from points to their voxels numbers them.
            first = 1 if is_offsets(tensor, row_counts) else 0
            kept = self._kept.get(int(tensor.max()) + 1 - first)
            if kept is not None:
                return (kept.cumsum(0).to(tensor)[tensor.long() - first] - 1 + first).to(tensor)
        return self._rows(tensor)
