// Package ros decodes and encodes the few ROS messages that go-lattice uses.
//
// Both encodings store a message's fields in order, with a 32-bit count before each string and list. ROS 1's is
// little-endian and packed. ROS 2's, CDR, starts with four bytes that give the byte order, aligns each number to its
// size counting from after those four, ends each string with a zero, and may pad the whole.
package ros

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/golattice/go-lattice/cloud"
)

// The encodings, as MCAP names them.
const (
	CDR  = "cdr"
	ROS1 = "ros1"
)

const (
	preambleSize = 4
	second       = 1_000_000_000
	zstdMagic    = "\x28\xb5\x2f\xfd"
)

// Header is std_msgs/Header.
type Header struct {
	Stamp   int64 // in nanoseconds
	FrameID string
}

// SameType reports whether two names are of one type. ROS 2 has "/msg/" where ROS 1 has "/".
func SameType(a, b string) bool {
	return strings.Replace(a, "/msg/", "/", 1) == strings.Replace(b, "/msg/", "/", 1)
}

// decoder takes values from a message. Past its end they are zero, and short is set.
type decoder struct {
	data  []byte
	at    int
	order binary.ByteOrder
	cdr   bool
	short bool
}

func newDecoder(encoding string, data []byte) (*decoder, error) {
	switch {
	case encoding == ROS1:
		return &decoder{data: data, order: binary.LittleEndian}, nil
	case encoding != CDR:
		return nil, fmt.Errorf("%w: the message is encoded as %.40q", cloud.ErrUnsupported, encoding)
	case bytes.HasPrefix(data, []byte(zstdMagic)):
		return nil, fmt.Errorf("%w: the message is compressed with zstd, as in rosbag2's compression mode \"message\"; "+
			"rewrite the bag without that, with 'ros2 bag convert'", cloud.ErrUnsupported)
	case len(data) < preambleSize:
		return nil, fmt.Errorf("%w: the message has only %d bytes", cloud.ErrCorrupt, len(data))
	}
	switch kind := binary.BigEndian.Uint16(data); kind {
	case 0:
		return &decoder{data: data[preambleSize:], order: binary.BigEndian, cdr: true}, nil
	case 1:
		return &decoder{data: data[preambleSize:], order: binary.LittleEndian, cdr: true}, nil
	default:
		return nil, fmt.Errorf("%w: the message has CDR representation %#04x; only plain CDR can be read, not XCDR2 or parameter lists",
			cloud.ErrUnsupported, kind)
	}
}

func (d *decoder) take(n int) []byte {
	if d.short || n > len(d.data)-d.at {
		d.short = true
		return nil
	}
	d.at += n
	return d.data[d.at-n : d.at]
}

// number returns the bytes of a number.
func (d *decoder) number(size int) []byte {
	if d.cdr {
		d.take(-d.at & (size - 1))
	}
	if b := d.take(size); !d.short {
		return b
	}
	return make([]byte, size)
}

func (d *decoder) uint8() uint8     { return d.number(1)[0] }
func (d *decoder) uint32() uint32   { return d.order.Uint32(d.number(4)) }
func (d *decoder) int() int         { return int(d.uint32()) }
func (d *decoder) float64() float64 { return math.Float64frombits(d.order.Uint64(d.number(8))) }
func (d *decoder) bytes() []byte    { return d.take(d.int()) }

func (d *decoder) string() string { return strings.TrimRight(string(d.bytes()), "\x00") }

func (d *decoder) header() Header {
	var seconds int64
	if d.cdr {
		seconds = int64(int32(d.uint32()))
	} else {
		d.uint32() // a sequence number, which ROS 2 dropped
		seconds = int64(d.uint32())
	}
	return Header{Stamp: seconds*second + int64(d.uint32()), FrameID: d.string()}
}

// finish checks that the message was as long as its fields. If it is not, it has some other definition.
func (d *decoder) finish(name string) error {
	rest := d.data[d.at:]
	padding := d.cdr && (len(rest) < 4 || len(bytes.TrimLeft(rest, "\x00")) == 0)
	switch {
	case d.short:
		return fmt.Errorf("%w: the message ends before a %s does", cloud.ErrCorrupt, name)
	case len(rest) > 0 && !padding:
		return fmt.Errorf("%w: the message has %d bytes more than a %s", cloud.ErrCorrupt, len(rest), name)
	}
	return nil
}
