package store

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// Reader reads a file from its start. That of a pipe can do no more. Any other is an *io.SectionReader.
func Reader(f File) io.Reader {
	if pipe, ok := f.(io.Reader); ok && f.Info().Pipe {
		return pipe
	}
	return io.NewSectionReader(f, 0, f.Info().Size)
}

// Copy writes a whole file to w.
func Copy(ctx context.Context, w io.Writer, s Store, name string) error {
	const step = 16 << 20 // a file can run to gigabytes, and ctx may end meanwhile
	f, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was only read
	r := Reader(f)
	for ctx.Err() == nil {
		if _, err := io.CopyN(w, r, step); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Identify writes to a hash what tells a file's contents from any other's. That is its bytes, or for an object its
// entity tag, which saves fetching it.
func Identify(hash io.Writer, f File) (err error) {
	if info := f.Info(); IsURL(info.Name) && info.Version != "" {
		_, err = fmt.Fprintln(hash, info.Size, info.Version)
	} else {
		_, err = io.Copy(hash, Reader(f))
	}
	return err
}
