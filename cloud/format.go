package cloud

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/headerless"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/internal/pointfile/npy"
	"github.com/golattice/go-lattice/internal/pointfile/pcd"
	"github.com/golattice/go-lattice/internal/pointfile/ply"
	"github.com/golattice/go-lattice/internal/pointfile/text"
)

// Format is a kind of file.
type Format string

// The formats. All can be read, and all but Headerless can be written.
const (
	PLY        Format = "ply"
	PCD        Format = "pcd"
	LAS        Format = "las"
	LAZ        Format = "laz"
	Text       Format = "text" // written as CSV
	NPY        Format = "npy"
	Headerless Format = "bin"
)

func (f Format) isLAS() bool { return f == LAS || f == LAZ }

type opener = func(*pointfile.Source, pointfile.Options) (pointfile.Decoder, error)

type codec struct {
	format     Format
	extensions []string // the first is the one that is written
	recognizes func(head []byte) bool
	open       opener
	write      func(io.Writer, pointfile.Batches) ([]string, error)
}

// codecs is in the order that they are tried. Text, which has no signature, comes after those that do.
var codecs = []codec{
	{LAS, []string{".las"}, las.Recognizes, las.Open, writeLAS},
	{LAZ, []string{".laz"}, las.Recognizes, las.Open, writeLAZ},
	{PLY, []string{".ply"}, ply.Recognizes, ply.Open, ply.Write},
	{NPY, []string{".npy"}, npy.Recognizes, npy.Open, npy.Write},
	{PCD, []string{".pcd"}, pcd.Recognizes, pcd.Open, pcd.Write},
	{Text, []string{".csv", ".txt", ".xyz", ".pts", ".asc", ".tsv", ".xyzn", ".xyzrgb"}, text.Recognizes, text.Open, text.Write},
	{Headerless, []string{".bin"}, func([]byte) bool { return false }, headerless.Open, nil},
}

func writeLAS(w io.Writer, cloud pointfile.Batches) ([]string, error) {
	return las.Write(w, onlyNumbers(cloud, "LAS"))
}

func writeLAZ(w io.Writer, cloud pointfile.Batches) ([]string, error) {
	return las.WriteLAZ(w, onlyNumbers(cloud, "LAZ"))
}

// onlyNumbers keeps from the las package what it has no place for.
func onlyNumbers(cloud pointfile.Batches, format string) pointfile.Batches {
	return pointfile.Without(cloud, format, func(t pointfile.Type) bool { return !t.IsNumber() })
}

// strangers start the files that get mistaken for clouds. Any bytes are valid floats, so
// under the name .bin they would read as nonsense points.
var strangers = []struct{ prefix, what string }{
	{"version https://git-lfs", "a Git LFS pointer: fetch the file with git lfs pull"},
	{"\x1f\x8b\x08", "compressed with gzip: unpack it first"},
	{"PK\x03\x04", "a zip archive, such as .npz: unpack it first"},
	{"ASTM-E57", "an E57 file: export it as LAS or PLY"},
	{"CCB2", "CloudCompare's own format: export it as LAS or PLY"},
	{"#ROSBAG", "a ROS 1 bag: make it an MCAP recording, with 'mcap convert'"},
	{"\x89MCAP", "an MCAP recording, which has many clouds: read it with recording.Open"},
	{"\x89HDF", "an HDF5 file: save its points as .npy"},
	{"\x89PNG", "a picture"},
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// FormatOf returns the format that a file's name suggests, or "" for none. Reading does not
// depend on it, except for a headerless file.
func FormatOf(path string) Format { return codecFor(extension(path)).format }

func codecFor(extension string) codec {
	if i := slices.IndexFunc(codecs, func(c codec) bool { return slices.Contains(c.extensions, extension) }); i >= 0 {
		return codecs[i]
	}
	return codec{}
}

// recognize picks a format by the first bytes.
func recognize(head []byte, o pointfile.Options) (opener, error) {
	for _, s := range strangers {
		if bytes.HasPrefix(head, []byte(s.prefix)) {
			return nil, pointfile.AtByte(0, ErrUnsupported, "this is %s", s.what)
		}
	}
	named := codecFor(o.Extension)
	raw := named.format == Headerless || o.Columns != 0
	for _, c := range codecs {
		// A few float32 can pass for text.
		if c.recognizes(head) && len(head) > 0 && (c.format != Text || !raw || len(head) >= 64) {
			return c.open, nil
		}
	}
	switch {
	case raw:
		return headerless.Open, nil
	case len(head) == 0:
		return nil, pointfile.AtByte(0, ErrCorrupt, "the file is empty")
	case named.format == Text: // its reader knows some text that it cannot read, and says why
		return text.Open, nil
	case named.format != "":
		return nil, pointfile.AtByte(0, ErrCorrupt, "the name ends in %s, but the file does not start as that format does", o.Extension)
	}
	return nil, pointfile.AtByte(0, ErrUnsupported,
		"this is not PLY, PCD, LAS, LAZ, .npy or text; if it is rows of floats, give cloud.WithColumns")
}

// OutputFormat returns the format that [WriteFile] gives a name, or why it would refuse it.
func OutputFormat(path string) (Format, error) {
	c := codecFor(extension(path))
	if c.write == nil || c.extensions[0] != extension(path) {
		return "", fmt.Errorf("%s: %w", path, pointfile.Unwritable("the name must end in .las, .laz, .ply, .pcd, .csv or .npy"))
	}
	return c.format, nil
}
