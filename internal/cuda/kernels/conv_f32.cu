// Convolution in float32. Each precision is a module, so that the driver compiles only those in use.
#include "fma.cuh"

CONVS(Fma, F32)
