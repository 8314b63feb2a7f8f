import math
from types import SimpleNamespace

import neighbours
import torch
from neighbours import triple
from torch import nn


class SparseConvTensor:
    def __init__(self, features, indices, spatial_shape, batch_size, indice_dict=None):
        assert indices.dtype == torch.int32
        assert batch_size > 0
        self.features, self.indices, self.batch_size = features, indices, batch_size
        self.spatial_shape = [int(n) for n in spatial_shape]
        self.indice_dict = indice_dict or {}

    def replace_feature(self, features):
        return SparseConvTensor(features, self.indices, self.spatial_shape, self.batch_size, self.indice_dict)

    def dense(self, channels_first=True):
        volume = neighbours.volume(self.features, self.indices, [self.batch_size, *self.spatial_shape])
        return volume.permute(0, 4, 1, 2, 3).contiguous() if channels_first else volume

    def __add__(self, other):
        return self.replace_feature(self.features + other.features)


class SparseModule(nn.Module):
    pass


class SparseSequential(nn.Sequential, SparseModule):
    def forward(self, x):
        for layer in self:
            if isinstance(layer, SparseModule) or isinstance(x, torch.Tensor):
                x = layer(x)
            elif x.indices.shape[0] != 0:
                x = x.replace_feature(layer(x.features))
        return x


class _Window(SparseModule):
    subm = transposed = inverse = False

    def __init__(self, kernel_size, stride=1, padding=0, dilation=1, indice_key=None, output_padding=0):
        super().__init__()
        self.kernel_size, self.stride, self.padding, self.dilation = map(triple, (kernel_size, stride, padding, dilation))
        self.indice_key, self.output_padding = indice_key, triple(output_padding)

    def _new_map(self, x):
        padding = [k // 2 * d for k, d in zip(self.kernel_size, self.dilation)] if self.subm else self.padding
        offsets = neighbours.last_fastest([[i * d - p for i in range(k)] for k, d, p in zip(self.kernel_size, self.dilation, padding)])
        axes = list(zip(x.spatial_shape, self.kernel_size, self.stride, padding, self.dilation, self.output_padding))
        if self.transposed:
            shape = [(n - 1) * s - 2 * p + k + extra for n, k, s, p, _, extra in axes]
        else:
            shape = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d, _ in axes]

        def inside(cell):
            return all(0 <= c < n for c, n in zip(cell, shape))

        if self.transposed:
            cells = (neighbours.moved(cell, offset, self.stride) for cell in neighbours.cells_of(x.indices) for offset in offsets)
            out = neighbours.tensor_of(cell for cell in cells if inside(cell[1:]))
            pairs = neighbours.reversed_pairs(neighbours.pairs(out, x.indices, offsets, self.stride))
        else:
            out = x.indices if self.subm else neighbours.reached(x.indices, offsets, self.stride, inside)
            pairs = neighbours.pairs(x.indices, out, offsets, self.stride)
        return SimpleNamespace(pairs=pairs, indices=x.indices, shape=x.spatial_shape, out=out, out_shape=shape)

    def _apply_map(self, x, compute):
        maps = dict(x.indice_dict)
        found = maps.get(self.indice_key) or self._new_map(x)
        if self.indice_key is not None:
            maps[self.indice_key] = found
        pairs, out, shape = found.pairs, found.out, found.out_shape
        if self.inverse:
            pairs, out, shape = neighbours.reversed_pairs(pairs), found.indices, found.shape
        return SparseConvTensor(compute(pairs, len(out)), out, shape, x.batch_size, maps)


class SparseConvolution(_Window):
    def __init__(self, in_channels, out_channels, kernel_size, stride=1, padding=0, dilation=1, bias=True, **options):
        super().__init__(kernel_size, stride, padding, dilation, **options)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.conv1x1 = self.kernel_size == (1, 1, 1) and (self.subm or self.stride == (1, 1, 1))
        self.weight = neighbours.parameter(out_channels, *self.kernel_size, in_channels, fan_in=in_channels * math.prod(self.kernel_size))
        self.bias = neighbours.parameter(out_channels, fan_in=10) if bias else None

    def forward(self, input):
        if self.conv1x1:
            y = input.replace_feature(input.features @ self.weight.view(self.in_channels, self.out_channels))
        else:
            assert self.bias is None or self.training, "cpu don't support act and bias"
            weights = self.weight.flatten(1, 3).permute(1, 2, 0)
            y = self._apply_map(input, lambda pairs, rows: neighbours.convolve(input.features, weights, pairs, rows))
        return y if self.bias is None else y.replace_feature(y.features + self.bias)


class SparseConv3d(SparseConvolution):
    pass


class SubMConv3d(SparseConvolution):
    subm = True


class SparseConvTranspose3d(SparseConvolution):
    transposed = True


class SparseInverseConv3d(SparseConvolution):
    inverse = True


class SparseMaxPool3d(_Window):
    def forward(self, input):
        return self._apply_map(input, lambda pairs, rows: neighbours.pool(input.features, pairs, rows, "amax", from_zero=True))


class SparseGlobalMaxPool(SparseModule):
    def forward(self, input):
        return neighbours.pool_batches(input.features, input.indices[:, 0], "amax")
