package backend

import "context"

// Core is the least that a back end implements: what a plain convolutional network needs, and all
// that makes or reads its opaque cells, maps and weights.
type Core interface {
	Info() Info
	Memory
	Indexer
	Convolver
}

// Indexer makes cells and the maps between them. Its matrices are contiguous.
type Indexer interface {
	// Index copies coords, (N,4) int32. Duplicates give a *fault.DuplicateError.
	Index(coords Matrix) (Cells, error)
	// Outputs returns the sorted cells that in reaches.
	Outputs(in Cells, r Reach) (Cells, error)

	// Map relates each row o of out to the rows of in at o·s + k·d − p.
	Map(in, out Cells, g Geometry) (Map, error)
	// LoadMap reads a table, (outputs, volume) int32, whose entries are rows
	// below inputs, or negative for none. Larger entries give fault.MapEntry.
	LoadMap(table Matrix, inputs int) (Map, error)
	// Invert swaps the inputs and outputs of m, and keeps the kernel positions.
	Invert(m Map) (Map, error)
}

// Convolver convolves features, and copies them.
type Convolver interface {
	// Pack lays out w, a contiguous (volume·Cin/groups, Cout), for Conv.
	Pack(w Matrix, volume, groups int) (Weights, error)
	// Conv sets dst[o] to e applied to the sum over k of src[m[o,k]]·w[k], in
	// which each group of output channels sees only that group of input channels.
	// A nil m relates each row to itself.
	Conv(ctx context.Context, dst, src Matrix, w Weights, m Map, e Epilogue) error

	// Pointwise sets dst, which may be src, to e applied to src. With an empty e it
	// is a cast between any two dtypes, which keeps every bit if they are the same.
	Pointwise(dst, src Matrix, e Epilogue) error
	// Gather sets dst[i] to src[rows[i]], or to fill where that row is negative.
	// rows is int32.
	Gather(dst, src, rows Matrix, fill float64) error
}
