package segment

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/spool"
)

// blockVoxels is the side of a block.
const blockVoxels = 64

// source is a survey in a temporary file, to cut crops from.
type source struct {
	Survey
	blocks []*block // sorted by their places
	floor  float64  // its least z
	counts map[int32]int
	// centres has, for each label, some records that a crop can be cut around.
	centres map[int32][]record
}

// block is the points in one square, in a random order. So any run of them is the block, thinned.
type block struct {
	spool.Bin
	place  [2]int64
	points int
}

// record is a point, in the model's unit: its place, its label, which return it is, and the channels that it was recorded with.
type record []uint32

const (
	labelWord, echoWord, headWords = 6, 7, 8
	firstEcho, lastEcho            = 1, 2
)

func (r record) point() (p [3]float64) {
	for axis := range p {
		p[axis] = math.Float64frombits(uint64(r[2*axis]) | uint64(r[2*axis+1])<<32)
	}
	return p
}

func (r record) label() int32 { return int32(r[labelWord]) }

func (r record) channels() []float32 { return hostmem.As[float32](r[headWords:]) }

func (r record) set(p [3]float64, label int32, first, last bool) {
	for axis, v := range p {
		r[2*axis], r[2*axis+1] = uint32(math.Float64bits(v)), uint32(math.Float64bits(v)>>32)
	}
	r[labelWord], r[echoWord] = uint32(label), 0
	if first {
		r[echoWord] |= firstEcho
	}
	if last {
		r[echoWord] |= lastEcho
	}
}

// store sorts the points of a cloud that lie before an x into blocks.
func (d *dataset) store(l *loaded, before float64) (*source, error) {
	s := &source{floor: math.Inf(1), counts: map[int32]int{}, centres: map[int32][]record{}}
	members, all := map[[2]int64][]int32{}, []int32{}
	for i, p := range l.inputs {
		if p[0] < before {
			all = append(all, int32(i))
			s.floor = min(s.floor, p[2])
		}
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	write, mostCentres := d.recorder(l), max(256, len(all)/1024)
	for _, i := range all {
		p, label := l.point(int(i)), l.labels[i]
		place := d.placeOf(p[0], p[1])
		members[place] = append(members[place], i)
		if label < 0 {
			continue
		}
		if s.counts[label]++; s.counts[label] > mostCentres {
			continue
		}
		if r, ok := write(i); ok {
			s.centres[label] = append(s.centres[label], slices.Clone(r))
		}
	}
	for _, place := range slices.SortedFunc(maps.Keys(members), comparePlaces) {
		b := &block{place: place}
		for _, i := range members[place] {
			if r, ok := write(i); ok {
				room, err := d.spool.Add(&b.Bin, len(r))
				if err != nil {
					return nil, err
				}
				copy(room, r)
				b.points++
			}
		}
		s.blocks = append(s.blocks, b)
	}
	maps.DeleteFunc(s.counts, func(label int32, _ int) bool { return s.centres[label] == nil })
	return s, d.spool.Flush()
}

// recorder returns a function that gives a point's record, until its next call, or false if a channel is not finite.
func (d *dataset) recorder(l *loaded) func(i int32) (record, bool) {
	r, features, echoes := make(record, d.words()), make([]float32, len(d.channels)), channels.Echoes(l.Cloud)
	cell := make([]channels.Cell, 1)
	return func(i int32) (record, bool) {
		first, last := echoes(int(i))
		r.set(l.point(int(i)), l.labels[i], first, last)
		l.binding.Fill(channels.Rows{Cells: cell, Features: features}, l.Points[i:i+1], int(i), &l.world)
		for k, c := range d.recorded {
			r.channels()[k] = features[c]
		}
		return r, cell[0][0] != channels.NoCell
	}
}

func (d *dataset) words() int { return headWords + len(d.recorded) }

func (d *dataset) placeOf(x, y float64) [2]int64 {
	index := func(v float64) int64 { return int64(min(max(math.Floor(v/d.blockSide), -1<<61), 1<<61)) }
	return [2]int64{index(x), index(y)}
}

func comparePlaces(a, b [2]int64) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
}

// between returns the blocks from one place to another, both included.
func (s *source) between(lo, hi [2]int64) (found []*block) {
	first, _ := slices.BinarySearchFunc(s.blocks, lo, func(b *block, place [2]int64) int { return comparePlaces(b.place, place) })
	for _, b := range s.blocks[first:] {
		if b.place[0] > hi[0] {
			break
		}
		if b.place[1] >= lo[1] && b.place[1] <= hi[1] {
			found = append(found, b)
		}
	}
	return found
}
