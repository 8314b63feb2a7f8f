package segment

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/sysmem"
)

// weightCopies counts the weights as traced, packed, transposed, on the host and in a checkpoint, their gradients
// and the optimizer's moments.
const weightCopies = 12

// memory is what a run may take of the host's, and what a step does take. Go cannot recover from running out.
type memory struct {
	forSteps               int64
	pointBytes, voxelBytes float64
}

func (m *memory) admit(points, voxels int) error {
	need := int64(float64(points)*m.pointBytes + float64(voxels)*m.voxelBytes)
	if need > m.forSteps {
		return fmt.Errorf("%w; lower Options.Batch or Options.Crop", fault.NoMemory("a training step", need, m.forSteps))
	}
	return nil
}

// buildWithin builds the network, if it and its largest likely step fit in memory.
func (r *run) buildWithin(clouds []*cloud.Cloud) error {
	var held int64
	for _, c := range slices.Concat(clouds, r.Validation) {
		held += c.Bytes()
	}
	room := cmp.Or(r.MaxMemory, sysmem.Room(sysmem.Limit(), held)) - r.data.bytes()
	if need := weightCopies * r.weightBytes(); need > room {
		return fmt.Errorf("%w; use fewer clouds, or lower Options.Channels", fault.NoMemory("training, beside its clouds,", need, room))
	}
	if err := r.build(r.device); err != nil {
		return err
	}
	if err := r.Network.Verify(); err != nil {
		return err
	}
	flat, err := ir.KeepSparse((*ir.Handle)(r.Network).Graph())
	if err != nil {
		return err
	}
	const sortBytes = 100 // for voxelizing a point, and its label and its row
	r.memory.forSteps = room - weightCopies*flat.ConstantBytes()
	r.memory.pointBytes = float64(sortBytes + 3*4*(3+len(r.Metadata.Features)))
	points, crop := r.data.largestBatch(&r.Options)
	if err := r.memory.admit(points, 0); err != nil || !r.onHost() {
		return err
	}
	voxels := crop.voxels([3]int{1, 1, 1})
	r.memory.voxelBytes = stepBytes(flat, crop) / float64(voxels)
	return r.memory.admit(points, int(float64(points)*float64(voxels)/float64(crop.points)))
}

// weightBytes is a low estimate for the network that is yet to be built. Each level has four wide layers or more.
func (o *Options) weightBytes() (bytes int64) {
	for _, channels := range o.Channels {
		side := int64(min(max(channels, 0), op.MaxChannels))
		bytes += 4 * 27 * side * side * 4
	}
	return bytes
}

// bytes is what the dataset holds beside the clouds.
func (d *dataset) bytes() (bytes int64) {
	const eachPoint = 24 // its label, its place in two lists that have grown, and a share of the held-out copy
	for _, s := range d.sources {
		bytes += eachPoint * int64(len(s.Points))
	}
	return bytes
}

// stepBytes adds up what a step on one crop holds at its peak: every layer's result, and the maps of every level.
func stepBytes(flat *ir.Graph, crop sampleCrop) (bytes float64) {
	const mapBytes = 400 // for each cell of a level, both ways
	const spare = 1.5    // for gradients, and for blocks that the pool holds in other sizes
	rows := map[[3]int]int{}
	for _, n := range flat.Nodes {
		t := n.Out.Type()
		if t.Support == nil {
			continue
		}
		stride := t.Support.Layout().Stride
		if _, counted := rows[stride]; !counted {
			rows[stride] = crop.voxels(stride)
			bytes += float64(rows[stride]) * mapBytes
		}
		bytes += float64(rows[stride]) * float64(4*t.Channels())
	}
	return bytes * spare
}

// sampleCrop is the points around one centre.
type sampleCrop struct {
	source *source
	middle [3]float64
	side   float64
	points int
}

func (c sampleCrop) voxels(stride [3]int) int {
	cells := make([][3]int64, 0, c.points)
	for i := range c.source.around(c.middle, c.side) {
		var cell [3]int64
		for axis, v := range c.source.Points[i] {
			cell[axis] = int64(math.Floor(float64(c.source.world.CellOf(axis, v)) / float64(stride[axis])))
		}
		cells = append(cells, cell)
	}
	slices.SortFunc(cells, func(a, b [3]int64) int { return slices.Compare(a[:], b[:]) })
	return len(slices.Compact(cells))
}

// largestBatch returns about the most points that a batch will have, and the fullest of a sample of crops.
func (d *dataset) largestBatch(o *Options) (points int, fullest sampleCrop) {
	const sampled = 64
	var mean float64
	for i := range sampled {
		s, centre := d.centre(d.centres() * (2*i + 1) / (2 * sampled))
		crop := sampleCrop{source: s, middle: s.point(centre), side: o.Crop}
		for range s.around(crop.middle, o.Crop) {
			crop.points++
		}
		mean += float64(crop.points) / sampled
		if crop.points > fullest.points {
			fullest = crop
		}
	}
	crops := float64(o.Batch)
	return int(crops*mean + math.Sqrt(crops)*(float64(fullest.points)-mean)), fullest
}

func (r *run) onHost() bool {
	_, ok := (*op.Device)(r.device).Backend().Core().(backend.Hosted)
	return ok
}

// trim lets go of the memory that steps or a validation left for reuse, since it does not suit the other.
func (r *run) trim() {
	if host, ok := (*op.Device)(r.device).Backend().Core().(backend.Hosted); ok {
		host.Trim()
		runtime.GC()
	}
}
