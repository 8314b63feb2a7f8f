package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
)

// Digest is cloud.Digest for a recording: it identifies the frames by the topic and the bytes of the files.
func (r *Reader) Digest() (string, error) {
	hash := sha256.New()
	hash.Write([]byte(r.Topic()))
	for _, path := range r.Files() {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(hash, f)
		_ = f.Close() // it was only read
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
