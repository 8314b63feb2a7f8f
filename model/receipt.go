package model

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
)

// receiptVersion is that of the file. One of another version matches nothing.
const receiptVersion = 1

// Receipt says what made an output file, so that a run can leave out the work that is done. It is kept
// beside the output, in a hidden file. Files go by their contents, never by their names or times.
type Receipt struct {
	Version int `json:"version"`
	// These are digests. An empty Input, as of a pipe, matches nothing.
	Input string `json:"input"`
	Model string `json:"model"`
	// Settings is whatever else the caller's output depends on.
	Settings string `json:"settings"`
}

// storedReceipt also has the digest of the output, in case something else has replaced that.
type storedReceipt struct {
	Receipt
	Output string `json:"output"`
}

// Receipt returns the one for what m makes of an input, whose digest is from cloud.Digest.
func (m *Model) Receipt(input, settings string) Receipt { return NewReceipt(input, m.digest, settings) }

// NewReceipt returns one of the current version.
func NewReceipt(input, model, settings string) Receipt {
	return Receipt{receiptVersion, input, model, settings}
}

// Matches reports whether the file at path is, unchanged, the one that an equal receipt was attached to.
func (r Receipt) Matches(path string) bool {
	matches, _ := r.CheckIn(context.Background(), store.Files{}, path)
	return matches
}

// CheckIn is [Receipt.Matches] in a store, with an error if that could not say. A missing file or a damaged
// receipt is no error.
func (r Receipt) CheckIn(ctx context.Context, s store.Store, name string) (matches bool, err error) {
	if r.Input == "" {
		return false, nil
	}
	var data bytes.Buffer
	var stored storedReceipt
	err = store.Copy(ctx, &data, s, receiptPath(name))
	if err == nil && json.Unmarshal(data.Bytes(), &stored) == nil && stored.Receipt == r {
		var output string
		output, err = digestFile(ctx, s, name)
		matches = err == nil && output == stored.Output
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return matches, err
}

// Attach records that r made the file at path.
func (r Receipt) Attach(path string) error {
	return r.AttachIn(context.Background(), store.Files{}, path)
}

// AttachIn is [Receipt.Attach] in a store.
func (r Receipt) AttachIn(ctx context.Context, s store.Store, name string) error {
	if r.Input == "" {
		return nil
	}
	output, err := digestFile(ctx, s, name)
	if err != nil {
		return err
	}
	return s.Write(ctx, receiptPath(name), func(w io.Writer) error { return json.NewEncoder(w).Encode(storedReceipt{r, output}) })
}

func receiptPath(path string) string {
	const longestName = 240 // most file systems allow 255 bytes
	folder, name := filepath.Split(path)
	if len(name) > longestName {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return folder + "." + name + ".receipt"
}

func digestFile(ctx context.Context, s store.Store, name string) (string, error) {
	f, err := s.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }() // it was only read
	hash := sha256.New()
	err = store.Identify(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// digestOf covers the operators, the weights and the settings. The device is left out, so that a run can
// go on with another.
func (m *Model) digestOf(g *graph.Graph) (string, error) {
	settings := m.settings
	if m.precision != tensor.Int8 {
		settings.Int8, settings.Int8For, settings.Int8OnRequest = nil, "", false
	}
	precision := m.device.Precision(backend.DType(m.precision))
	return (*ir.Handle)(g).Graph().Digest(settings, precision, m.keep, m.clips, m.confidence)
}
