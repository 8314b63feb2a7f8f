from functools import partial

import MinkowskiEngine as ME
import pytest
import torch
from support import VOXEL, Net, check, infer, on_input, refused, simulated, stored, trained
from torch import nn

import golattice

Conv = partial(ME.MinkowskiConvolution, dimension=3)
Transpose = partial(ME.MinkowskiConvolutionTranspose, dimension=3)
Generate = partial(ME.MinkowskiGenerativeConvolutionTranspose, dimension=3)


def feed(cloud):
    return ME.SparseTensor(cloud.features, cloud.cells)


def read(y, _cloud=None):
    return y.C // torch.tensor([1, *y.tensor_stride]), y.F


def check_around_zero(model, folder, read=read, **options):
    return check(model, feed, read, folder, least=-1.75, **options)


def normed(conv, channels):
    return nn.Sequential(conv, ME.MinkowskiBatchNorm(channels), ME.MinkowskiReLU(inplace=True))


class UNet(nn.Module):
    """Also exported from the real library to testdata/exported."""

    def __init__(self):
        super().__init__()
        self.stem = normed(Conv(4, 4, 3), 4)
        self.down = normed(Conv(4, 6, 3, 2), 6)
        self.shortcut = Conv(4, 6, 1, 2)
        self.deeper = nn.Sequential(Conv(6, 6, 2, 2, bias=True), ME.MinkowskiELU(), Transpose(6, 6, 2, 2))
        self.up = normed(Transpose(6, 4, 3, 2), 4)
        self.head = Conv(8, 3, 1, bias=True)

    def forward(self, x):
        skip = self.stem(x)
        x = self.down(skip) + self.shortcut(skip)
        return self.head(ME.cat(self.up(x + self.deeper(x)), skip))


def test_a_unet(tmp_path):
    check_around_zero(UNet(), tmp_path / "m")


def cross(size):
    return ME.KernelGenerator(size, region_type=ME.RegionType.HYPER_CROSS, dimension=3)


LAYERS = {
    "uneven": lambda: [Conv(4, 5, (3, 1, 5), dilation=(1, 1, 2))],
    "even": lambda: [Conv(4, 5, (2, 3, 4))],
    "cross": lambda: [Conv(4, 5, kernel_generator=cross((3, 5, 3)))],
    "blocks of three": lambda: [Conv(4, 5, 3, 3)],
    "strided on some axes": lambda: [Conv(4, 5, (2, 2, 3), (2, 2, 1)), Conv(5, 5, 3, dilation=2)],
    "expanding": lambda: [Conv(4, 5, 3, expand_coordinates=True), Conv(5, 5, 3, 2, expand_coordinates=True)],
    "transposed with another kernel": lambda: [Conv(4, 5, 2, 2), Transpose(5, 5, 4, 2)],
    "transposed on its own level": lambda: [Transpose(4, 5, 3)],
    "transposed to a level that was skipped": lambda: [Conv(4, 5, 4, 4), Transpose(5, 5, 2, 2)],
    "generative": lambda: [Conv(4, 5, 2, 2), Generate(5, 5, (3, 4, 2), 2), Conv(5, 5, 3)],
    "channelwise": lambda: [ME.MinkowskiChannelwiseConvolution(4, (3, 1, 3), 2, dimension=3)],
    "max pool": lambda: [ME.MinkowskiMaxPooling(3, 2, dimension=3)],
    "mean pool with gaps": lambda: [ME.MinkowskiAvgPooling(3, 4, dimension=3)],
    "mean pool in odd blocks": lambda: [ME.MinkowskiAvgPooling(3, 3, dimension=3)],
    "sum pool in place": lambda: [ME.MinkowskiSumPooling(3, dimension=3)],
    "unpooled": lambda: [ME.MinkowskiAvgPooling(2, 2, dimension=3), ME.MinkowskiPoolingTranspose(2, 2, dimension=3)],
    "unpooled in odd blocks": lambda: [Conv(4, 5, 3, 3), ME.MinkowskiPoolingTranspose(3, 3, dimension=3)],
    "unpooled with overlap": lambda: [Conv(4, 5, 2, 2), ME.MinkowskiPoolingTranspose(3, 2, dimension=3)],
    "instance norm": lambda: [ME.MinkowskiInstanceNorm(4)],
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name, tmp_path):
    check_around_zero(nn.Sequential(*LAYERS[name]()), tmp_path / "m")


def test_a_max_pool_with_gaps_is_refused(tmp_path):
    with refused(tmp_path / "m", "a window can be empty"):
        golattice.export(ME.MinkowskiMaxPooling(3, 4, dimension=3), feed(simulated(1)), tmp_path / "m", VOXEL)


def test_completion(tmp_path):
    def forward(net, x):
        grown = net.grow(net.down(x)) + x
        score = net.score(grown)
        kept = net.prune(grown, (score.F > 0).squeeze())
        return [score], net.union(net.last(kept), x * kept)

    layers = {"down": Conv(4, 4, 2, 2), "grow": Generate(4, 4, 4, 2), "score": Conv(4, 1, 1), "last": Conv(4, 4, 3)}
    model = Net(forward, prune=ME.MinkowskiPruning(), union=ME.MinkowskiUnion(), **layers)
    check_around_zero(model, tmp_path / "m", lambda y, _: {"output_0.0": read(y[0][0]), "output_1": read(y[1])})


def test_a_target_and_a_dense_volume(tmp_path):
    def forward(net, x):
        coarse = net.down(x)
        return net.back(coarse, x), coarse.dense(torch.Size([1, 5, 12, 10, 6]))[0]

    model = Net(forward, down=Conv(4, 5, 2, 2), back=Transpose(5, 3, 3, 2))
    check(model, feed, lambda y, _: {"output_0": read(y[0]), "output_1": y[1]}, tmp_path / "m")


def test_global_pools_and_broadcasts(tmp_path):
    def forward(net, x):
        x = net.times(x, net.gate(net.mean(x)))
        x = net.beside(net.plus(x, net.max(x)), net.sum(x))
        return x, net.classify(net.max(x))

    model = Net(
        forward,
        mean=ME.MinkowskiGlobalAvgPooling(),
        max=ME.MinkowskiGlobalMaxPooling(),
        sum=ME.MinkowskiGlobalSumPooling(),
        gate=nn.Sequential(ME.MinkowskiLinear(4, 4), ME.MinkowskiSigmoid()),
        times=ME.MinkowskiBroadcastMultiplication(),
        plus=ME.MinkowskiBroadcastAddition(),
        beside=ME.MinkowskiBroadcastConcatenation(),
        classify=Conv(8, 3, 1),
    )
    check_around_zero(model, tmp_path / "m", lambda y, _: {"output_0": read(y[0]), "output_1": y[1].F})


def test_a_tensor_that_the_forward_makes(tmp_path):
    def forward(net, cells, features):
        cells = torch.cat([torch.zeros(len(cells), 1, dtype=torch.int32), cells], 1)
        return net.conv(ME.SparseTensor(torch.cat([features, torch.ones_like(features[:, :1])], 1), cells)).F

    check(Net(forward, conv=Conv(5, 3, (3, 1, 3))), lambda c: (c.cells[:, 1:], c.features), on_input, tmp_path / "m", least=-1.0)


def test_an_example_that_the_model_has_run_on(tmp_path):
    model, example = trained(nn.Sequential(Conv(4, 5, 4, 4), Transpose(5, 5, 2, 2))), feed(simulated(1))
    golattice.export(model, example, tmp_path / "before", VOXEL)
    infer(model, example)
    golattice.export(model, example, tmp_path / "after", VOXEL)
    assert stored(tmp_path / "after") == stored(tmp_path / "before")


def test_several_inputs(tmp_path):
    def forward(net, first, second, condition):
        return net.a(first) + net.b(second), net.linear(condition)

    first, other = feed(simulated(1)), simulated(2)
    second = ME.SparseTensor(other.features, other.cells, coordinate_manager=first.coordinate_manager)
    model = Net(forward, a=Conv(4, 5, 3), b=Conv(4, 5, 3), linear=nn.Linear(3, 2))
    golattice.export(model, (first, second, torch.rand(1, 3)), tmp_path / "m", VOXEL)
    assert [x["name"] for x in stored(tmp_path / "m")["inputs"]] == ["inputs.0", "inputs.1", "inputs.2"]


def test_an_input_at_a_coarse_level(tmp_path):
    def coarse(cloud):
        return ME.SparseTensor(cloud.features, cloud.cells * 4, tensor_stride=4)

    check(nn.Sequential(Generate(4, 5, 2, 2), Conv(5, 5, 3)), coarse, read, tmp_path / "m")


def test_an_output_that_cannot_be_expressed_can_be_left_out(tmp_path):
    def forward(net, x, target_key):
        y = net.conv(x)
        wanted = torch.zeros(len(y), dtype=torch.bool)
        wanted[: len(y.coordinate_manager.get_coordinates(target_key)) // 2] = True
        return y, wanted

    x = feed(simulated(1))
    key, _ = x.coordinate_manager.insert_and_map(simulated(2).cells, string_id="target")
    model = Net(forward, conv=Conv(4, 5, 3))
    with refused(tmp_path / "m", "__setitem__", "choose among ['output_0', 'output_1'] with outputs="):
        golattice.export(model, (x, key), tmp_path / "m", VOXEL)
    golattice.export(model, (x, key), tmp_path / "m", VOXEL, outputs=["output_0"])
    assert [output["name"] for output in stored(tmp_path / "m")["outputs"]] == ["output_0"]
