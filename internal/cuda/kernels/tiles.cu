// Arranging maps for convolutions: rows with like neighbours go in one tile, which skips the kernel
// positions that none of its rows has. Several maps share each launch, and the sort: blockIdx.y picks one.
#include "cell.cuh"

// This equals tiling in tiles.go.
struct Tiling {
  const int* map;
  int *order, *positions, *lists;
  i64 outputs, volume;
  i64 first;  // of its rows, in the list
};

// Gives each bit of a neighbour mask its place. Rare positions get the high ones, so the sort keeps their
// rows together, and few tiles have to visit them. A sample of the rows is enough to tell. It also clears the
// count of pairs.
KERNEL void rank_positions(const Tiling* tilings, int* places, u64* pairs) {
  __shared__ int counts[kMaskBits];
  const Tiling t = tilings[blockIdx.y];
  const u32 own = threadIdx.x;
  const u32 bits = min(static_cast<int>(t.volume), kMaskBits);
  const int* row = t.map + t.outputs * own / kThreads * t.volume;
  if (own == 0) pairs[blockIdx.y] = 0;
#pragma unroll 1
  for (u32 bit = 0; bit < bits; bit++) {
    const int count = __syncthreads_count(row[bit] >= 0);
    if (own == bit) counts[bit] = count;
  }
  __syncthreads();
  if (own >= bits) return;
  int place = 0;
#pragma unroll 1
  for (u32 bit = 0; bit < bits; bit++) {
    if (counts[bit] > counts[own] || (counts[bit] == counts[own] && bit < own)) place++;
  }
  places[blockIdx.y * kMaskBits + own] = place;
}

// Lists each output with a key to sort it by: its map, and the rank of its neighbour mask in the Gray code,
// where masks that are next to each other differ in few bits. In a large kernel, positions share bits.
KERNEL void list_masks(const Tiling* tilings, const int* places, Cell* keys, int* rows) {
  const Tiling t = tilings[blockIdx.y];
  const i64 i = item();
  if (i >= t.outputs) return;
  places += static_cast<i64>(blockIdx.y) * kMaskBits;
  u64 rank = 0;
  for (int position = 0; position < t.volume; position++) {
    if (t.map[i * t.volume + position] >= 0) rank |= static_cast<u64>(1) << places[position % kMaskBits];
  }
  for (int shift = 1; shift < 64; shift *= 2) rank ^= rank >> shift;
  keys[t.first + i] = {static_cast<int>(blockIdx.y), {0, column_of(rank >> 32), column_of(rank)}};
  rows[t.first + i] = static_cast<int>(i);
}

// A block has one tile, and a thread one of its rows. A tile gets volume+1 places in positions: the number
// that it has, and then those. It gets `volume` lists of input rows, of which it fills one for each of them.
KERNEL void write_tiles(const Tiling* tilings, const int* sorted, unsigned long long* pairs) {
  const Tiling t = tilings[blockIdx.y];
  const i64 tile = blockIdx.x;
  if (tile * kTileRows >= t.outputs) return;
  const i64 rank = tile * kTileRows + threadIdx.x;
  const int* row = nullptr;
  if (rank < t.outputs) {
    const int output = sorted[t.first + rank];
    t.order[rank] = output;
    row = t.map + output * t.volume;
  }
  int* positions = t.positions + tile * (t.volume + 1);
  int count = 0;
  u32 present = 0;
#pragma unroll 1
  for (int position = 0; position < t.volume; position++) {
    const int input = row == nullptr ? -1 : row[position];
    const int in_list = __syncthreads_count(input >= 0);
    if (in_list == 0) continue;
    t.lists[(tile * t.volume + count) * kTileRows + threadIdx.x] = input;
    count++;
    present += in_list;
    if (threadIdx.x == 0) positions[count] = position;
  }
  if (threadIdx.x != 0) return;
  positions[0] = count;
  atomicAdd(&pairs[blockIdx.y], static_cast<unsigned long long>(present));
}
