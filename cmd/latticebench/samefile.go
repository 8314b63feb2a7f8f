package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/store"
)

// fileKey is the same for names that are one file on a system that ignores case. A bucket does not.
func fileKey(path string) string {
	if store.IsURL(path) {
		return strings.TrimSuffix(path, "/")
	}
	return strings.ToLower(filepath.Clean(path))
}

// fileIndex finds a file among many, under any of its names.
type fileIndex struct {
	objects map[string]bool
	files   map[fingerprint][]string
	// folders has the names in each that has been asked about, in lower case. It is nil if the files are few.
	folders map[string]map[string]bool
}

type fingerprint struct {
	size    int64
	version string
}

func indexFiles(inputs []input) *fileIndex {
	const few = 100 // to list a large folder takes longer than to ask for so many names
	index := &fileIndex{objects: map[string]bool{}, files: map[fingerprint][]string{}}
	for _, in := range inputs {
		if store.IsURL(in.Name) {
			index.objects[fileKey(in.Name)] = true
		} else if in.Version != "" {
			key := fingerprint{in.Size, in.Version}
			index.files[key] = append(index.files[key], in.Name)
		}
	}
	if len(inputs) > few {
		index.folders = map[string]map[string]bool{}
	}
	return index
}

// indexNames is indexFiles for those that have not been looked up.
func indexNames(names ...string) *fileIndex { return indexFiles(named(names...)) }

// named looks up as much as an index needs.
func named(names ...string) []input {
	inputs := make([]input, len(names))
	for i, name := range names {
		if isLocal(name) {
			inputs[i].Info, _ = store.Files{}.Stat(context.Background(), name) // one that is missing cannot be overwritten
		}
		inputs[i].Name = name
	}
	return inputs
}

func (index *fileIndex) has(path string) bool {
	if !isLocal(path) {
		return index.objects[fileKey(path)]
	}
	if len(index.files) == 0 || !index.mayExist(path) {
		return false
	}
	info, err := store.Files{}.Stat(context.Background(), path)
	return err == nil && slices.ContainsFunc(index.files[fingerprint{info.Size, info.Version}], func(other string) bool {
		a, errA := os.Stat(path)
		b, errB := os.Stat(other)
		return errA == nil && errB == nil && os.SameFile(a, b)
	})
}

func (index *fileIndex) mayExist(path string) bool {
	if index.folders == nil {
		return true
	}
	folder := filepath.Dir(path)
	names, listed := index.folders[folder]
	if !listed {
		entries, err := os.ReadDir(folder)
		if err == nil || os.IsNotExist(err) {
			names = map[string]bool{}
			for _, entry := range entries {
				names[strings.ToLower(entry.Name())] = true
			}
		}
		index.folders[folder] = names
	}
	return names == nil || names[strings.ToLower(filepath.Base(path))]
}

func sameFile(a, b string) bool { return indexNames(a).has(b) }
