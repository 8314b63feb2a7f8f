// Cross-entropy: see backend.Learner. The labels are grouped by row (see scatter.cu), so that no two threads
// add to one value.
#include "matrix.cuh"

// Gives each label its weight, and its row or -1 if it does not count. One that is out of range weighs NaN.
// label_rows and emphasis may be null.
KERNEL void weigh_labels(i64 items, double* weights, int* counted_rows, const int* labels,
                         const int* label_rows, const double* kind_weights, int kinds, const float* emphasis,
                         i64 rows) {
  const i64 i = item();
  if (i >= items) return;
  const int label = labels[i];
  const i64 row = label_rows == nullptr ? i : label_rows[i];
  double weight = 0;
  if (label >= 0 && row >= 0) {
    weight = label < kinds && row < rows ? kind_weights[label] : static_cast<double>(NAN);
  }
  if (emphasis != nullptr && weight > 0) weight *= emphasis[i];
  weights[i] = weight;
  counted_rows[i] = weight > 0 ? static_cast<int>(row) : -1;
}

// Returns the log of the sum of the exponentials of a row's scores, or of those that a mask allows.
INLINE double log_sum(Matrix scores, i64 row, i64 classes, const u8* mask) {
  double top = -HUGE_VAL;
#pragma unroll 1
  for (i64 c = 0; c < classes; c++) {
    if (mask == nullptr || mask[c] != 0) top = larger(top, scores.load<double>({row, c}));
  }
  double sum = 0;
#pragma unroll 1
  for (i64 c = 0; c < classes; c++) {
    if (mask == nullptr || mask[c] != 0) sum += exp(scores.load<double>({row, c}) - top);
  }
  return top + log(sum);
}

// A thread has one row. It leaves log_sum of the row in of_rows, and that of each label's classes in
// of_labels. sets has a mask for each label after the last class.
KERNEL void score_rows(i64 items, double* losses, double* of_rows, double* of_labels, MATRIX(scores),
                       i64 classes, const int* order, const int* starts, const int* labels,
                       const double* weights, const u8* sets) {
  const i64 row = item();
  if (row >= items) return;
  const Matrix scores = MATRIX_OF(scores);
  const double all = log_sum(scores, row, classes, nullptr);
  double loss = 0 * all;  // a row with no label must be finite too
#pragma unroll 1
  for (int rank = starts[row]; rank < starts[row + 1]; rank++) {
    const int i = order[rank];
    const i64 label = labels[i];
    const double own = label < classes ? scores.load<double>({row, label})
                                       : log_sum(scores, row, classes, sets + (label - classes) * classes);
    of_labels[i] = own;
    loss += weights[i] * (all - own);
  }
  of_rows[row] = all;
  losses[row] = loss;
}

KERNEL void score_gradient(ELEMENTS, MATRIX(dst), const double* total, const double* of_rows,
                           const double* of_labels, MATRIX(scores), const int* order, const int* starts,
                           const int* labels, const double* weights, const u8* sets) {
  if (item() >= items) return;
  const Element at = element(cols);
  const auto score = MATRIX_OF(scores).load<double>(at);
  double mass = 0;
  double wanted = 0;
#pragma unroll 1
  for (int rank = starts[at.row]; rank < starts[at.row + 1]; rank++) {
    const int i = order[rank];
    const i64 label = labels[i];
    mass += weights[i];
    if (label == at.col) {
      wanted += weights[i];
    } else if (label >= cols && sets[(label - cols) * cols + at.col] != 0) {
      wanted += weights[i] * exp(score - of_labels[i]);
    }
  }
  MATRIX_OF(dst).store(at, (mass * exp(score - of_rows[at.row]) - wanted) / (*total == 0 ? 1 : *total));
}
