package recording

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/internal/ros"
	"github.com/golattice/go-lattice/internal/sysmem"
)

// Format is the Source.Format of a frame's cloud.
const Format cloud.Format = "mcap"

// Header says which frame this is.
type Header struct {
	// Index counts the topic's frames, from 0.
	Index int
	// Stamp is when the cloud was measured, and LogTime when it was recorded, both in nanoseconds.
	Stamp, LogTime int64
	// FrameID names the frame of coordinates that the points are in.
	FrameID string
}

// Frame is one message of the topic. The caller may keep it.
type Frame struct {
	Header
	// Cloud has every point of the message, finite or not. An empty one may have no attributes.
	Cloud *cloud.Cloud
	// Pose takes the points to the root of their tree of transforms, as that was at Stamp. All frames have the same root.
	// It is nil without [WithPoses], if no moving transform leads to the root, or if one has no value near Stamp.
	Pose *cloud.Pose
}

// Frames gives the frames in the order of their log times, and stops after an error. It decodes the next frame while
// the caller works on this one. Each use starts from the first.
func (r *Reader) Frames(ctx context.Context) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		var decoding sync.WaitGroup
		defer decoding.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		ready := make(chan Frame)
		var err error
		decoding.Go(func() {
			defer close(ready)
			err = r.decodeAll(ctx, ready)
		})
		for frame := range ready {
			if ctx.Err() != nil {
				yield(Frame{}, ctx.Err())
				return
			}
			if !yield(frame, nil) {
				return
			}
		}
		if err != nil {
			yield(Frame{}, err)
		}
	}
}

func (r *Reader) decodeAll(ctx context.Context, ready chan<- Frame) (err error) {
	var poses *tracker
	if r.poses {
		if poses, err = newTracker(ctx, r.files, r.topic); err != nil {
			return err
		}
	}
	messages := mcap.NewCursor(r.files, func(c *mcap.Channel) bool { return c.Topic == r.topic })
	for index := 0; ; index++ {
		m, err := messages.Next(ctx)
		ended := errors.Is(err, io.EOF)
		switch expected := int64(index) < r.frames; {
		case err != nil && !ended:
			return err
		case ended == expected:
			return fmt.Errorf("%s: %w: topic %.200s does not have the %d messages that the summary declares",
				r.path, cloud.ErrCorrupt, r.topic, r.frames)
		case ended:
			return nil
		}
		frame, err := decodeFrame(m, index)
		if err != nil {
			return fmt.Errorf("%s: frame %d of %.200s: %w", m.File.Name, index, r.topic, err)
		}
		if poses != nil {
			if frame.Pose, err = poses.poseOf(ctx, frame.Header); err != nil {
				return err
			}
		}
		select {
		case ready <- frame:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func decodeFrame(m mcap.Message, index int) (Frame, error) {
	h, points, err := ros.DecodePointCloud2(m.Channel.Encoding, m.Data)
	if err != nil {
		return Frame{}, err
	}
	c, err := toCloud(points)
	if err != nil {
		return Frame{}, err
	}
	c.Source.Path, c.Source.Format = m.File.Name, Format
	c.Source.Detail = "PointCloud2 on " + m.Channel.Topic
	return Frame{Header: Header{Index: index, Stamp: h.Stamp, LogTime: m.LogTime, FrameID: h.FrameID}, Cloud: c}, nil
}

func toCloud(m cloud.PointCloud2) (*cloud.Cloud, error) {
	if len(m.Data) == 0 && (m.Width == 0 || m.Height == 0) {
		// A node that has nothing to say often leaves the fields out as well.
		if c, err := cloud.FromPointCloud2(cloud.PointCloud2{Fields: m.Fields, PointStep: m.PointStep}); err == nil {
			return c, nil
		}
		return &cloud.Cloud{}, nil
	}
	if err := checkMemory(m); err != nil {
		return nil, err
	}
	return cloud.FromPointCloud2(m)
}

// checkMemory is needed because fields can overlap, so that a cloud is far larger than its message.
func checkMemory(m cloud.PointCloud2) error {
	const widest, harmless = 8, 64 << 20
	if m.PointStep < 1 || m.PointStep > len(m.Data) {
		return nil // no point will be read
	}
	var values int64
	for _, f := range m.Fields {
		values += int64(min(max(f.Count, 1), m.PointStep))
	}
	if need := int64(len(m.Data)/m.PointStep) * values * widest; need > harmless && need > sysmem.Limit() {
		return fault.NoMemory("the cloud", need, sysmem.Limit())
	}
	return nil
}
