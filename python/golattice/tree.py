"""Walks the tuples, lists, dicts and plain objects that a forward takes and returns."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import torch

from . import libraries

Path = tuple[str, ...]


def replace_leaves(tree: Any, change: Callable[[Path, Any], Any], path: Path = ()) -> Any:
    """Returns a copy of a tree with other leaves. A sparse tensor is a leaf."""

    def branch(key: object, child: object) -> Any:
        return replace_leaves(child, change, (*path, str(key)))

    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        return type(tree)(*map(branch, tree._fields, tree))
    if type(tree) in (tuple, list):
        return type(tree)(branch(index, child) for index, child in enumerate(tree))
    if isinstance(tree, Mapping):
        mapping = copy.copy(tree) if isinstance(tree, MutableMapping) else dict(tree)
        for key, child in tree.items():
            mapping[key] = branch(key, child)
        return mapping
    if _is_record(tree):
        record = copy.copy(tree)
        for key, child in _fields(tree).items():
            object.__setattr__(record, key, branch(key, child))
        return record
    return change(path, tree)


def leaves(tree: Any) -> dict[Path, Any]:
    found: dict[Path, Any] = {}
    replace_leaves(tree, found.setdefault)
    return found


def _fields(record: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return dict(getattr(record, "__dict__", {}))


def _is_record(thing: object) -> bool:
    if isinstance(thing, (torch.Tensor, torch.nn.Module, type)) or libraries.owner(thing):
        return False
    holds_tensors = any(isinstance(child, torch.Tensor) or libraries.owner(child) for child in _fields(thing).values())
    return holds_tensors or dataclasses.is_dataclass(thing)
