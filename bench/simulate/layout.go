package simulate

// object is a shape made of something.
type object struct {
	shape
	*material
}

// builder lays out one block: two rows of lots, back to back, each facing a
// road that runs along x. Its methods take x along the road from the block's
// corner and y back from that road's centre line.
type builder struct {
	dice
	height  func(x, y float64) float64 // of the ground
	x0, y0  float64                    // the town coordinates of (0, 0)
	inward  float64                    // 1 or -1: the town direction of growing y
	level   float64                    // the height that the current object stands on
	objects []object
}

// layOut returns the objects of block (i, j), all inside its bounds.
func layOut(seed uint64, t terrain, i, j int) []object {
	b := builder{dice: newDice(seed, forBlock), height: t.height, x0: float64(i) * blockX}
	b.restart(i, j)
	b.y0, b.inward = float64(j)*blockY, 1
	b.row()
	b.y0, b.inward = float64(j+1)*blockY, -1
	b.row()
	return b.objects
}

// standAt makes later heights relative to the terrain at (x, y).
func (b *builder) standAt(x, y float64) {
	b.level = b.height(b.x0+x, b.y0+b.inward*y)
}

// add places a shape centred on (x, y) that reaches dx and dy to either side.
func (b *builder) add(f form, m *material, x, y, dx, dy, bottom, top float64) {
	x, y = b.x0+x, b.y0+b.inward*y
	lo, hi := vec{x - dx, y - dy, b.level + bottom}, vec{x + dx, y + dy, b.level + top}
	b.objects = append(b.objects, object{shape{f, lo, hi}, m})
}

// footing sinks an object far enough that no slope shows a gap under it.
const footing = -1.0

func (b *builder) row() {
	lots := 4 + b.IntN(2)
	width := (blockX - 2*gardenLine) / float64(lots)
	for i := range lots {
		b.lot(gardenLine+(float64(i)+0.5)*width, width/2)
	}
	for x := b.between(9, 14); x < blockX-9; x += b.between(5.5, 7) {
		if b.chance(0.3) {
			b.car(x, kerbLine-b.between(1, 1.2))
		}
	}
	for x := b.between(8, 20); x < blockX-8; x += b.between(22, 30) {
		b.lamp(x, kerbLine+0.4)
	}
	for x := b.between(8, 20); x < blockX-8; x += b.between(9, 14) {
		if b.chance(0.35) {
			b.tree(x, gardenLine-0.6)
		}
	}
}

// lot fills the ground from x-half to x+half. One lot in five is a small park.
func (b *builder) lot(x, half float64) {
	const back = blockY / 2
	anyX := func() float64 { return x + b.between(-half+1, half-1) }
	front := back - 3
	if b.chance(0.8) {
		front = gardenLine + b.between(4, 10)
		depth := b.between(4, 6)
		b.building(x+b.between(-1, 1), front+depth, half-b.between(2.5, 4), depth)
		b.boundary(x, half)
	} else {
		for range 3 {
			b.tree(anyX(), b.between(gardenLine+3, front))
		}
	}
	for range 1 + b.IntN(2) {
		b.tree(anyX(), back-b.between(1, 4))
	}
	for range 2 + b.IntN(3) {
		b.bush(anyX(), b.between(gardenLine+1.5, front-1))
	}
	for range 3 + b.IntN(3) {
		b.weedPatch(anyX(), b.between(gardenLine+1.5, front-1))
	}
}
