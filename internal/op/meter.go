package op

import "github.com/golattice/go-lattice/internal/fault"

// Meter adds up the host memory of one frame before each part is allocated. A nil one allows anything.
type Meter struct {
	Limit int64
	// Used is what the frame holds, and Peak the most that it has asked to hold.
	Used, Peak int64
	// Claim, if it is set, is asked for each total within the limit, which other frames may share.
	Claim func(total int64) error
}

// Admit checks that there is room for more, if only for a moment.
func (m *Meter) Admit(bytes int64) error {
	if m == nil {
		return nil
	}
	if m.Peak = max(m.Peak, m.Used+bytes); m.Used+bytes > m.Limit {
		return fault.NoMemory("the frame", m.Used+bytes, m.Limit)
	}
	if m.Claim != nil {
		return m.Claim(m.Used + bytes)
	}
	return nil
}

// Add counts memory that has been admitted.
func (m *Meter) Add(bytes int64) {
	if m != nil {
		m.Used += bytes
	}
}

// Take admits and adds.
func (m *Meter) Take(bytes int64) error {
	defer m.Add(bytes)
	return m.Admit(bytes)
}

// SetMeter charges m for all that is derived from s, which must belong to one goroutine.
func (s *Support) SetMeter(m *Meter) { s.allowance.meter = m }

// Meter returns that of s, which may be nil, as s may.
func (s *Support) Meter() *Meter {
	if s == nil {
		return nil
	}
	return s.allowance.meter
}
