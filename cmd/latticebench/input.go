package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
)

// chunks returns a cloud that is read afresh for each pass.
func (f *readFlags) chunks(cmd *cobra.Command, path string, threads int) cloud.Chunks {
	return cloud.ReadChunks(path, f.options(cmd, threads)...)
}

// read is for a cloud that has to be in memory, in up to that many bytes.
func (f *readFlags) read(cmd *cobra.Command, path string, threads int, most int64) (*cloud.Cloud, error) {
	return cloud.ReadFile(path, append(f.options(cmd, threads), cloud.WithMaxMemory(max(most, 1)))...)
}

// held is chunks, but holds a file of up to that many bytes, to save reading it again.
func (f *readFlags) held(cmd *cobra.Command, in input, threads int, most int64) (cloud.Chunks, error) {
	if !in.Pipe {
		if c, err := f.read(cmd, in.Name, threads, most); !errors.Is(err, cloud.ErrTooLarge) {
			return c.Chunks(), err
		}
	}
	return f.chunks(cmd, in.Name, threads), nil
}

// counting keeps the number of points that the latest pass has been through.
func counting(chunks cloud.Chunks, points *int) cloud.Chunks {
	return func(visit func(*cloud.Cloud) error) error {
		*points = 0
		return chunks(func(c *cloud.Cloud) error {
			*points += len(c.Points)
			return visit(c)
		})
	}
}

// blame names the file, unless the reader has.
func blame(path string, err error) error {
	if err == nil || strings.Contains(err.Error(), path+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
