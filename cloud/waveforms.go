package cloud

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
)

// The points of a LAS file may refer to waveforms in a second file, which has its name but for this.
const waveformExtension = ".wdp"

// twin has the extension of the other file that would share those waveforms.
var twin = map[Format]string{LAS: ".laz", LAZ: ".las"}

// waveformsError stops a write that would leave such a file behind.
type waveformsError struct{ path string }

func (e *waveformsError) Error() string {
	return fmt.Sprintf("%v: the points refer to waveforms in %s, which a stream cannot hold; use cloud.WriteFile",
		ErrUnsupported, e.path)
}

func (e *waveformsError) Unwrap() error { return ErrUnsupported }

func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// exists counts a file that cannot be looked at, so that using it gives the cause.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// checkWaveforms returns an error if c's points refer to waveforms that writing one LAS file would
// leave behind. If the input already lacks them, it returns the name that they should have had.
func (c *Cloud) checkWaveforms() (missing string, err error) {
	if c == nil {
		return "", c.check()
	}
	place, source := las.WaveformsOf(c.Source.survey), c.Source.Path
	if place != las.WaveformsBeside && place != las.WaveformsUnstated {
		return "", nil
	}
	if _, err := c.Attribute("wavepacket_index"); errors.Is(err, ErrNoAttribute) {
		return "", nil
	}
	if source == "" {
		if place == las.WaveformsBeside {
			err = pointfile.Unwritable("the points refer to waveforms in a .wdp file, which cannot be found from a stream; " +
				"read the cloud by its file's name")
		}
		return "", err
	}
	for _, extension := range []string{waveformExtension, strings.ToUpper(waveformExtension)} {
		if path := withExtension(source, extension); exists(path) {
			return "", &waveformsError{path}
		}
	}
	if packed := withExtension(source, ".wdz"); exists(packed) {
		return "", pointfile.Unwritable("the waveforms in %s are compressed; unpack the survey with LASzip first", packed)
	}
	if place == las.WaveformsBeside {
		return withExtension(source, waveformExtension), nil
	}
	return "", nil
}

// writeWithWaveforms writes LAS, and a copy of the file of waveforms beside it. Neither appears
// until both are on disk.
func writeWithWaveforms(ctx context.Context, path string, format Format, chunks Chunks, waveforms string) (warnings []string, err error) {
	var files []atomicfile.File
	target := withExtension(path, waveformExtension)
	switch same, err := sameContent(ctx, waveforms, target); {
	case err != nil:
		return nil, err
	case same:
	case exists(target) && (!exists(path) || exists(withExtension(path, twin[format]))):
		return nil, fmt.Errorf("write %s: its waveforms belong in %s, which holds those of another file: %w",
			path, target, fs.ErrExist)
	default:
		files = append(files, atomicfile.File{
			Name:  filepath.Base(target),
			Write: func(w io.Writer) error { return copyFile(ctx, w, waveforms) },
		})
	}
	files = append(files, atomicfile.File{Name: filepath.Base(path), Write: func(w io.Writer) (err error) {
		warnings, err = write(w, chunks, format)
		return err
	}})
	err = atomicfile.WriteAll(filepath.Dir(path), files...)
	return warnings, err
}

// sameContent is false if there is no file b.
func sameContent(ctx context.Context, a, b string) (bool, error) {
	infoA, err := os.Stat(a)
	if err != nil {
		return false, err
	}
	if !infoA.Mode().IsRegular() {
		return false, fmt.Errorf("%s: %w: the waveforms are not a regular file", a, ErrUnsupported)
	}
	infoB, err := os.Stat(b)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case os.SameFile(infoA, infoB):
		return true, nil
	case infoA.Size() != infoB.Size() || !infoB.Mode().IsRegular():
		return false, nil
	}
	sumA, sumB := sha256.New(), sha256.New()
	err = errors.Join(copyFile(ctx, sumA, a), copyFile(ctx, sumB, b))
	return bytes.Equal(sumA.Sum(nil), sumB.Sum(nil)), err
}

// copyFile goes in steps, since waveforms run to gigabytes and ctx may end meanwhile.
func copyFile(ctx context.Context, w io.Writer, path string) error {
	const step = 16 << 20
	f, err := os.Open(path)
	if err != nil {
		// Package atomicfile drops the name from an fs.PathError, which it takes for its own.
		return fmt.Errorf("read %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = f.Close() }() // it was only read
	for ctx.Err() == nil {
		if _, err := io.CopyN(w, f, step); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
