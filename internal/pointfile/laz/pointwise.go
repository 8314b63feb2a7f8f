package laz

import "io"

// pointwise is the coding of formats 0 to 5: one run of bytes, with all the fields of a
// point before those of the next.
type pointwise struct {
	fields []field
	coders []coder
	last   []byte
	models pool
	only   [1]*decoder
}

func newPointwise(s *scheme) *pointwise {
	coders, last := newCoders[coder](s.fields), make([]byte, s.recordSize)
	return &pointwise{fields: s.fields, coders: coders, last: last, models: pool{}, only: [1]*decoder{{}}}
}

func (p *pointwise) open(file io.ReaderAt, head []byte, c chunk) error {
	p.models.recall()
	copy(p.last, head)
	for i, f := range p.fields {
		p.coders[i].start(p.last[f.start:f.end])
	}
	p.only[0].open(file, p.models, c.start+int64(len(head)), c.end)
	return nil
}

func (p *pointwise) decode(records []byte) {
	for len(records) > 0 {
		for i, f := range p.fields {
			p.coders[i].decode(p.only[0], p.last[f.start:f.end])
		}
		records = records[copy(records, p.last):]
	}
}

func (p *pointwise) decoders() []*decoder { return p.only[:] }
