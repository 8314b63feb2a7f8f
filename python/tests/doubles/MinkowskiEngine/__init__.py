"""A double of MinkowskiEngine 0.5."""

import enum
import math
import operator

import neighbours
import torch
from neighbours import cells_of, triple
from torch import nn

__version__ = "0.5.4"

RegionType = enum.Enum("RegionType", "HYPER_CUBE HYPER_CROSS")


class CoordinateMapKey:
    def __init__(self, stride, name):
        self.stride, self.name = stride, name

    def __eq__(self, other):
        return self.get_key() == other.get_key()

    def __hash__(self):
        return hash((self.stride, self.name))

    def get_key(self):
        return list(self.stride), self.name


class CoordinateManager:
    def __init__(self):
        self.maps = {}

    def insert(self, coords, stride, name=""):
        key = CoordinateMapKey(triple(stride), name)
        if key in self.maps:
            key = CoordinateMapKey(triple(stride), f"{name}-{len(self.maps)}")
        self.maps[key] = coords
        return key

    def insert_and_map(self, coords, tensor_stride=1, string_id=""):
        return self.insert(coords.clone(), tensor_stride, string_id), None

    def get_coordinates(self, key):
        return self.maps[key].clone()


class SparseTensor:
    def __init__(self, features, coordinates=None, tensor_stride=1, coordinate_map_key=None, coordinate_manager=None):
        self.F, self._coords = features, None
        self.coordinate_manager = coordinate_manager or CoordinateManager()
        self.coordinate_map_key = coordinate_map_key or self.coordinate_manager.insert(coordinates.int().clone(), tensor_stride)

    @property
    def C(self):
        if self._coords is None:
            self._coords = self.coordinate_manager.get_coordinates(self.coordinate_map_key)
        return self._coords

    @property
    def tensor_stride(self):
        return list(self.coordinate_map_key.stride)

    def __len__(self):
        return len(self.F)

    def like(self, features, key=None):
        return SparseTensor(features, coordinate_map_key=key or self.coordinate_map_key, coordinate_manager=self.coordinate_manager)

    def _combine(self, other, function):
        if other.coordinate_map_key == self.coordinate_map_key:
            return self.like(function(self.F, other.F))
        union = neighbours.tensor_of(cells_of(self.C) + cells_of(other.C))
        features = torch.zeros(len(union), self.F.shape[1])
        features[neighbours.rows_in(self.C, union)] = self.F
        rows = neighbours.rows_in(other.C, union)
        features[rows] = function(features[rows], other.F)
        return self.like(features, self.coordinate_manager.insert(union, self.tensor_stride, "merge"))

    def __add__(self, other):
        return self._combine(other, operator.add)

    def __mul__(self, other):
        return self._combine(other, operator.mul)

    def dense(self, shape):
        cells = self.C // torch.tensor([1, *self.tensor_stride])
        return neighbours.volume(self.F, cells, [shape[0], *shape[2:]]).permute(0, 4, 1, 2, 3), None, None


def cat(*tensors):
    return tensors[0].like(torch.cat([x.F for x in tensors], dim=-1))


class KernelGenerator:
    def __init__(self, kernel_size, stride=1, dilation=1, region_type=RegionType.HYPER_CUBE, dimension=3):
        self.kernel_size, self.kernel_stride, self.kernel_dilation = map(triple, (kernel_size, stride, dilation))
        self.region_type, self.expand_coordinates = region_type, False

    def offsets(self, stride):
        axes = [[(i - k // 2 * (k % 2)) * d * s for i in range(k)] for k, d, s in zip(self.kernel_size, self.kernel_dilation, stride)]
        if self.region_type == RegionType.HYPER_CUBE:
            return neighbours.first_fastest(axes)
        arms = [[n for n in axis if n > 0] + [n for n in axis if n < 0] for axis in axes]
        return [(0, 0, 0)] + [tuple(n * (other == axis) for other in range(3)) for axis, arm in enumerate(arms) for n in arm]


class _Window(nn.Module):
    is_transpose = False

    def _output(self, x, target):
        """Returns the key of the output's cells."""
        generator, manager = self.kernel_generator, x.coordinate_manager
        if target is not None:
            return target.coordinate_map_key
        scale = operator.floordiv if self.is_transpose else operator.mul
        stride = tuple(map(scale, x.tensor_stride, generator.kernel_stride))
        key = CoordinateMapKey(stride, "" if self.is_transpose else x.coordinate_map_key.name)
        if key in manager.maps and not generator.expand_coordinates:
            return key
        if not (self.is_transpose or generator.expand_coordinates):
            cells = [(c[0], *(n // s * s for n, s in zip(c[1:], stride))) for c in cells_of(x.C)]
            return manager.insert(neighbours.tensor_of(cells), stride, key.name)
        offsets = generator.offsets(stride if self.is_transpose else x.tensor_stride)
        cells = [neighbours.moved(cell, offset) for cell in cells_of(x.C) for offset in offsets]
        return manager.insert(neighbours.tensor_of(c for c in cells if not any(map(operator.mod, c[1:], stride))), stride)

    def _map(self, x, key, in_blocks=False):
        out = x.coordinate_manager.get_coordinates(key)
        fine = key.stride if self.is_transpose else x.tensor_stride
        offsets = self.kernel_generator.offsets(fine)
        if in_blocks:
            offsets = neighbours.last_fastest([range(0, k * s, s) for k, s in zip(self.kernel_generator.kernel_size, fine)])
        if self.is_transpose:
            return neighbours.reversed_pairs(neighbours.pairs(out, x.C, offsets)), len(out)
        return neighbours.pairs(x.C, out, offsets), len(out)


class MinkowskiConvolution(_Window):
    expands = False

    def __init__(self, in_channels, out_channels, kernel_size=1, stride=1, dilation=1, bias=False, **options):
        super().__init__()
        self.kernel_generator = options.get("kernel_generator") or KernelGenerator(kernel_size, stride, dilation)
        self.kernel_generator.expand_coordinates = options.get("expand_coordinates", self.expands)
        volume = len(self.kernel_generator.offsets((1, 1, 1)))
        positions = [] if volume == 1 and triple(stride) == (1, 1, 1) else [volume]
        self.kernel = neighbours.parameter(*positions, in_channels, out_channels, fan_in=volume * in_channels)
        self.bias = neighbours.parameter(1, out_channels, fan_in=10) if bias else None

    def forward(self, input, coordinates=None):
        key = None if self.kernel.dim() == 2 else self._output(input, coordinates)
        features = neighbours.convolve(input.F, self.kernel, *self._map(input, key)) if key else input.F.mm(self.kernel)
        return input.like(features if self.bias is None else features + self.bias, key)


class MinkowskiConvolutionTranspose(MinkowskiConvolution):
    is_transpose = True


class MinkowskiGenerativeConvolutionTranspose(MinkowskiConvolution):
    is_transpose = expands = True


class MinkowskiChannelwiseConvolution(_Window):
    def __init__(self, in_channels, kernel_size, stride=1, dimension=3):
        super().__init__()
        self.kernel_generator, self.in_channels, self.bias = KernelGenerator(kernel_size, stride), in_channels, None
        self.kernel = neighbours.parameter(math.prod(triple(kernel_size)), in_channels, fan_in=10)

    def forward(self, input):
        key = self._output(input, None)
        return input.like(neighbours.convolve(input.F, self.kernel.diag_embed(), *self._map(input, key)), key)


class _Pooling(_Window):
    def __init__(self, kernel_size, stride=1, dimension=3):
        super().__init__()
        self.kernel_generator = KernelGenerator(kernel_size, stride)

    def forward(self, input):
        key = self._output(input, None)
        in_blocks = self.kernel_generator.kernel_size == self.kernel_generator.kernel_stride
        return input.like(neighbours.pool(input.F, *self._map(input, key, in_blocks), self.reduction), key)


class _GlobalPooling(nn.Module):
    def forward(self, input):
        features = neighbours.pool_batches(input.F, input.C[:, 0], self.reduction)
        origins = nn.functional.pad(torch.arange(len(features), dtype=torch.int32)[:, None], (0, 3))
        return input.like(features, input.coordinate_manager.insert(origins, 0))


class _Broadcast(nn.Module):
    def forward(self, input, input_glob):
        return input.like(self.function(input.F, input_glob.F[input.C[:, 0].long()]))


class _OnFeatures(nn.Module):
    def __init__(self, *args, **kwargs):
        super().__init__()
        self.add_module(self.attribute, self.kind(*args, **kwargs))

    def forward(self, input):
        return input.like(getattr(self, self.attribute)(input.F))


def _layer(name, base, **attributes):
    globals()["Minkowski" + name] = type("Minkowski" + name, (base,), attributes)


for _name, _reduction in {"Avg": "mean", "Sum": "sum", "Max": "amax"}.items():
    _layer(f"{_name}Pooling", _Pooling, reduction=_reduction)
    _layer(f"Global{_name}Pooling", _GlobalPooling, reduction=_reduction)
_layer("PoolingTranspose", _Pooling, reduction="sum", is_transpose=True)
_layer("BroadcastAddition", _Broadcast, function=staticmethod(torch.add))
_layer("BroadcastMultiplication", _Broadcast, function=staticmethod(torch.mul))
_layer("BroadcastConcatenation", _Broadcast, function=staticmethod(lambda a, b: torch.cat([a, b], 1)))
_layer("BatchNorm", _OnFeatures, attribute="bn", kind=nn.BatchNorm1d)
_layer("Linear", _OnFeatures, attribute="linear", kind=nn.Linear)
for _name in ["ReLU", "ELU", "Sigmoid"]:
    _layer(_name, _OnFeatures, attribute="module", kind=getattr(nn, _name))


class MinkowskiInstanceNorm(nn.Module):
    def __init__(self, num_features):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(1, num_features)), nn.Parameter(torch.zeros(1, num_features))

    def forward(self, input):
        batches = input.C[:, 0].long()
        centred = input.F - neighbours.pool_batches(input.F, batches, "mean")[batches]
        variance = neighbours.pool_batches(centred**2, batches, "mean")[batches]
        return input.like(centred / (variance + 1e-8).sqrt() * self.weight + self.bias)


class MinkowskiPruning(nn.Module):
    def forward(self, input, mask):
        return input.like(input.F[mask], input.coordinate_manager.insert(input.C[mask], input.tensor_stride, "pruned"))


class MinkowskiUnion(nn.Module):
    def forward(self, *inputs):
        return sum(inputs[1:], inputs[0])
