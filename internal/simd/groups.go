package simd

// HasGroups reports whether GroupAdd takes groups of a size.
func (k *Kernels) HasGroups(size int) bool { return size == 1 || k.groupAdd[size] != nil }

// GroupAdd is [Kernels.ScaleAdd] for channels that mix within groups of a size, which are too narrow to fill
// a product's registers. w has a row for each channel of a group.
func (k *Kernels) GroupAdd(acc, x Rows, pairs []Pair, w []float32, size int) {
	if size == 1 {
		k.ScaleAdd(acc, x, pairs, w)
	} else if len(pairs) > 0 {
		k.groupAdd[size](acc.Data, acc.Stride, x.Data, x.Stride, pairs, w)
	}
}

func groupAddGo(size int) rowsFunc {
	return func(acc []float32, accStride int, x []float32, xStride int, pairs []Pair, w []float32) {
		cols := len(w) / size
		for _, p := range pairs {
			out, in := acc[int(p.Out)*accStride:][:cols], x[int(p.In)*xStride:][:cols]
			for c := range out {
				for k, v := range in[c&^(size-1):][:size] {
					out[c] += v * w[k*cols+c]
				}
			}
		}
	}
}
