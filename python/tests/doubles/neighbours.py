"""Kernel maps by dictionary, for the doubles. Nothing here can be recorded, as in the libraries' own extensions."""

import itertools

import torch


def triple(x):
    return (x,) * 3 if isinstance(x, int) else tuple(x)


def cells_of(coords):
    return [tuple(cell) for cell in coords.tolist()]


def tensor_of(cells):
    """In an order that go-lattice does not use."""
    return torch.tensor(sorted(set(cells), key=lambda cell: (cell[0], -cell[3], cell[1], cell[2])), dtype=torch.int32).reshape(-1, 4)


def last_fastest(axes):
    return list(itertools.product(*axes))


def first_fastest(axes):
    return [offset[::-1] for offset in itertools.product(*axes[::-1])]


def moved(cell, offset, scale=(1, 1, 1)):
    return (cell[0], *(c * s + o for c, s, o in zip(cell[1:], scale, offset)))


def pairs(fine, coarse, offsets, scale=(1, 1, 1)):
    """For each offset, the rows of the fine cells that lie there from a coarse one, and the rows of those."""
    row_of = {cell: row for row, cell in enumerate(cells_of(fine))}
    cells = cells_of(coarse)
    found = [[(row_of.get(moved(cell, offset, scale)), row) for row, cell in enumerate(cells)] for offset in offsets]
    return [torch.tensor([pair for pair in some if pair[0] is not None], dtype=torch.long).reshape(-1, 2) for some in found]


def reversed_pairs(kernel_map):
    return [some.flip(1) for some in kernel_map]


def reached(fine, offsets, stride, keep):
    """The coarse cells that have a fine one at some offset."""
    starts = (moved(cell, [-o for o in offset]) for cell in cells_of(fine) for offset in offsets)
    cells = [(c[0], *(n // s for n, s in zip(c[1:], stride))) for c in starts if all(n % s == 0 for n, s in zip(c[1:], stride))]
    return tensor_of(cell for cell in cells if keep(cell[1:]))


def convolve(features, weights, kernel_map, rows):
    out = features.new_zeros(rows, weights.shape[-1])
    for weight, some in zip(weights, kernel_map):
        out.index_add_(0, some[:, 1], features[some[:, 0]] @ weight)
    return out


def pool(features, kernel_map, rows, reduction, from_zero=False):
    sources, targets = torch.cat(kernel_map).T
    index = targets[:, None].expand(-1, features.shape[1])
    return features.new_zeros(rows, features.shape[1]).scatter_reduce(0, index, features[sources], reduction, include_self=from_zero)


def pool_batches(features, batches, reduction):
    return pool(features, [torch.stack([torch.arange(len(batches)), batches.long()], 1)], int(batches.max()) + 1, reduction)


def rows_in(coords, among):
    return pairs(among, coords, [(0, 0, 0)])[0][:, 0]


def volume(features, coords, shape):
    out = features.new_zeros(*shape, features.shape[1])
    out[tuple(coords.long().T)] = features
    return out


def parameter(*shape, fan_in):
    return torch.nn.Parameter(torch.randn(*shape) / fan_in**0.5)
