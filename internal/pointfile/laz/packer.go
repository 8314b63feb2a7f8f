package laz

import "slices"

// A packer compresses one chunk after another, reusing its memory.
type packer interface {
	// pack appends the chunk that holds records, of which there is at least one.
	pack(chunk, records []byte) []byte
}

func newPacker(s *scheme) packer {
	if s.layered {
		return &layeredPacker{
			channels: channels[twoWayCoder]{scheme: s},
			models:   pool{},
			layers:   make([]encoder, point14Layers+len(s.fields)),
			varying:  make([]byte, s.recordSize),
		}
	}
	return &pointwisePacker{scheme: s, coders: newCoders[twoWayCoder](s.fields), models: pool{}}
}

// pointwisePacker writes what pointwise reads.
type pointwisePacker struct {
	scheme *scheme
	coders []twoWayCoder
	models pool
	only   encoder
}

func (p *pointwisePacker) pack(chunk, records []byte) []byte {
	size, fields := p.scheme.recordSize, p.scheme.fields
	chunk = append(chunk, records[:size]...)
	p.models.recall()
	p.only.open(p.models)
	for i, f := range fields {
		p.coders[i].start(records[f.start:f.end])
	}
	for ; len(records) > size; records = records[size:] {
		last, record := records[:size], records[size:]
		for i, f := range fields {
			p.coders[i].encode(&p.only, last[f.start:f.end], record[f.start:f.end])
		}
	}
	return append(chunk, p.only.finish()...)
}

// layeredPacker writes what layered reads.
type layeredPacker struct {
	channels[twoWayCoder]
	models pool
	layers []encoder
	// used has each layer that the chunk needs, and nil for the others.
	used []*encoder
	// varying is a record with the bits set that are not the same throughout the chunk.
	varying []byte
	point   point14
}

func (l *layeredPacker) pack(chunk, records []byte) []byte {
	size := l.scheme.recordSize
	first := records[:size]
	l.openLayers(records)
	l.point.start(first)
	l.begin(l.point.channel, first)
	l.encode(records[size:])

	chunk = append(chunk, first...)
	chunk = le.AppendUint32(chunk, uint32(len(records)/size))
	sizesAt := len(chunk)
	chunk = append(chunk, make([]byte, 4*len(l.used))...)
	for i, e := range l.used {
		if e != nil {
			layer := e.finish()
			le.PutUint32(chunk[sizesAt+4*i:], uint32(len(layer)))
			chunk = append(chunk, layer...)
		}
	}
	return chunk
}

// openLayers looks ahead for the fields that never change, so that those take no time.
func (l *layeredPacker) openLayers(records []byte) {
	findVarying(l.varying, records)
	l.models.recall()
	l.used, l.changing = l.used[:0], l.changing[:0]
	for i := range l.layers {
		var e *encoder
		if l.needs(i, records) {
			e = &l.layers[i]
			e.open(l.models)
			if i >= point14Layers {
				l.changing = append(l.changing, i-point14Layers)
			}
		}
		l.used = append(l.used, e)
	}
}

// needs reports whether a chunk has a layer. LASzip keeps three even where they say nothing: those of
// the coordinates, and that of a colour other than grey. Doing the same gives the same bytes.
func (l *layeredPacker) needs(layer int, records []byte) bool {
	if layer < point14Layers {
		return layer <= zLayer || point14Varies(layer, l.varying)
	}
	f := l.scheme.fields[layer-point14Layers]
	if f.end-f.start == colourSize && len(records) > l.scheme.recordSize && !isGrey(records[f.start:]) {
		return true
	}
	return anySet(l.varying[f.start:f.end])
}

func (l *layeredPacker) encode(records []byte) {
	pointLayers, fieldLayers := (*[point14Layers]*encoder)(l.used), l.used[point14Layers:]
	for size := l.scheme.recordSize; len(records) > 0; records = records[size:] {
		switched := l.point.encode(pointLayers, (*[point14Size]byte)(records))
		if len(l.changing) == 0 {
			continue
		}
		last := l.enter(l.point.channel, switched)
		for _, i := range l.changing {
			f := &l.scheme.fields[i]
			l.current.coders[i].encode(fieldLayers[i], last[f.start:f.end], records[f.start:f.end])
		}
		copy(last[point14Size:], records[point14Size:size])
	}
}

// findVarying sets the bits of a record in which any of the records differs from the first.
func findVarying(varying, records []byte) {
	const word, blockBytes = 8, 16 << 10 // a block stays in the first cache for all its words
	size := len(varying)
	clear(varying)
	for block := range slices.Chunk(records, max(blockBytes/size, 1)*size) {
		for at := 0; at < size; at += word {
			at := min(at, size-word) // the last word overlaps the one before
			first, differ := le.Uint64(records[at:]), le.Uint64(varying[at:])
			for i := at; i+word <= len(block); i += size {
				differ |= le.Uint64(block[i:i+word]) ^ first
			}
			le.PutUint64(varying[at:], differ)
		}
	}
}

func anySet(b []byte) bool { return slices.Max(b) != 0 }
