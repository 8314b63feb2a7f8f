"""A double of TorchSparse 1.4, or of 2.1 while `__version__` says so."""

from types import SimpleNamespace

import torch
from neighbours import triple

__version__ = "1.4.0"


class SparseTensor:
    def __init__(self, feats, coords, stride=1, spatial_range=None):
        self.feats, self.coords, self.stride = feats, coords, triple(stride)
        self.cmaps, self.kmaps = {}, {}
        if __version__ >= "2.1":
            self.spatial_range, self._caches = spatial_range, SimpleNamespace(kmaps=self.kmaps)

    F = property(lambda self: self.feats)
    C = property(lambda self: self.coords)
    s = property(lambda self: self.stride)

    def like(self, feats, **others):
        result = SparseTensor(feats, self.coords)
        vars(result).update(vars(self), feats=feats, **others)
        return result

    def __add__(self, other):
        return self.like(self.feats + other.feats)


def cat(inputs):
    return inputs[0].like(torch.cat([x.feats for x in inputs], dim=1))
