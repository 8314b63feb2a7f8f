package laz

// median follows the middle of recent values. It keeps five in order, and a new one
// replaces the greatest until one comes that is not below the middle, then the least until
// one comes that is not above it, and so on.
type median struct {
	sorted    [5]int32
	dropLeast uint32 // 0 or 1
}

func (m *median) middle() int32 { return m.sorted[2] }

func (m *median) add(v int32) {
	kept := (*[4]int32)(m.sorted[m.dropLeast&1:])
	a, b, c, d := kept[0], kept[1], kept[2], kept[3]
	m.dropLeast = oneIf(int64(v) >= int64(m.middle())+int64(m.dropLeast))
	m.sorted[0], m.sorted[4] = min(a, v), max(d, v)
	m.sorted[1], m.sorted[2], m.sorted[3] = max(a, min(b, v)), max(b, min(c, v)), max(c, min(d, v))
}

// position codes the coordinates, for every point format. It predicts a step in x or y from
// the steps to returns of the same kind, and z from the last return as deep into its pulse.
type position struct {
	x, y, z residuals
	steps   [16][2]median
	heights [8]uint32
}

// decodeXY updates the start of a record. single is 1 for the only return of a pulse.
func (p *position) decodeXY(d *decoder, record []byte, kind, single uint32) {
	steps := &p.steps[kind]
	dx := steps[0].middle() + d.residual(&p.x, single, 32)
	dy := steps[1].middle() + d.residual(&p.y, p.yContext(single), 32)
	steps[0].add(dx)
	steps[1].add(dy)
	add32(record, dx)
	add32(record[4:], dy)
}

// decodeZ follows decodeXY, for return number of count.
func (p *position) decodeZ(d *decoder, record []byte, number, count uint32) {
	height := p.height(number, count)
	*height += uint32(d.residual(&p.z, p.zContext(count), 32))
	le.PutUint32(record[8:], *height)
}

func (p *position) encodeXY(e *encoder, last, record []byte, kind, single uint32) {
	steps := &p.steps[kind]
	dx, dy := step32(last, record), step32(last[4:], record[4:])
	e.residual(&p.x, single, 32, dx-steps[0].middle())
	e.residual(&p.y, p.yContext(single), 32, dy-steps[1].middle())
	steps[0].add(dx)
	steps[1].add(dy)
}

func (p *position) encodeZ(e *encoder, record []byte, number, count uint32) {
	height, z := p.height(number, count), le.Uint32(record[8:])
	e.residual(&p.z, p.zContext(count), 32, int32(z-*height))
	*height = z
}

// A point that was hard to predict along one axis is likely to be so along the next.
func (p *position) yContext(single uint32) uint32 { return single + min(p.x.width&^1, 20) }

func (p *position) zContext(count uint32) uint32 {
	return oneIf(count == 1) + min((p.x.width+p.y.width)/2&^1, 18)
}

func (p *position) height(number, count uint32) *uint32 {
	return &p.heights[min(max(number, count)-min(number, count), 7)]
}
