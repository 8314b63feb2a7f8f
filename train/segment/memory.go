package segment

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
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
func (r *run) buildWithin() error {
	room := r.room() - r.data.bytes()
	if need := weightCopies * r.weightBytes(); need > room {
		return fmt.Errorf("%w; lower Options.Channels", fault.NoMemory("training", need, room))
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
	const sortBytes = 160 // for cutting and voxelizing a point, and its label and its row
	r.memory.forSteps = room - weightCopies*flat.ConstantBytes()
	r.memory.pointBytes = float64(sortBytes + 4*4*(3+len(r.Metadata.Features)))
	points, crop, err := r.data.largestBatch(&r.Options)
	if err != nil {
		return err
	}
	if err := r.memory.admit(points, 0); err != nil || !r.onHost() {
		return err
	}
	voxels := crop.voxels([3]int{1, 1, 1})
	r.memory.voxelBytes = stepBytes(flat, crop) / float64(voxels)
	return r.memory.admit(points, int(float64(points)*float64(voxels)/float64(len(crop))))
}

// weightBytes is a low estimate for the network that is yet to be built. Each level has four wide layers or more.
func (o *Options) weightBytes() (bytes int64) {
	for _, channels := range o.Channels {
		side := int64(min(max(channels, 0), op.MaxChannels))
		bytes += 4 * 27 * side * side * 4
	}
	return bytes
}

// bytes is what the dataset holds in memory.
func (d *dataset) bytes() (bytes int64) {
	const eachBlock = 120
	for _, s := range d.sources {
		bytes += eachBlock * int64(len(s.blocks))
		for _, centres := range s.centres {
			bytes += int64(len(centres) * (24 + 4*d.words()))
		}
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

// sampleCrop is the cells of a crop's points.
type sampleCrop []channels.Cell

func (c sampleCrop) voxels(stride [3]int) int {
	found := map[channels.Cell]bool{}
	for _, cell := range c {
		for axis, s := range stride {
			cell[axis] = int64(math.Floor(float64(cell[axis]) / float64(s)))
		}
		found[cell] = true
	}
	return len(found)
}

// largestBatch returns about the most points that a batch will have, and the fullest of a sample of crops.
func (d *dataset) largestBatch(o *Options) (points int, fullest sampleCrop, _ error) {
	const sampled = 64
	var c crop
	var mean float64
	for i := range sampled {
		if err := c.cut(d, o, cropRandom(o.Seed, i, 0)); err != nil {
			return 0, nil, err
		}
		if mean += float64(c.own) / sampled; c.own > len(fullest) {
			fullest = slices.Clone(c.cells[:c.own])
		}
	}
	crops := float64(o.Batch)
	return int(crops*mean + math.Sqrt(crops)*(float64(len(fullest))-mean)), fullest, nil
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
