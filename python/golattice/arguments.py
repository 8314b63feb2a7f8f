"""Makes a forward's arguments of an example."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from . import libraries, tree
from .libraries.base import Library
from .thinning import Thinning


def arguments_of(model: torch.nn.Module, example: Any) -> inspect.BoundArguments:
    """A tuple is the arguments and a dict the keywords, if the forward takes them so. Else it is the only argument."""
    signature = inspect.signature(model.forward)
    single: tuple[Sequence[Any], Mapping[str, Any]] = ([example], {})
    readings = [single]
    if isinstance(example, (tuple, list)):
        readings.insert(0 if type(example) is tuple else 1, (example, {}))
    elif isinstance(example, Mapping):
        readings.insert(0, ([], example))
    for args, kwargs in readings:
        with contextlib.suppress(TypeError):
            return signature.bind(*args, **kwargs)
    raise TypeError(f"the example does not fit {type(model).__name__}.forward{signature}: give its arguments as a tuple")


def copy_arguments(arguments: Any, present: dict[type[Library], Library], thinning: Thinning | None) -> Any:
    """Returns arguments that share no tensor and no cached map with the user's."""
    counts = row_counts(arguments)

    def tensors(_path: tree.Path, leaf: Any) -> Any:
        library = libraries.owner(leaf)
        if library:
            features, coords = (part.detach().clone() for part in library.parts(leaf))
            return present[library].copy(leaf, *(thinning.sparse(features, coords) if thinning else (features, coords)))
        if isinstance(leaf, torch.Tensor):
            return thinning.plain(leaf.detach().clone(), counts) if thinning else leaf.detach().clone()
        if isinstance(leaf, np.ndarray) and leaf.dtype.kind in "fi":
            copy = torch.from_numpy(leaf.copy())
            return (thinning.plain(copy, counts) if thinning else copy).numpy()
        return leaf

    def others(_path: tree.Path, leaf: Any) -> Any:
        for library in present.values():
            leaf = library.copy_other(leaf)
        return leaf

    return tree.replace_leaves(tree.replace_leaves(arguments, tensors), others)


def row_counts(arguments: Any) -> set[int]:
    return {len(leaf) for leaf in tree.leaves(arguments).values() if isinstance(leaf, torch.Tensor) and leaf.dim() > 0}
