package laz

// The 30 bytes that formats 6 to 10 start with. Intensity, returns and user data are where
// the older formats have them.
const (
	flagsAt     = 15
	class14At   = 16
	angle14At   = 18
	source14At  = 20
	timeAt      = 22
	point14Size = 30

	channelMask = 3 << 4 // in the flags
)

// Their layers, in the order of the file.
const (
	xyLayer = iota // also has the returns, the channel, and which fields change
	zLayer
	classLayer
	flagsLayer
	intensityLayer
	angleLayer
	userLayer
	sourceLayer
	timeLayer
	point14Layers
)

// returnKinds14 is returnKinds10 for up to 15 returns, with a digit for each return number.
var returnKinds14 = [16]string{
	"0123453445555555", "1013333333333333", "2124444444433333", "3345444444444444",
	"4344544444444444", "5344454444444444", "3344445444444444", "4344444544444444",
	"4344444454444444", "5344444445444444", "5344444444544444", "5334444444455444",
	"5334444444455544", "5334444444445554", "5334444444444555", "5334444444444455",
}

// The changes that open each point. The lowest two bits say how the return number moves.
const (
	newCount = 4 << iota
	newAngle
	newTime
	newSource
	newChannel
)

// scanner is what is known of one scanner channel. Each is predicted only from itself.
type scanner struct {
	last    [point14Size]byte
	newTime uint32 // 1 if the last point had a time of its own
	position
	changes                  [8]*model
	channel, numberStep      *model
	count, number            [16]*model
	class, flags, user       [64]*model
	intensity, angle, source residuals
	intensities              [8]uint16
	time                     gpsTime
}

func (s *scanner) start(first []byte) {
	*s = scanner{last: [point14Size]byte(first), time: gpsTime{alwaysNew: true}}
	s.time.start(first[timeAt:])
	for i := range s.heights {
		s.heights[i], s.intensities[i] = le.Uint32(first[8:]), le.Uint16(first[intensityAt:])
	}
}

func (s *scanner) changesModel() **model {
	number, count := returns14(s.last[returnsAt])
	return &s.changes[oneIf(number == 1)+2*oneIf(number >= count)+4*s.newTime]
}

func (s *scanner) classModel(ends uint32) **model {
	return &s.class[2*uint32(s.last[class14At]&31)+oneIf(ends == 3)]
}

// kind groups the points whose steps in x and y are alike.
func (s *scanner) kind(number, count uint32) uint32 {
	return 2*uint32(returnKinds14[count][number]-'0') + s.newTime
}

func returns14(returns byte) (number, count uint32) {
	return uint32(returns & 15), uint32(returns >> 4)
}

// pulseEnds returns the ends of its pulse that a return is at: 2 for first, 1 for last.
func pulseEnds(number, count uint32) uint32 { return 2*oneIf(number == 1) + oneIf(number >= count) }

func channelOf(flags byte) uint32 { return uint32(flags & channelMask >> 4) }

// withoutChannel squeezes the other flags into six bits.
func withoutChannel(flags byte) uint32 { return uint32(flags>>6<<4 | flags&15) }

// point14 codes those 30 bytes.
type point14 struct {
	scanners [4]scanner
	started  [4]bool
	channel  uint32
}

func (p *point14) start(first []byte) {
	p.channel, p.started = channelOf(first[flagsAt]), [4]bool{}
	p.started[p.channel] = true
	p.scanners[p.channel].start(first)
}

// switchTo returns the scanner of another channel. One that is new to the chunk starts from the last point.
func (p *point14) switchTo(channel uint32) *scanner {
	s := &p.scanners[channel]
	if !p.started[channel] {
		p.started[channel] = true
		s.start(p.scanners[p.channel].last[:])
	}
	p.channel = channel
	return s
}

// decode fills in the start of record, and reports whether the channel changed. A layer is
// nil if its field is the same throughout the chunk.
func (p *point14) decode(layers *[point14Layers]*decoder, record []byte) (switched bool) {
	s, d := &p.scanners[p.channel], layers[xyLayer]
	changes := d.symbol(s.changesModel(), 128)
	if changes&newChannel != 0 {
		s = p.switchTo((p.channel + 1 + d.symbol(&s.channel, 3)) % 4)
		s.last[flagsAt] = s.last[flagsAt]&^channelMask | byte(p.channel<<4)
	}
	s.newTime = oneIf(changes&newTime != 0)
	number, count := s.decodeReturns(d, changes)
	s.decodeXY(d, s.last[:], s.kind(number, count), oneIf(count == 1))
	if d := layers[zLayer]; d != nil {
		s.decodeZ(d, s.last[:], number, count)
	}
	s.decodeAttributes(layers, changes, pulseEnds(number, count))
	*(*[point14Size]byte)(record) = s.last
	return changes&newChannel != 0
}

func (s *scanner) decodeReturns(d *decoder, changes uint32) (number, count uint32) {
	number, count = returns14(s.last[returnsAt])
	if changes&newCount != 0 {
		count = d.symbol(&s.count[count], 16)
	}
	switch move := changes & 3; {
	case move < 3: // stay, one up, one down
		number += move&1 - move>>1
	case s.newTime == 1:
		number = d.symbol(&s.number[number], 16)
	default:
		number += 2 + d.symbol(&s.numberStep, 13)
	}
	number %= 16
	s.last[returnsAt] = byte(count<<4 | number)
	return number, count
}

func (s *scanner) decodeAttributes(layers *[point14Layers]*decoder, changes, ends uint32) {
	v := &s.last
	if d := layers[classLayer]; d != nil {
		v[class14At] = d.byte(s.classModel(ends))
	}
	if d := layers[flagsLayer]; d != nil {
		flags := byte(d.symbol(&s.flags[withoutChannel(v[flagsAt])], 64))
		v[flagsAt] = flags>>4<<6 | v[flagsAt]&channelMask | flags&15
	}
	if d := layers[intensityLayer]; d != nil {
		last := &s.intensities[2*ends+s.newTime]
		*last += uint16(d.residual(&s.intensity, ends, 16))
		le.PutUint16(v[intensityAt:], *last)
	}
	if d := layers[angleLayer]; d != nil && changes&newAngle != 0 {
		add16(v[angle14At:], d.residual(&s.angle, s.newTime, 16))
	}
	if d := layers[userLayer]; d != nil {
		v[userAt] = d.byte(&s.user[v[userAt]/4])
	}
	if d := layers[sourceLayer]; d != nil && changes&newSource != 0 {
		add16(v[source14At:], d.residual(&s.source, 0, 16))
	}
	if d := layers[timeLayer]; d != nil && changes&newTime != 0 {
		s.time.decode(d, v[timeAt:])
	}
}
