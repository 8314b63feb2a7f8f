package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/golattice/go-lattice/store"
)

// Digest is cloud.Digest for a recording: it identifies the frames by the topic and the bytes of the files.
func (r *Reader) Digest() (string, error) {
	hash := sha256.New()
	hash.Write([]byte(r.Topic()))
	for _, f := range r.opened {
		if _, err := io.Copy(hash, store.Reader(f)); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
