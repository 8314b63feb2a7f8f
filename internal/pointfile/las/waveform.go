package las

import "slices"

// Waveforms says where a file keeps the waveforms that its points refer to.
type Waveforms uint8

// The places.
const (
	// NoWaveforms is for a point format that has none.
	NoWaveforms Waveforms = iota
	// WaveformsInside are a record of the Survey, which Write keeps.
	WaveformsInside
	// WaveformsBeside are in a file of the same name that ends in .wdp.
	WaveformsBeside
	// WaveformsUnstated are not inside, and the header does not say that they are beside.
	WaveformsUnstated
)

// WaveformsOf returns where those of a Survey are.
func WaveformsOf(from any) Waveforms {
	s, _ := from.(*survey)
	hasPackets := func(part []field) bool { return slices.Equal(part, wavePacket) }
	switch {
	case s == nil || !slices.ContainsFunc(formats[s.Format], hasPackets):
		return NoWaveforms
	case slices.ContainsFunc(s.evlrs, record.isWaveform):
		return WaveformsInside
	case s.Encoding&externalWaveformsBit != 0:
		return WaveformsBeside
	}
	return WaveformsUnstated
}
