// The best scores of a detector's heads: see detection.Contest. They are sorted as cells whose batch is their
// group, and whose x grows as the score falls.
#include "cell.cuh"

// These go between a score and a number that grows as it falls. Both zeros have the same.
INLINE int descending(float score) {
  return score < 0 ? __float_as_int(-score) : ~(__float_as_int(score) & INT32_MAX);
}
INLINE float score_of(int key) { return key < 0 ? __int_as_float(~key) : -__int_as_float(key); }

// Lists each score of a head, or with best_class, one for each anchor. A NaN goes to a group of its own. A
// score that is too low is absent, and comes after all groups.
KERNEL void list_scores(i64 items, Cell* keys, int* numbers, const float* scores, i64 place_step,
                        i64 channel_step, int anchors, int classes, const int* groups, int best_class,
                        int first_number, double least, int nan_group) {
  const i64 i = item();
  if (i >= items) return;
  const int first = static_cast<int>(i) * (best_class != 0 ? classes : 1);
  const int end = first + (best_class != 0 ? classes : 1);
  const int channels = anchors * classes;
  int best = first;
  float greatest = -INFINITY;
#pragma unroll 1
  for (int number = first; number < end; number++) {
    const float score = scores[number / channels * place_step + number % channels * channel_step];
    if (score > greatest || isnan(score)) {
      best = number;
      greatest = score;
    }
  }
  const bool absent = greatest < least;
  const int group = isnan(greatest) ? nan_group : groups[best % classes];
  keys[i] = {absent ? INT32_MAX : group, {descending(greatest), 0, 0}};
  numbers[i] = absent ? -1 : first_number + best;
}

// These equal the types in rank.go. A Source is one value of a head's candidates, or null.
struct Head {
  int end, first, anchors, classes;
};

struct Source {
  const float* values;
  i64 place_step, anchor_step;
};

// Fills a slot with the number of a winner, or with -1, and then with its score and `width` values. ends has
// the slot after the last of each group.
KERNEL void write_winners(i64 items, int* slots, const Cell* keys, const int* numbers, int n, const int* ends,
                          const Head* heads, const Source* sources, i64 width) {
  const i64 i = item();
  if (i >= items) return;
  int group = 0;
  while (i >= ends[group]) group++;
  const i64 at = lower_bound(keys, n, {group, {INT32_MIN, 0, 0}}) + i - (group == 0 ? 0 : ends[group - 1]);
  const bool present = at < n && keys[at].batch == group;
  const int number = present ? numbers[at] : 0;
  int* slot = slots + i * (2 + width);
  slot[0] = present ? number : -1;
  slot[1] = present ? __float_as_int(score_of(keys[at].at[0])) : 0;
  int index = 0;
  while (number >= heads[index].end) index++;
  const Head head = heads[index];
  const int anchor = (number - head.first) / head.classes;
#pragma unroll 1
  for (i64 k = 0; k < width; k++) {
    const Source source = sources[index * width + k];
    const i64 offset = anchor / head.anchors * source.place_step + anchor % head.anchors * source.anchor_step;
    slot[2 + k] = present && source.values != nullptr ? __float_as_int(source.values[offset]) : 0;
  }
}
