package laz

import "io"

// layered is the coding of formats 6 to 10: a run of bytes, or layer, for each field, and
// none for a field that does not change.
type layered struct {
	channels[coder]
	models pool
	layers []decoder
	used   []*decoder

	point       point14
	pointLayers [point14Layers]*decoder
}

func newLayered(s *scheme) *layered {
	layers := make([]decoder, point14Layers+len(s.fields))
	return &layered{channels: channels[coder]{scheme: s}, models: pool{}, layers: layers}
}

func (l *layered) open(file io.ReaderAt, head []byte, c chunk) error {
	l.models.recall()
	l.used, l.changing, l.pointLayers = l.used[:0], l.changing[:0], [point14Layers]*decoder{}
	start, sizes := c.start+int64(len(head)), head[l.scheme.recordSize+4:]
	for i := range l.layers {
		d, size := &l.layers[i], int64(le.Uint32(sizes[4*i:]))
		if size > c.end-start {
			return corrupt(c.end, "a layer of %d bytes at byte %d does not fit; the file is truncated or damaged", size, start)
		}
		if size == 0 && (i != xyLayer || c.count == 1) {
			continue
		}
		d.open(file, l.models, start, start+size)
		start, l.used = start+size, append(l.used, d)
		if i < point14Layers {
			l.pointLayers[i] = d
		} else {
			l.changing = append(l.changing, i-point14Layers)
		}
	}
	l.point.start(head)
	l.begin(l.point.channel, head[:l.scheme.recordSize])
	return nil
}

func (l *layered) decode(records []byte) {
	for size := l.scheme.recordSize; len(records) > 0; records = records[size:] {
		switched := l.point.decode(&l.pointLayers, records)
		if size == point14Size {
			continue
		}
		last := l.enter(l.point.channel, switched)
		for _, i := range l.changing {
			f := &l.scheme.fields[i]
			l.current.coders[i].decode(&l.layers[point14Layers+i], last[f.start:f.end])
		}
		copy(records[point14Size:size], last[point14Size:])
	}
}

func (l *layered) decoders() []*decoder { return l.used }
