// An open-addressing table with linear probing.
//
// A slot holds a row number, and a key is compared by reading it from that row of an array that an earlier
// kernel wrote. So no key is reserved to mean "empty", cells are compared whole, and a slot never has to be
// published together with anything else.
#pragma once

#include "cell.cuh"

constexpr int kEmpty = -1;

INLINE u64 hash(i64 key) { return key; }

template <typename Key>
struct Table {
  int* slots;  // a power of two, and more than there are keys
  u32 mask;
  u64 scramble;  // an odd multiplier; tests pass 0, so that every key collides
  const Key* keys;

  // Returns false if the key has another row too. The highest row wins, in any order of threads.
  INLINE bool insert(int row) const {
    const Key key = keys[row];
    const u32 first = first_slot(hash(key), scramble, mask);
    u32 slot = first;
    do {
      const int held = atomicCAS(&slots[slot], kEmpty, row);
      if (held == kEmpty) return true;
      if (keys[held] == key) {
        atomicMax(&slots[slot], row);
        return false;
      }
      slot = (slot + 1) & mask;
    } while (slot != first);
    return true;
  }

  INLINE int find(Key key) const {
    const u32 first = first_slot(hash(key), scramble, mask);
    u32 slot = first;
    do {
      const int held = slots[slot];
      if (held == kEmpty || keys[held] == key) return held;
      slot = (slot + 1) & mask;
    } while (slot != first);
    return kEmpty;
  }
};
