package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/store"
)

// mirror is a temporary folder that stands in for buckets and standard input, for the libraries that need local
// files. In it, s3://bucket/key is bucket/key. A local name stands for itself.
type mirror struct {
	cmd  *cobra.Command
	root string // empty until it is needed
}

// withMirror lends work a mirror. The error has the user's names in place of the temporary ones.
func withMirror(cmd *cobra.Command, work func(*mirror) error) error {
	m := &mirror{cmd: cmd}
	err := work(m)
	if m.root == "" {
		return err
	}
	_ = os.RemoveAll(m.root) // the work is none the worse if this fails
	if err == nil {
		return nil
	}
	return reworded{err, m.restoreNames(err.Error())}
}

type reworded struct {
	error
	text string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.error }

func (m *mirror) restoreNames(text string) string {
	if m.root == "" {
		return text
	}
	root := m.root + string(filepath.Separator)
	return strings.NewReplacer(root+standard, standard, root, "s3://").Replace(text)
}

// path returns the local name, in a folder that exists.
func (m *mirror) path(name string) (_ string, err error) {
	if isLocal(name) {
		return name, nil
	}
	inside := strings.TrimPrefix(name, "s3://")
	if !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s: the name leads out of its bucket", name)
	}
	if m.root == "" {
		if m.root, err = os.MkdirTemp("", "lattice-mirror-"); err != nil {
			return "", err
		}
	}
	path := filepath.Join(m.root, inside)
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

// fetch is path, but first copies the file there. Of a folder it copies the files and folders that are wanted.
func (m *mirror) fetch(name string, wanted func(store.Info) bool) (string, error) {
	path, err := m.path(name)
	if err != nil || isLocal(name) {
		return path, err
	}
	info, err := stat(m.cmd, name)
	if err != nil {
		return path, err
	}
	return path, m.copyIn(info, wanted)
}

func nothing(store.Info) bool { return false }

// copyIn holds a folder's files to the versions in its listing, so that they are of one moment.
func (m *mirror) copyIn(info store.Info, wanted func(store.Info) bool) error {
	ctx := m.cmd.Context()
	path, err := m.path(info.Name)
	if err != nil {
		return err
	}
	if info.Folder {
		entries, err := storeOf(m.cmd).List(ctx, info.Name)
		for _, entry := range entries {
			if err == nil && wanted(entry) {
				err = m.copyIn(entry, wanted)
			}
		}
		return errors.Join(err, os.MkdirAll(path, 0o700))
	}
	f, err := storeOf(m.cmd).Open(ctx, info.Name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was only read
	if f.Info().Version != info.Version {
		return fmt.Errorf("%s changed while it was being read", info.Name)
	}
	return store.Files{}.Write(ctx, path, func(w io.Writer) error {
		_, err := io.Copy(w, store.Reader(f))
		return err
	})
}

// send copies a file from the mirror to its bucket, if the mirror has it.
func (m *mirror) send(ctx context.Context, name string) error {
	path, err := m.path(name)
	if err != nil || isLocal(name) {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return storeOf(m.cmd).Write(ctx, name, func(w io.Writer) error { return store.Copy(ctx, w, store.Files{}, path) })
}
