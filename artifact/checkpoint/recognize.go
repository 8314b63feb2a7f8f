package checkpoint

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/tensorfile"
)

var extensions = []string{".pt", ".pth", ".ckpt", ".safetensors"}

// Recognizes reports whether path is a regular file that starts as a checkpoint does, or is named as one.
// The name counts so that a damaged checkpoint goes to [List], which can say what is wrong with it.
func Recognizes(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // reading a pipe would use it up
		return false
	}
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, tensorfile.HeadSize))
	return err == nil && tensorfile.Recognizes(head)
}
