import itertools

import pytest
import torch
import torchsparse
import torchsparse.nn as spnn
from support import VOXEL, Net, check, error, infer, is_double, on_input, refused, run, simulated, trained
from torch import nn
from torchsparse import SparseTensor
from torchsparse.nn.functional import calc_ti_weights, spcount, spcrop, spdevoxelize, sphash, sphashquery, spvoxelize

import golattice

before_2_1 = pytest.mark.skipif(torchsparse.__version__ >= "2.1", reason="its columns and its functions are those of 1.4 and 2.0")
LEAST = -1.75 if torchsparse.__version__ < "2" else 0.0


def feed(cloud):
    return SparseTensor(cloud.features, cloud.cells if torchsparse.__version__ >= "2.1" else cloud.cells.roll(-1, 1))


def read(y, _cloud=None):
    return y.C if torchsparse.__version__ >= "2.1" else y.C.roll(1, 1) // torch.tensor([1, *y.s]), y.F


def normed(conv, channels):
    return nn.Sequential(conv, spnn.BatchNorm(channels), spnn.ReLU(True))


class UNet(nn.Module):
    """Also exported from the real library to testdata/exported."""

    def __init__(self):
        super().__init__()
        self.stem = normed(spnn.Conv3d(4, 4, 3), 4)
        self.down = normed(spnn.Conv3d(4, 6, 2, 2), 6)
        self.middle = spnn.Conv3d(6, 6, (3, 1, 3), bias=True)
        self.up = normed(spnn.Conv3d(6, 4, 2, 2, transposed=True), 4)
        self.mix = spnn.Conv3d(8, 4, 1)
        self.head = nn.Linear(4, 3)

    def forward(self, x):
        skip = self.stem(x)
        x = self.down(skip)
        return self.head(self.mix(torchsparse.cat([self.up(x + self.middle(x)), skip])).F)


def test_a_unet(tmp_path):
    check(UNet(), feed, on_input, tmp_path / "m", least=LEAST)


LAYERS = {
    "dilated": lambda: [spnn.Conv3d(4, 5, (3, 5, 1), dilation=2)],
    "even": lambda: [spnn.Conv3d(4, 5, (2, 3, 4))],
    "blocks of three": lambda: [spnn.Conv3d(4, 4, 1), spnn.Conv3d(4, 5, 3, 3), spnn.Conv3d(5, 5, 3, 3, transposed=True)],
    "strided on some axes": lambda: [spnn.Conv3d(4, 5, (2, 2, 3), (2, 2, 1)), spnn.Conv3d(5, 5, 3)],
    "group norm": lambda: [spnn.Conv3d(4, 6, 3), spnn.GroupNorm(2, 6)],
}


@before_2_1
@pytest.mark.parametrize("name", LAYERS)
def test_layers(name, tmp_path):
    check(nn.Sequential(*LAYERS[name]()), feed, read, tmp_path / "m", least=LEAST)


@before_2_1
def test_a_cached_shortcut_a_crop_and_a_global_pool(tmp_path):
    def forward(net, x):
        x = spcrop(net.main(x) + net.shortcut(x), (1, 0, -3), (15, 12, 9))
        return x, net.pool(x)

    model = Net(forward, main=spnn.Conv3d(4, 5, 2, 2), shortcut=spnn.Conv3d(4, 5, 2, 2), pool=spnn.GlobalAvgPool())
    check(model, feed, lambda y, _: {"output_0": read(y[0]), "output_1": y[1]}, tmp_path / "m", least=LEAST)


@before_2_1
def test_cells_that_depend_on_the_least_coordinate_are_refused(tmp_path):
    if torchsparse.__version__ >= "2":
        pytest.skip("2.0 runs this only on a GPU")
    with refused(tmp_path / "m", "0 (Conv3d)", "least coordinates"):
        golattice.export(nn.Sequential(spnn.Conv3d(4, 5, 3, 2)), feed(simulated(1)), tmp_path / "m", VOXEL)


def corner_hashes(places, stride, offsets=None):
    return sphash(torch.cat([(places[:, :3] / stride).floor().int() * stride, places[:, 3:].int()], 1), offsets)


def to_points(x, places):
    cube = torch.tensor(list(itertools.product([0, x.s[0]], repeat=3)), dtype=torch.int32)
    corners = sphashquery(corner_hashes(places, x.s[0], cube), sphash(x.C))
    weights = calc_ti_weights(places, corners, scale=x.s[0])
    return spdevoxelize(x.F, corners.transpose(0, 1).contiguous(), weights.transpose(0, 1).contiguous())


def to_voxels(features, places, like):
    rows = sphashquery(corner_hashes(places, like.s[0]), sphash(like.C))
    return SparseTensor(spvoxelize(features, rows, spcount(rows.int(), like.C.shape[0])), like.C, like.s)


@before_2_1
@pytest.mark.parametrize("size", [0.05, 0.08])
def test_points_and_voxels(size, tmp_path):
    def forward(net, x):
        places = torch.cat([x.C[:, :3].float() * 0.05 / size, x.C[:, 3:].float()], 1)
        hashes = sphash(places.floor().int())
        distinct = torch.unique(hashes)
        rows = sphashquery(hashes, distinct)
        counts = spcount(rows.int(), len(distinct))
        voxels = SparseTensor(spvoxelize(x.F, rows, counts), spvoxelize(places.floor(), rows, counts).round().int())
        coarse = net.down(voxels)
        points = to_points(coarse, places) + net.linear(x.F)
        return to_points(net.conv(to_voxels(points, places, coarse)), places)

    model = Net(forward, down=spnn.Conv3d(4, 5, 2, 2), linear=nn.Linear(4, 5), conv=spnn.Conv3d(5, 3, 3))
    check(model, feed, on_input, tmp_path / "m", least=LEAST)


@pytest.fixture
def version_2_1(monkeypatch):
    if is_double(torchsparse):
        monkeypatch.setattr(torchsparse, "__version__", "2.1.0")
    if torchsparse.__version__ < "2.1":
        pytest.skip("it needs TorchSparse 2.1")


@pytest.mark.usefixtures("version_2_1")
@pytest.mark.parametrize("spatial_range", [None, (1, 24, 20, 12)])
@pytest.mark.parametrize(
    ("kmap_mode", "downsample_mode"), [("hashmap_on_the_fly", "spconv"), ("hashmap", "spconv"), ("hashmap", "minkowski")]
)
def test_the_modes_of_2_1(kmap_mode, downsample_mode, spatial_range, tmp_path):
    config = spnn.functional.conv_config.get_default_conv_config().copy()
    config.update(kmap_mode=kmap_mode, downsample_mode=downsample_mode)

    def conv(*args, **options):
        return spnn.Conv3d(4, 4, *args, config=config, **options)

    def ranged(cloud):
        return SparseTensor(cloud.features, cloud.cells, spatial_range=spatial_range)

    model = trained(nn.Sequential(conv(3, 2), conv(3), conv(2, 2), conv(3, 2, padding=1), conv(3, 2, transposed=True)))
    golattice.export(model, ranged(simulated(1)), tmp_path / "m", VOXEL)
    for cloud in [simulated(2), simulated(3, least=0.0 if spatial_range else 0.25)]:
        assert error(run(tmp_path / "m", cloud), "output", read(infer(model, ranged(cloud)))) < 1e-4
