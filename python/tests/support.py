"""Simulated clouds, and the comparison of a model in Python with its export on one that it was not exported on."""

import contextlib
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

import golattice

VOXEL = 0.25


def is_double(library):
    return "doubles" in Path(library.__file__).parts


@dataclass
class Cloud:
    points: torch.Tensor  # x, y, z and intensity
    cells: torch.Tensor  # batch, x, y and z, in no order
    features: torch.Tensor


def voxelize(points, voxel=VOXEL, origin=(0, 0, 0)):
    cells, rows = ((points[:, :3] - torch.tensor(origin)) / torch.tensor(voxel)).floor().int().unique(dim=0, return_inverse=True)
    means = torch.zeros(len(cells), 4).index_add(0, rows, points) / rows.bincount()[:, None]
    order = torch.randperm(len(cells), generator=torch.Generator().manual_seed(0))
    return Cloud(points, nn.functional.pad(cells, (1, 0))[order], means[order])


def simulated(seed, least=0.0, count=900):
    """Rolling ground and a wall, in 24 by 20 by 12 voxels from `least`. Some points lie at each side of that box."""
    points = torch.rand(count, 4, generator=torch.Generator().manual_seed(seed))
    ground = slice(count // 3, None)
    points[ground, 2] = 0.2 + 0.19 * (7 * points[ground, 0] + seed).sin() * points[ground, 1]
    points[: count // 4, 0] = 0.9 + 0.099 * points[: count // 4, 0]
    points[:, :3] = points[:, :3] * torch.tensor([24, 20, 12]) * VOXEL + least
    return voxelize(points)


def batched(*clouds):
    cells = [cloud.cells + torch.tensor([batch, 0, 0, 0], dtype=torch.int32) for batch, cloud in enumerate(clouds)]
    return Cloud(None, torch.cat(cells), torch.cat([cloud.features for cloud in clouds]))


def trained(model):
    """Gives norms statistics and weights, and biases values, that a mistake would show in."""
    for name, tensor in model.state_dict().items():
        if name.endswith("running_var") or (name.endswith("weight") and tensor.shape[0] == tensor.numel()):
            tensor.uniform_(0.5, 1.5)
        elif name.endswith(("running_mean", "bias")):
            tensor.uniform_(-0.2, 0.2)
    return model


class Net(nn.Module):
    """A network with some layers, whose forward is a function of itself and its inputs."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def infer(model, example):
    model.eval()
    for layer in model.modules():
        if hasattr(layer, "indice_key"):
            layer.train()  # on a CPU, spconv adds a bias only so
    with torch.no_grad():
        return model(*example) if isinstance(example, tuple) else model(example)


def latticebench(*args):
    return subprocess.run(["latticebench", *map(str, args)], capture_output=True, text=True, check=False)


def write_ply(points, path):
    properties = "".join(f"property float {name}\n" for name in ["x", "y", "z", "intensity"])
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    path.write_bytes(header.encode() + points.numpy().tobytes())
    return path


def run(folder, cloud, *flags):
    """Returns what latticebench makes of the cloud's points."""
    scan, out = write_ply(cloud.points, folder.parent / "scan.ply"), folder.parent / "out.safetensors"
    out.unlink(missing_ok=True)
    result = latticebench("run", scan, "--model", folder, "--out", out, *flags)
    assert result.returncode == 0, result.stderr
    return load_file(out)


def by_cell(cells, features):
    order = sorted(range(len(cells)), key=cells.tolist().__getitem__)
    return cells[order].long(), features[order].float().reshape(len(cells), -1)


def error(got, name, want):
    """Compares an output with a dense tensor, or with cells and their features. It is relative to the greatest value."""
    if isinstance(want, tuple):
        (cells, values), (want_cells, want) = by_cell(got[name + ".coords"], got[name + ".features"]), by_cell(*want)
        assert torch.equal(cells, want_cells), f"{name} has {len(cells)} cells, and Python {len(want_cells)}"
    else:
        values = got[name].reshape(want.shape) if want.dim() == 0 else got[name]
    assert values.shape == want.shape
    assert want.abs().max() > 0
    return float((values - want).abs().max() / want.abs().max())


def check(model, feed, read, folder, least=0.0, **options):
    """Exports on one cloud, and compares on another. `read` takes Python's result and the cloud, and names the outputs."""
    golattice.export(trained(model), feed(simulated(1, least)), folder, **{"voxel_size": VOXEL} | options)
    cloud = simulated(2, least, count=1100)
    got, want = run(folder, cloud), read(infer(model, feed(cloud)), cloud)
    for name, expected in (want if isinstance(want, dict) else {"output": want}).items():
        assert error(got, name, expected) < 1e-4, name
    return got


def on_input(features, cloud):
    return cloud.cells, features


def stored(folder, name="graph.json"):
    return json.loads((folder / name).read_text())


@contextlib.contextmanager
def refused(folder, *phrases):
    """Expects an ExportError with all the phrases, and that nothing is written."""
    message = None
    try:
        yield
    except golattice.ExportError as error:
        message = str(error)
    assert message is not None, "it was exported"
    for phrase in phrases:
        assert phrase in message
    assert not folder.exists()
    assert not list(folder.parent.glob(".golattice*"))
