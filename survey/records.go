package survey

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/golattice/go-lattice/store"
)

// indexVersion is that of the index and of the notes. A record of another version is made afresh.
const indexVersion = 1

// The folders of notes, among the records.
const (
	boundsFolder = "bounds"
	failedFolder = "failed"
)

func recordName(of ...any) string {
	sum := sha256.Sum256(fmt.Append(nil, of...))
	return fmt.Sprintf("%x.json", sum[:12])
}

func (s *Survey) indexName() string {
	o := &s.options
	return store.Join(o.Records, "index-"+recordName(fmt.Sprintf("%q", s.inputs), o.Units, o.Grouping))
}

// load reports whether there is a record that can be read.
func (s *Survey) load(ctx context.Context, name string, into any) (bool, error) {
	var data bytes.Buffer
	if err := store.Copy(ctx, &data, s.options.Store, name); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return json.Unmarshal(data.Bytes(), into) == nil, nil
}

func (s *Survey) save(ctx context.Context, name string, record any) error {
	if err := s.options.Store.MakeFolder(ctx, store.Dir(name)); err != nil {
		return err
	}
	return s.options.Store.Write(ctx, name, func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}

// loadIndex returns nil if there is none to take.
func (s *Survey) loadIndex(ctx context.Context) (*index, error) {
	if !s.options.Shared || s.options.Records == "" {
		return nil, nil
	}
	var stored index
	found, err := s.load(ctx, s.indexName(), &stored)
	unsound := func(f file) bool {
		return f.System < 0 || f.System >= max(len(stored.Systems), 1) || f.Group != noGroup && stored.Systems == nil
	}
	if !found || stored.Version != indexVersion || len(stored.Files) == 0 || slices.ContainsFunc(stored.Files, unsound) {
		return nil, err
	}
	return &stored, nil
}

func (s *Survey) saveIndex(ctx context.Context) error {
	// JSON would change a name that is not UTF-8.
	if s.options.Records == "" || slices.ContainsFunc(s.index.Files, func(f file) bool { return !utf8.ValidString(f.Name) }) {
		return nil
	}
	return s.save(ctx, s.indexName(), &s.index)
}

// canTrust is false where a listing is one request, and so costs no more than to ask whether it has changed.
func (s *Survey) canTrust(ctx context.Context, stored *index) bool {
	const onePage = 1000
	return len(stored.Files) > onePage && !slices.ContainsFunc(stored.Folders, func(folder store.Info) bool {
		now, err := s.options.Store.Stat(ctx, folder.Name)
		return err != nil || now.Version != folder.Version
	})
}

// note is what one run has found out about a file.
type note struct {
	Version int    `json:"version"`
	File    string `json:"file"`
	// Bounds are the true ones, where the header's are not. Error is why the file got no output.
	Bounds box    `json:"bounds,omitzero"`
	Error  string `json:"error,omitempty"`
}

// noteName is another once the file has changed. It leaves out the folder, which machines may mount in different places.
func (s *Survey) noteName(file int) string {
	f := &s.index.Files[file]
	return recordName(filepath.Base(f.Name), f.Size, f.Version)
}

func (s *Survey) saveNote(ctx context.Context, folder string, file int, n note) error {
	if s.options.Records == "" {
		return nil
	}
	n.Version, n.File = indexVersion, s.index.Files[file].Name
	return s.save(ctx, store.Join(store.Join(s.options.Records, folder), s.noteName(file)), n)
}

// loadNotes returns those in a folder, by their files. It leaves out the ones that are known.
func (s *Survey) loadNotes(ctx context.Context, folder string, known func(file int) bool) (map[int]note, error) {
	if s.options.Records == "" {
		return nil, nil
	}
	listed, err := s.options.Store.List(ctx, store.Join(s.options.Records, folder))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(listed) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, info := range listed {
		names[filepath.Base(info.Name)] = info.Name
	}
	all := make([]note, len(s.index.Files))
	err = each(ctx, len(s.index.Files), requests, func(i int) (err error) {
		if name, ok := names[s.noteName(i)]; ok && !known(i) {
			_, err = s.load(ctx, name, &all[i])
		}
		return err
	})
	notes := map[int]note{}
	for i, n := range all {
		if n.Version == indexVersion {
			notes[i] = n
		}
	}
	return notes, err
}
