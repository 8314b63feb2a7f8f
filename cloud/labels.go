package cloud

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/store"
)

// labelFields are the halves of SemanticKITTI's uint32.
var labelFields = []pointfile.Field{
	{Declaration: pointfile.Declaration{Name: "classification", Type: pointfile.Uint16}},
	{Declaration: pointfile.Declaration{Name: "instance", Type: pointfile.Uint16}, Offset: 2},
}

const labelSize = 4

// labelled adds the attributes of a .label file to those of a scan.
type labelled struct {
	scan   pointfile.Decoder
	header pointfile.Header
	labels *pointfile.Source
	buf    []byte
}

// labelPlaces returns where the labels of a scan may be.
func labelPlaces(scan string) []string {
	beside := withExtension(scan, ".label")
	folder := store.Dir(beside)
	whole, _ := filepath.Abs(folder)
	if filepath.Base(whole) != "velodyne" {
		return []string{beside}
	}
	above := filepath.Join(folder, "..")
	if store.IsURL(folder) {
		above = store.Dir(folder)
	}
	return []string{beside, store.Join(store.Join(above, "labels"), filepath.Base(beside))}
}

func (r *Reader) addLabels(scan string) error {
	for _, path := range labelPlaces(scan) {
		f, err := r.config.store.Open(r.config.ctx, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		l := &labelled{scan: r.decoder, header: *r.decoder.Header(), labels: pointfile.NewSource(store.Reader(f))}
		r.files, r.decoder = append(r.files, f), l
		if size, want := l.labels.Size(), labelSize*l.header.Count; size != want {
			return fmt.Errorf("%s: %w", path, pointfile.AtByte(max(min(size, want), 0), ErrCorrupt,
				"it has %d bytes, but the labels of %d points take %d", size, l.header.Count, want))
		}
		l.header.Attributes = append(slices.Clip(l.header.Attributes), pointfile.Layout{Attributes: labelFields}.Declarations()...)
		l.header.Detail += ", with labels from " + filepath.Base(path)
		break
	}
	return nil
}

func (l *labelled) Header() *pointfile.Header { return &l.header }

func (l *labelled) Decode(b *pointfile.Batch, limit int) error {
	first := len(b.Points)
	err := l.scan.Decode(b, limit)
	if err != nil {
		return err
	}
	n := len(b.Points) - first
	if l.buf, err = l.labels.Next(l.buf, int64(n*labelSize), "the labels"); err != nil {
		return err
	}
	for i, a := range b.Attributes[len(b.Attributes)-len(labelFields):] {
		labelFields[i].Gather(a.Values, first, n, l.buf, labelSize)
	}
	return nil
}
