package ptx

import "strconv"

// asyncCopy is one lane's cp.async, until it is waited for. Nothing lands sooner.
type asyncCopy struct {
	group int // how many groups the lane had committed before it
	at    uint64
	size  uint64
	data  [16]byte
}

// asyncQueue is one lane's, oldest first.
type asyncQueue struct {
	copies    []asyncCopy
	committed int
}

func decodeCp(d *decoder) {
	d.needTarget(80)
	d.choice("async")
	switch kind := d.choice("ca", "cg", "commit_group", "wait_group", "wait_all"); kind {
	case "commit_group":
		d.in.exec = eachQueue(func(_ *warp, _ uint, q *asyncQueue) { q.committed++ })
	case "wait_all":
		d.in.exec = eachQueue(func(w *warp, lane uint, q *asyncQueue) {
			q.committed++
			w.land(lane, 0)
		})
	case "wait_group":
		pending := d.count()
		d.in.exec = eachQueue(func(w *warp, lane uint, _ *asyncQueue) { w.land(lane, pending) })
	default:
		decodeAsyncCopy(d, kind)
	}
}

// count takes an operand that must be a plain number.
func (d *decoder) count() int {
	n, err := strconv.ParseUint(d.take(single).text, 10, 8)
	if err != nil {
		d.fail("expected a small constant")
	}
	return int(n)
}

func eachQueue(do func(w *warp, lane uint, q *asyncQueue)) func(*warp, *instr, mask) error {
	return func(w *warp, _ *instr, lanes mask) error {
		for ; lanes != 0; lanes = lanes.rest() {
			do(w, lanes.first(), &w.async[lanes.first()])
		}
		return nil
	}
}

func decodeAsyncCopy(d *decoder, cache string) {
	d.choice("shared", "shared::cta")
	d.choice("global")
	if len(d.operands) < 3 {
		d.fail("expected two addresses and a size")
		return
	}
	d.operands[0], d.operands[1], d.operands[2] = d.operands[2], d.operands[0], d.operands[1]
	size := d.count()
	if size != 16 && (cache == "cg" || size != 4 && size != 8) {
		d.fail("it cannot copy %d bytes", size)
		return
	}
	d.address(sharedSpace, write, size, u8)
	to := d.in.mem
	d.address(globalSpace, read, size, u8)
	fromOffset := d.in.mem.offset
	d.in.mem = to
	if len(d.operands) == 0 {
		d.operands = []operand{{text: strconv.Itoa(size)}}
	}
	d.src(1, u32, exact)
	d.in.exec = func(w *warp, in *instr, lanes mask) error { return w.startCopies(in, lanes, fromOffset) }
}

// startCopies reads as many bytes as each lane asks for. Zeros make up the rest.
//
//go:norace
func (w *warp) startCopies(in *instr, lanes mask, fromOffset uint64) error {
	shared, size := &w.block.shared, in.mem.size
	var unused views
	if err := shared.resolve(w, in, lanes, &unused); err != nil {
		return err
	}
	for ; lanes != 0; lanes = lanes.rest() {
		l := lanes.first()
		q, from, bytes := &w.async[l], w.regs[in.src[1]][l]+fromOffset, w.regs[in.src[2]][l]
		c := asyncCopy{group: q.committed, size: size}
		switch {
		case bytes > size:
			return w.fault(in, l, OutOfBounds.errorf("a source of %d bytes in a copy of %d", bytes, size))
		case from&(size-1) != 0:
			return w.fault(in, l, Misaligned.errorf("global read of %d bytes at %#x", size, from))
		case bytes > 0:
			data, err := w.m.Memory.access(from, bytes, read)
			if err != nil {
				return w.fault(in, l, err)
			}
			copy(c.data[:], data)
		}
		c.at, _ = shared.layout.locate(uint32(w.regs[in.src[0]][l]+in.mem.offset), size)
		shared.restamp(c, shared.stamp(w)|stamp(l)|inFlight)
		q.copies = append(q.copies, c)
	}
	return nil
}

// land completes a lane's groups, but for the latest few. Other threads still need a barrier to see them.
//
//go:norace
func (w *warp) land(lane uint, pending int) {
	q, shared, done := &w.async[lane], &w.block.shared, 0
	for ; done < len(q.copies) && q.copies[done].group < q.committed-pending; done++ {
		c := &q.copies[done]
		copy(shared.data[c.at:], c.data[:c.size])
		shared.restamp(*c, shared.stamp(w)|stamp(lane))
	}
	q.copies = append(q.copies[:0], q.copies[done:]...)
}

//go:norace
func (s *sharedMemory) restamp(c asyncCopy, written stamp) {
	cells := s.cells[c.at>>s.layout.grain : (c.at+c.size)>>s.layout.grain]
	for i := range cells {
		cells[i].write = written
	}
}
