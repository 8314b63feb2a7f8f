package recording

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/store"
)

const (
	extension = ".mcap"
	rewrite   = "rewrite the bag as plain MCAP, with 'ros2 bag convert'"
)

// strangers start the recordings that cannot be read.
var strangers = []struct{ prefix, what string }{
	{"\x28\xb5\x2f\xfd", `compressed with zstd, as in rosbag2's compression mode "file": unpack it with 'zstd -d'`},
	{"SQLite format 3", "rosbag2's sqlite3 storage: " + rewrite},
	{"#ROSBAG", "a ROS 1 bag: make it an MCAP recording, with 'mcap convert'"},
	{"version https://git-lfs", "a Git LFS pointer: fetch the file with git lfs pull"},
}

// Recognizes reports whether a path is for [Open]: an MCAP file, by its name or its first bytes, or a bag's folder.
// It also takes some that Open then refuses with the reason: rosbag2's other kinds of storage, and a folder of
// unrelated recordings. A folder of point files is no bag, even if a recording lies among them.
func Recognizes(path string) bool { return RecognizesIn(context.Background(), store.Files{}, path) }

// RecognizesIn is [Recognizes] in a store.
func RecognizesIn(ctx context.Context, s store.Store, name string) bool {
	info, err := s.Stat(ctx, name)
	switch {
	case err == nil && info.Folder:
		return storage{ctx, s}.isBag(name)
	case isStorage(name):
		return true
	case err != nil || info.Pipe: // to look into a pipe would use it up
		return false
	}
	f, err := s.Open(ctx, name)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // it was only read
	return strings.HasPrefix(firstBytes(f), mcap.Magic[:5])
}

func (s storage) isBag(folder string) bool {
	if m, err := s.readMetadata(folder); m != nil || isFault(err) {
		return true
	}
	names, _ := s.filesIn(folder)
	isFirstSplit := func(name string) bool { return hasSuffix(name, "_0"+extension) }
	isCloud := func(name string) bool { return cloud.FormatOf(name) != "" }
	onlyRecordings := slices.ContainsFunc(names, isStorage) && !slices.ContainsFunc(names, isCloud)
	return onlyRecordings || slices.ContainsFunc(names, isFirstSplit)
}

// isStorage reports whether rosbag2 names a split so.
func isStorage(name string) bool {
	return hasSuffix(name, extension, extension+".zstd", ".db3", ".db3.zstd")
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
}

func firstBytes(f io.ReaderAt) string {
	head := make([]byte, 32)
	n, _ := f.ReadAt(head, 0) // the reader meets any error again, and reports it
	return string(head[:n])
}

func refuseStranger(f io.ReaderAt) error {
	head := firstBytes(f)
	for _, s := range strangers {
		if strings.HasPrefix(head, s.prefix) {
			return fmt.Errorf("%w: this is %s", cloud.ErrUnsupported, s.what)
		}
	}
	return nil
}
