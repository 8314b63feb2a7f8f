package laz

// Where the fields after x, y and z are, in the 20 bytes that formats 0 to 5 start with.
const (
	intensityAt = 12
	returnsAt   = 14
	class10At   = 15
	angle10At   = 16
	userAt      = 17
	source10At  = 18
)

// The changes that open each point.
const (
	newSource10 = 1 << iota
	newUser10
	newAngle10
	newClass10
	newIntensity10
	newReturns10
)

// returnKinds10 groups returns that behave alike, by number of returns and return number.
var returnKinds10 = [8][8]uint8{
	{15, 14, 13, 12, 11, 10, 9, 8},
	{14, 0, 1, 3, 6, 10, 10, 9},
	{13, 1, 2, 4, 7, 11, 11, 10},
	{12, 3, 4, 5, 8, 12, 12, 11},
	{11, 6, 7, 8, 9, 13, 13, 12},
	{10, 10, 11, 12, 13, 14, 14, 13},
	{9, 10, 11, 12, 13, 14, 15, 14},
	{8, 9, 10, 11, 12, 13, 14, 15},
}

// byLast codes a byte with a model for each value that it had before.
type byLast [256]*model

func (m *byLast) decode(d *decoder, b *byte) { *b = d.byte(&m[*b]) }

func (m *byLast) encode(e *encoder, last, b byte) { e.byte(&m[last], b) }

// point10 codes those 20 bytes.
type point10 struct {
	position
	changes              *model
	returns, class, user byLast
	angle                [2]*model // by scan direction
	intensity, source    residuals
	intensities          [16]uint16 // the last, by kind of return
}

func (p *point10) start([]byte) { *p = point10{} }

func (p *point10) decode(d *decoder, value []byte) {
	v := (*[20]byte)(value)
	changes := d.symbol(&p.changes, 64)
	if changes&newReturns10 != 0 {
		p.returns.decode(d, &v[returnsAt])
	}
	number, count, kind := returns10(v[returnsAt])
	if changes&newIntensity10 != 0 {
		p.intensities[kind] += uint16(d.residual(&p.intensity, min(kind, 3), 16))
	}
	le.PutUint16(v[intensityAt:], p.intensities[kind])
	if changes&newClass10 != 0 {
		p.class.decode(d, &v[class10At])
	}
	if changes&newAngle10 != 0 {
		v[angle10At] += d.byte(&p.angle[v[returnsAt]>>6&1])
	}
	if changes&newUser10 != 0 {
		p.user.decode(d, &v[userAt])
	}
	if changes&newSource10 != 0 {
		add16(v[source10At:], d.residual(&p.source, 0, 16))
	}
	p.decodeXY(d, v[:], kind, oneIf(count == 1))
	p.decodeZ(d, v[:], number, count)
}

func (p *point10) encode(e *encoder, lastValue, value []byte) {
	last, v := (*[20]byte)(lastValue), (*[20]byte)(value)
	number, count, kind := returns10(v[returnsAt])
	intensity := le.Uint16(v[intensityAt:])
	intensityStep := int32(int16(intensity - p.intensities[kind]))
	sourceStep := step16(last[source10At:], v[source10At:])
	changes := newReturns10*oneIf(v[returnsAt] != last[returnsAt]) |
		newIntensity10*oneIf(intensityStep != 0) |
		newClass10*oneIf(v[class10At] != last[class10At]) |
		newAngle10*oneIf(v[angle10At] != last[angle10At]) |
		newUser10*oneIf(v[userAt] != last[userAt]) |
		newSource10*oneIf(sourceStep != 0)
	e.symbol(&p.changes, 64, changes)
	if changes&newReturns10 != 0 {
		p.returns.encode(e, last[returnsAt], v[returnsAt])
	}
	if changes&newIntensity10 != 0 {
		e.residual(&p.intensity, min(kind, 3), 16, intensityStep)
		p.intensities[kind] = intensity
	}
	if changes&newClass10 != 0 {
		p.class.encode(e, last[class10At], v[class10At])
	}
	if changes&newAngle10 != 0 {
		e.byte(&p.angle[v[returnsAt]>>6&1], v[angle10At]-last[angle10At])
	}
	if changes&newUser10 != 0 {
		p.user.encode(e, last[userAt], v[userAt])
	}
	if changes&newSource10 != 0 {
		e.residual(&p.source, 0, 16, sourceStep)
	}
	p.encodeXY(e, last[:], v[:], kind, oneIf(count == 1))
	p.encodeZ(e, v[:], number, count)
}

func returns10(returns byte) (number, count, kind uint32) {
	number, count = uint32(returns&7), uint32(returns>>3&7)
	return number, count, uint32(returnKinds10[count][number])
}
