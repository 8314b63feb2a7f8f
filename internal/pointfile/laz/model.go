package laz

import (
	"math/bits"
	"slices"
)

// Probabilities are fractions of 1<<symbolBits for a symbol, and of 1<<bitBits for a bit.
const (
	symbolBits = 15
	bitBits    = 13
)

// mostRawBits are coded in one step, without a model. More are coded as 16 and then the rest.
const mostRawBits = 19

// usualShare is where guessing a symbol starts to save more than the wrong guesses cost.
const usualShare = 1 << symbolBits * 3 / 4

// cell is one symbol of a model. Its share of the interval ends where the next one starts.
type cell struct{ start, count uint16 }

// model learns how often each symbol occurs. It counts every one, but divides up the
// interval afresh only after periods that grow longer.
type model struct {
	// cells has one more than there are symbols, to end the last share.
	cells []cell
	// guide holds, for each equal part of the interval, the symbol at its start.
	guide []uint16
	shift uint32 // from a place in the interval to its part
	left  uint32 // symbols until the period ends

	// usual is a symbol that is nearly always the one, and usualStart and usualShare are its
	// part of the interval. Without such a symbol the share is 0.
	usual, usualStart, usualShare uint32

	period, total uint32
}

func newModel(symbols int) *model {
	parts := max(bits.Len(uint(symbols-1)), 6)
	m := &model{cells: make([]cell, symbols+1), guide: make([]uint16, 1<<parts), shift: uint32(symbolBits - parts), period: uint32(symbols)}
	for i := range symbols {
		m.cells[i].count = 1
	}
	m.cells[symbols].start = 1 << symbolBits
	m.adapt()
	m.index()
	m.period = uint32(symbols+6) / 2
	m.left = m.period
	return m
}

// adapt ends a period.
func (m *model) adapt() {
	cells := m.cells[:len(m.cells)-1]
	if m.total += m.period; m.total > 1<<symbolBits {
		m.total = 0
		for i := range cells {
			cells[i].count = (cells[i].count + 1) / 2
			m.total += uint32(cells[i].count)
		}
	}
	scale, sum := 1<<31/m.total, uint32(0)
	for i := range cells {
		cells[i].start = uint16(scale * sum >> (31 - symbolBits))
		sum += uint32(cells[i].count)
	}
	m.period = min(m.period*5/4, uint32(len(cells)+6)*8)
	m.left = m.period
}

// index brings the guide and the usual symbol up to date. Only a decoder has to search, and needs them.
func (m *model) index() {
	cells, guide, shift := m.cells[:len(m.cells)-1], m.guide, m.shift&31
	// Each symbol marks the first part that starts in or after its share, and a running
	// maximum fills the gaps. That is free of the branches that filling as it goes would miss.
	clear(guide)
	for i, c := range cells {
		if part := int((uint32(c.start) + 1<<shift - 1) >> shift); part < len(guide) {
			guide[part] = uint16(i)
		}
	}
	symbol := uint16(0)
	for part, mark := range guide {
		symbol = max(symbol, mark)
		guide[part] = symbol
	}
	// A symbol with most of the interval has its middle.
	m.usual = uint32(guide[len(guide)/2])
	m.usualStart = uint32(cells[m.usual].start)
	if m.usualShare = uint32(m.cells[m.usual+1].start) - m.usualStart; m.usualShare < usualShare || int(m.usual) == len(cells)-1 {
		m.usualShare = 0
	}
}

// pool lends models for the length of a chunk. The format defines thousands, of which a
// chunk uses few, so each is taken at its first symbol.
type pool map[int]*shelf

// shelf holds the models with one number of symbols.
type shelf struct {
	fresh  *model
	models []*model
	lent   int
}

// take returns a model that has seen nothing.
func (p pool) take(symbols int) *model {
	s := p[symbols]
	if s == nil {
		s = &shelf{fresh: newModel(symbols)}
		p[symbols] = s
	}
	if s.lent == len(s.models) {
		s.models = append(s.models, new(model))
	}
	m := s.models[s.lent]
	s.lent++
	cells, guide := m.cells[:0], m.guide[:0]
	*m = *s.fresh
	m.cells, m.guide = slices.Insert(cells, 0, m.cells...), slices.Insert(guide, 0, m.guide...)
	return m
}

// recall takes back every model.
func (p pool) recall() {
	for _, s := range p {
		s.lent = 0
	}
}

// bitModel is a model of two symbols, with its own precision and periods.
type bitModel struct{ share, zeros, total, period, left uint32 }

var freshBit = bitModel{share: 1 << (bitBits - 1), zeros: 1, total: 2, period: 4, left: 4}

func (m *bitModel) count(bit uint32) {
	m.zeros += 1 - bit
	if m.left--; m.left == 0 {
		m.adapt()
	}
}

func (m *bitModel) adapt() {
	if m.total += m.period; m.total > 1<<bitBits {
		m.zeros = (m.zeros + 1) / 2
		m.total = max((m.total+1)/2, m.zeros+1)
	}
	m.share = m.zeros * (1 << 31 / m.total) >> (31 - bitBits)
	m.period = min(m.period*5/4, 64)
	m.left = m.period
}
