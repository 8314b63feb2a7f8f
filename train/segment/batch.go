package segment

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// batch is crops side by side. Its memory is reused from step to step.
type batch struct {
	crops          []crop
	table          []float32 // cells and features
	width          int
	labels, member []int32 // each point's label, and which crop it is in
	emphasis       []float32
}

// cropRandom has a stream for each crop of each step.
func cropRandom(seed uint64, step, crop int) *rand.Rand {
	return rand.New(rand.NewChaCha8([32]byte(hostmem.As[byte]([]uint64{seed, uint64(step), uint64(crop), 0}))))
}

// cut makes the batch of a step.
func (b *batch) cut(d *dataset, o *Options, step, threads int) error {
	if b.crops == nil {
		b.crops = make([]crop, o.Batch)
	}
	errs, mean := make([]error, o.Batch), 0.0
	parallel.For(threads, o.Batch, func(_, i int) { errs[i] = b.crops[i].cut(d, o, cropRandom(o.Seed, step, i)) })
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i := range b.crops {
		mean += float64(b.crops[i].labelled()) / float64(o.Batch)
	}
	b.width = 3 + len(d.channels)
	b.table, b.labels, b.member, b.emphasis = b.table[:0], b.labels[:0], b.member[:0], b.emphasis[:0]
	for i := range b.crops {
		// A dense crop counts for no more than a usual one.
		b.add(&b.crops[i], int32(i), float32(min(mean/float64(max(b.crops[i].labelled(), 1)), 1)))
	}
	return nil
}

func (b *batch) add(c *crop, member int32, emphasis float32) {
	features := b.width - 3
	for i, cell := range c.cells[:c.own] {
		x := float32(cell[0])
		if cell[0] == channels.NoCell {
			x = float32(math.NaN())
		}
		b.table = append(append(b.table, x, float32(cell[1]), float32(cell[2])), c.features[i*features:][:features]...)
		b.member, b.emphasis = append(b.member, member), append(b.emphasis, emphasis)
	}
	b.labels = append(b.labels, c.labels[:c.own]...)
}

// voxelize returns the batch on a device, and each point's row. The caller frees both, and the cells of x.
func (b *batch) voxelize(d *tensor.Device) (x *lattice.Tensor, rows *tensor.Tensor, err error) {
	table, errTable := op.Upload(op.Type{Device: (*op.Device)(d), DType: backend.Float32, Shape: []int{len(b.labels), b.width}}, b.table)
	defer table.Free()
	grid := lattice.Cubes(1)
	grid.Batch, err = tensor.New(d, b.member)
	defer grid.Batch.Free()
	if err := cmp.Or(errTable, err); err != nil {
		return nil, nil, err
	}
	x, points, err := lattice.Voxelize((*tensor.Tensor)(table.Columns(0, 3)), (*tensor.Tensor)(table.Columns(3, b.width-3)), grid)
	if err != nil {
		return nil, nil, err
	}
	return x, points.Rows(), nil
}
