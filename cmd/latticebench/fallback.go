package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/tensor"
)

// onDevice opens a back end, calls work and closes it. With "auto", work that
// does not fit on the card, or fails there, starts again on the CPU, so it must not print results.
func onDevice(cmd *cobra.Command, name string, open func(*cobra.Command, string) (*tensor.Device, error), work func(*tensor.Device) error) error {
	d, err := open(cmd, name)
	if err != nil {
		return usageOrFailed(err)
	}
	err = cmp.Or(work(d), failed(d.Close()))
	switch {
	case name == "auto" && d.Name() != "cpu" && errors.Is(err, tensor.ErrNoMemory):
		note(cmd, "using cpu, because the card is full: %v", err)
		return onDevice(cmd, "cpu", open, work)
	case name == "auto" && d.Name() != "cpu" && errors.Is(err, tensor.ErrFaulty):
		note(cmd, "using cpu, because the card has failed: %v", err)
		return onDevice(cmd, "cpu", open, work)
	case err == nil && errors.Is(d.Fallback(), tensor.ErrFaulty):
		note(cmd, "using cpu, because the card has failed: %v", d.Fallback())
	case err == nil && d.Fallback() != nil && !errors.Is(d.Fallback(), tensor.ErrNoDriver):
		// This comes after the work, so that an error is the only line.
		note(cmd, "using cpu, because cuda is not available ('latticebench devices' says why)")
	}
	return err
}

// onHost is onDevice for work that only moves weights about.
func onHost(work func(*tensor.Device) error) error {
	d, err := tensor.Open("cpu")
	if err != nil {
		return failed(err)
	}
	return cmp.Or(work(d), failed(d.Close()))
}
