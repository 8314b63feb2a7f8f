package laz

// point14Varies reports whether a layer after zLayer has any of the bits that are set in a record.
func point14Varies(layer int, varying []byte) bool {
	if layer == flagsLayer {
		return withoutChannel(varying[flagsAt]) != 0
	}
	return anySet([...][]byte{
		classLayer:     varying[class14At:][:1],
		intensityLayer: varying[intensityAt:][:2],
		angleLayer:     varying[angle14At:][:2],
		userLayer:      varying[userAt:][:1],
		sourceLayer:    varying[source14At:][:2],
		timeLayer:      varying[timeAt:][:8],
	}[layer])
}

// encode writes what decode reads, and reports whether the channel changed.
func (p *point14) encode(layers *[point14Layers]*encoder, v *[point14Size]byte) (switched bool) {
	before, e := &p.scanners[p.channel], layers[xyLayer]
	s, channel := before, channelOf(v[flagsAt])
	ahead := (channel - p.channel) % 4
	if switched = ahead != 0; switched {
		s = p.switchTo(channel)
	}
	changes := s.changesTo(v) | newChannel*oneIf(switched)
	e.symbol(before.changesModel(), 128, changes)
	if switched {
		e.symbol(&before.channel, 3, ahead-1)
	}
	s.newTime = oneIf(changes&newTime != 0)
	number, count := returns14(v[returnsAt])
	s.encodeReturns(e, changes, number, count)
	s.encodeXY(e, s.last[:], v[:], s.kind(number, count), oneIf(count == 1))
	s.encodeZ(layers[zLayer], v[:], number, count)
	s.encodeAttributes(layers, v, changes, pulseEnds(number, count))
	s.last = *v
	return switched
}

// returnMoves has the lowest two bits of the changes, by how far up the return number goes, modulo 16.
var returnMoves = [16]uint8{0, 1, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2}

// changesTo compares times by their bits, so that NaN and negative zero are kept.
func (s *scanner) changesTo(v *[point14Size]byte) uint32 {
	last := &s.last
	return uint32(returnMoves[(v[returnsAt]-last[returnsAt])%16]) |
		newCount*oneIf(v[returnsAt]>>4 != last[returnsAt]>>4) |
		newAngle*oneIf(le.Uint16(v[angle14At:]) != le.Uint16(last[angle14At:])) |
		newTime*oneIf(le.Uint64(v[timeAt:]) != le.Uint64(last[timeAt:])) |
		newSource*oneIf(le.Uint16(v[source14At:]) != le.Uint16(last[source14At:]))
}

func (s *scanner) encodeReturns(e *encoder, changes, number, count uint32) {
	lastNumber, lastCount := returns14(s.last[returnsAt])
	if changes&newCount != 0 {
		e.symbol(&s.count[lastCount], 16, count)
	}
	switch {
	case changes&3 < 3: // the changes have said it
	case s.newTime == 1:
		e.symbol(&s.number[lastNumber], 16, number)
	default:
		e.symbol(&s.numberStep, 13, (number-lastNumber-2)%16)
	}
}

func (s *scanner) encodeAttributes(layers *[point14Layers]*encoder, v *[point14Size]byte, changes, ends uint32) {
	last := &s.last
	if e := layers[classLayer]; e != nil {
		e.byte(s.classModel(ends), v[class14At])
	}
	if e := layers[flagsLayer]; e != nil {
		e.symbol(&s.flags[withoutChannel(last[flagsAt])], 64, withoutChannel(v[flagsAt]))
	}
	if e := layers[intensityLayer]; e != nil {
		expected, intensity := &s.intensities[2*ends+s.newTime], le.Uint16(v[intensityAt:])
		e.residual(&s.intensity, ends, 16, int32(int16(intensity-*expected)))
		*expected = intensity
	}
	if changes&newAngle != 0 {
		layers[angleLayer].residual(&s.angle, s.newTime, 16, step16(last[angle14At:], v[angle14At:]))
	}
	if e := layers[userLayer]; e != nil {
		e.byte(&s.user[last[userAt]/4], v[userAt])
	}
	if changes&newSource != 0 {
		layers[sourceLayer].residual(&s.source, 0, 16, step16(last[source14At:], v[source14At:]))
	}
	if changes&newTime != 0 {
		s.time.encode(layers[timeLayer], last[timeAt:], v[timeAt:])
	}
}
