package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// createTemp makes a temporary file in dir, which is as for os.CreateTemp. It must end in discard.
func createTemp(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "lattice-spool-")
	if err == nil {
		_ = os.Remove(file.Name()) // where an open file can be unlinked, a kill leaves nothing
	}
	return file, err
}

// discard removes a temporary file, if there is one.
func discard(file *os.File) {
	if file != nil {
		_ = file.Close() // nothing in it is wanted
		_ = os.Remove(file.Name())
	}
}

// ErrDisk marks a failure of a temporary file.
var ErrDisk = errors.New("the temporary file")

// describe puts the folder in place of a temporary file's name, which would tell the user nothing.
func describe(dir string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		if dir == "" {
			dir = os.TempDir()
		}
		return fmt.Errorf("%w in %s: %w; set TMPDIR to a folder with room", ErrDisk, dir, pathErr.Err)
	}
	return err
}
