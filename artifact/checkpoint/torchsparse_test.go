package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/conv"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
)

// These are the docs' rows for TorchSparse's mode hashmap, worked by hand from its source. There cell o
// reads the inputs at o·s + k − ⌊(K−1)/2⌋, and if s is K the cells are the distinct ⌊i/s⌋.
func TestTheRowsForTorchSparsesHashmapMode(t *testing.T) {
	d := kit.CPU()
	alongX := func(size, stride, padding int) kmap.Geometry {
		return kmap.Geometry{Size: [3]int{size, 1, 1}, Stride: [3]int{stride, 1, 1}, Padding: [3]int{padding, 0, 0}}
	}
	at := func(features []float32, xs ...int32) kit.Sparse {
		s := kit.Sparse{Channels: 1, Features: features}
		for _, x := range xs {
			s.Cells = append(s.Cells, kit.Cell{0, x, 0, 0})
		}
		return s
	}
	x := at([]float32{1, 2, 3, 4}, -1, 0, 2, 8).On(d)

	two := kit.Dense(d, []float32{1, 10}, 2, 1, 1)
	assert.Equal(t, at([]float32{10, 2, 3, 4}, -1, 0, 1, 4), kit.Host(conv.Strided(x, two, alongX(2, 2, 0))))

	three := kit.Dense(d, []float32{1, 10, 100}, 3, 1, 1)
	target := kit.Must(conv.SumPool(x, alongX(3, 3, 0)))
	assert.Equal(t, at([]float32{0, 21, 0}, -1, 0, 2), kit.Host(conv.Strided(x, three, alongX(3, 3, 1), conv.Onto(target))))
}
