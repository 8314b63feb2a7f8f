package cloud

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/golattice/go-lattice/store"
)

// Digest identifies the cloud that [ReadFile] would give, without decoding it: by the bytes of the file and
// of its labels, and by the options that decide what they mean. It is empty for a pipe.
func Digest(path string, opts ...ReadOption) (string, error) {
	c := configureFor(path, opts)
	if info, err := c.store.Stat(c.ctx, path); err != nil || info.Pipe {
		return "", err
	}
	r, err := openFile(path, c)
	if err != nil {
		return "", err
	}
	defer r.Close()
	hash, meaning := sha256.New(), r.config.Options
	meaning.Threads, meaning.MaxMemory = 0, 0
	fmt.Fprintf(hash, "%#v %v\n", meaning, r.config.units)
	for _, f := range r.files {
		if err := store.Identify(hash, f); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
