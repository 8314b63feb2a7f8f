package main

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/internal/spool"
	"github.com/golattice/go-lattice/store"
)

// standard is the name of standard input, and of standard output.
const standard = "-"

// places is the command's store: files and buckets, and standard input and output too.
type places struct {
	store.Store
	stdin  io.Reader
	stdout io.Writer
	copies sync.Map // a *localCopy by name, for the inputs that are held
}

// placesKey is that of a command's context.
type placesKey struct{}

func (p *places) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, placesKey{}, p)
}

// storeOf returns what a command reads and writes through.
func storeOf(cmd *cobra.Command) *places { return cmd.Context().Value(placesKey{}).(*places) }

// isLocal reports whether a name is a path of this machine.
func isLocal(name string) bool { return name != standard && !store.IsURL(name) }

// localCopy is an input in a temporary file, which is filled when it is first opened.
type localCopy struct {
	fill  sync.Once
	whole *spool.Whole
	info  store.Info
	err   error
}

// hold lets an input be read again and again, but fetched once, until release is called.
func (p *places) hold(name string) (release func()) {
	held := &localCopy{}
	if isLocal(name) {
		return func() {}
	}
	if _, already := p.copies.LoadOrStore(name, held); already {
		return func() {}
	}
	return func() {
		if p.copies.Delete(name); held.whole != nil {
			held.whole.Close()
		}
	}
}

func (p *places) Open(ctx context.Context, name string) (store.File, error) {
	entry, isHeld := p.copies.Load(name)
	if !isHeld {
		return p.Store.Open(ctx, name)
	}
	held := entry.(*localCopy)
	held.fill.Do(func() {
		held.whole, held.err = spool.Keep(func(w io.Writer) (err error) {
			held.info, err = p.fetch(ctx, w, name)
			return err
		})
	})
	if held.err != nil {
		return nil, held.err
	}
	return openCopy{held.whole.Reader(), held.info}, nil
}

// fetch copies an input to w, and describes what it has copied.
func (p *places) fetch(ctx context.Context, w io.Writer, name string) (store.Info, error) {
	if name == standard {
		size, err := io.Copy(w, p.stdin)
		return store.Info{Name: name, Size: size}, err
	}
	f, err := p.Store.Open(ctx, name)
	if err != nil {
		return store.Info{}, err
	}
	defer func() { _ = f.Close() }() // it was only read
	_, err = io.Copy(w, store.Reader(f))
	return f.Info(), err
}

type openCopy struct {
	io.ReaderAt
	info store.Info
}

func (c openCopy) Info() store.Info { return c.info }
func (c openCopy) Close() error     { return nil }

// Stat gives no size for standard input, since that would mean waiting for its end.
func (p *places) Stat(ctx context.Context, name string) (store.Info, error) {
	if name == standard {
		return store.Info{Name: name}, nil
	}
	return p.Store.Stat(ctx, name)
}

// Write sends nothing to standard output until it has everything, since the next program of a pipeline could
// take a part for the whole.
func (p *places) Write(ctx context.Context, name string, write func(io.Writer) error) error {
	if name != standard {
		return p.Store.Write(ctx, name, write)
	}
	whole, err := spool.Keep(write)
	if err == nil {
		defer whole.Close()
		_, err = io.Copy(p.stdout, whole.Reader())
	}
	if err != nil {
		return fmt.Errorf("write standard output: %w", err)
	}
	return nil
}

func writeFile(cmd *cobra.Command, name string, write func(io.Writer) error) error {
	return storeOf(cmd).Write(cmd.Context(), name, write)
}

func stat(cmd *cobra.Command, name string) (store.Info, error) {
	return storeOf(cmd).Stat(cmd.Context(), name)
}

func isFolder(cmd *cobra.Command, name string) bool {
	info, err := stat(cmd, name)
	return err == nil && info.Folder
}
