// Convolution in float16.
#include "mma.cuh"

CONVS(TensorCores, F16)
