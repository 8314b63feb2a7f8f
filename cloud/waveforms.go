package cloud

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/store"
)

// The points of a LAS file may refer to waveforms in a second file, which has its name but for this.
const waveformExtension = ".wdp"

// twin has the extension of the other file that would share those waveforms.
var twin = map[Format]string{LAS: ".laz", LAZ: ".las"}

// waveformsError stops a write that would leave such a file behind.
type waveformsError struct{ place }

func (e *waveformsError) Error() string {
	return fmt.Sprintf("%v: the points refer to waveforms in %s, which a stream cannot hold; use cloud.WriteFile",
		ErrUnsupported, e.name)
}

func (e *waveformsError) Unwrap() error { return ErrUnsupported }

func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// place is a name in a store.
type place struct {
	store store.Store
	name  string
}

func (p place) with(extension string) place { return place{p.store, withExtension(p.name, extension)} }

// exists counts a file that cannot be looked at, so that using it gives the cause.
func (p place) exists(ctx context.Context) bool {
	_, err := p.store.Stat(ctx, p.name)
	return !errors.Is(err, fs.ErrNotExist)
}

// checkWaveforms returns an error if c's points refer to waveforms that writing one LAS file would
// leave behind. If the input already lacks them, it returns the name that they should have had.
func (c *Cloud) checkWaveforms(ctx context.Context) (missing string, err error) {
	if c == nil {
		return "", c.check()
	}
	where, source := las.WaveformsOf(c.Source.survey), place{c.Source.store, c.Source.Path}
	if where != las.WaveformsBeside && where != las.WaveformsUnstated {
		return "", nil
	}
	if _, err := c.Attribute("wavepacket_index"); errors.Is(err, ErrNoAttribute) {
		return "", nil
	}
	if source.name == "" {
		if where == las.WaveformsBeside {
			err = pointfile.Unwritable("the points refer to waveforms in a .wdp file, which cannot be found from a stream; " +
				"read the cloud by its file's name")
		}
		return "", err
	}
	for _, extension := range []string{waveformExtension, strings.ToUpper(waveformExtension)} {
		if beside := source.with(extension); beside.exists(ctx) {
			return "", &waveformsError{beside}
		}
	}
	if packed := source.with(".wdz"); packed.exists(ctx) {
		return "", pointfile.Unwritable("the waveforms in %s are compressed; unpack the survey with LASzip first", packed.name)
	}
	if where == las.WaveformsBeside {
		return source.with(waveformExtension).name, nil
	}
	return "", nil
}

// writeWithWaveforms writes LAS, and a copy of the file of waveforms beside it. Neither appears
// until both are written, and the LAS file comes last.
func writeWithWaveforms(ctx context.Context, to place, format Format, chunks Chunks, waveforms place) (warnings []string, err error) {
	target := to.with(waveformExtension)
	same, err := sameContent(ctx, waveforms, target)
	if err != nil {
		return nil, err
	}
	if !same && target.exists(ctx) && (!to.exists(ctx) || to.with(twin[format]).exists(ctx)) {
		return nil, fmt.Errorf("write %s: its waveforms belong in %s, which holds those of another file: %w",
			to.name, target.name, fs.ErrExist)
	}
	err = to.store.Write(ctx, to.name, func(w io.Writer) (err error) {
		if warnings, err = write(w, chunks, format); err != nil || same {
			return err
		}
		return to.store.Write(ctx, target.name, func(w io.Writer) error { return waveforms.copyTo(ctx, w) })
	})
	return warnings, err
}

// sameContent is false if there is no file b.
func sameContent(ctx context.Context, a, b place) (bool, error) {
	infoA, err := a.store.Stat(ctx, a.name)
	if err != nil {
		return false, err
	}
	if infoA.Folder || infoA.Pipe {
		return false, fmt.Errorf("%s: %w: the waveforms are not a regular file", a.name, ErrUnsupported)
	}
	infoB, err := b.store.Stat(ctx, b.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case infoA == infoB:
		return true, nil
	case infoA.Size != infoB.Size || infoB.Folder || infoB.Pipe:
		return false, nil
	}
	sumA, sumB := sha256.New(), sha256.New()
	err = errors.Join(a.copyTo(ctx, sumA), b.copyTo(ctx, sumB))
	return bytes.Equal(sumA.Sum(nil), sumB.Sum(nil)), err
}

func (p place) copyTo(ctx context.Context, w io.Writer) error {
	err := store.Copy(ctx, w, p.store, p.name)
	// A store drops the name from an fs.PathError in a write, which it takes for its own.
	if own, ok := errors.AsType[*fs.PathError](err); ok && own.Path == p.name {
		return fmt.Errorf("read %s: %w", p.name, own.Err)
	}
	return err
}
