// Package pointfile is what the point formats share: typed columns, a source of bytes
// that knows its place, fixed-size records, attribute names and errors.
//
// Each format is a subpackage with up to three functions, which package cloud calls:
//
//	func Recognizes(head []byte) bool
//	func Open(src *Source, o Options) (Decoder, error)
//	func Write(w io.Writer, cloud Batches) (warnings []string, err error)
package pointfile

import "cmp"

// HeadSize is the most bytes that Recognizes is given.
const HeadSize = 4096

// MaxAttributes bounds the columns of a file.
const MaxAttributes = 4096

// Options settle what a file does not say. Their zero values mean "work it out".
type Options struct {
	// Extension is that of the file's name, in lower case and with its dot, if it has one.
	Extension string
	// Columns is the number of values for each point of a headerless binary file.
	Columns int
	// UsualColumns is the number that the name of such a file suggests.
	UsualColumns int
	// Names names the columns of a text, .npy or headerless file, or of a PLY file whose
	// vertices have lists, in place of its own.
	Names []string
	// Delimiter separates the values of a text file. A space stands for any run of blanks.
	Delimiter rune
	// Decimal is the decimal mark of a text file, '.' or ','.
	Decimal rune
	// SkipLines is the number of lines to ignore at the top of a text file.
	SkipLines int
	// Threads is the most goroutines to decode with. It is at least 1.
	Threads int
	// MaxMemory, unless it is 0, is the most bytes that a decoder may hold of its file.
	MaxMemory int64
}

// Header is what is known of a file before its points are read.
type Header struct {
	// Format is "ply", "pcd", "las", "laz", "text", "npy" or "bin".
	Format string
	// Detail is for people, as in "binary, big-endian" or "LAS 1.4, point format 6".
	Detail string
	// Count is the number of points that the file declares, or -1.
	Count int64
	// Reserve is a number of points that it is safe to allocate room for, because the
	// file is large enough to hold them.
	Reserve int
	// Attributes lists all but x, y and z, under the file's own names.
	Attributes []Declaration
	// Notes say what the file holds that is not read, and what was assumed.
	Notes []string
	// Survey is the las package's record of a file's header, which its Write reads.
	Survey any
	// View is how a sensor saw the points, if the file says.
	View View
	// Held is the bytes of the file that the decoder keeps in memory, apart from small buffers.
	Held int64
}

// PointBytes returns the memory that a point takes once it is read, apart from Batch.StringBytes.
func (h *Header) PointBytes() int {
	bytes := 3 * Float64.Size()
	for _, a := range h.Attributes {
		bytes += cmp.Or(a.Type.Size(), stringBytes)
	}
	return bytes
}

// Declaration is an attribute's name and type.
type Declaration struct {
	Name string
	Type Type
}

// Decoder reads the points of one file.
type Decoder interface {
	// Header may gain Notes until Decode has returned io.EOF.
	Header() *Header
	// Decode appends from 1 to limit points to b, which has the header's attributes in
	// order. With none left it checks the rest of the file, and returns io.EOF. It grows b
	// only for data that it has read, however large limit is.
	Decode(b *Batch, limit int) error
}
