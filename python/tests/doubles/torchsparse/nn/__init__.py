import math

import neighbours
from neighbours import triple
from torch import nn

from . import functional


class Conv3d(nn.Module):
    def __init__(self, in_channels, out_channels, kernel_size=3, stride=1, dilation=1, bias=False, transposed=False, **newer):
        super().__init__()
        self.kernel_size, self.stride, self.dilation, self.transposed = triple(kernel_size), triple(stride), dilation, transposed
        self.padding, self._config = triple(newer.get("padding", 0)), newer.get("config")
        volume = math.prod(self.kernel_size)
        self.kernel = neighbours.parameter(*[volume] * (volume > 1), in_channels, out_channels, fan_in=volume * in_channels)
        self.bias = neighbours.parameter(out_channels, fan_in=10) if bias else None

    def forward(self, input):
        newer = {"padding": self.padding, "config": self._config}
        return functional.conv3d(input, self.kernel, self.kernel_size, self.bias, self.stride, transposed=self.transposed, **newer)


class BatchNorm(nn.BatchNorm1d):
    def forward(self, input):
        return input.like(super().forward(input.feats))


class ReLU(nn.ReLU):
    def forward(self, input):
        return input.like(super().forward(input.feats))


class GroupNorm(nn.GroupNorm):
    def forward(self, input):
        return input.like(super().forward(input.feats.T[None])[0].T)  # of one cloud


class GlobalAvgPool(nn.Module):
    def forward(self, input):
        return neighbours.pool_batches(input.feats, functional.batch_first(input.coords)[:, 0], "mean")
