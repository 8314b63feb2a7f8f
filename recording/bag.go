package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/store"
)

const (
	metadataName = "metadata.yaml"
	metadataKey  = "rosbag2_bagfile_information"
	maxMetadata  = 16 << 20
)

// metadata is the part of a bag's metadata.yaml that says how it is stored.
type metadata struct {
	Storage           string   `yaml:"storage_identifier"`
	Paths             []string `yaml:"relative_file_paths"`
	CompressionMode   string   `yaml:"compression_mode"`
	CompressionFormat string   `yaml:"compression_format"`
}

func isFault(err error) bool {
	return errors.Is(err, cloud.ErrCorrupt) || errors.Is(err, cloud.ErrUnsupported)
}

// readMetadata returns nil if the folder has none of rosbag2's. A recorder that is killed leaves none.
func (s storage) readMetadata(folder string) (*metadata, error) {
	name := store.Join(folder, metadataName)
	info, err := s.Stat(s.ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && (info.Folder || info.Pipe):
		return nil, nil
	case err == nil && info.Size > maxMetadata:
		return nil, fmt.Errorf("%w: %s is larger than %d bytes", cloud.ErrUnsupported, metadataName, maxMetadata)
	}
	var text bytes.Buffer
	if err := store.Copy(s.ctx, &text, s, name); err != nil || !bytes.Contains(text.Bytes(), []byte(metadataKey)) {
		return nil, err
	}
	var file struct {
		Bag metadata `yaml:"rosbag2_bagfile_information"`
	}
	if err := yaml.Unmarshal(text.Bytes(), &file); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", cloud.ErrCorrupt, metadataName, err)
	}
	return &file.Bag, nil
}

// filesIn leaves out folders and hidden files.
func (s storage) filesIn(folder string) (names []string, err error) {
	entries, err := s.List(s.ctx, folder)
	for _, entry := range entries {
		if name := filepath.Base(entry.Name); !entry.Folder && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}

// findSplits returns the paths of a bag's splits.
func (s storage) findSplits(folder string) (paths, notes []string, err error) {
	m, err := s.readMetadata(folder)
	if err != nil {
		return nil, nil, err
	}
	present, err := s.filesIn(folder)
	if err != nil {
		return nil, nil, err
	}
	present = slices.DeleteFunc(present, func(name string) bool { return !isStorage(name) })
	var names []string
	if m != nil {
		names, err = m.splits(present)
	} else {
		names, err = numberedSplits(present)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, name := range present {
		if !slices.Contains(names, name) {
			notes = append(notes, fmt.Sprintf("%s is left out, since %s does not list it", name, metadataName))
		}
	}
	for _, name := range names {
		paths = append(paths, store.Join(folder, name))
	}
	return paths, notes, nil
}

func (m *metadata) splits(present []string) (names []string, err error) {
	switch mode := strings.ToLower(m.CompressionMode); {
	case m.Storage != "mcap" && m.Storage != "":
		return nil, fmt.Errorf("%w: the bag's storage is %.40q; %s", cloud.ErrUnsupported, m.Storage, rewrite)
	case mode != "" && mode != "none":
		return nil, fmt.Errorf("%w: the bag has compression mode %.40q, with %.40q, and only compressed chunks can be read; %s",
			cloud.ErrUnsupported, mode, m.CompressionFormat, rewrite)
	case len(m.Paths) == 0:
		return nil, fmt.Errorf("%w: %s lists no files", cloud.ErrCorrupt, metadataName)
	}
	for _, listed := range m.Paths {
		// Some versions put a folder first. Nothing outside the bag is read.
		name := path.Base(strings.ReplaceAll(listed, `\`, "/"))
		if !slices.Contains(present, name) {
			return nil, fmt.Errorf("%w: %s lists %.200q, which is not in the folder", cloud.ErrCorrupt, metadataName, name)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// numberedSplits puts files in order, if their names show that they are one recording.
func numberedSplits(present []string) (names []string, err error) {
	if len(present) == 0 {
		return nil, fmt.Errorf("%w: the folder has no %s files directly in it", cloud.ErrUnsupported, extension)
	}
	if len(present) == 1 {
		return present, nil
	}
	first := present[0] // they are sorted by name
	if cut := strings.LastIndex(first, "_0."); cut >= 0 {
		for i := range present {
			names = append(names, fmt.Sprint(first[:cut+1], i, first[cut+2:]))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), present) {
		return nil, fmt.Errorf("%w: the folder has no %s, and its %d recordings are not named as one bag's splits, "+
			"NAME_0, NAME_1 and so on without a gap; name the files", cloud.ErrAmbiguous, metadataName, len(present))
	}
	return names, nil
}
