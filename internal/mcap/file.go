package mcap

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Channel is a stream of messages. Several can have the same topic.
type Channel struct {
	Topic string
	// Type is the name of the schema, or empty if there is none.
	Type string
	// Encoding is that of the messages, such as "cdr".
	Encoding string
	// Count is the number of messages.
	Count int64
}

// File is an opened file. It does not change, so several cursors can share it.
type File struct {
	Name     string
	Channels map[uint16]*Channel
	// Unfinished is set if the file lacks its end. LeftOut then counts the bytes after its last whole record.
	Unfinished bool
	LeftOut    int64

	r       io.ReaderAt
	size    int64
	schemas map[uint16]string
	blocks  []block
}

// block is what is read at once: a chunk, or a run of records that are in none.
type block struct {
	offset, length int64
	chunk          bool
	earliest       int64    // log time
	channels       []uint16 // that it has messages of, in order; empty if that is not known
}

// Open finds a file's channels and blocks. If there is no full summary, it has to read the whole file.
func Open(name string, r io.ReaderAt, size int64) (*File, error) {
	f := &File{Name: name, r: r, size: size}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *File) open() error {
	start, err := f.read(nil, 0, min(f.size, int64(len(Magic))))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(Magic, string(start)) {
		if version, ok := strings.CutPrefix(string(start), Magic[:5]); ok && version[0] != Magic[5] {
			return unsupported(0, "this is MCAP of version %q; only version 0 can be read", version[0])
		}
		return corrupt(0, "the file does not start as MCAP does")
	}
	end, err := f.readFooter()
	if err != nil {
		return err
	}
	f.Unfinished = end == nil
	if end != nil && end.summaryStart != 0 {
		f.forget()
		if complete, err := f.readSummary(end); complete || err != nil {
			return err
		}
	}
	f.forget()
	return f.scan()
}

func (f *File) forget() {
	f.Channels, f.schemas, f.blocks = map[uint16]*Channel{}, map[uint16]string{}, nil
}

// read returns part of the file, in buf if that has room.
func (f *File) read(buf []byte, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > f.size-offset {
		return nil, corrupt(offset, "a record runs past the end of the file")
	}
	if err := checkSize(offset, uint64(length)); err != nil {
		return nil, err
	}
	buf = slices.Grow(buf[:0], int(length))[:length]
	n, err := f.r.ReadAt(buf, offset)
	if n == len(buf) {
		return buf, nil
	}
	if errors.Is(err, io.EOF) {
		return nil, corrupt(offset, "the file shrank while it was being read")
	}
	return nil, err
}

// declare notes a schema or a channel, and passes over any other record.
func (f *File) declare(op byte, body []byte, offset int64) error {
	record := fields{rest: body}
	id := record.uint16()
	switch op {
	case opSchema:
		name := record.string()
		if record.short {
			return corrupt(offset, "a schema is cut short")
		}
		if id != 0 {
			f.schemas[id] = name
		}
	case opChannel:
		schema := record.uint16()
		name, known := f.schemas[schema]
		c := &Channel{Topic: record.string(), Encoding: record.string(), Type: name}
		old := f.Channels[id]
		switch {
		case record.short:
			return corrupt(offset, "a channel is cut short")
		case !known && schema != 0:
			return corrupt(offset, "topic %.200q has schema %d, which is not declared", c.Topic, schema)
		case old == nil:
			f.Channels[id] = c
		case old.Topic != c.Topic || old.Type != c.Type || old.Encoding != c.Encoding:
			return corrupt(offset, "channel %d is declared in two ways", id)
		}
	}
	return nil
}
