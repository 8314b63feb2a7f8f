// Package tensorfile reads and writes files of named tensors.
//
// It reads safetensors and PyTorch's checkpoints, and writes safetensors.
// Opening a file lists its tensors and checks every declared size against the
// file. The elements are read only when they are asked for.
//
// A checkpoint holds a pickle, which is a program. Nothing in it is run or
// imported: the calls that it asks for are only recorded, and those that would
// make tensors are then read as descriptions. A tensor is named by the keys and
// indices that lead to it, joined by dots, as in "optimizer.state.0.exp_avg".
// A whole nn.Module gives the names of its state_dict, and a tensor saved on
// its own has the empty name. Other objects are opaque.
//
// A tensor that is sound but cannot be read, such as a sparse one, is listed
// and fails only when it is read. So does one that would take memory out of
// proportion to its file, so read a tensor before allocating for its shape.
package tensorfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// HeadSize is how much of a file decides its format.
const HeadSize = 512

// File is an open file of tensors.
type File struct {
	// Format is "safetensors" or "pytorch".
	Format string
	// Tensors is sorted by name for safetensors, and in the order of the pickle
	// for PyTorch.
	Tensors []Tensor
	// Metadata is that of safetensors, if it has any.
	Metadata json.RawMessage

	byName map[string]Tensor
	file   *os.File
}

// Open opens a safetensors file or a PyTorch checkpoint, whichever its content
// shows it to be.
func Open(path string) (*File, error) {
	return open(path, listerFor(path))
}

// OpenSafetensors opens a file that must be safetensors.
func OpenSafetensors(path string) (*File, error) {
	return open(path, listSafetensors)
}

// ParseSafetensors is OpenSafetensors for a file that is in memory. name is for errors.
func ParseSafetensors(name string, data []byte) (*File, error) {
	f, err := index(name, source{bytes.NewReader(data), int64(len(data))}, listSafetensors)
	if err != nil {
		return nil, inFile(name, err)
	}
	return f, nil
}

// Recognizes reports whether head, the first HeadSize bytes of a file or all of a
// shorter one, looks like the start of a format that [Open] reads.
func Recognizes(head []byte) bool {
	return isSafetensors(head) || isTorchZip(head) || isLegacy(head)
}

// Lookup returns the tensor with the given name.
func (f *File) Lookup(name string) (Tensor, bool) {
	t, ok := f.byName[name]
	return t, ok
}

// Close closes the file. Its tensors cannot be read afterwards.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	if err := f.file.Close(); err != nil {
		return inFile(f.file.Name(), err)
	}
	return nil
}

// A lister names the format of a file and lists its tensors.
type lister func(src source, head []byte) (File, error)

// listerFor returns a lister that chooses the format from the content. The
// path decides only which reader explains a file that none recognizes.
func listerFor(path string) lister {
	return func(src source, head []byte) (File, error) {
		switch {
		case isSafetensors(head):
			return listSafetensors(src, head)
		case bytes.HasPrefix(head, []byte(zipMagic)):
			return listZip(src, head)
		case isLegacy(head):
			return listLegacy(src, head)
		case len(head) > 8 && head[8] == '{', strings.EqualFold(filepath.Ext(path), ".safetensors"):
			return listSafetensors(src, head)
		}
		return File{}, unsupported("it is neither safetensors nor a checkpoint from torch.save")
	}
}

func open(path string, list lister) (*File, error) {
	// Stat comes first because opening a named pipe would block.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, inFile(path, err)
	case info.IsDir():
		return nil, inFile(path, unsupported("it is a folder; name the file of weights in it"))
	case !info.Mode().IsRegular():
		return nil, inFile(path, unsupported("it is a pipe or a device; copy it to a file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	f, err := index(path, source{file, info.Size()}, list)
	if err != nil {
		file.Close()
		return nil, inFile(path, err)
	}
	f.file = file
	return f, nil
}

func index(path string, src source, list lister) (*File, error) {
	head, err := src.read(0, int(min(src.size, HeadSize)))
	switch {
	case err != nil:
		return nil, err
	case len(head) == 0:
		return nil, corrupt("it is empty")
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return nil, corrupt("it is a Git LFS pointer; fetch the real file with git lfs pull")
	}
	f, err := list(src, head)
	if err != nil {
		return nil, err
	}
	f.byName = make(map[string]Tensor, len(f.Tensors))
	for i := range f.Tensors {
		f.Tensors[i].path = path
		f.byName[f.Tensors[i].Name] = f.Tensors[i]
	}
	return &f, nil
}

// source is the content of a file.
type source struct {
	io.ReaderAt
	size int64
}

// read returns n bytes from an offset, and allocates only if the file has them.
func (s source) read(offset int64, n int) ([]byte, error) {
	if offset < 0 || n < 0 || int64(n) > s.size-offset {
		return nil, corrupt("truncated: %d bytes are needed at offset %d, but the file has %d", n, offset, s.size)
	}
	data := make([]byte, n)
	got, err := s.ReadAt(data, offset)
	switch {
	case got == n:
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, corrupt("truncated since it was opened")
	}
	return nil, err
}
