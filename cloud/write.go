package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/store"
)

// WriteFile writes c in the format of the name's extension: .las, .laz, .ply, .pcd, .csv or .npy.
// The file appears whole or not at all. The warnings say what the format could not keep.
//
// A cloud from LAS or LAZ that is written as either keeps its version, point format, scale,
// offset, coordinate system and every attribute exactly. If its waveforms are in a .wdp file,
// that is copied beside the new file, under the new name.
func WriteFile(path string, c *Cloud) (warnings []string, err error) {
	return WriteChunks(context.Background(), path, c.inOne)
}

// WriteChunks is [WriteFile] in bounded memory, and writes the same bytes. It goes through the chunks at least
// twice, since a file's header depends on all of its points.
func WriteChunks(ctx context.Context, path string, chunks Chunks) (warnings []string, err error) {
	return WriteTo(ctx, store.Files{}, path, chunks)
}

// WriteTo is [WriteChunks] to a store.
func WriteTo(ctx context.Context, s store.Store, name string, chunks Chunks) (warnings []string, err error) {
	format, err := OutputFormat(name)
	if err != nil {
		return nil, err
	}
	err = s.Write(ctx, name, func(w io.Writer) (err error) {
		warnings, err = WriteStream(ctx, w, chunks, format)
		return err
	})
	// The first chunk tells, so nothing has been written yet.
	if beside, ok := errors.AsType[*waveformsError](err); ok {
		return writeWithWaveforms(ctx, place{s, name}, format, chunks.until(ctx), beside.place)
	}
	return warnings, err
}

// Write is [WriteFile] to a stream. It refuses to write LAS whose waveforms need a second file.
func Write(w io.Writer, c *Cloud, format Format) (warnings []string, err error) {
	return WriteStream(context.Background(), w, c.inOne, format)
}

func (c *Cloud) inOne(visit func(*Cloud) error) error { return visit(c) }

// until stops the chunks when ctx is done.
func (c Chunks) until(ctx context.Context) Chunks {
	return c.Map(func(part *Cloud) (*Cloud, error) { return part, ctx.Err() })
}

// WriteStream is [Write] in bounded memory.
func WriteStream(ctx context.Context, w io.Writer, chunks Chunks, format Format) (warnings []string, err error) {
	chunks = chunks.until(ctx)
	if !format.isLAS() {
		return write(w, chunks, format)
	}
	var missing string
	checked := false // once is enough, and in a bucket each look is a request
	warnings, err = write(w, chunks.Map(func(c *Cloud) (_ *Cloud, err error) {
		if c != nil && c.Source.Channels {
			return nil, pointfile.Unwritable("the classes are the numbers of a network's channels, which mean other things in LAS; " +
				"name them with model.WithClasses")
		}
		if !checked {
			checked = true
			missing, err = c.checkWaveforms(ctx)
		}
		return c, err
	}), format)
	if missing != "" {
		warnings = append(warnings, fmt.Sprintf("the points refer to waveforms in %s, which does not exist", missing))
	}
	return warnings, err
}

func write(w io.Writer, chunks Chunks, format Format) (warnings []string, err error) {
	i := slices.IndexFunc(codecs, func(c codec) bool { return c.format == format && c.write != nil })
	if i < 0 {
		return nil, pointfile.Unwritable("format %q cannot be written", format)
	}
	all := &batches{chunks: chunks}
	warnings, err = codecs[i].write(w, all)
	if !format.isLAS() {
		warnings = append(warnings, all.source.keptOnlyInLAS()...)
	}
	return warnings, err
}

func (s Source) keptOnlyInLAS() (warnings []string) {
	if s.CoordinateSystem != "" {
		warnings = append(warnings, fmt.Sprintf("the coordinate system, %s, is kept only in LAS", s.CoordinateSystem))
	}
	if place := las.WaveformsOf(s.survey); place == las.WaveformsInside || place == las.WaveformsBeside {
		warnings = append(warnings, "the waveforms are kept only with LAS")
	}
	return warnings
}
