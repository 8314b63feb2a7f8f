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
	"sync"

	"github.com/golattice/go-lattice/graph"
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
	return r.MatchesIn(context.Background(), store.Files{}, path)
}

// MatchesIn is [Receipt.Matches] in a store. It is false too if the store fails, which [Receipt.CheckIn] tells apart.
func (r Receipt) MatchesIn(ctx context.Context, s store.Store, name string) bool {
	matches, _ := r.CheckIn(ctx, s, name)
	return matches
}

// CheckIn is [Receipt.MatchesIn], with an error if the store could not say. A missing file or a damaged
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

// AttachIn is [Receipt.Attach] in a store. It reads the file, unless s is from [Digesting] and wrote it.
func (r Receipt) AttachIn(ctx context.Context, s store.Store, name string) (err error) {
	if r.Input == "" {
		return nil
	}
	var output string
	if d, ok := s.(*digesting); ok {
		s, output = d.Store, d.take(name)
	}
	if output == "" {
		if output, err = digestFile(ctx, s, name); err != nil {
			return err
		}
	}
	return s.Write(ctx, receiptPath(name), func(w io.Writer) error { return json.NewEncoder(w).Encode(storedReceipt{r, output}) })
}

// Digesting returns a store that is s, but digests each file as it is written, and keeps that until
// [Receipt.AttachIn] takes it.
func Digesting(s store.Store) store.Store { return &digesting{Store: s} }

type digesting struct {
	store.Store
	digests sync.Map // by name
}

func (d *digesting) Write(ctx context.Context, name string, write func(io.Writer) error) error {
	hash := sha256.New()
	err := d.Store.Write(ctx, name, func(w io.Writer) error { return write(io.MultiWriter(w, hash)) })
	if err == nil {
		d.digests.Store(name, hex.EncodeToString(hash.Sum(nil)))
	}
	return err
}

// take returns "" for a file that d has not written.
func (d *digesting) take(name string) string {
	kept, _ := d.digests.LoadAndDelete(name)
	digest, _ := kept.(string)
	return digest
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
	hash := sha256.New()
	err := store.Copy(ctx, hash, s, name)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// digestOf covers the operators, the weights and the settings. The device is left out, so that a run can
// go on with another.
func (m *Model) digestOf(g *graph.Graph) (string, error) {
	settings := m.settings
	if m.precision != tensor.Int8 {
		settings.Int8, settings.Int8For, settings.Int8OnRequest = nil, "", false
	}
	return (*ir.Handle)(g).Graph().Digest(settings, m.precision.String(), m.keep, m.clips, m.confidence)
}
