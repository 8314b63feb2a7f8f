// How a convolution's operands get into shared memory.
#pragma once
#include "element.cuh"

constexpr int kConvThreads = 128;
constexpr int kChunks = kStepBytes / sizeof(uint4);  // 16-byte loads in a row of a step

// One step's operands: a row for each output row, or for each output channel.
template <int kRows>
struct Operand {
  uint4 chunks[kRows][kChunks];

  // The shuffle spreads one chunk of eight adjacent rows over all the banks.
  INLINE uint4& at(u32 row, u32 chunk) { return chunks[row][chunk ^ (row / 2 % kChunks)]; }
};

template <int kCols>
struct Step {
  Operand<kTileRows> inputs;
  Operand<kCols> weights;
};

// The padding spreads a warp's accumulators over the banks.
template <int kCols>
using Sums = float[kTileRows][kCols + 8];

struct Conv {
  void* dst;
  i64 dst_stride;
  const void* src;
  i64 src_stride;
  const uint4* weights;
  int outputs, cin, cout, volume;
  const int *order, *positions, *lists;  // all null if each row maps to itself
  const float *scales, *shifts;
  const void* residual;
  i64 residual_stride;
  double slope;
  int blocks;  // of channels
};

INLINE u32 block_of_channels(const Conv& conv) { return blockIdx.y % conv.blocks; }

// From sm_80, a copy goes straight to shared memory, while the thread runs on.
constexpr bool kAsync = __CUDA_ARCH__ >= 800;

// Zeros make up 16 bytes. With no bytes, `from` is not read.
INLINE void copy_async(uint4& to, const void* from, int bytes) {
  asm volatile(
      "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(static_cast<u32>(__cvta_generic_to_shared(&to))),
      "l"(__cvta_generic_to_global(from)), "r"(bytes)
      : "memory");
}

// Brings the steps of a tile's kernel positions from first up to end, one after the other.
template <typename Type, int kCols>
class Loader {
 public:
  INLINE Loader(const Conv& conv, int first, int end)
      : conv_(conv),
        steps_((conv.cin + kChunks * kElements - 1) / (kChunks * kElements)),
        aligned_((reinterpret_cast<u64>(conv.src) | conv.src_stride * sizeof(Bits)) % sizeof(uint4) == 0),
        list_(lists_before(first)),
        lists_(lists_before(end)) {
    look_ahead();
  }

  INLINE int steps_left() const { return (lists_ - list_) * steps_; }

  // Starts the next step on its way. Without kAsync it waits in registers for land.
  INLINE void fetch(Step<kCols>& to) {
    if (step_ == 0) {
      current_ = next_;
      list_++;
      look_ahead();
    }
    const int channel = (step_ * kChunks + static_cast<int>(chunk())) * kElements;
#pragma unroll
    for (int i = 0; i < kInputs; i++) {
      const int input = current_.rows[i];
      const int count = input < 0 ? 0 : min(max(conv_.cin - channel, 0), kElements);
      const Bits* from =
          static_cast<const Bits*>(conv_.src) + (count == 0 ? 0 : input * conv_.src_stride + channel);
      if constexpr (!kAsync) {
        inputs_[i] = load_chunk(from, count);
      } else if (aligned_) {
        copy_async(to.inputs.at(row(i), chunk()), from, count * static_cast<int>(sizeof(Bits)));
      } else {
        to.inputs.at(row(i), chunk()) = load_chunk(from, count);
      }
    }
    const i64 slab =
        (static_cast<i64>(current_.position) * steps_ + step_) * conv_.blocks + block_of_channels(conv_);
#pragma unroll
    for (int i = 0; i < kWeights; i++) {
      const uint4* from = conv_.weights + slab * kCols * kChunks + (i * kConvThreads + threadIdx.x);
      if constexpr (kAsync) {
        copy_async(to.weights.at(row(i), chunk()), from, sizeof(uint4));
      } else {
        weights_[i] = *from;
      }
    }
    step_ = step_ + 1 == steps_ ? 0 : step_ + 1;
  }

  INLINE void land(Step<kCols>& step) const {
#pragma unroll
    for (int i = 0; i < kInputs; i++) step.inputs.at(row(i), chunk()) = inputs_[i];
#pragma unroll
    for (int i = 0; i < kWeights; i++) step.weights.at(row(i), chunk()) = weights_[i];
  }

 private:
  using Bits = typename Type::Bits;
  static constexpr int kElements = sizeof(uint4) / sizeof(Bits);
  static constexpr int kRowsAtOnce = kConvThreads / kChunks;
  static constexpr int kInputs = kTileRows / kRowsAtOnce;
  static constexpr int kWeights = kCols / kRowsAtOnce;

  struct List {
    int position;
    int rows[kInputs];
  };

  static INLINE u32 row(int i) { return i * kRowsAtOnce + threadIdx.x / kChunks; }
  static INLINE u32 chunk() { return threadIdx.x % kChunks; }
  static INLINE i64 tile() { return blockIdx.x; }
  INLINE const int* positions() const { return conv_.positions + tile() * (conv_.volume + 1); }

  // Counts the tile's lists whose positions are below one.
  INLINE int lists_before(int position) const {
    if (position == 0 || conv_.lists == nullptr) return min(position, 1);
    int lists = positions()[0];
    while (position < conv_.volume && lists > 0 && positions()[lists] >= position) lists--;
    return lists;
  }

  // Reads the row numbers a list early, so that the loads of features never wait for them.
  INLINE void look_ahead() {
    if (list_ == lists_) return;
    const bool mapped = conv_.lists != nullptr;
    next_.position = mapped ? positions()[1 + list_] : 0;
#pragma unroll
    for (int i = 0; i < kInputs; i++) {
      const i64 own = tile() * kTileRows + row(i);
      if (mapped) {
        next_.rows[i] = conv_.lists[(tile() * conv_.volume + list_) * kTileRows + row(i)];
      } else {
        next_.rows[i] = own < conv_.outputs ? static_cast<int>(own) : -1;
      }
    }
  }

  INLINE uint4 load_chunk(const Bits* from, int count) const {
    if (count == 0) return {};
    if (aligned_ && count == kElements) return *reinterpret_cast<const uint4*>(from);
    constexpr int kPerWord = kElements / 4;
    u32 words[4] = {};
#pragma unroll
    for (int i = 0; i < kElements; i++) {
      if (i < count) words[i / kPerWord] |= static_cast<u32>(from[i]) << (i % kPerWord * 16);
    }
    return {words[0], words[1], words[2], words[3]};
  }

  const Conv& conv_;
  const int steps_;  // for each list
  const bool aligned_;
  int list_;
  const int lists_;  // where they end
  int step_ = 0;
  List current_{};
  List next_{};
  uint4 inputs_[kInputs]{};
  uint4 weights_[kWeights]{};
};
