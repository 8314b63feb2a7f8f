// Package store is where files are kept: on this machine, or through package s3 in a bucket.
//
// A name is a path, or a URL such as s3://bucket/key. Packages cloud, model and survey take a [Store], so a
// program that uses only [Files] links no network code.
package store

import (
	"context"
	"errors"
	"io"
)

// ErrUnavailable marks a failure of a whole store, which says nothing of the file that was asked for. Test for it
// with [errors.Is].
var ErrUnavailable = errors.New("the store is unavailable")

// Store holds files by name. Any number of goroutines can use one at once. The error for a name that has
// nothing is an fs.ErrNotExist.
type Store interface {
	// Open is for reading at any offset. Only what is asked for, or little more, is fetched.
	Open(ctx context.Context, name string) (File, error)
	// Stat describes a file or a folder.
	Stat(ctx context.Context, name string) (Info, error)
	// List describes what is directly in a folder, in the order of the names.
	List(ctx context.Context, folder string) ([]Info, error)
	// Write makes a file of what write writes. It appears whole or not at all. Its folder must exist.
	Write(ctx context.Context, name string, write func(io.Writer) error) error
	// MakeFolder makes a folder and those above it, where the store has such things.
	MakeFolder(ctx context.Context, folder string) error
	// Remove takes a file away. It is no error if there is none.
	Remove(ctx context.Context, name string) error
}

// File is an open file. Several goroutines can read it at once.
type File interface {
	io.ReaderAt
	io.Closer
	// Info describes the file as it was opened.
	Info() Info
}

// Info describes a file or a folder.
type Info struct {
	// Name is the whole name, as Open takes it.
	Name string
	Size int64
	// Version changes when the file does. It is a time or an entity tag, so a copy may have another.
	Version string
	Folder  bool
	// Pipe marks a file that can be read only once, through [Reader].
	Pipe bool
}
