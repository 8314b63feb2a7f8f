package main

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/recording"
)

// source reads inputs frame by frame. A point file is one frame.
type source struct {
	*readFlags
	topic   topicFlag
	cmd     *cobra.Command
	threads int
	most    int64 // bytes of a cloud
	poses   bool
}

func (s source) frames(in input) iter.Seq2[recording.Frame, error] {
	return func(yield func(recording.Frame, error) bool) {
		if !in.isRecording {
			c, err := s.read(s.cmd, in.Name, s.threads, s.most)
			yield(recording.Frame{Cloud: c}, err)
			return
		}
		var opts []recording.Option
		if s.poses {
			opts = append(opts, recording.WithPoses())
		}
		r, err := s.topic.open(s.cmd, in.Name, opts...)
		if err != nil {
			yield(recording.Frame{}, err)
			return
		}
		defer r.Close()
		for frame, err := range r.Frames(s.cmd.Context()) {
			if err == nil {
				frame.Cloud.Source.Units = cloud.Units(s.units)
			}
			if !yield(frame, err) {
				return
			}
		}
	}
}

func sweepOf(f recording.Frame) detect.Sweep {
	return detect.Sweep{Cloud: f.Cloud, Time: time.Unix(0, cmp.Or(f.Stamp, f.LogTime)), Pose: f.Pose}
}

// sweeps gives the frames of all the inputs, to calibrate a detector on. It keeps the count of their points.
func (s source) sweeps(inputs []input, points *int) iter.Seq2[detect.Sweep, error] {
	return func(yield func(detect.Sweep, error) bool) {
		for _, in := range inputs {
			for frame, err := range s.frames(in) {
				if err == nil {
					*points += len(frame.Cloud.Points)
				}
				if !yield(sweepOf(frame), blame(in.Name, err)) {
					return
				}
			}
		}
	}
}

// sample returns the clouds to calibrate any other model on: each point file, and some frames from all over each recording.
func (s source) sample(inputs []input) (clouds []cloud.Chunks, _ error) {
	const most = 16
	for _, in := range inputs {
		if !in.isRecording {
			clouds = append(clouds, s.chunks(s.cmd, in.Name, s.threads))
			continue
		}
		var kept []cloud.Chunks
		seen, gap := 0, 1
		for frame, err := range s.frames(in) {
			if err != nil {
				return nil, failed(blame(in.Name, err))
			}
			if len(frame.Cloud.Points) == 0 {
				continue
			}
			if seen%gap == 0 {
				kept = append(kept, frame.Cloud.Chunks())
			}
			if seen++; len(kept) > most {
				kept, gap = everyOther(kept), 2*gap
			}
		}
		clouds = append(clouds, kept...)
	}
	return clouds, nil
}

func everyOther[T any](all []T) (half []T) {
	for pair := range slices.Chunk(all, 2) {
		half = append(half, pair[0])
	}
	return half
}
