"""Exports a trained spconv, MinkowskiEngine or TorchSparse model to go-lattice."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import torch

from . import folder as _folder
from . import recording as _recording
from . import settings as _settings
from .errors import ExportError

__all__ = ["ExportError", "export"]


def export(
    module: torch.nn.Module,
    example: object,
    folder: str | os.PathLike[str],
    voxel_size: float | Sequence[float] = 0.05,
    origin: Sequence[float] | str = (0, 0, 0),
    features: str | Sequence[str] | None = _settings.USUAL_FEATURES,
    classes: _settings.Classes | None = None,
    *,
    axes: str = "xyz",
    point_range: Sequence[float] | None = None,
    outputs: Sequence[str] | None = None,
    keep_example: bool = True,
    force: bool = False,
) -> None:
    """Records a module's forward on an example, and writes it as a folder that `latticebench run` takes.

    The module and the example are left as they were. If `latticebench` is on the path, the model has to give Python's
    outputs before it is written. The folder holds a copy of the example, which is your data, unless you leave it out.

    Args:
        module: The network, on a CPU or a GPU. It is recorded in eval mode.
        example: What its forward takes. A tuple is several arguments, and a dict can be its keywords.
        folder: Where the model goes.
        voxel_size: The side of the example's cells in metres, or their sides along x, y and z.
        origin: The corner of cell (0,0,0), or "minimum" if training shifted each cloud to its least corner.
        features: The input's channels, as in "x,y,z,intensity/255".
        classes: A name for each channel of the first output, or a dict of the names and the codes that are written.
        axes: Which axes the example's three spatial columns are: "zyx" for OpenPCDet.
        point_range: The least x, y and z from the origin and then the greatest, if training cropped its clouds.
            Cell (0,0,0) is then at its least corner. The default is spconv's spatial_shape, or no range.
        outputs: The names of the outputs to keep, in their order, such as ["logits"] or ["output_2"].
        keep_example: Whether the example and Python's outputs stay in the folder, for `latticebench verify`.
        force: Whether to replace a model that is in the folder.

    Raises:
        ExportError: The model cannot be expressed, or does not give Python's outputs. It says where.
    """
    settings = _settings.Settings.parse(voxel_size, origin, point_range, features, classes, axes)
    _folder.check_free(Path(folder), force)
    recording = _recording.record(_unwrapped(module), example, settings.axes, [outputs] if isinstance(outputs, str) else outputs)
    _folder.write(Path(folder), recording, settings.document(recording), keep_example)
    if keep_example:
        print(
            f"{folder} holds a copy of your example, for latticebench verify. "
            "That is your data: to leave it out, delete example.safetensors or use keep_example=False."
        )


def _unwrapped(module: torch.nn.Module) -> torch.nn.Module:
    """Takes off what runs a module in other threads, or compiled."""
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"the first argument must be a torch.nn.Module, not {type(module).__name__}")
    if isinstance(module, (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel)):
        return _unwrapped(module.module)
    return _unwrapped(module._modules["_orig_mod"] or module) if "_orig_mod" in module._modules else module
