package pcd

import (
	"encoding/binary"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// openCompressed inflates the body, which holds one field of every point, then the next
// field, and so on.
func (d *decoder) openCompressed(src *pointfile.Source, fields []field, maxMemory int64) error {
	d.end = func() error { return d.endBinary(src, 0) }
	if d.left == 0 { // with or without its two sizes, which are zero
		return nil
	}
	at := src.Offset()
	sizes, err := src.Next(nil, 8, "the sizes of the compressed data")
	if err != nil {
		return err
	}
	packedSize, size := int64(binary.LittleEndian.Uint32(sizes)), int64(binary.LittleEndian.Uint32(sizes[4:]))
	// PCL leaves padding out of the data even if the header has it. Other writers keep it.
	if size/d.left != int64(d.layout.Size) {
		fields = slices.DeleteFunc(fields, field.isPadding)
	}
	stored := 0
	for _, f := range fields {
		stored += f.bytes()
	}
	if size%d.left != 0 || size/d.left != int64(stored) {
		return pointfile.AtByte(at+4, pointfile.ErrCorrupt, "the data is said to inflate to %d bytes, but the header declares %d points of %d bytes; one of them is damaged", size, d.left, stored)
	}
	if size > packedSize*maxInflation {
		return pointfile.AtByte(at, pointfile.ErrCorrupt, "%d compressed bytes cannot inflate to %d; the file is damaged", packedSize, size)
	}
	if left := src.Size() - src.Offset(); src.Size() >= 0 && packedSize > left {
		return pointfile.AtByte(src.Size(), pointfile.ErrCorrupt, "the compressed data has %d bytes, but only %d follow; the file is truncated", packedSize, left)
	}
	need := packedSize + size
	if src.Size() < 0 {
		need += packedSize // it is copied as it arrives
	}
	if maxMemory > 0 && need > maxMemory {
		return fault.NoMemory("the cloud", need, maxMemory)
	}
	var packed []byte
	if src.Size() >= 0 {
		packed = make([]byte, 0, packedSize)
	}
	if packed, err = src.Next(packed, packedSize, "the compressed data"); err != nil {
		return err
	}
	data := make([]byte, size)
	if damage, ok := inflate(data, packed); !ok {
		return pointfile.AtByte(at+8+int64(damage), pointfile.ErrCorrupt,
			"the compressed data does not inflate to its %d bytes; the file is damaged",
			size)
	}
	d.header.Reserve = int(d.left)
	d.header.Held = size
	d.read = newPlanes(d.layout, fields, data, int(d.left)).read
	return nil
}

// plane is one column's field among the unread values of the PCD field that it is part of.
type plane struct {
	pointfile.Field
	data   []byte
	stride int
}

// planes has x, y, z and then the attributes.
type planes []plane

func newPlanes(layout pointfile.Layout, fields []field, data []byte, count int) (list planes) {
	starts := make([]int, len(fields)+1)
	for i, f := range fields {
		starts[i+1] = starts[i] + count*f.bytes()
	}
	for _, column := range slices.Concat(layout.XYZ[:], layout.Attributes) {
		i := slices.IndexFunc(fields, func(f field) bool { return column.Offset < f.Offset+f.bytes() })
		column.Offset -= fields[i].Offset
		list = append(list, plane{column, data[starts[i]:starts[i+1]], fields[i].bytes()})
	}
	return list
}

func (list planes) read(b *pointfile.Batch, n int) error {
	const block = 4096 // points that stay in cache from one axis to the next
	for first := b.Extend(n); n > 0; first, n = first+block, n-block {
		count := min(n, block)
		for i := range list {
			p := &list[i]
			if i < 3 {
				p.Coordinates(b.Points[first:][:count], i, p.data, p.stride)
			} else {
				p.Gather(b.Attributes[i-3].Values, first, count, p.data, p.stride)
			}
			p.data = p.data[count*p.stride:]
		}
	}
	return nil
}
