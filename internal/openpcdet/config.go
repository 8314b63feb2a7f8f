// Package openpcdet builds a detector from a config of OpenPCDet 0.6, and gives it the weights of a checkpoint.
//
// The modules have OpenPCDet's paths, so that its keys fit them. Its cells are z, y, x, and its images y by x.
// Here they are x, y, z and x by y, and loading a checkpoint turns the kernels.
package openpcdet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/internal/tree"
)

const (
	baseKey        = "_BASE_CONFIG_"
	maxConfigBytes = 1 << 20
	maxBases       = 32
)

// Config is a YAML file, with those that it is based on.
//
// Reading it returns no errors. The first is kept, and after it values are zeros. It notes which keys have
// been read, so that the rest can be refused.
type Config struct {
	root  *section
	bases int
	err   error
}

// section is a mapping of keys to values.
type section struct {
	*Config
	path   string
	layers []layer // a later one overrides an earlier one
	read   map[string]bool
}

// layer is what one file has for a section.
type layer struct {
	file    string
	entries map[string]yaml.Node
}

// ReadConfig reads a file.
func ReadConfig(path string) (*Config, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return ParseConfig(path, text)
}

// ParseConfig takes the text of a file.
func ParseConfig(path string, text []byte) (*Config, error) {
	c := &Config{}
	c.root = c.newSection("")
	c.root.addFile(path, text)
	return c, c.err
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxConfigBytes+1))
	if len(text) > maxConfigBytes {
		return nil, fault.New(fault.ErrArgument, "%s is over %d bytes, so it is no config", path, maxConfigBytes)
	}
	return text, err
}

func (c *Config) newSection(path string) *section {
	return &section{Config: c, path: path, read: map[string]bool{baseKey: true}}
}

func (s *section) addFile(file string, text []byte) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		s.err = cmp.Or(s.err, fault.New(fault.ErrArgument, "%s: %v", file, err))
		return
	}
	s.add(file, &document)
}

// add lays a mapping over the section, after the file that it is based on.
func (s *section) add(file string, mapping *yaml.Node) {
	l := layer{file: file}
	if err := withoutRepeats(mapping).Decode(&l.entries); err != nil {
		s.err = cmp.Or(s.err, fault.New(fault.ErrArgument, "%s:%d: %s must be a mapping of keys to values",
			file, mapping.Line, cmp.Or(s.path, "a config")))
	}
	if base, ok := l.entries[baseKey]; ok && s.err == nil {
		s.addBase(file, base)
	}
	s.layers = append(s.layers, l)
}

// withoutRepeats keeps the last of equal keys, as Python does.
func withoutRepeats(n *yaml.Node) *yaml.Node {
	switch {
	case n.Kind == yaml.DocumentNode:
		return withoutRepeats(n.Content[0])
	case n.Kind == yaml.AliasNode:
		return withoutRepeats(n.Alias)
	case n.Kind != yaml.MappingNode:
		return n
	}
	unique, seen := *n, map[string]bool{}
	unique.Content = nil
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if key := n.Content[i]; !seen[key.Value] {
			seen[key.Value] = true
			unique.Content = append(unique.Content, key, n.Content[i+1])
		}
	}
	return &unique
}

func (s *section) addBase(file string, name yaml.Node) {
	place := fmt.Sprintf("%s:%d: %s %s", file, name.Line, baseKey, name.Value)
	if s.bases++; s.bases > maxBases {
		s.err = fault.New(fault.ErrArgument, "%s: the files are based on each other in a circle", place)
		return
	}
	for _, path := range basePlaces(file, name.Value) {
		text, err := readFile(path)
		if err == nil {
			s.addFile(path, text)
			return
		}
		if !errors.Is(err, fs.ErrNotExist) {
			s.err = fmt.Errorf("%s: %w", place, err)
			return
		}
	}
	s.err = fmt.Errorf("%s: %w beside the config, in a folder above it, or in the current one", place, fs.ErrNotExist)
}

// basePlaces lists where a base may be. OpenPCDet looks from its folder tools, where it is run. A config
// lies below that, or once training has copied it, below the folder output beside it.
func basePlaces(file, name string) (paths []string) {
	dir, err := filepath.Abs(filepath.Dir(file))
	for last := ""; err == nil && dir != last && !filepath.IsAbs(name); dir, last = filepath.Dir(dir), dir {
		paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, "tools", name))
	}
	return append(paths, name)
}

func isNull(n yaml.Node) bool { return n.ShortTag() == "!!null" }

// find returns the value of a key, which counts as read, and its file.
func (s *section) find(key string) (value yaml.Node, file string, found bool) {
	s.read[key] = true
	for _, l := range slices.Backward(s.layers) {
		if value, found = l.entries[key]; found {
			return value, l.file, !isNull(value)
		}
	}
	return value, s.root.layers[len(s.root.layers)-1].file, false
}

func (s *section) has(key string) bool {
	_, _, found := s.find(key)
	return found
}

// ignore marks keys that play no part in a result.
func (s *section) ignore(keys ...string) {
	for _, key := range keys {
		s.read[key] = true
	}
}

// fail notes what is wrong with a key.
func (s *section) fail(key, format string, values ...any) {
	s.failAs(fault.ErrArgument, key, format, values...)
}

// refuse notes a key that asks for what is not implemented.
func (s *section) refuse(key, format string, values ...any) {
	s.failAs(tensorfile.ErrUnsupported, key, format, values...)
}

func (s *section) failAs(kind error, key, format string, values ...any) {
	value, place, _ := s.find(key)
	if value.Line > 0 {
		place += fmt.Sprint(":", value.Line)
	}
	if s.err == nil {
		s.err = fmt.Errorf("%s: %w", place, fault.New(kind, "%s %s", tree.Join(s.path, key), fmt.Sprintf(format, values...)))
	}
}

func (s *section) require(key string) bool {
	if !s.has(key) {
		s.fail(key, "is missing")
	}
	return s.err == nil
}

// optional returns the value of a key, or the default if there is none.
func optional[T any](s *section, key string, otherwise T) (value T) {
	node, _, found := s.find(key)
	if !found {
		return otherwise
	}
	if err := node.Decode(&value); err != nil {
		s.fail(key, "must be a %T", value)
		return otherwise
	}
	if !isFinite(reflect.ValueOf(value)) {
		s.fail(key, "must be finite")
		return otherwise
	}
	return value
}

// isFinite looks at a number, or at all those in lists.
func isFinite(v reflect.Value) bool {
	if kind := v.Kind(); kind == reflect.Slice || kind == reflect.Array {
		for _, element := range v.Seq2() {
			if !isFinite(element) {
				return false
			}
		}
	}
	return !v.CanFloat() || math.Abs(v.Float()) <= math.MaxFloat32
}

func required[T any](s *section, key string) (value T) {
	s.require(key)
	return optional(s, key, value)
}

// maxCount bounds any count or size of a layer, so that a slip costs nothing.
const maxCount = 8192

// checkCounts takes the numbers that a key gave.
func (s *section) checkCounts(key string, least int, counts ...int) {
	if slices.ContainsFunc(counts, func(n int) bool { return n < least || n > maxCount }) {
		s.fail(key, "must be from %d to %d", least, maxCount)
	}
}

// count is required, for a number that is at least least.
func (s *section) count(key string, least int) int {
	n := required[int](s, key)
	if s.checkCounts(key, least, n); s.err != nil {
		return least
	}
	return n
}

// section returns the mapping under a key, merged from all the layers that have it.
func (s *section) section(key string) *section {
	inner := s.newSection(tree.Join(s.path, key))
	s.require(key)
	for _, l := range s.layers {
		if mapping, found := l.entries[key]; found && !isNull(mapping) {
			inner.add(l.file, &mapping)
		}
	}
	return inner
}

// list returns the mappings in a list.
func (s *section) list(key string) (sections []*section) {
	_, file, _ := s.find(key)
	for i, mapping := range required[[]yaml.Node](s, key) {
		inner := s.newSection(fmt.Sprintf("%s[%d]", tree.Join(s.path, key), i))
		inner.add(file, &mapping)
		sections = append(sections, inner)
	}
	return sections
}

func (s *section) keys() []string {
	all := map[string]yaml.Node{}
	for _, l := range s.layers {
		maps.Copy(all, l.entries)
	}
	return slices.Sorted(maps.Keys(all))
}

// choice returns the value of a key, which must be among those that are implemented.
func (s *section) choice(key string, implemented ...string) string {
	value := required[string](s, key)
	if !slices.Contains(implemented, value) {
		s.refuse(key, "is %s, which is not implemented: it can be %s", value, strings.Join(implemented, ", "))
	}
	return value
}

// off refuses each of the switches that is on.
func (s *section) off(keys ...string) {
	for _, key := range keys {
		if optional(s, key, false) {
			s.refuse(key, "would change the result, and is not implemented")
		}
	}
}

// done refuses any key that has not been read, unless it is known to play no part in a result.
func (s *section) done(inert ...string) {
	s.ignore(inert...)
	for _, key := range s.keys() {
		if !s.read[key] && s.has(key) {
			s.refuse(key, "is not implemented; if it does not change the result, remove it")
		}
	}
}
