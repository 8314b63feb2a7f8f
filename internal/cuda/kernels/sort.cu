// A stable radix sort of cells, each with a row number. A negative row marks an entry that is absent.
//
// The key is the cell's columns, packed as tightly as the list's extent allows. Only the card knows that
// extent, so the host launches as many passes as it expects, and those that are not needed do nothing.
//
// A block owns a chunk of the list. It learns where each of its digits starts from a table of counts, with a
// row for each block. A pass fills the next one's table as it moves the entries, so it is one launch, and no
// block ever waits for another.
#include "block.cuh"
#include "cell.cuh"

constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
constexpr int kWarps = kThreads / kWarp;
static_assert(kDigits == kThreads, "a thread keeps the counts of one digit");

// Where each column lies in the key.
class Packing {
 public:
  INLINE explicit Packing(const u32* extent) {
#pragma unroll
    for (int i = 3; i >= 0; i--) {
      least_[i] = ~extent[4 + i];
      first_bit_[i] = bits_;
      if (extent[i] > least_[i]) bits_ += 32 - __clz(static_cast<int>(extent[i] - least_[i]));
    }
  }

  // There is a spare bit, so that absent entries come last. An even number ends in the list that it began
  // with.
  INLINE int passes() const { return (bits_ / (2 * kDigitBits) + 1) * 2; }

  INLINE u32 digit(Cell key, int row, int pass) const {
    const int columns[] = {key.batch, key.at[0], key.at[1], key.at[2]};
    u32 digit = row < 0 ? ~0U : 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const u32 v = in_order(columns[i]) - least_[i];
      const int above = first_bit_[i] - pass * kDigitBits;
      if (above > -32 && above < kDigitBits) digit |= above < 0 ? v >> -above : v << above;
    }
    return digit % kDigits;
  }

 private:
  u32 least_[4]{};
  int first_bit_[4]{};
  int bits_ = 0;
};

INLINE int* counts_of(int* counts, int pass, u32 block) {
  return counts + (static_cast<i64>(pass) * gridDim.x + block) * kDigits;
}

// Fills the first pass's table, and clears the others.
KERNEL void count_digits(int* counts, const Cell* keys, const int* rows, i64 n, int chunk_bits,
                         const u32* extent, int passes) {
  __shared__ int found[kDigits];
  const Packing packing(extent);
  found[threadIdx.x] = 0;
  __syncthreads();
  const i64 end = min(static_cast<i64>(blockIdx.x + 1) << chunk_bits, n);
#pragma unroll 1
  for (i64 i = (static_cast<i64>(blockIdx.x) << chunk_bits) + threadIdx.x; i < end; i += kThreads) {
    atomicAdd(&found[packing.digit(keys[i], rows[i], 0)], 1);
  }
  __syncthreads();
#pragma unroll 1
  for (int pass = 0; pass < min(passes, packing.passes()); pass++) {
    counts_of(counts, pass, blockIdx.x)[threadIdx.x] = pass == 0 ? found[threadIdx.x] : 0;
  }
}

// Returns where this block's entries with the thread's digit start.
INLINE int start_of_digit(int* counts, int pass) {
  int all = 0;
  int earlier = 0;
  for (u32 block = 0; block < gridDim.x; block++) {
    if (block == blockIdx.x) earlier = all;
    all += counts_of(counts, pass, block)[threadIdx.x];
  }
  int total = 0;
  return block_prefix(all, total) + earlier;
}

// Returns the active lanes that have this one's digit.
INLINE u32 lanes_with(u32 digit, bool active) {
  u32 lanes = __ballot_sync(~0U, active ? 1 : 0);
#pragma unroll
  for (int bit = 0; bit < kDigitBits; bit++) {
    const u32 set = digit >> bit & 1;
    lanes &= __ballot_sync(~0U, static_cast<int>(set)) ^ (set - 1);
  }
  return lanes;
}

// Each warp takes a share of the chunk, in order. If there are too few passes for the key, none does
// anything.
KERNEL void sort_pass(Cell* __restrict__ to_keys, int* __restrict__ to_rows, int pass, int* counts,
                      const Cell* __restrict__ keys, const int* __restrict__ rows, i64 n, int chunk_bits,
                      const u32* extent, int passes) {
  __shared__ int places[kWarps][kDigits];
  const Packing packing(extent);
  if (pass >= packing.passes() || packing.passes() > passes) return;
  const u32 lane = threadIdx.x % kWarp;
  const u32 warp = threadIdx.x / kWarp;
  const i64 share = (static_cast<i64>(1) << chunk_bits) / kWarps;
  const i64 first = (static_cast<i64>(blockIdx.x) * kWarps + warp) * share;
  const i64 end = min(first + share, n);

  for (auto& of_warp : places) of_warp[threadIdx.x] = 0;
  int start = start_of_digit(counts, pass);  // which has a barrier
#pragma unroll 1
  for (i64 i = first + lane; i < end; i += kWarp)
    atomicAdd(&places[warp][packing.digit(keys[i], rows[i], pass)], 1);
  __syncthreads();
  for (auto& of_warp : places) {
    const int count = of_warp[threadIdx.x];
    of_warp[threadIdx.x] = start;
    start += count;
  }
  __syncthreads();

#pragma unroll 1
  for (i64 round = first; round < end; round += kWarp) {
    const bool active = round + lane < end;
    const Cell key = keys[active ? round + lane : round];
    const int row = rows[active ? round + lane : round];
    const u32 digit = packing.digit(key, row, pass);
    const u32 alike = lanes_with(digit, active);
    const int place = places[warp][digit] + __popc(alike & ((1U << lane) - 1));
    __syncwarp();
    if (alike >> lane == 1) places[warp][digit] = place + 1;
    __syncwarp();
    if (!active) continue;
    to_keys[place] = key;
    to_rows[place] = row;
    if (pass + 1 < packing.passes()) {
      atomicAdd(&counts_of(counts, pass + 1, place >> chunk_bits)[packing.digit(key, row, pass + 1)], 1);
    }
  }
}
