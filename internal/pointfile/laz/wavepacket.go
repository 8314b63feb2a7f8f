package laz

// Where the parts of a wave packet are, after the index of its descriptor.
const (
	waveOffsetAt   = 1
	waveSizeAt     = 9
	waveLocationAt = 13
	waveGradientAt = 17
)

// How the offset moves.
const (
	waveStays = iota
	waveFollows
	waveJumps
	waveAnywhere
)

// wavePacket codes where a point's waveform is: a descriptor's index, an offset, a size, and
// four floats, whose bits are taken as integers.
type wavePacket struct {
	index                           *model
	moves                           [4]*model // by the last move
	move                            uint32
	jump                            int32
	jumps, size, location, gradient residuals
}

func (w *wavePacket) start([]byte) { *w = wavePacket{} }

func (w *wavePacket) decode(d *decoder, value []byte) {
	offset, size := value[waveOffsetAt:], value[waveSizeAt:]
	value[0] = d.byte(&w.index)
	switch w.move = d.symbol(&w.moves[w.move], 4); w.move {
	case waveFollows:
		le.PutUint64(offset, le.Uint64(offset)+uint64(le.Uint32(size)))
	case waveJumps:
		w.jump += d.residual(&w.jumps, 0, 32)
		add64(offset, w.jump)
	case waveAnywhere:
		le.PutUint64(offset, d.raw64())
	}
	add32(size, d.residual(&w.size, 0, 32))
	add32(value[waveLocationAt:], d.residual(&w.location, 0, 32))
	for axis := range uint32(3) {
		add32(value[waveGradientAt+4*axis:], d.residual(&w.gradient, axis, 32))
	}
}

func (w *wavePacket) encode(e *encoder, last, value []byte) {
	e.byte(&w.index, value[0])
	offset, moves := le.Uint64(value[waveOffsetAt:]), &w.moves[w.move]
	switch jump, fits := shortStep(le.Uint64(last[waveOffsetAt:]), offset); {
	case !fits:
		w.move = waveAnywhere
		e.symbol(moves, 4, w.move)
		e.raw64(offset)
	case jump == 0 || int64(jump) == int64(le.Uint32(last[waveSizeAt:])):
		w.move = waveStays + oneIf(jump != 0)
		e.symbol(moves, 4, w.move)
	default:
		w.move = waveJumps
		e.symbol(moves, 4, w.move)
		e.residual(&w.jumps, 0, 32, jump-w.jump)
		w.jump = jump
	}
	e.residual(&w.size, 0, 32, step32(last[waveSizeAt:], value[waveSizeAt:]))
	e.residual(&w.location, 0, 32, step32(last[waveLocationAt:], value[waveLocationAt:]))
	for axis := range uint32(3) {
		at := waveGradientAt + 4*axis
		e.residual(&w.gradient, axis, 32, step32(last[at:], value[at:]))
	}
}
