package checkpoint

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/store"
)

var extensions = []string{".pt", ".pth", ".ckpt", ".safetensors"}

// Recognizes reports whether path is a regular file that starts as a checkpoint does, or is named as one.
// The name counts so that a damaged checkpoint goes to [List], which can say what is wrong with it.
func Recognizes(path string) bool { return RecognizesIn(context.Background(), store.Files{}, path) }

// RecognizesIn is [Recognizes] in a store.
func RecognizesIn(ctx context.Context, s store.Store, path string) bool {
	info, err := s.Stat(ctx, path)
	if err != nil || info.Folder || info.Pipe { // reading a pipe would use it up
		return false
	}
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	f, err := s.Open(ctx, path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // it was only read
	head, err := io.ReadAll(io.LimitReader(store.Reader(f), tensorfile.HeadSize))
	return err == nil && tensorfile.Recognizes(head)
}
