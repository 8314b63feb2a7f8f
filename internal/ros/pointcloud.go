package ros

import (
	"fmt"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// DecodePointCloud2 decodes a sensor_msgs/PointCloud2. The result shares data.
func DecodePointCloud2(encoding string, data []byte) (h Header, m cloud.PointCloud2, err error) {
	d, err := newDecoder(encoding, data)
	if err != nil {
		return h, m, err
	}
	h = d.header()
	m.Height = d.int()
	m.Width = d.int()
	for n := d.int(); n > 0 && !d.short; n-- {
		if len(m.Fields) == pointfile.MaxAttributes {
			return h, m, fmt.Errorf("%w: a point has more than %d fields", cloud.ErrUnsupported, pointfile.MaxAttributes)
		}
		m.Fields = append(m.Fields, cloud.PointField{Name: d.string(), Offset: d.int(), Datatype: d.uint8(), Count: d.int()})
	}
	m.BigEndian = d.uint8() != 0
	m.PointStep = d.int()
	m.RowStep = d.int()
	m.Data = d.bytes()
	d.uint8() // is_dense, which drivers often get wrong
	return h, m, d.finish("PointCloud2")
}

// EncodePointCloud2 encodes a sensor_msgs/PointCloud2. It is dense if every point is finite.
func EncodePointCloud2(h Header, m cloud.PointCloud2, dense bool) []byte {
	e := newEncoder()
	e.header(h)
	e.int(m.Height)
	e.int(m.Width)
	e.int(len(m.Fields))
	for _, f := range m.Fields {
		e.string(f.Name)
		e.int(f.Offset)
		e.uint8(f.Datatype)
		e.int(f.Count)
	}
	e.bool(m.BigEndian)
	e.int(m.PointStep)
	e.int(m.RowStep)
	e.bytes(m.Data)
	e.bool(dense)
	return e.finish()
}
