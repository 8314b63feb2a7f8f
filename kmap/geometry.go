// Package kmap owns kernel maps. A kernel is a small box of positions, such as 3×3×3, and
// its map says which input row feeds which output row through each position, or -1 where
// that neighbour is empty. The inverse of a map leads the other way, for a transposed convolution.
//
// Package conv builds and caches maps by itself. The functions here give the
// same maps as plain tensors, for custom operators and for inspection.
// Coordinates are (N,4) int32 tensors with columns batch, x, y, z.
package kmap

import (
	"github.com/golattice/go-lattice/internal/backend"
)

// Geometry is the shape of a kernel. On each axis (x, y, z), input cell i feeds
// output cell o through kernel position k, for 0 ≤ k < Size, where
//
//	i = o·Stride + k·Dilation − Padding
//
// There is no implicit centring: size 3 with no padding reads o, o+1 and o+2.
// Positions are numbered with z fastest, as (kx·Size[1] + ky)·Size[2] + kz.
//
// A Stride or Dilation that is left out, or all zero, means 1 on every axis. A kernel has at
// most 32,768 positions, and the other fields are at most 1,048,576.
type Geometry struct {
	Size, Stride, Padding, Dilation [3]int
}

// Cube returns a kernel with n positions on each axis, and stride 1.
func Cube(n int) Geometry {
	return Geometry{Size: [3]int{n, n, n}}.WithStride(1).WithDilation(1)
}

// WithStride returns g with stride n on every axis.
func (g Geometry) WithStride(n int) Geometry {
	g.Stride = [3]int{n, n, n}
	return g
}

// WithPadding returns g with padding n on every axis.
func (g Geometry) WithPadding(n int) Geometry {
	g.Padding = [3]int{n, n, n}
	return g
}

// WithDilation returns g with dilation n on every axis.
func (g Geometry) WithDilation(n int) Geometry {
	g.Dilation = [3]int{n, n, n}
	return g
}

// Volume returns the number of kernel positions.
func (g Geometry) Volume() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Offsets returns k·Dilation − Padding for each position, in order, for [HashOffsets]. It is nil for a
// geometry that is out of range.
func (g Geometry) Offsets() (offsets [][3]int32) {
	inner := backend.Geometry(g).WithDefaults()
	if inner.Check() != nil {
		return nil
	}
	for position := range inner.Volume() {
		o := inner.Offset(position)
		offsets = append(offsets, [3]int32{int32(o[0]), int32(o[1]), int32(o[2])})
	}
	return offsets
}
