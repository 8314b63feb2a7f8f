"""The call, its options, and the folder that it writes."""

import builtins
import copy
import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spconv.pytorch as spconv
import test_minkowski as minkowski
import torch
from safetensors.torch import load_file, save_file
from support import VOXEL, Net, error, infer, latticebench, refused, run, simulated, stored, trained, voxelize, write_ply
from test_spconv import UNet, feed
from torch import nn

import golattice
from golattice.libraries import minkowski as conventions


def test_from_export_to_classes(tmp_path, capsys):
    model, cloud = trained(UNet()), simulated(2)
    golattice.export(model, feed(simulated(1)), str(tmp_path / "new" / "m"), VOXEL, classes={"road": 11, "wall": 6, "trée": 5})
    assert "copy of your example" in capsys.readouterr().out
    result = latticebench(
        "run", write_ply(cloud.points, tmp_path / "scan.ply"), "--model", tmp_path / "new" / "m", "--out", tmp_path / "c.csv"
    )
    assert result.returncode == 0, result.stderr
    written = np.genfromtxt(tmp_path / "c.csv", delimiter=",", names=True)["classification"]
    best = dict(zip(map(tuple, cloud.cells[:, 1:].tolist()), infer(model, feed(cloud)).features.argmax(1).tolist()))
    assert written.tolist() == [[11, 6, 5][best[tuple(cell)]] for cell in (cloud.points[:, :3] / VOXEL).floor().int().tolist()]


def test_verify_names_the_layer_with_a_wrong_kernel_order(tmp_path):
    folder = tmp_path / "m"
    golattice.export(trained(UNet()), feed(simulated(1)), folder, VOXEL)
    assert latticebench("verify", folder, "--backend", "ref|cpu|cudasim").returncode == 0
    weights = load_file(folder / "weights.safetensors")
    kernel = weights["up.0.weight"]
    weights["up.0.weight"] = kernel.reshape(3, 3, 3, 6, 4).transpose(0, 2).reshape(kernel.shape).contiguous()
    save_file(weights, tmp_path / "wrong")
    (tmp_path / "wrong").replace(folder / "weights.safetensors")
    result = latticebench("verify", folder)
    assert result.returncode == 1
    assert "the first layer that differs is up.0 (SparseInverseConv3d)" in result.stdout


def test_an_export_that_differs_is_not_written(tmp_path, monkeypatch):
    def last_axis_fastest(generator, weight):
        return weight.reshape(*generator.kernel_size, *weight.shape[1:])

    monkeypatch.setattr(conventions, "_weight", last_axis_fastest)
    with refused(tmp_path / "m", "the first layer that differs is stem.0 (MinkowskiConvolution)"):
        golattice.export(trained(minkowski.UNet()), minkowski.feed(simulated(1)), tmp_path / "m", VOXEL)


def test_without_the_command_it_says_that_nothing_was_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.warns(UserWarning, match="has not been checked"):
        golattice.export(UNet(), feed(simulated(1)), tmp_path / "m", VOXEL)
    monkeypatch.undo()
    assert latticebench("verify", tmp_path / "m").returncode == 0


def test_the_example_can_be_left_out_and_a_model_is_replaced_only_by_force(tmp_path):
    folder, example = tmp_path / "m", feed(simulated(1))
    golattice.export(UNet(), example, folder, VOXEL)
    (folder / "notes.txt").write_text("mine")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(FileExistsError, match="force=True"):
        golattice.export(UNet(), example, folder, VOXEL)
    with pytest.raises(golattice.ExportError):
        golattice.export(Net(lambda _, x: x.features.cumsum(0)), example, folder, VOXEL, force=True)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    golattice.export(UNet(), example, folder, VOXEL, keep_example=False, force=True)
    assert sorted(path.name for path in folder.iterdir()) == ["graph.json", "model.json", "notes.txt", "weights.safetensors"]
    assert "keep_example" in latticebench("verify", folder).stderr


@pytest.mark.parametrize("fails", [False, True])
def test_everything_is_left_as_it_was(fails, tmp_path):
    def forward(net, x):
        net.calls += 1
        net.last = x
        net.history.append(x)
        torch.rand(3)
        x.features.mul_(2)
        y = net.unet(x).features
        return y * y.max().item() if fails else y

    model, example = Net(forward, unet=trained(UNet())), feed(simulated(1))
    model.register_buffer("calls", torch.zeros(1))
    model.history = []
    model.unet.mix.eval()
    torch.set_num_threads(2)

    def state():
        tensors = [*model.state_dict().values(), example.features, example.indices, torch.get_rng_state()]
        modules = [(module.training, sorted(vars(module))) for module in model.modules()]
        others = builtins.len, spconv.SubMConv3d.forward, torch.get_num_threads(), torch.is_grad_enabled(), dict(example.indice_dict)
        return [tensor.tolist() for tensor in tensors], modules, others, list(model.history)

    before = state()
    with refused(tmp_path / "m", "item") if fails else torch.enable_grad():
        golattice.export(model, example, tmp_path / "m", VOXEL)
    assert state() == before


def test_wrappers_modes_and_types_give_the_same_graph(tmp_path):
    @torch.inference_mode()
    def forward(net, x):
        return net.head(x.features)

    model, cloud = trained(Net(forward, head=nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8)))), simulated(1)
    golattice.export(model, feed(cloud), tmp_path / "plain", VOXEL)
    golattice.export(nn.DataParallel(model), feed(cloud), tmp_path / "parallel", VOXEL)
    with torch.inference_mode():
        golattice.export(model, feed(simulated(1)), tmp_path / "inference", VOXEL)
    for name, dtype in {"double": torch.float64, "narrow": torch.bfloat16}.items():
        example = feed(dataclasses.replace(cloud, features=cloud.features.to(dtype)))
        golattice.export(copy.deepcopy(model).to(dtype), example, tmp_path / name, VOXEL)
    for name in ["parallel", "inference", "double", "narrow"]:
        assert stored(tmp_path / name) == stored(tmp_path / "plain")


@dataclasses.dataclass
class Result:
    pooled: torch.Tensor
    scores: torch.Tensor
    note: str = "text"


class Keywords(nn.Module):
    def forward(self, x, *, scale=1.0):
        return {"heads": Result(x.features.amax(0), x.features * scale), "nothing": None}


def test_keywords_and_nested_outputs(tmp_path):
    golattice.export(Keywords(), {"x": feed(simulated(1)), "scale": 3.0}, tmp_path / "m", VOXEL)
    assert [output["name"] for output in stored(tmp_path / "m")["outputs"]] == ["heads.scores", "heads.pooled"]
    cloud = simulated(2)
    assert error(run(tmp_path / "m", cloud), "heads.scores", (cloud.cells, cloud.features * 3)) < 1e-6
    with refused(tmp_path / "other", "returns ['heads.pooled', 'heads.scores'], and not ['logits']"):
        golattice.export(Keywords(), feed(cloud), tmp_path / "other", VOXEL, outputs=["logits"])


def test_a_model_that_returns_labels_still_classifies(tmp_path):
    golattice.export(Net(lambda _, x: x.features.argmax(1)), feed(simulated(1)), tmp_path / "m", VOXEL, classes="a, b, c, d")
    assert [output["name"] for output in stored(tmp_path / "m")["outputs"]] == ["scores", "output"]


@pytest.mark.parametrize("features_from_origin", [False, True])
def test_an_origin(features_from_origin, tmp_path):
    origin = (-3.125, 0.375, -1.0625)

    def prepare(seed):
        cloud = voxelize(simulated(seed, least=-2.0).points, origin=origin)
        cloud.features[:, :3] -= torch.tensor(origin) * features_from_origin
        return cloud

    model = trained(minkowski.UNet())
    golattice.export(model, minkowski.feed(prepare(1)), tmp_path / "m", VOXEL, origin)
    assert error(run(tmp_path / "m", prepare(2)), "output", minkowski.read(infer(model, minkowski.feed(prepare(2))))) < 1e-4


def test_the_minimum_corner_and_a_range(tmp_path):
    model, cloud = trained(minkowski.UNet()), simulated(2, least=-7.3)
    golattice.export(model, minkowski.feed(simulated(1)), tmp_path / "m", VOXEL, "minimum")
    shifted = voxelize(cloud.points - nn.functional.pad(cloud.points[:, :3].amin(0), (0, 1)))
    assert error(run(tmp_path / "m", cloud), "output", minkowski.read(infer(model, minkowski.feed(shifted)))) < 1e-4

    def cropped(points):
        return minkowski.feed(voxelize(points[((points[:, :3] >= 0.625) & (points[:, :3] < 2.625)).all(1)], origin=[0.625] * 3))

    golattice.export(model, cropped(simulated(1).points), tmp_path / "r", VOXEL, point_range=[0.625] * 3 + [2.625] * 3)
    assert error(run(tmp_path / "r", simulated(2)), "output", minkowski.read(infer(model, cropped(simulated(2).points)))) < 1e-4


@pytest.mark.parametrize(
    ("options", "kind", "says"),
    [
        ({"voxel_size": 0.05}, golattice.ExportError, "grows by 0.25 from one cell to the next, but voxel_size is 0.05"),
        ({"features": "x,y,z"}, golattice.ExportError, "takes 4 channels, but features names 3"),
        ({"features": "x,y,z,intensity/0"}, golattice.ExportError, "intensity/0"),
        ({"classes": ["a", "b"]}, golattice.ExportError, "2 classes, but the first output, output, has 3 channels"),
        ({"classes": ["a", "a", "b"]}, ValueError, "of its own"),
        ({"voxel_size": 0}, ValueError, "positive"),
        ({"voxel_size": float("nan")}, ValueError, "finite"),
        ({"origin": (1, 2)}, ValueError, "origin"),
        ({"axes": "xxz"}, ValueError, "axes"),
        ({"point_range": (0, 0, 0, 1, -1, 1)}, ValueError, "point_range"),
    ],
)
def test_bad_options(options, kind, says, tmp_path):
    with pytest.raises(kind, match=says):
        golattice.export(UNet(), feed(simulated(1)), tmp_path / "m", **{"voxel_size": VOXEL} | options)
    assert not list(tmp_path.iterdir())


def test_the_usual_features_are_not_stored_for_another_number_of_channels(tmp_path):
    example = feed(dataclasses.replace(simulated(1), features=torch.rand(len(simulated(1).cells), 2)))
    with pytest.warns(UserWarning, match="takes 2 channels"):
        golattice.export(spconv.SubMConv3d(2, 3, 3), example, tmp_path / "m")
    assert "features" not in stored(tmp_path / "m", "model.json")


@pytest.mark.parametrize("way", ["checkout", "wheel", "git"])
def test_it_installs(way, tmp_path):
    clone = tmp_path / "clone"
    source = shutil.copytree(Path(golattice.__file__).parent.parent, clone / "python", ignore=shutil.ignore_patterns(".*_cache"))

    def pip(command, *args):
        subprocess.run([sys.executable, "-m", "pip", "-q", command, "--no-deps", "--no-index", "--no-build-isolation", *args], check=True)

    if way == "wheel":
        pip("wheel", source, "--wheel-dir", tmp_path)
        [source] = tmp_path.glob("*.whl")
    if way == "git":
        for command in ["init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm Source"]:
            subprocess.run(["git", *command.split()], cwd=clone, check=True)
        source = f"git+{clone.as_uri()}#subdirectory=python"
    pip("install", source, "--target", tmp_path / "site")
    show = "import golattice, json, importlib.metadata as m; print(json.dumps([golattice.__file__, m.requires('golattice')]))"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    file, requires = json.loads(subprocess.check_output([sys.executable, "-c", show], cwd=tmp_path, env=environment))
    assert Path(file).with_name("py.typed") in (tmp_path / "site" / "golattice").iterdir()
    assert requires == ["numpy", "safetensors", "torch>=2"]
