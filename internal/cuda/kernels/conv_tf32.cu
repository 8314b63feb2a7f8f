// Convolution of float32 on the tensor cores, which have that from sm_80.
#include "mma.cuh"

CONVS(TensorCores, TF32)
