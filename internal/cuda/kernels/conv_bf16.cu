// Convolution in bfloat16, which the tensor cores have from sm_80.
#include "fma.cuh"
#include "mma.cuh"

#if __CUDA_ARCH__ >= 800
CONVS(TensorCores, BF16)
#else
CONV(conv_32, Fma, BF16, 32, false)
#endif
