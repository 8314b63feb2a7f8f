package ptx

import "fmt"

// Each allocation has a slot of addresses to itself, for good, and starts just
// past the middle. So the high bits of an address say which allocation was meant,
// even when it is far out of bounds or freed, and its low 32 bits alone are
// invalid. The start is aligned no better than a driver promises.
const (
	slotBits  = 36
	slotStart = 1<<(slotBits-1) + 256

	// MaxAlloc is the size of the largest allocation.
	MaxAlloc = 1<<slotBits - slotStart
)

// Memory is global memory. The zero value is empty and ready to use.
type Memory struct {
	slots []*allocation // nil once freed
	inUse int64
	used  []uint64 // the slots whose uses are not 0
}

type allocation struct {
	data    []byte   // the part that is in bounds; the capacity is the whole
	written []uint64 // a bit for each byte
	uses    uint8    // a bit for each kind, since Uses was last called
}

// Alloc returns the address of new, unwritten memory, of 1 to MaxAlloc bytes.
func (m *Memory) Alloc(bytes int) uint64 {
	m.slots = append(m.slots, &allocation{data: make([]byte, bytes), written: make([]uint64, (bytes+63)/64)})
	m.inUse += int64(bytes)
	return uint64(len(m.slots)-1)<<slotBits + slotStart
}

// Free ends the allocation that starts at addr.
func (m *Memory) Free(addr uint64) error {
	a, err := m.startingAt(addr)
	if err != nil {
		return err
	}
	m.inUse -= int64(cap(a.data))
	m.slots[addr>>slotBits] = nil
	return nil
}

// Recycle makes the allocation that starts at addr seem new, and bytes long.
func (m *Memory) Recycle(addr uint64, bytes int) error {
	a, err := m.startingAt(addr)
	if err != nil {
		return err
	}
	if bytes < 0 || bytes > cap(a.data) {
		return OutOfBounds.errorf("reuse of %d bytes of an allocation of %d", bytes, cap(a.data))
	}
	a.data = a.data[:bytes]
	clear(a.written[:(bytes+63)/64])
	return nil
}

// InUse is the number of bytes allocated.
func (m *Memory) InUse() int64 { return m.inUse }

// Use is what was done with the allocation at Start.
type Use struct {
	Start uint64
	Wrote bool
}

// Uses lists the allocations that have been accessed since the last call.
func (m *Memory) Uses() (uses []Use) {
	for _, slot := range m.used {
		if a := m.slots[slot]; a != nil {
			uses, a.uses = append(uses, Use{slot<<slotBits + slotStart, a.uses != 1<<read}), 0
		}
	}
	m.used = m.used[:0]
	return uses
}

// Readable returns a view of bytes that have all been written.
func (m *Memory) Readable(addr uint64, bytes int) ([]byte, error) {
	return m.access(addr, uint64(bytes), read)
}

// Writable returns a view of bytes that the caller will write.
func (m *Memory) Writable(addr uint64, bytes int) ([]byte, error) {
	return m.access(addr, uint64(bytes), write)
}

func (m *Memory) startingAt(addr uint64) (*allocation, error) {
	a, offset := m.find(addr)
	if a == nil || offset != 0 {
		return nil, OutOfBounds.errorf("no allocation starts at %#x", addr)
	}
	return a, nil
}

// find returns the allocation in whose slot addr lies, or nil. The offset wraps
// around below its start.
func (m *Memory) find(addr uint64) (a *allocation, offset uint64) {
	if slot := addr >> slotBits; slot < uint64(len(m.slots)) {
		a = m.slots[slot]
	}
	return a, addr%(1<<slotBits) - slotStart
}

//go:norace
func (m *Memory) access(addr, size uint64, u use) ([]byte, error) {
	a, offset := m.find(addr)
	if a == nil || offset > uint64(len(a.data)) || size > uint64(len(a.data))-offset {
		return nil, m.refuse(OutOfBounds, addr, size, u)
	}
	if a.uses == 0 {
		m.used = append(m.used, addr>>slotBits)
	}
	a.uses |= 1 << u
	for at, end := offset, offset+size; at < end; at = (at | 63) + 1 {
		bits := (uint64(1)<<(end-at) - 1) << (at % 64)
		if u == write {
			a.written[at/64] |= bits
		} else if a.written[at/64]&bits != bits {
			return nil, m.refuse(Unwritten, addr, size, u)
		}
	}
	return a.data[offset : offset+size], nil
}

func (m *Memory) refuse(kind Kind, addr, size uint64, u use) error {
	where := "which is in no allocation"
	if a, offset := m.find(addr); a != nil && addr>>32 != 0 {
		where = fmt.Sprintf("offset %d in an allocation of %d bytes", int64(offset), len(a.data))
	} else if addr>>32 != 0 && addr>>slotBits < uint64(len(m.slots)) {
		where = "which was freed"
	}
	return kind.errorf("global %v of %d bytes at %#x, %s", u, size, addr, where)
}
