// Cells, their hash and their order.
#pragma once

#include "common.cuh"

struct alignas(16) Cell {
  int batch;
  int at[3];
};

INLINE bool operator==(Cell a, Cell b) {
  return a.batch == b.batch && a.at[0] == b.at[0] && a.at[1] == b.at[1] && a.at[2] == b.at[2];
}

INLINE bool operator<(Cell a, Cell b) {
  if (a.batch != b.batch) return a.batch < b.batch;
  if (a.at[0] != b.at[0]) return a.at[0] < b.at[0];
  if (a.at[1] != b.at[1]) return a.at[1] < b.at[1];
  return a.at[2] < b.at[2];
}

// These go between a column and an unsigned number that sorts as it does.
INLINE u32 in_order(int column) { return static_cast<u32>(column) ^ 0x80000000; }
INLINE int column_of(u32 v) { return static_cast<int>(v ^ 0x80000000); }

// Returns the first place in sorted cells that is not below key.
INLINE int lower_bound(const Cell* keys, int n, Cell key) {
  int low = 0;
  int high = n;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (keys[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// sphash, as package hashmap defines it.
INLINE u64 hash(Cell cell) {
  constexpr u64 kPrime = 0x100000001B3;
  u64 h = (0xCBF29CE484222325 ^ static_cast<u32>(cell.batch)) * kPrime;
  for (const int v : cell.at) h = (h ^ static_cast<u32>(v)) * kPrime;
  return h;
}

// Where a table's search for a hash starts.
INLINE u32 first_slot(u64 h, u64 scramble, u32 mask) {
  return static_cast<u32>(((h ^ (h >> 32)) * scramble) >> 32) & mask;
}

// A coordinate arrives with the other two as three parameters.
#define AXES(Type, name) Type name##_x, Type name##_y, Type name##_z
#define AXES_OF(name) {name##_x, name##_y, name##_z}

INLINE i64 floor_div(i64 v, i64 d) { return (v < 0 ? v - d + 1 : v) / d; }

INLINE bool fits_int32(i64 v) { return v == static_cast<int>(v); }

// A field of a geometry arrives as one parameter, with 21 bits for each axis.
INLINE int on_axis(u64 field, int axis) { return static_cast<int>(field >> (21 * axis)) & 0x1FFFFF; }
