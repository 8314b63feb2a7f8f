package op

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

const (
	// MaxChannels bounds a sparse value. A few cats of a value with itself would otherwise fill any memory.
	MaxChannels = 8192
	// MaxDenseValues bounds a dense result, so that its elements can be numbered as rows are.
	MaxDenseValues = math.MaxInt32
)

// growth bounds something that operators make, by the cells that the caller gave. So a small model
// cannot make much of a small cloud, and no size of cloud is refused for its size alone.
type growth struct {
	what            string
	least, eachSeed int64
}

var (
	rowGrowth   = growth{"cells", 1 << 22, 128}
	entryGrowth = growth{"map entries (cells times kernel positions)", 1 << 26, 4096}
	valueGrowth = growth{"values (rows times channels)", 1 << 26, MaxChannels}
)

// allowance is shared by the cells that a caller gave, which are its seeds, and all that are derived from them.
type allowance struct {
	seeds int
	meter *Meter
}

func (a allowance) with(other allowance) allowance {
	return allowance{max(a.seeds, other.seeds), cmp.Or(a.meter, other.meter)}
}

func (a allowance) check(g growth, n int64) error {
	if limit := max(g.least, g.eachSeed*int64(a.seeds)); n > limit {
		return fault.New(fault.ErrRange, "it would make %d %s from an input of %d cells, and the limit is %d: "+
			"prune between the layers, or use a smaller kernel", n, g.what, a.seeds, limit)
	}
	return nil
}

// What the host's back ends take for a cell that they keep, for one that they sort, and for a pair in a map.
const cellBytes, listedCellBytes, pairBytes = 16, 56, 8

// Reached returns the sorted cells that those of s lead to, if the limits allow them.
func (s *Support) Reached(reach backend.Reach, l Layout) (*Support, error) {
	a := s.allowance
	pairs := int64(s.Rows())
	for axis, size := range reach.Size {
		if !reach.Transposed {
			size = (size + reach.Stride[axis] - 1) / reach.Stride[axis]
		}
		pairs *= int64(size)
	}
	if err := a.check(entryGrowth, pairs); err != nil {
		return nil, err
	}
	reach.Admit = func(n int) error {
		return cmp.Or(a.check(rowGrowth, int64(n)), backend.CheckResultRows(n), a.meter.Admit(int64(n)*listedCellBytes))
	}
	list, err := s.device.backend.Outputs(s.cells, reach)
	if err != nil {
		return nil, err
	}
	out := NewSupport(s.device, list, l).InOrder().MadeFrom(s)
	rows := int64(out.Rows())
	if err := cmp.Or(a.check(rowGrowth, rows), a.meter.Take(rows*cellBytes)); err != nil {
		out.Free()
		return nil, err
	}
	return out, nil
}

// AdmitMap calls build, if the limits allow a map between the two.
func AdmitMap(in, out *Support, volume int, build func() (backend.Map, error)) (backend.Map, error) {
	a := in.allowance.with(out.allowance)
	if err := a.check(entryGrowth, int64(out.Rows())*int64(volume)); err != nil {
		return nil, err
	}
	if err := a.meter.Admit(int64(min(in.Rows(), out.Rows())) * int64(volume) * pairBytes); err != nil {
		return nil, err
	}
	m, err := build()
	if err == nil && a.meter != nil {
		pairs, _ := m.Pairs() // on the host it cannot fail
		a.meter.Add(pairs * pairBytes)
	}
	return m, err
}

// CheckValues checks that the limits allow that many values to be made from s.
func (s *Support) CheckValues(n int64) error { return s.allowance.check(valueGrowth, n) }

// CheckRows checks that n rows can be numbered.
func CheckRows(n int) error {
	if n < 0 || n > math.MaxInt32 {
		return fault.New(fault.ErrRange, "%d rows: the count must be from 0 to %d", n, math.MaxInt32)
	}
	return nil
}

// CheckVoxelSize checks that size is positive and finite, as a float32 too.
func CheckVoxelSize(size float64) error {
	if !(float32(size) > 0 && size <= math.MaxFloat32) {
		return fault.New(fault.ErrArgument, "voxel size %g: it must be positive, and within the range of float32", size)
	}
	return nil
}

// CheckDense checks the shape of a dense result that is not the shape of an operand.
func CheckDense(shape ...int) error {
	values := 1
	for _, n := range shape {
		if n < Any || n > MaxDenseValues/values {
			return fault.New(fault.ErrRange, "a dense result of %s is negative or too large, beyond %d values: crop it, or use a smaller range",
				FormatShape(shape), MaxDenseValues)
		}
		values *= max(n, 1)
	}
	return nil
}

// checkSize is for the result of any operator.
func checkSize(t Type) error {
	switch s := t.Support; {
	case s == nil:
		return nil
	case t.Channels() > MaxChannels:
		return fault.New(fault.ErrRange, "it would make %d channels, and the limit is %d", t.Channels(), MaxChannels)
	default:
		return s.CheckValues(int64(s.Rows()) * int64(t.Channels()))
	}
}
