// The end of a training step, for all weights in one launch: see backend.Learner. A block has kChunk values
// of one weight. The structs and kChunk equal those in optimizer.go.
#include <cfloat>

#include "common.cuh"

constexpr int kChunk = 4096;

struct Parameter {
  float* values;
  const float* gradient;
  float *first, *second;
  i64 count, first_block, decays;
};

struct Batch {
  const double* measured;
  float *mean, *variance;
  i64 channels, rows;
};

struct Rule {
  int adam;
  float scale, rate, momentum, decay, pull1, pull2, eps, keep;
};

// The part of a weight that this block has.
struct Chunk {
  Parameter of;
  i64 first, end;
};

INLINE Chunk own_chunk(const Parameter* parameters, int count) {
  int low = 0;
  int high = count;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    if (parameters[middle].first_block <= blockIdx.x) {
      low = middle;
    } else {
      high = middle;
    }
  }
  const Parameter p = parameters[low];
  const i64 first = (blockIdx.x - p.first_block) * kChunk;
  return {p, first, min(first + kChunk, p.count)};
}

// Stores the sum over the block's threads, which all call it.
INLINE void store_block_sum(double* dst, double value) {
  __shared__ double values[kThreads];
  values[threadIdx.x] = value;
#pragma unroll 1
  for (u32 half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) values[threadIdx.x] += values[threadIdx.x + half];
  }
  if (threadIdx.x == 0) *dst = values[0];
}

KERNEL void square_gradients(double* squares, const Parameter* parameters, int count) {
  const Chunk chunk = own_chunk(parameters, count);
  double sum = 0;
#pragma unroll 4
  for (i64 i = chunk.first + threadIdx.x; i < chunk.end; i += kThreads) {
    const double g = chunk.of.gradient[i];
    sum = fma(g, g, sum);
  }
  store_block_sum(&squares[blockIdx.x], sum);
}

// There is one block.
KERNEL void total_squares(double* total, const double* squares, i64 blocks, const Batch* batches, int count) {
  double sum = 0;
#pragma unroll 1
  for (i64 i = threadIdx.x; i < blocks; i += kThreads) sum += squares[i];
#pragma unroll 1
  for (int i = 0; i < count; i++) {
    const Batch batch = batches[i];
#pragma unroll 1
    for (i64 c = threadIdx.x; c < batch.channels; c += kThreads) {
      if (!(batch.measured[batch.channels + c] <= FLT_MAX)) sum = NAN;
    }
  }
  store_block_sum(total, sum);
}

INLINE float flush(float v) { return (__float_as_uint(v) & 0x7FFFFFFF) < 0x08000000 ? 0 : v; }

// This is backend.Rule.Apply.
KERNEL void apply_rule(const Parameter* parameters, int count, const Rule* rule) {
  const Chunk chunk = own_chunk(parameters, count);
  const Parameter& p = chunk.of;
  const Rule r = *rule;
  const float decay = p.decays != 0 ? r.decay : 0;
  const float keep = p.decays != 0 ? r.keep : 1;
#pragma unroll 1
  for (i64 i = chunk.first + threadIdx.x; i < chunk.end; i += kThreads) {
    const float g = r.scale * p.gradient[i];
    const float value = p.values[i];
    if (r.adam == 0) {
      const float velocity = flush(r.momentum * p.first[i] + g + decay * value);
      p.first[i] = velocity;
      p.values[i] = value - r.rate * velocity;
      continue;
    }
    const float m = flush(p.first[i] + r.pull1 * (g - p.first[i]));
    const float v = flush(p.second[i] + r.pull2 * (g * g - p.second[i]));
    p.first[i] = m;
    p.second[i] = v;
    p.values[i] = keep * value - r.rate * m / (sqrtf(v) + r.eps);
  }
}

// A thread has one channel of every norm, since some may share their running statistics.
KERNEL void average_statistics(i64 items, const Batch* batches, int count, double momentum) {
  const i64 c = item();
#pragma unroll 1
  for (int i = 0; c < items && i < count; i++) {
    const Batch batch = batches[i];
    if (c >= batch.channels || batch.rows < 2) continue;
    const auto rows = static_cast<double>(batch.rows);
    const double unbiased = batch.measured[batch.channels + c] * (rows / (rows - 1));
    batch.mean[c] += static_cast<float>(momentum * (batch.measured[c] - batch.mean[c]));
    batch.variance[c] += static_cast<float>(momentum * (unbiased - batch.variance[c]));
  }
}
