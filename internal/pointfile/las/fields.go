package las

import (
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// field is where a record keeps an attribute. Its Type is the stored one.
type field struct {
	pointfile.Field
	// A field with bits is a part of its byte.
	shift, bits uint8
	// grid is zero unless the stored number is scaled.
	grid grid
	// noData is the stored bytes that stand for a missing value, or "".
	noData string
}

func (f field) scaled() bool { return f.grid != grid{} }

// widened reports whether the field is read as float64, to hold scaled values or NaN.
func (f field) widened() bool { return f.scaled() || f.noData != "" && !f.Type.IsFloat() }

func (f field) mask() uint8 { return 1<<f.bits - 1 }

func (f field) declaration() pointfile.Declaration {
	if f.widened() {
		return pointfile.Declaration{Name: f.Name, Type: pointfile.Float64}
	}
	return f.Declaration
}

func whole(name string, t pointfile.Type) field {
	return field{Field: pointfile.Field{Declaration: pointfile.Declaration{Name: name, Type: t}}}
}

func packed(name string, bits uint8) field {
	f := whole(name, pointfile.Uint8)
	f.bits = bits
	return f
}

// The parts of a record, after its coordinates. Bits are listed from the lowest.
var (
	legacyCore = []field{
		whole("intensity", pointfile.Uint16),
		packed("return_number", 3), packed("number_of_returns", 3), packed("scan_direction_flag", 1), packed("edge_of_flight_line", 1),
		packed("classification", 5), packed("synthetic", 1), packed("key_point", 1), packed("withheld", 1),
		whole("scan_angle_rank", pointfile.Int8), whole("user_data", pointfile.Uint8), whole("point_source_id", pointfile.Uint16),
	}
	core = []field{
		whole("intensity", pointfile.Uint16),
		packed("return_number", 4), packed("number_of_returns", 4),
		packed("synthetic", 1), packed("key_point", 1), packed("withheld", 1), packed("overlap", 1),
		packed("scanner_channel", 2), packed("scan_direction_flag", 1), packed("edge_of_flight_line", 1),
		whole("classification", pointfile.Uint8), whole("user_data", pointfile.Uint8),
		whole("scan_angle", pointfile.Int16), whole("point_source_id", pointfile.Uint16),
	}
	gpsTime    = []field{whole("gps_time", pointfile.Float64)}
	colour     = []field{whole("red", pointfile.Uint16), whole("green", pointfile.Uint16), whole("blue", pointfile.Uint16)}
	infrared   = []field{whole("nir", pointfile.Uint16)}
	wavePacket = []field{
		whole("wavepacket_index", pointfile.Uint8), whole("wavepacket_offset", pointfile.Uint64), whole("wavepacket_size", pointfile.Uint32),
		whole("return_point_wave_location", pointfile.Float32), whole("x_t", pointfile.Float32), whole("y_t", pointfile.Float32), whole("z_t", pointfile.Float32),
	}
)

// formats lists the parts of each point format.
var formats = [...][][]field{
	0:  {legacyCore},
	1:  {legacyCore, gpsTime},
	2:  {legacyCore, colour},
	3:  {legacyCore, gpsTime, colour},
	4:  {legacyCore, gpsTime, wavePacket},
	5:  {legacyCore, gpsTime, colour, wavePacket},
	6:  {core, gpsTime},
	7:  {core, gpsTime, colour},
	8:  {core, gpsTime, colour, infrared},
	9:  {core, gpsTime, wavePacket},
	10: {core, gpsTime, colour, infrared, wavePacket},
}

// standardFields returns those of a point format, and the size of a record that has no others.
func standardFields(format uint8) (fields []field, size int) {
	fields = slices.Concat(formats[format]...)
	bit := 3 * 32
	for i := range fields {
		f := &fields[i]
		f.Offset, f.shift = bit/8, uint8(bit%8)
		if bit += int(f.bits); f.bits == 0 {
			bit += 8 * f.Type.Size()
		}
	}
	return fields, bit / 8
}

// gather fills in n values of c from first on.
func (f field) gather(c pointfile.Column, first, n int, records []byte, stride int) {
	switch {
	case f.bits > 0:
		values, shift, mask, at := c.Bytes()[first:][:n], f.shift&7, f.mask(), f.Offset
		for i := range values {
			values[i] = records[at] >> shift & mask
			at += stride
		}
	case f.widened():
		stored := zeros(f.Type, n)
		f.Gather(stored, 0, n, records, stride)
		values, _ := pointfile.Values[float64](c)
		conversions[f.Type].load(f, values[first:][:n], stored)
	default:
		f.Gather(c, first, n, records, stride)
		if f.noData != "" {
			replace(c.Slice(first, first+n), f.noData, missingNaN[f.Type])
		}
	}
}

// mergeBits puts stored values into the bytes that the field shares with others.
func (f field) mergeBits(shared, stored []uint8) {
	shift := f.shift & 7
	// No value has more bits than its field, so eight can be shifted as one.
	for ; len(shared) >= 8 && len(stored) >= 8; shared, stored = shared[8:], stored[8:] {
		le.PutUint64(shared, le.Uint64(shared)|le.Uint64(stored)<<shift)
	}
	for i, v := range stored {
		shared[i] |= v << shift
	}
}

// zeros returns a column of n values.
func zeros(t pointfile.Type, n int) pointfile.Column {
	return [...]func(int) pointfile.Column{
		pointfile.Int8: zerosOf[int8], pointfile.Int16: zerosOf[int16], pointfile.Int32: zerosOf[int32], pointfile.Int64: zerosOf[int64],
		pointfile.Uint8: zerosOf[uint8], pointfile.Uint16: zerosOf[uint16], pointfile.Uint32: zerosOf[uint32], pointfile.Uint64: zerosOf[uint64],
		pointfile.Float32: zerosOf[float32], pointfile.Float64: zerosOf[float64],
	}[t](n)
}

func zerosOf[T pointfile.Number](n int) pointfile.Column { return pointfile.ColumnOf(make([]T, n)) }
