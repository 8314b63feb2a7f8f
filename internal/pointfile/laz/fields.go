package laz

// coder decodes some bytes of each record.
type coder interface {
	// start forgets everything. first is those bytes in the record that opens a chunk.
	start(first []byte)
	// decode turns value from the bytes of the last record into those of the next.
	decode(d *decoder, value []byte)
}

// twoWayCoder also encodes them. All do, but for those of the first releases.
type twoWayCoder interface {
	coder
	// encode writes what decode needs to turn last into value.
	encode(e *encoder, last, value []byte)
}

// newCoders returns a coder for each field, all of which must be a C.
func newCoders[C coder](fields []field) []C {
	coders := make([]C, len(fields))
	for i, f := range fields {
		coders[i] = f.newCoder().(C)
	}
	return coders
}

// The bits of a colour's changes. Those of red, green and blue are also their offsets.
const red, green, blue, notGrey = 0, 2, 4, 6

const colourSize = 6

// colour codes red, green and blue a byte at a time. Green is predicted to change as red
// did, and blue as both did.
type colour struct {
	changes *model
	bytes   [colourSize]*model
}

func (c *colour) start([]byte) { *c = colour{} }

func (c *colour) decode(d *decoder, value []byte) {
	v := (*[colourSize]byte)(value)
	changes, last := d.symbol(&c.changes, 128), *v
	for half := range 2 {
		if changes>>(red+half)&1 != 0 {
			v[red+half] += d.byte(&c.bytes[red+half])
		}
	}
	for half := range 2 {
		r, g, b := red+half, green+half, blue+half
		if changes>>notGrey == 0 {
			v[g], v[b] = v[r], v[r]
			continue
		}
		drift := int(v[r]) - int(last[r])
		if changes>>g&1 != 0 {
			v[g] = expectGreen(last[g], drift) + d.byte(&c.bytes[g])
		}
		if changes>>b&1 != 0 {
			v[b] = expectBlue(last[b], drift, int(v[g])-int(last[g])) + d.byte(&c.bytes[b])
		}
	}
}

func (c *colour) encode(e *encoder, lastValue, value []byte) {
	last, v := (*[colourSize]byte)(lastValue), (*[colourSize]byte)(value)
	changes := changedBytes(last[:], v[:]) | oneIf(!isGrey(value))<<notGrey
	e.symbol(&c.changes, 128, changes)
	for half := range 2 {
		if r := red + half; changes>>r&1 != 0 {
			e.byte(&c.bytes[r], v[r]-last[r])
		}
	}
	if changes>>notGrey == 0 {
		return
	}
	for half := range 2 {
		r, g, b := red+half, green+half, blue+half
		drift := int(v[r]) - int(last[r])
		if changes>>g&1 != 0 {
			e.byte(&c.bytes[g], v[g]-expectGreen(last[g], drift))
		}
		if changes>>b&1 != 0 {
			e.byte(&c.bytes[b], v[b]-expectBlue(last[b], drift, int(v[g])-int(last[g])))
		}
	}
}

// changedBytes has a bit for each byte that differs.
func changedBytes(last, value []byte) (changes uint32) {
	for i, b := range last {
		changes |= oneIf(b != value[i]) << (i & 31)
	}
	return changes
}

func isGrey(v []byte) bool { return le.Uint32(v[red:]) == le.Uint32(v[green:]) }

func expectGreen(last byte, redDrift int) byte { return saturate(int(last) + redDrift) }

func expectBlue(last byte, redDrift, greenDrift int) byte {
	return saturate(int(last) + (redDrift+greenDrift)/2)
}

func saturate(v int) byte { return byte(min(max(v, 0), 255)) }

// infrared codes the two bytes of the near infrared.
type infrared struct {
	changes *model
	bytes   [2]*model
}

func (n *infrared) start([]byte) { *n = infrared{} }

func (n *infrared) decode(d *decoder, value []byte) {
	changes := d.symbol(&n.changes, 4)
	for i := range n.bytes {
		if changes>>i&1 != 0 {
			value[i] += d.byte(&n.bytes[i])
		}
	}
}

func (n *infrared) encode(e *encoder, last, value []byte) {
	changes := changedBytes(last, value)
	e.symbol(&n.changes, 4, changes)
	for i := range n.bytes {
		if changes>>i&1 != 0 {
			e.byte(&n.bytes[i], value[i]-last[i])
		}
	}
}

// extraByte codes one of the bytes that follow the standard fields.
type extraByte struct{ change *model }

func (x *extraByte) start([]byte) { x.change = nil }

func (x *extraByte) decode(d *decoder, value []byte) { value[0] += d.byte(&x.change) }

func (x *extraByte) encode(e *encoder, last, value []byte) { e.byte(&x.change, value[0]-last[0]) }
