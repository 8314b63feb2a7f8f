package dense_test

import (
	"fmt"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// A sparse tensor is seen from above, and the image goes through a 2D convolution.
func Example() {
	d, _ := tensor.Open("cpu")
	defer func() { _ = d.Close() }()
	coords, _ := tensor.New(d, []int32{0, 1, 1, 0, 0, 1, 1, 7, 0, 2, 3, 0}, 3, 4)
	features, _ := tensor.New(d, []float32{1, 2, 10}, 3, 1)
	x, _ := lattice.New(coords, features)

	image, _ := bev.Image(x, bev.View{Size: [3]int{4, 4, 0}})
	ones, _ := tensor.New(d, []float32{1, 1, 1, 1}, 4, 1, 1)
	sums, _ := dense.Conv(image, ones, dense.Square(2).WithStride(2))
	values, err := tensor.Values[float32](sums)
	fmt.Println(sums, values, err)
	// Output: float32(1,1,2,2) [3 0 0 10] <nil>
}
