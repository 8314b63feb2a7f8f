"""PyTorch's functions, on the features of a sparse tensor and on an image of it."""

import pytest
import spconv.pytorch as spconv
import torch
import torch.nn.functional as F
from support import Net, check
from test_spconv import feed
from torch import nn

ROW, MATRIX = torch.linspace(-1, 2, 6), torch.linspace(-1, 1, 18).reshape(6, 3)


def in_place(x):
    y = x.clone()
    y[:, 3] /= 4
    y[:, :2] *= ROW[:2]
    y[:, 5] = 1
    y[:, 2:3] = x[:, :1].abs()
    return y.sigmoid_().add_(x, alpha=2)


def accumulated(x):
    total = torch.zeros(x.shape[0], 6)
    total += x
    return sum([total, x]) + x.new_ones(len(x), 1) + x.new_tensor([2.0]) + ROW.to(x)


def stacked(x):
    a, b = x.chunk(2, dim=1)
    return torch.stack([a, b, a * b], dim=-1).permute(0, 2, 1).softmax(1).flatten(1)


def best(x):
    values, indices = x.max(dim=1)
    return torch.stack([values, indices.float(), x.argmin(1).float(), x.min(1)[0]], 1)


GROUPS = {
    "activations": [
        *(nn.ReLU(), nn.ReLU6(), nn.LeakyReLU(0.3), nn.PReLU(), nn.PReLU(6), nn.ELU(0.7), nn.CELU(2.0), nn.SELU(), nn.Mish()),
        *(nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Sigmoid(), nn.Tanh(), nn.Softplus(2, 1), nn.Softsign(), nn.Tanhshrink()),
        *(nn.Hardtanh(-0.5, 2), nn.Hardsigmoid(), nn.Hardswish(), nn.LogSigmoid(), nn.Dropout(0.5), nn.Identity()),
        lambda x: F.leaky_relu_(x.clone(), 0.2),
    ],
    "layers": [
        *(nn.Linear(6, 4), nn.BatchNorm1d(6), nn.BatchNorm1d(6, affine=False), nn.LayerNorm(6), nn.GroupNorm(2, 6)),
        *(nn.Softmax(1), nn.LogSoftmax(-1), F.normalize, lambda x: x @ MATRIX, lambda x: x.matmul(ROW)),
        lambda x: torch.addmm(ROW[:3], x, MATRIX),
        lambda x: F.conv1d(x[:, :, None], MATRIX.T[:, :, None], ROW[:3]).squeeze(2),
        lambda x: F.batch_norm(x.view(-1, 3, 2), ROW[:3], ROW[3:]),
        lambda x: F.layer_norm(x.view(-1, 2, 3), [3]),
        lambda x: F.embedding(x.argmax(1), MATRIX),
    ],
    "arithmetic": [
        *(lambda x: 2 - x, lambda x: ROW - x, lambda x: 3 / (x.abs() + 1), lambda x: -x * ROW / 7, lambda x: x[:, :1] * x),
        *(lambda x: x**2 - x.pow(3), lambda x: (x.square() + 1) ** -0.5, lambda x: (x.abs() + 1) ** 1.5, lambda x: x.exp().log1p()),
        *(lambda x: x.clamp(min=0.1), lambda x: x.clamp(-1, ROW.max()), lambda x: torch.max(x, ROW), lambda x: x.minimum(-x)),
        *(lambda x: x.abs().sqrt() + (x.abs() + 1).rsqrt(), lambda x: x.double().float(), in_place, accumulated),
    ],
    "steps": [
        *(torch.floor, torch.ceil, torch.round, torch.trunc, torch.sign, lambda x: x.long().float(), lambda x: x // 0.5),
        *(lambda x: x > 0.2, lambda x: (x <= ROW) | (x.relu() == 0), lambda x: (x >= 0) & (x < 1), lambda x: x.relu().bool()),
        *(lambda x: torch.where(x > 0, x, 0.5 * x), lambda x: x.masked_fill(x < 0, 3), lambda x: x * (x[:, 1] > 0)[:, None]),
    ],
    "shapes": [
        *(lambda x: x[:, 1], lambda x: x[..., -2:], lambda x: x[:, ::2], lambda x: x[:, [4, 0, 1]], lambda x: x.flip(1), stacked),
        *(lambda x: torch.cat(x.split([1, 5], 1)[::-1], -1), lambda x: x.unbind(1)[2], lambda x: x.narrow(1, 2, 3)),
        *(lambda x: x.reshape(x.size(0), 2, 3).transpose(1, 2), lambda x: x[:, :1].expand(-1, 4), lambda x: x[:, 0].expand_as(x[:, 1])),
    ],
    "reductions": [
        *(lambda x: x.sum(1), lambda x: x.mean(-1, keepdim=True), lambda x: x.view(-1, 2, 3).mean(1), lambda x: x.norm(dim=1), best),
        *(lambda x: x.view(-1, 2, 3).amax(1), lambda x: x - x.mean(0), lambda x: x / x.abs().max(), lambda x: x + x.max(0)[0] - x.mean()),
        lambda x: torch.linalg.norm(x, dim=1) + torch.sum(x, axis=1),
    ],
}


def of_each(functions):
    """One network with an output for each function, since an export takes far longer than a function."""
    return nn.ModuleList(function for function in functions if isinstance(function, nn.Module))


@pytest.mark.parametrize("group", GROUPS)
def test_on_features(group, tmp_path):
    def forward(net, x):
        x = net.conv(x)
        return [x.indices, *(function(x.features) for function in GROUPS[group])]

    def read(results, _):
        return {f"output_{n}": (results[0], result) for n, result in enumerate(results)}

    check(Net(forward, conv=spconv.SparseConv3d(4, 6, 2, 2), layers=of_each(GROUPS[group])), feed, read, tmp_path / "m")


def test_on_images(tmp_path):
    functions = [
        *(nn.Conv2d(12, 6, (3, 2), (2, 1), (1, 0), groups=2), nn.Conv2d(12, 4, 3, padding="same", dilation=2), nn.BatchNorm2d(12)),
        *(nn.ConvTranspose2d(12, 6, (3, 2), 2, (1, 0), (1, 0), groups=3), nn.ZeroPad2d((1, 0, 0, 2)), nn.GroupNorm(3, 12)),
        *(nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(2), nn.AvgPool2d(3, 1, 1, count_include_pad=False), nn.Upsample(scale_factor=(2, 3))),
        *(nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d(1), nn.Softmax(1), nn.PReLU(12), nn.Flatten(), nn.Linear(10, 2)),
        *(lambda x: x * x.mean((2, 3), keepdim=True).sigmoid(), lambda x: x.sum(1), lambda x: x.argmax(1), lambda x: x.amax(2)),
        *(lambda x: torch.cat([x[:, :2, 1:], x[:, 5:, :-1]], 1), lambda x: x.view(x.size(0), -1)[:, :300].squeeze(0)),
    ]

    def forward(net, x):
        image = net.conv(x).dense().permute(0, 1, 4, 2, 3).flatten(1, 2)
        return [function(image) for function in functions]

    def read(results, _):
        return {f"output_{n}": result for n, result in enumerate(results)}

    check(Net(forward, conv=spconv.SparseConv3d(4, 2, 2, 2), layers=of_each(functions)), feed, read, tmp_path / "m")
