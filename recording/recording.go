// Package recording reads the point clouds of a ROS recording, and writes results as one.
//
// A recording is an MCAP file, or a bag: a folder in which rosbag2 has cut one recording into several such files,
// its splits. It holds messages, each on a topic such as "/lidar/points". A frame is one sensor_msgs/PointCloud2
// message. It has two times: the stamp, when the sensor measured it, and the log time, when the recorder got it.
// Frames come in the order of their log times.
//
// A cloud's points are in a frame of coordinates, which its FrameID names. The topics /tf and /tf_static hold
// transforms, which say where each such frame lies in its parent. They form a tree, whose root, such as "odom" or
// "map", stands still. A pose takes a cloud's points to that root.
package recording

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/store"
)

// Option changes what [Open] reads.
type Option func(*config)

type config struct {
	topic string
	poses bool
	storage
}

// storage is where a recording's files are.
type storage struct {
	ctx context.Context
	store.Store
}

// WithStore reads from a store, for as long as ctx lasts. The default is [store.Files].
func WithStore(ctx context.Context, s store.Store) Option {
	return func(c *config) { c.storage = storage{ctx, s} }
}

// WithTopic chooses the topic. It can be left out, or empty, if only one topic has clouds.
func WithTopic(name string) Option { return func(c *config) { c.topic = name } }

// WithPoses reads the transforms too, and gives each frame its Pose.
func WithPoses() Option { return func(c *config) { c.poses = true } }

// Reader reads the clouds of one topic. Several goroutines may range over its frames at once.
type Reader struct {
	path   string
	poses  bool
	opened []store.File
	files  []*mcap.File
	topics []Topic
	topic  string
	frames int64
	notes  []string
}

// Open opens an MCAP file or a bag's folder. A file that has no index, as an unfinished one, is read through once to
// make one. Faults in a recording are [cloud.ErrCorrupt], [cloud.ErrUnsupported] or [cloud.ErrAmbiguous].
func Open(path string, opts ...Option) (*Reader, error) {
	c := config{storage: storage{context.Background(), store.Files{}}}
	for _, opt := range opts {
		opt(&c)
	}
	r := &Reader{path: path, poses: c.poses}
	if err := r.open(c.storage, c.topic); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) open(s storage, topic string) error {
	info, err := s.Stat(s.ctx, r.path)
	if err != nil {
		return err
	}
	paths := []string{r.path}
	if info.Folder {
		if paths, r.notes, err = s.findSplits(r.path); err != nil {
			return fmt.Errorf("%s: %w", r.path, err)
		}
	}
	for _, path := range paths {
		if err := r.openFile(s, path); err != nil {
			return err
		}
	}
	r.topics = listTopics(r.files)
	if err := r.chooseTopic(topic); err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return nil
}

func (r *Reader) openFile(s storage, path string) error {
	info, err := s.Stat(s.ctx, path)
	if err != nil {
		return err
	}
	if info.Folder || info.Pipe {
		return fmt.Errorf("%s: %w: a recording must be a regular file, not a pipe or a folder", path, cloud.ErrUnsupported)
	}
	opened, err := s.Open(s.ctx, path)
	if err != nil {
		return err
	}
	r.opened = append(r.opened, opened)
	if err := refuseStranger(opened); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f, err := mcap.Open(path, opened, opened.Info().Size)
	if err != nil {
		return err
	}
	r.files = append(r.files, f)
	if f.Unfinished {
		r.notes = append(r.notes, unfinishedNote(f))
	}
	return nil
}

func unfinishedNote(f *mcap.File) string {
	note := filepath.Base(f.Name) + " is unfinished, so it is read up to its last whole chunk or message"
	if f.LeftOut > 0 {
		note += fmt.Sprintf("; the %d bytes after that are left out", f.LeftOut)
	}
	return note
}

// Topic returns the name of the topic that is read.
func (r *Reader) Topic() string { return r.topic }

// Topics lists all of the recording's topics, by name.
func (r *Reader) Topics() []Topic { return slices.Clone(r.topics) }

// Len returns the number of frames that the recording declares. [Reader.Frames] gives that many, or an error.
func (r *Reader) Len() int64 { return r.frames }

// Files returns the path of the file, or those of a bag's splits.
func (r *Reader) Files() (paths []string) {
	for _, f := range r.files {
		paths = append(paths, f.Name)
	}
	return paths
}

// Notes say what the recording holds that is not read. They are all known once it is open.
func (r *Reader) Notes() []string { return slices.Clone(r.notes) }

// Close closes the files.
func (r *Reader) Close() {
	for _, f := range r.opened {
		_ = f.Close() // it was only read
	}
}
