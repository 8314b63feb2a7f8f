package ros

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/cloud"
)

// Check reports a stamp that ROS 2 cannot hold. The encoders take only headers that pass.
func (h Header) Check() error {
	if h.Stamp < math.MinInt32*second || h.Stamp >= (math.MaxInt32+1)*second {
		return fmt.Errorf("%w: the stamp, %d ns, does not fit ROS 2's 32-bit seconds", cloud.ErrUnsupported, h.Stamp)
	}
	return nil
}

// encoder writes little-endian CDR.
type encoder struct{ data []byte }

func newEncoder() *encoder { return &encoder{data: []byte{0, 1, 0, 0}} }

func (e *encoder) align(size int) {
	for (len(e.data)-preambleSize)%size != 0 {
		e.data = append(e.data, 0)
	}
}

func (e *encoder) uint8(v uint8) { e.data = append(e.data, v) }

func (e *encoder) bool(v bool) {
	if v {
		e.uint8(1)
	} else {
		e.uint8(0)
	}
}

// int writes a 32-bit integer, signed or not.
func (e *encoder) int(v int) {
	e.align(4)
	e.data = binary.LittleEndian.AppendUint32(e.data, uint32(v))
}

func (e *encoder) float32s(values ...float32) {
	for _, v := range values {
		e.int(int(math.Float32bits(v)))
	}
}

func (e *encoder) float64s(values ...float64) {
	e.align(8)
	for _, v := range values {
		e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(v))
	}
}

func (e *encoder) bytes(b []byte) {
	e.int(len(b))
	e.data = append(e.data, b...)
}

func (e *encoder) string(s string) { e.bytes(append([]byte(s), 0)) }
func (e *encoder) emptyList()      { e.int(0) }

// time writes a Time or a Duration, whose nanoseconds are never negative.
func (e *encoder) time(ns int64) {
	fraction := (ns%second + second) % second
	e.int(int((ns - fraction) / second))
	e.int(int(fraction))
}

func (e *encoder) header(h Header) {
	e.time(h.Stamp)
	e.string(h.FrameID)
}

func (e *encoder) pose(p cloud.Pose) {
	rotation := p.Unit()
	e.float64s(p.Translation[:]...)
	e.float64s(rotation[:]...)
}

// finish pads the message to a multiple of four bytes, as DDS does.
func (e *encoder) finish() []byte {
	e.align(4)
	return e.data
}
