package cloud

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"os"
)

// Digest identifies the cloud that [ReadFile] would give, without decoding it: by the bytes of the file and
// of its labels, and by the options that decide what they mean. It is empty for a pipe.
func Digest(path string, opts ...ReadOption) (string, error) {
	if info, err := os.Stat(path); err != nil || isPipe(info) {
		return "", err
	}
	r, err := Open(path, opts...)
	if err != nil {
		return "", err
	}
	defer r.Close()
	hash, meaning := sha256.New(), r.config.Options
	meaning.Threads, meaning.MaxMemory = 0, 0
	fmt.Fprintf(hash, "%#v %v\n", meaning, r.config.units)
	for _, f := range r.files {
		if _, err := io.Copy(hash, io.NewSectionReader(f, 0, math.MaxInt64)); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
