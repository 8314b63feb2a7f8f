package cloud_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// message has two rows of two points, with padding inside each point and after each row.
func message(order binary.ByteOrder) cloud.PointCloud2 {
	type point struct {
		X, Y, Z float32
		_       [4]byte
		RGB     uint32
		Ring    [2]uint16
	}
	m := cloud.PointCloud2{Width: 2, Height: 2, PointStep: 24, RowStep: 51, BigEndian: order == binary.BigEndian, Fields: []cloud.PointField{
		{Name: "ring", Offset: 20, Datatype: 4, Count: 2}, {Name: "rgb", Offset: 16, Datatype: 7, Count: 1},
		{Name: "x", Datatype: 7}, {Name: "y", Offset: 4, Datatype: 7}, {Name: "z", Offset: 8, Datatype: 7},
	}}
	for i := range 4 {
		m.Data = kit.Must(binary.Append(m.Data, order, point{X: float32(i), Y: 0.5, Z: -1, RGB: 0x0a0b0c, Ring: [2]uint16{300, uint16(i)}}))
		m.Data = append(m.Data, make([]byte, i%2*3)...)
	}
	return m
}

func TestPointCloud2(t *testing.T) {
	t.Parallel()
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		c := kit.Must(cloud.FromPointCloud2(message(order)))
		assert.Equal(t, [][3]float64{{0, 0.5, -1}, {1, 0.5, -1}, {2, 0.5, -1}, {3, 0.5, -1}}, c.Points)
		last := map[string]float64{}
		for _, a := range c.Attributes {
			last[a.Name()] = a.At(3)
		}
		assert.Equal(t, map[string]float64{"ring_0": 300, "ring_1": 3, "red": 10, "green": 11, "blue": 12}, last)
	}
	m := message(binary.LittleEndian)
	assert.Len(t, kit.Must(cloud.FromPointCloud2(cloud.PointCloud2{Fields: m.Fields, PointStep: 24, Data: m.Data[:48]})).Points, 2)
	assert.Empty(t, kit.Must(cloud.FromPointCloud2(cloud.PointCloud2{Fields: m.Fields, PointStep: 24, Height: 1})).Points)

	for says, spoil := range map[string]func(*cloud.PointCloud2){
		"do not hold 2 by 3":  func(m *cloud.PointCloud2) { m.Height = 3 },
		"in rows of 40":       func(m *cloud.PointCloud2) { m.RowStep = 40 },
		"do not hold 5 by 1":  func(m *cloud.PointCloud2) { m.Width, m.Height = 0, 0 },
		"are more than 2 by":  func(m *cloud.PointCloud2) { m.Height = 1 },
		"does not fit":        func(m *cloud.PointCloud2) { m.Fields[0].Count = 3 },
		"datatype 12":         func(m *cloud.PointCloud2) { m.Fields[0].Datatype = 12 },
		"no field z":          func(m *cloud.PointCloud2) { m.Fields = m.Fields[:4] },
		"the point step is 0": func(m *cloud.PointCloud2) { m.PointStep = 0 },
	} {
		m := message(binary.LittleEndian)
		spoil(&m)
		require.ErrorContains(t, kit.Err(cloud.FromPointCloud2(m)), says)
	}
}

func FuzzPointCloud2(f *testing.F) {
	f.Add(2, 2, 24, 51, 20, 2, 102)
	f.Fuzz(func(t *testing.T, width, height, pointStep, rowStep, offset, count, size int) {
		m := message(binary.LittleEndian)
		m.Width, m.Height, m.PointStep, m.RowStep, m.Fields[0].Offset, m.Fields[0].Count = width, height, pointStep, rowStep, offset, count
		m.Data = m.Data[:min(max(size, 0), len(m.Data))]
		if c, err := cloud.FromPointCloud2(m); err == nil {
			require.LessOrEqual(t, len(c.Points)*pointStep, len(m.Data))
		}
	})
}
