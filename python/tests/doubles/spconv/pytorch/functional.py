import neighbours
import torch


def sparse_add(*terms):
    indices = neighbours.tensor_of(neighbours.cells_of(torch.cat([x.indices for x in terms])))
    features = torch.zeros(len(indices), terms[0].features.shape[1])
    for x in terms:
        features[neighbours.rows_in(x.indices, indices)] += x.features
    return type(terms[0])(features, indices, terms[0].spatial_shape, terms[0].batch_size)
