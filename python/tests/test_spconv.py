import pytest
import spconv as package
import spconv.pytorch as spconv
import torch
from spconv.pytorch import functional
from support import VOXEL, Net, batched, check, error, infer, is_double, on_input, refused, run, simulated, stored, trained, voxelize
from torch import nn

import golattice

SHAPE = [24, 20, 12]


def feed(cloud):
    return spconv.SparseConvTensor(cloud.features, cloud.cells, SHAPE, int(cloud.cells[:, 0].max()) + 1)


def read(y, _cloud=None):
    return y.indices, y.features


def normed(conv):
    return spconv.SparseSequential(conv, nn.BatchNorm1d(conv.out_channels, eps=1e-3), nn.ReLU())


class UNet(nn.Module):
    """Also exported from the real library to testdata/exported."""

    def __init__(self):
        super().__init__()
        self.stem = normed(spconv.SubMConv3d(4, 4, 3, indice_key="fine"))
        self.down = normed(spconv.SparseConv3d(4, 6, 3, 2, padding=(1, 0, 1), bias=False, indice_key="down"))
        self.middle = spconv.SubMConv3d(6, 6, (3, 1, 3), dilation=2)
        self.up = normed(spconv.SparseInverseConv3d(6, 4, 3, indice_key="down"))
        self.mix = normed(spconv.SubMConv3d(8, 4, 3, indice_key="fine"))
        self.head = spconv.SubMConv3d(4, 3, 1)

    def forward(self, x):
        skip = self.stem(x)
        x = self.down(skip)
        x = self.up(x + self.middle(x))
        return self.head(self.mix(x.replace_feature(torch.cat([x.features, skip.features], 1))))


def test_a_unet(tmp_path):
    check(UNet(), feed, read, tmp_path / "m")
    assert stored(tmp_path / "m", "model.json")["range"] == [0, 0, 0, 6, 5, 3]


LAYERS = {
    "submanifold": lambda: [spconv.SubMConv3d(4, 5, (3, 5, 1), padding=7)],
    "pointwise": lambda: [spconv.SparseConv3d(4, 5, 1)],
    "pointwise and strided": lambda: [spconv.SparseConv3d(4, 5, 1, 2)],
    "growing": lambda: [spconv.SparseConv3d(4, 5, 3, 1, 1)],
    "shrinking": lambda: [spconv.SparseConv3d(4, 5, (2, 3, 4))],
    "clipped twice": lambda: [spconv.SparseConv3d(4, 5, 3, 2, 1), spconv.SparseConv3d(5, 5, (3, 1, 1), (2, 1, 1))],
    "down to an odd shape": lambda: [spconv.SparseConv3d(4, 4, 2, 2) for _ in range(3)],
    "dilated": lambda: [spconv.SparseConv3d(4, 5, 3, (1, 2, 1), 1, (2, 1, 2))],
    "transposed above the input": lambda: [spconv.SparseConvTranspose3d(4, 5, 3, 2, 1)],
    "down and transposed": lambda: [spconv.SparseConv3d(4, 5, 2, 2), spconv.SparseConvTranspose3d(5, 5, (4, 3, 2), 2, (1, 1, 0))],
    "max pool": lambda: [spconv.SubMConv3d(4, 5, 3), spconv.SparseMaxPool3d(3, 2, 1)],
    "unpooled": lambda: [spconv.SparseMaxPool3d(2, 2, indice_key="p"), spconv.SparseInverseConv3d(4, 5, 2, indice_key="p")],
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name, tmp_path):
    check(spconv.SparseSequential(*LAYERS[name]()), feed, read, tmp_path / "m")


@pytest.mark.parametrize("second", [(3, 1, 3), (3, 3, 3)])
def test_a_key_that_is_reused_by_another_kernel(second, tmp_path, monkeypatch):
    if not is_double(package):  # as before 2.1.17
        monkeypatch.setattr(spconv.SubMConv3d, "_check_subm_reuse_valid", lambda *_: None, raising=False)
    model = spconv.SparseSequential(spconv.SubMConv3d(4, 5, (1, 3, 3), indice_key="k"), spconv.SubMConv3d(5, 6, second, indice_key="k"))
    check(model, feed, read, tmp_path / "m")
    assert [node["attributes"]["kernel"]["size"] for node in stored(tmp_path / "m")["nodes"] if node["op"] == "conv"] == [[1, 3, 3]] * 2


def test_a_shortcut_with_the_same_geometry_and_a_union(tmp_path):
    def forward(net, x):
        return functional.sparse_add(net.a(x) + net.b(x), net.c(x))

    layers = {"a": spconv.SparseConv3d(4, 5, 2, 2), "b": spconv.SparseConv3d(4, 5, 2, 2), "c": spconv.SparseConv3d(4, 5, 3, 2, 1)}
    check(Net(forward, **layers), feed, read, tmp_path / "m")


def test_pruning_by_a_mask(tmp_path):
    def forward(net, x):
        keep = (x.features[:, 3] > 0.3) & ~(x.features[:, 0] > 5)
        return net.conv(spconv.SparseConvTensor(x.features[keep], x.indices[keep], x.spatial_shape, x.batch_size))

    check(Net(forward, conv=spconv.SubMConv3d(4, 5, 3)), feed, read, tmp_path / "m")


def test_a_dense_head_on_the_birds_eye_view(tmp_path):
    def forward(net, x):
        x = net.down(x)
        volume = x.dense()
        batches, channels, depth, height, width = volume.shape
        return {"map": net.head(volume.view(batches, channels * depth, height, width))}

    head = nn.Sequential(nn.ZeroPad2d(1), nn.Conv2d(36, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.ConvTranspose2d(8, 3, 2, 2))
    model = Net(forward, down=spconv.SparseConv3d(4, 3, 3, 2, 1), head=head)
    check(model, feed, lambda y, _: y, tmp_path / "m")
    golattice.export(model, feed(batched(simulated(1), simulated(2))), tmp_path / "two", VOXEL)
    assert stored(tmp_path / "two") == stored(tmp_path / "m")


@pytest.mark.skipif(not is_double(package), reason="spconv has it only on a GPU")
def test_a_global_pool(tmp_path):
    check(spconv.SparseSequential(spconv.SparseGlobalMaxPool(), nn.Linear(4, 2)), feed, lambda y, _: y, tmp_path / "m")


class Detector(nn.Module):
    """Takes and returns a dict, with float coordinates in the order z, y, x, as OpenPCDet does."""

    def __init__(self):
        super().__init__()
        self.fine = spconv.SubMConv3d(4, 6, (1, 3, 5))
        self.coarse = spconv.SparseConv3d(6, 5, 3, (2, 1, 2), (0, 1, 1))

    def forward(self, batch):
        x = self.fine(spconv.SparseConvTensor(batch["voxel_features"], batch["voxel_coords"].int(), [7, 20, 24], batch["batch_size"]))
        rows, _ = x.features.shape
        batch.update({"encoded": self.coarse(x), "stride": 2, "points": x.features.view(rows, 3, -1).sum(dim=2)})
        batch["centres"] = (x.indices[:, 1:][:, [2, 1, 0]].float() + 0.5) * torch.tensor([0.25, 0.25, 0.5]) - 1
        return batch


def test_columns_in_reverse_and_voxels_that_are_not_cubes(tmp_path):
    def prepare(seed):
        cloud = voxelize(simulated(seed, least=-1.0).points, [0.25, 0.25, 0.5], (-1, -1, -1))
        return cloud, {"voxel_features": cloud.features, "voxel_coords": cloud.cells[:, [0, 3, 2, 1]].float(), "batch_size": 1}

    model, options = trained(Detector()), {"voxel_size": (0.25, 0.25, 0.5), "origin": (-1, -1, -1)}
    with refused(tmp_path / "m", "the feature x follows the column that is taken for z", "axes='zyx'"):
        golattice.export(model, prepare(1)[1], tmp_path / "m", **options)
    golattice.export(model, prepare(1)[1], tmp_path / "m", axes="zyx", **options)
    assert [output["name"] for output in stored(tmp_path / "m")["outputs"]] == ["points", "encoded", "centres"]
    cloud, batch = prepare(2)
    got, want = run(tmp_path / "m", cloud), infer(model, batch)
    assert error(got, "encoded", (want["encoded"].indices[:, [0, 3, 2, 1]], want["encoded"].features)) < 1e-4
    assert error(got, "points", (cloud.cells, want["points"])) < 1e-4
    assert error(got, "centres", (cloud.cells, want["centres"])) < 1e-4


def test_columns_that_the_forward_reverses(tmp_path):
    def forward(net, features, cells):
        x = spconv.SparseConvTensor(features, cells[:, [0, 3, 2, 1]].contiguous(), SHAPE[::-1], int(cells[:, 0].max()) + 1)
        return net.conv(x)

    def reverse(y, _):
        return y.indices[:, [0, 3, 2, 1]], y.features

    check(Net(forward, conv=spconv.SparseConv3d(4, 5, (3, 2, 1), (2, 2, 1))), lambda c: (c.features, c.cells), reverse, tmp_path / "m")


def fitted(margin):
    """Takes a batch as Pointcept does, and fits its grid to the cloud."""

    def forward(net, data):
        counts = torch.diff(data["offset"], prepend=torch.tensor([0]))
        batch = torch.arange(len(counts)).repeat_interleave(counts)
        shape = torch.add(torch.max(data["grid"], dim=0).values, margin).tolist()
        indices = torch.cat([batch.unsqueeze(-1).int(), data["grid"].int()], dim=1)
        features = net.embed(torch.cat([data["place"], data["strength"][:, None]], 1))
        return net.layers(spconv.SparseConvTensor(features, indices, shape, batch[-1].tolist() + 1)).features

    layers = [spconv.SparseConv3d(6, 5, 3, 2, 1, indice_key="a"), spconv.SparseConv3d(5, 5, 2, 2, indice_key="b")]
    layers += [spconv.SparseInverseConv3d(5, 5, 2, indice_key="b"), spconv.SparseInverseConv3d(5, 3, 3, indice_key="a")]
    return Net(forward, embed=nn.Linear(4, 6), layers=spconv.SparseSequential(*layers))


def as_offsets(cloud):
    place, strength = cloud.features[:, :3], cloud.features[:, 3]
    offset = cloud.cells[:, 0].bincount().cumsum(0)
    return {"place": place, "strength": strength, "grid": cloud.cells[:, 1:].long(), "offset": offset, "labels": cloud.cells[:, 3]}


def test_a_grid_that_is_fitted_to_the_cloud(tmp_path):
    model = fitted(96)
    check(model, as_offsets, on_input, tmp_path / "m")
    assert "range" not in stored(tmp_path / "m", "model.json")
    golattice.export(model, as_offsets(batched(simulated(1), simulated(2))), tmp_path / "two", VOXEL)


def test_a_fitted_grid_that_would_clip_is_refused(tmp_path):
    with refused(tmp_path / "m", "layers.0 (SparseConv3d)", "spatial_shape that is computed from the cloud"):
        golattice.export(fitted(1), as_offsets(simulated(1)), tmp_path / "m", VOXEL)


def test_points_outside_the_spatial_shape_are_no_input(tmp_path):
    model = trained(UNet())
    golattice.export(model, feed(simulated(1)), tmp_path / "m", VOXEL)
    wide = simulated(2, least=0.5)
    inside = voxelize(wide.points[(wide.points[:, :3] < torch.tensor(SHAPE) * VOXEL).all(1)])
    assert error(run(tmp_path / "m", wide), "output", read(infer(model, feed(inside)))) < 1e-4


def test_bad_cells_are_refused(tmp_path):
    def moved(net, features, cells):
        return net.conv(spconv.SparseConvTensor(features, cells.clamp(max=1000), SHAPE, 1))

    cloud, conv = simulated(1), spconv.SubMConv3d(4, 5, 3)
    with refused(tmp_path / "m", "conv (SubMConv3d)", "but not computed"):
        golattice.export(Net(moved, conv=conv), (cloud.features, cloud.cells), tmp_path / "m", VOXEL)
    with refused(tmp_path / "m", "1 repeat a cell"):
        golattice.export(conv, spconv.SparseConvTensor(cloud.features[[0, 1, 1]], cloud.cells[[0, 1, 1]], SHAPE, 1), tmp_path / "m")
