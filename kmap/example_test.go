package kmap_test

import (
	"fmt"
	"log"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// A transposed convolution by hand. The hashes of each coarse cell's window are looked up among those of the
// fine cells. That is the map of a strided convolution, and its inverse leads back up.
func Example_transposedConvolution() {
	for _, backend := range []string{"cpu", "cudasim"} {
		d := must(tensor.Open(backend))
		defer func() { _ = d.Close() }()
		kernel := kmap.Geometry{Size: [3]int{2, 1, 1}, Stride: [3]int{2, 1, 1}}
		fineCells := must(tensor.New(d, []int32{0, 0, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0}, 3, 4))
		coarseCells := must(tensor.New(d, []int32{0, 0, 0, 0, 0, 2, 0, 0}, 2, 4))
		corners := must(tensor.New(d, []int32{0, 0, 0, 0, 0, 4, 0, 0}, 2, 4)) // the coarse cells times the stride

		windows := must(kmap.HashOffsets(corners, kernel.Offsets()))
		down := must(kmap.Query(windows, must(kmap.Hash(fineCells))))
		up := must(kmap.Invert(down, 3))

		coarse := must(lattice.New(coarseCells, must(tensor.New(d, []float32{1, 2}, 2, 1)), lattice.WithStride(2, 1, 1)))
		fine := must(lattice.New(fineCells, must(tensor.New(d, make([]float32, 3), 3, 1))))
		weight := must(tensor.New(d, []float32{10, 100}, 2, 1, 1))
		byHand := must(conv.Mapped(coarse, weight, up, fine))
		builtIn := must(conv.Transposed(coarse, weight, kernel, conv.Onto(fine)))

		fmt.Println(backend, must(tensor.Values[int64](down)), must(tensor.Values[int64](up)))
		fmt.Println(must(tensor.Values[float32](byHand.Features())), must(tensor.Values[float32](builtIn.Features())))
	}
	// Output:
	// cpu [0 -1 1 2] [0 -1 -1 -1 0 1]
	// [10 100 200] [10 100 200]
	// cudasim [0 -1 1 2] [0 -1 -1 -1 0 1]
	// [10 100 200] [10 100 200]
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
