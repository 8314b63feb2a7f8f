"""What cannot be expressed is an error that says where, and nothing is written."""

import math

import numpy as np
import pytest
import spconv.pytorch as spconv
import torch
import torch.nn.functional as F
from support import VOXEL, Net, batched, check, on_input, refused, simulated
from test_spconv import feed
from torch import nn

import golattice

PER_ROW = torch.rand(len(simulated(1).cells), 1)


def hidden(function, x):
    """Computes where no recorder sees it, as an extension does."""
    with torch._C.DisableTorchFunction():
        return function(x)


def changed_through_a_view(x):
    y = x.clone()
    y.view(-1, 2, 2).mul_(2)
    return y


def changed_by_an_extension(x):
    y = x.clone()
    hidden(torch.relu_, y)
    return y


def changed_through_data(x):
    y = x.clone()
    y.data.mul_(2)
    return y


def looped(x):
    for _ in range(len(x) // 50):
        x = x * 1.1
    return x


READS, FROZEN, OTHER = "Python reads a value that depends on the data", "would be frozen as a constant", "not the same on a part"

# A function of the features, and what the error has to say.
CASES = {
    "weights": (lambda x: F.linear(x, x.mean(0).expand(4, 4) + 1), "weight must not depend on the input"),
    "no operator": (lambda x: x.cumsum(1), "cumsum: go-lattice has no operator"),
    "a branch": (lambda x: x if x.mean() > 0 else -x, "__bool__: " + READS),
    "a branch on any": (lambda x: x if (x > 1e9).any() else -x, READS),
    "a branch on the shape": (lambda x: x if x.shape[0] > 100_000 else -x, "a comparison: " + READS),
    "a branch on the length": (lambda x: x if len(x) < 100_000 else -x, READS),
    "a branch on a sum of sizes": (lambda x: x if 2 * x.size(0) + x.numel() > 1e9 else -x, READS),
    "a branch on a selection": (lambda x: x if len(x[x[:, 3] > 9]) == 5 else -x, READS),
    "a branch on indices": (lambda x: x if x.nonzero().shape[0] else -x, READS),
    "item": (lambda x: x / x.max().item(), "item: " + READS),
    "float": (lambda x: x / float(x.std()), READS),
    "numpy": (lambda x: torch.from_numpy(np.tanh(x.numpy())), "numpy: " + READS),
    "a count as a number": (lambda x: x / x.shape[0], FROZEN),
    "a count through math": (lambda x: x / math.log(len(x)), OTHER),
    "a count of loops": (looped, OTHER),
    "an extension's rows": (lambda x: x + hidden(torch.tanh, x), "computed outside the recording"),
    "an extension's scalar": (lambda x: x + hidden(torch.max, x), OTHER),
    "an extension's result": (lambda x: hidden(torch.tanh, x), "computed outside the recording"),
    "rows from before": (lambda x: x * PER_ROW, "has a value for each row"),
    "random": (lambda x: x + torch.rand(4), OTHER),
    "dropout": (lambda x: F.dropout(x), "random even in eval mode"),
    "statistics": (lambda x: F.batch_norm(x, None, None, training=True), "statistics from the batch"),
    "the first row": (lambda x: x - x[0], "across rows"),
    "reversed rows": (lambda x: x.flip(0), "across rows"),
    "softmax over rows": (lambda x: x.softmax(0), "across rows"),
    "attention": (lambda x: x @ x.T @ x, "moves the rows"),
    "sorted rows": (lambda x: x[x[:, 0].argsort()], "argsort"),
    "a view": (changed_through_a_view, "changed in place"),
    "data": (changed_through_data, "changed in place"),
    "in place by an extension": (changed_by_an_extension, "changed in place"),
}


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused(name, tmp_path):
    function, says = CASES[name]
    model = spconv.SparseSequential(spconv.SubMConv3d(4, 4, 3), nn.Sequential(Apply(function), nn.Linear(4, 2)))
    with refused(tmp_path / "m", says, "test_refusals.py:"):
        golattice.export(model, feed(simulated(1)), tmp_path / "m", VOXEL)


class Block(nn.Module):
    def forward(self, x):
        doubled = 2 * x
        return torch.erfinv(doubled).relu()


def test_the_error_has_the_module_the_call_and_the_line(tmp_path):
    model = Net(lambda net, x: net.blocks["last"].forward(x.features), blocks=nn.ModuleDict({"last": Block()}))
    line = Block.forward.__code__.co_firstlineno + 2
    with refused(tmp_path / "m", "blocks.last (Block): erfinv: ", f"test_refusals.py:{line}\n    return torch.erfinv(doubled).relu()"):
        golattice.export(model, feed(simulated(1)), tmp_path / "m", VOXEL)


def test_a_branch_on_coordinates(tmp_path):
    def forward(_, x):
        return x.features if x.indices[:, 1].max().item() > 1000 else -x.features

    with refused(tmp_path / "m", READS, "x.indices[:, 1].max().item() > 1000"):
        golattice.export(Net(forward), feed(simulated(1)), tmp_path / "m", VOXEL)


def test_rows_of_other_cells(tmp_path):
    def forward(net, x):
        return net.shift(x).features + x.features

    cloud = simulated(1)
    inside = spconv.SparseConvTensor(cloud.features, cloud.cells, [30, 30, 30], 1)
    with refused(tmp_path / "m", "different cells"):
        golattice.export(
            Net(forward, shift=spconv.SparseConv3d(4, 4, (1, 1, 2), (1, 1, 1), dilation=1)), lone(inside), tmp_path / "m", VOXEL
        )


def lone(x):
    """Keeps the cells at height 0, of which a kernel 2 high makes just as many."""
    return spconv.SparseConvTensor(x.features[x.indices[:, 3] == 0], x.indices[x.indices[:, 3] == 0], x.spatial_shape, 1)


def test_a_mean_over_several_clouds(tmp_path):
    with refused(tmp_path / "m", "mixes the clouds of a batch"):
        golattice.export(
            Net(lambda _, x: x.features - x.features.mean(0)), feed(batched(simulated(1), simulated(2))), tmp_path / "m", VOXEL
        )


def test_an_array_in_the_example(tmp_path):
    example = feed(simulated(1)), np.array([0.5, 1.5, 2.5, 3.5], dtype=np.float32)
    with refused(tmp_path / "m", OTHER):
        golattice.export(Net(lambda _, x, scale: x.features * torch.from_numpy(scale)), example, tmp_path / "m", VOXEL)


def test_what_changes_no_output_is_let_through(tmp_path):
    def forward(net, x):
        assert (x.indices >= 0).all()
        assert len(x.features) > 10
        print(x.features, f"{x.features.shape}")
        if x.features.shape[0] == 0 or not len(x.indices) or len(x.indices) != len(x.features):
            return None
        net.entropy = torch.special.entr(x.features).sort()
        return x.features * 2

    check(Net(forward), feed, on_input, tmp_path / "m")
