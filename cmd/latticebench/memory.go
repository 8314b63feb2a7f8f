package main

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
)

// memoryFlag is --max-memory, in bytes, for the whole process. With 0 it is what is available.
type memoryFlag int64

func (m *memoryFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(m, "max-memory", "use at most `SIZE` of memory, as in 2GB or 512MiB (default: what is available, within any cgroup)")
}

func (m *memoryFlag) Type() string   { return "size" }
func (m *memoryFlag) String() string { return fmt.Sprint(int64(*m)) }

func (m *memoryFlag) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	*m = memoryFlag(bytes)
	if err != nil || *m < 1 {
		return errors.New("give a positive size, as in 2GB or 512MiB")
	}
	return nil
}

func (m *memoryFlag) limit() int64 {
	if *m == 0 {
		return sysmem.Limit()
	}
	return min(int64(*m), sysmem.Limit())
}

// options gives the model's frames what is left beside weights of that size, if those fit.
func (m *memoryFlag) options(weights int64) ([]model.Option, error) {
	frames, err := m.forFrames(weights)
	if frames == 0 {
		return nil, err
	}
	return []model.Option{model.WithMaxMemory(frames)}, nil
}

// forFrames returns 0 if the flag is not given.
func (m *memoryFlag) forFrames(weights int64) (int64, error) {
	frames, err := model.FrameMemory(m.limit(), weights)
	if err != nil {
		remedy := "give the process more memory"
		if m.limit() < sysmem.Limit() {
			remedy = "raise --max-memory"
		}
		return 0, fmt.Errorf("%w; %s", err, remedy)
	}
	if *m == 0 {
		return 0, nil
	}
	return frames, nil
}

// weightBytes estimates the size of the model's weights, before they are loaded.
func (f *modelFlags) weightBytes(cmd *cobra.Command) int64 {
	const aerialBytes, resUNetBytes = 3e6, 87e6
	if f.random() {
		if !(f.width > 0 && f.width <= 8) {
			return 0 // the model refuses it
		}
		return int64(resUNetBytes * f.width * f.width)
	}
	if info, err := stat(cmd, store.Join(f.model, artifact.WeightFile)); err == nil && f.model != aerialModel {
		return info.Size
	}
	return aerialBytes
}
