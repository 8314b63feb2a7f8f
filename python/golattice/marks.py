"""Follows coordinates through the calls that only move them.

A tensor of coordinates has a twin of *marks*, which say of each element which column and row it came from. Slicing,
joining and casting are done to the twin too. So when a sparse tensor is built from `coords[:, [0, 3, 2, 1]]`, its
marks say whose cells those are, and which column is which axis. Any arithmetic loses the marks.
"""

from __future__ import annotations

import torch

# These stand in the place of a column's number.
CONSTANT = 0  # it does not depend on the example
BATCHES = 1  # it depends on nothing but which cloud each row belongs to
DATA = 2

_ROW_BITS = 32
# In the place of a row, this plus n marks the greatest value of the column plus n.
_GREATEST = 3 << 30


class Columns:
    """Numbers the columns of a recording."""

    def __init__(self) -> None:
        self.of_batches = {BATCHES}
        self._last = DATA

    def new(self, count: int) -> list[int]:
        self._last += count
        return list(range(self._last - count + 1, self._last + 1))


def of_columns(columns: list[int], like: torch.Tensor) -> torch.Tensor:
    """Marks a vector or a matrix as those columns."""
    rows = torch.arange(like.shape[0], device=like.device)[:, None]
    return ((torch.tensor(columns, device=like.device) << _ROW_BITS) + rows).reshape(like.shape)


def uniform(column: int, like: torch.Tensor) -> torch.Tensor:
    return torch.full(like.shape, column << _ROW_BITS, device=like.device)


def columns_in(marks: torch.Tensor) -> frozenset[int]:
    return frozenset((marks >> _ROW_BITS).unique().tolist()) - {CONSTANT}


def whole_column(marks: torch.Tensor) -> int | None:
    """Returns the column that a vector is, if it has all of its rows in their order."""
    if len(marks) == 0:
        return None
    column = int(marks[0]) >> _ROW_BITS
    return column if torch.equal(marks, of_columns([column], marks)) else None


def greatest(marks: torch.Tensor) -> torch.Tensor | None:
    """Marks the greatest value of each column."""
    columns = [whole_column(column) for column in marks.reshape(len(marks), -1).T]
    return None if None in columns else marks[0] + _GREATEST


def above_greatest(mark: int) -> tuple[int, int] | None:
    """Returns the column whose greatest value a number was made from, and how much was added."""
    column, row = divmod(mark, 1 << _ROW_BITS)
    return (column, row - _GREATEST) if row >= 1 << 31 else None


def are_greatest(marks: torch.Tensor) -> bool:
    return marks.numel() <= 4 and all(above_greatest(mark) for mark in marks.flatten().tolist())
