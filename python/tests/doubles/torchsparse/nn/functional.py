import operator
from types import SimpleNamespace

import neighbours
import torch
from neighbours import triple

import torchsparse

conv_config = SimpleNamespace(
    get_global_conv_config=lambda: None,
    get_default_conv_config=lambda: {"kmap_mode": "hashmap_on_the_fly", "downsample_mode": "spconv"},
)


def _is_new():
    return torchsparse.__version__ >= "2.1"


def batch_first(coords):
    return coords if _is_new() else coords.roll(1, 1)


def _offsets(size, padding, spacing=(1, 1, 1)):
    axes = [[(i - p) * s for i in range(k)] for k, p, s in zip(size, padding, spacing)]
    return neighbours.first_fastest(axes) if all(k % 2 for k in size) else neighbours.last_fastest(axes)


def _old_map(x, size, stride):
    coords, steps = batch_first(x.coords), torch.tensor([1, *map(operator.mul, x.stride, stride)])
    out = coords if stride == (1, 1, 1) else neighbours.tensor_of(neighbours.cells_of(coords // steps * steps))
    return neighbours.pairs(coords, out, _offsets(size, [(k - 1) // 2 for k in size], x.stride)), {"coords": out.roll(-1, 1)}


def _new_map(x, size, stride, padding, config):
    centred, on_the_fly = [(k - 1) // 2 for k in size], config["kmap_mode"] == "hashmap_on_the_fly"
    if stride == (1, 1, 1):
        return neighbours.pairs(x.coords, x.coords, _offsets(size, centred)), {}
    before = x.spatial_range[1:] if x.spatial_range else (x.coords[:, 1:].amax(0) + 1).tolist()
    after = [(n + 2 * p - k) // s + 1 for n, p, k, s in zip(before, padding, size, stride)]
    if on_the_fly or (size != stride and config["downsample_mode"] == "spconv"):
        out = neighbours.reached(x.coords, _offsets(size, padding), stride, lambda cell: all(0 <= c < n for c, n in zip(cell, after)))
    else:
        out = neighbours.tensor_of(neighbours.cells_of(x.coords // torch.tensor([1, *stride])))
    pairs = neighbours.pairs(x.coords, out, _offsets(size, padding if on_the_fly else centred), stride)
    return pairs, {"coords": out, "spatial_range": x.spatial_range and (x.spatial_range[0], *after)}


def conv3d(input, weight, kernel_size, bias=None, stride=1, transposed=False, padding=0, config=None):
    size, stride = triple(kernel_size), triple(stride)
    after = tuple(map(operator.floordiv if transposed else operator.mul, input.stride, stride))
    key = (after if transposed else input.stride, size, stride)
    if weight.dim() == 2:
        feats, cells = input.feats @ weight, {}
    elif transposed:
        pairs, _, cells = input.kmaps[key]
        feats = neighbours.convolve(input.feats, weight, neighbours.reversed_pairs(pairs), len(cells["coords"]))
    else:
        config = config or conv_config.get_default_conv_config()
        if key not in input.kmaps:
            made = _new_map(input, size, stride, triple(padding), config) if _is_new() else _old_map(input, size, stride)
            input.kmaps[key] = (*made, {name: x for name, x in vars(input).items() if name in ("coords", "spatial_range")})
        pairs, cells, _ = input.kmaps[key]
        feats = neighbours.convolve(input.feats, weight, pairs, len(cells.get("coords", input.coords)))
    return input.like(feats if bias is None else feats + bias, stride=after, **cells)


def spcrop(input, coords_min, coords_max):
    inside = ((input.coords[:, :3] >= torch.tensor(coords_min)) & (input.coords[:, :3] < torch.tensor(coords_max))).all(1)
    return torchsparse.SparseTensor(input.feats[inside], input.coords[inside], input.stride)


def sphash(coords, offsets=None):
    if offsets is not None:
        coords = coords + torch.nn.functional.pad(offsets, (0, 1))[:, None]
    return ((coords.long() + 2**11) << torch.tensor([12, 0, 24, 36])).sum(-1)


def sphashquery(queries, references):
    row_of = {key: row for row, key in enumerate(references.tolist())}
    return torch.tensor([row_of.get(key, -1) for key in queries.flatten().tolist()]).view(queries.shape)


def spcount(coords, num):
    return coords[coords >= 0].bincount(minlength=num).int()


def spvoxelize(feats, coords, counts):
    found = coords >= 0
    return feats.new_zeros(len(counts), feats.shape[1]).index_add(0, coords[found], feats[found]) / counts.clamp(min=1)[:, None]


def calc_ti_weights(coords, idx_query, scale=1):
    within = coords[:, :3] / scale - (coords[:, :3] / scale).floor()
    corners = torch.tensor(neighbours.last_fastest([[False, True]] * 3))
    weights = torch.where(corners[:, None], within, 1 - within).prod(2) * (idx_query >= 0)
    return weights / (weights.sum(0) + 1e-8)


def spdevoxelize(feats, coords, weights):
    return (feats[coords] * weights[:, :, None]).sum(1)
