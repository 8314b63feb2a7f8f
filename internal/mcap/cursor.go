package mcap

import (
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"io"
	"slices"
)

const (
	// maxHeld bounds the data of the messages that wait for their turn. Beyond it, a message is read again when it is due.
	maxHeld = 32 << 20
	// maxWaiting bounds their number.
	maxWaiting = 1 << 21
)

// Message is one message. Its Data lasts until the cursor's next call.
type Message struct {
	File    *File
	Channel *Channel
	LogTime int64
	Data    []byte
}

// Cursor gives the messages of some channels in the order of their log times. Those with the same time
// keep the order of the files.
type Cursor struct {
	want    func(*Channel) bool
	unread  []*source // by earliest time
	waiting queue
	held    int   // bytes of data in waiting
	latest  int64 // the time of the last message given

	loaded   *source // whose records are in memory
	records  []byte
	stored   []byte
	unpacker unpacker
}

// source is a block, with its file and its place among all blocks.
type source struct {
	*block
	file *File
	rank int
}

// NewCursor merges the files. It never reads a block that is known to have no wanted channel.
func NewCursor(files []*File, want func(*Channel) bool) *Cursor {
	c := &Cursor{want: want}
	for _, f := range files {
		wanted := func(id uint16) bool { return want(f.Channels[id]) }
		for i := range f.blocks {
			if b := &f.blocks[i]; len(b.channels) == 0 || slices.ContainsFunc(b.channels, wanted) {
				c.unread = append(c.unread, &source{block: b, file: f, rank: len(c.unread)})
			}
		}
	}
	slices.SortStableFunc(c.unread, func(a, b *source) int { return cmp.Compare(a.earliest, b.earliest) })
	return c
}

// Next returns the next message, or io.EOF.
func (c *Cursor) Next(ctx context.Context) (Message, error) {
	// A message is due once no unread block can have an earlier one.
	for len(c.unread) > 0 && (len(c.waiting) == 0 || c.unread[0].earliest <= c.waiting[0].logTime) {
		if err := ctx.Err(); err != nil {
			return Message{}, err
		}
		if err := c.enqueue(c.unread[0]); err != nil {
			return Message{}, fmt.Errorf("%s: %w", c.unread[0].file.Name, err)
		}
		c.unread = c.unread[1:]
	}
	if err := ctx.Err(); err != nil {
		return Message{}, err
	}
	if len(c.waiting) == 0 {
		return Message{}, io.EOF
	}
	next := heap.Pop(&c.waiting).(*pending)
	data, err := c.dataOf(next)
	if err != nil {
		return Message{}, fmt.Errorf("%s: %w", next.source.file.Name, err)
	}
	c.latest = next.logTime
	return Message{File: next.source.file, Channel: next.channel, LogTime: next.logTime, Data: data}, nil
}

// enqueue makes the wanted messages of a block wait for their turn.
func (c *Cursor) enqueue(s *source) error {
	if err := c.load(s); err != nil {
		return err
	}
	end := 0 // of the current record
	return eachRecord(c.records, s.offset, func(op byte, body []byte) error {
		end += headSize + len(body)
		if op != opMessage {
			return nil
		}
		m, err := parseMessage(body, s.offset)
		channel := s.file.Channels[m.channel]
		switch {
		case err != nil:
			return err
		case channel == nil:
			return corrupt(s.offset, "a message is on channel %d, which is not declared", m.channel)
		case !c.want(channel):
			return nil
		case m.logTime < c.latest:
			return corrupt(s.offset, "a chunk has a message from before the time that its index gives")
		case len(c.waiting) == maxWaiting:
			return unsupported(s.offset, "chunks that overlap in time hold more than %d messages", maxWaiting)
		}
		p := &pending{source: s, channel: channel, logTime: m.logTime, from: end - len(m.data), to: end}
		if c.held+len(m.data) <= maxHeld {
			p.data = bytes.Clone(m.data)
			c.held += len(m.data)
		}
		heap.Push(&c.waiting, p)
		return nil
	})
}

func (c *Cursor) dataOf(p *pending) ([]byte, error) {
	if p.data != nil {
		c.held -= len(p.data)
		return p.data, nil
	}
	if err := c.load(p.source); err != nil {
		return nil, err
	}
	if p.to > len(c.records) {
		return nil, corrupt(p.source.offset, "the file changed while it was being read")
	}
	return c.records[p.from:p.to], nil
}

// load puts the records of a block in c.records.
func (c *Cursor) load(s *source) (err error) {
	if c.loaded == s {
		return nil
	}
	c.loaded = nil
	if c.stored, err = s.file.read(c.stored, s.offset, s.length); err != nil {
		return err
	}
	c.records = c.stored
	if s.chunk {
		if c.stored[0] != opChunk || le.Uint64(c.stored[1:]) != uint64(s.length-headSize) {
			return corrupt(s.offset, "the summary has a chunk here, but the file does not")
		}
		if c.records, err = c.unpacker.unpack(c.stored[headSize:], s.offset); err != nil {
			return err
		}
	}
	c.loaded = s
	return nil
}

// pending is a message that waits for its turn.
type pending struct {
	source   *source
	channel  *Channel
	logTime  int64
	from, to int    // where its data is among the block's records
	data     []byte // a copy, if there was room
}

// queue is a heap with the earliest message first.
type queue []*pending

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(p any)   { *q = append(*q, p.(*pending)) }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(cmp.Compare(a.logTime, b.logTime), a.source.rank-b.source.rank, a.from-b.from) < 0
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	p := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return p
}
