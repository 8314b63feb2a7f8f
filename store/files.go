package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/golattice/go-lattice/internal/atomicfile"
)

// Files is this machine's file system.
type Files struct{}

type localFile struct {
	*os.File
	info Info
}

func (f localFile) Info() Info { return f.info }

func describe(name string, info fs.FileInfo) Info {
	version := strconv.FormatInt(info.ModTime().UnixNano(), 10)
	pipe := info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice|fs.ModeSocket) != 0
	return Info{Name: name, Size: info.Size(), Version: version, Folder: info.IsDir(), Pipe: pipe}
}

// Open implements [Store].
func (Files) Open(_ context.Context, name string) (File, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return localFile{f, describe(name, info)}, nil
}

// Stat implements [Store].
func (Files) Stat(_ context.Context, name string) (Info, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Info{}, err
	}
	return describe(name, info), nil
}

// List implements [Store]. A broken link is listed as an empty file, so that opening it gives the cause.
func (f Files) List(ctx context.Context, folder string) ([]Info, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	list := make([]Info, len(entries))
	for i, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if list[i], err = f.Stat(ctx, name); err != nil {
			list[i] = Info{Name: name}
		}
	}
	return list, ctx.Err()
}

// Write implements [Store].
func (Files) Write(_ context.Context, name string, write func(io.Writer) error) error {
	return atomicfile.Write(name, write)
}

// MakeFolder implements [Store].
func (Files) MakeFolder(_ context.Context, folder string) error { return os.MkdirAll(folder, 0o777) }

// Remove implements [Store].
func (Files) Remove(_ context.Context, name string) error {
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
