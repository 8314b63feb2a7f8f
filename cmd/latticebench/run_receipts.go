package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
)

// digest identifies the input. It is empty if the job's outputs can have no receipts.
func (f *runFlags) digest(cmd *cobra.Command, j job) (string, error) {
	r := j.recorded
	switch {
	case len(j.files.kept()) == 0, j.cloud == standard, r != nil && (r.numberOut || r.numberPicture):
		return "", nil
	case r == nil:
		return cloud.Digest(j.cloud, f.options(cmd, f.threads)...)
	}
	reader, err := f.topic.open(cmd, j.cloud)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	own, err := reader.Digest()
	return fmt.Sprint(own, cloud.Units(f.units)), err
}

// unlessDone calls work, and gives the outputs their receipts. With --skip-existing it does neither if they have those.
func (f *runFlags) unlessDone(cmd *cobra.Command, j job, receiptFor func(input string) model.Receipt,
	work func() ([]runReport, error),
) ([]runReport, error) {
	if j.recorded == nil { // a cloud is read up to five times
		defer placesOf(cmd).hold(j.cloud)()
	}
	input, err := f.digest(cmd, j)
	if err != nil {
		return nil, err
	}
	receipt := receiptFor(input)
	if done, err := f.isDone(cmd, j, receipt); err != nil {
		return nil, err
	} else if done {
		return []runReport{{Cloud: j.cloud, Out: j.files.out, Picture: j.files.picture, AlreadyDone: true}}, nil
	}
	reports, err := work()
	for _, path := range j.files.kept() {
		if err == nil {
			err = receipt.AttachIn(cmd.Context(), storeOf(cmd), path)
		}
	}
	return reports, err
}

// isDone fails if the store cannot say, since the work would then be done again for nothing.
func (f *runFlags) isDone(cmd *cobra.Command, j job, receipt model.Receipt) (bool, error) {
	if !f.skipExisting {
		return false, nil
	}
	for _, path := range j.files.kept() {
		if matches, err := receipt.CheckIn(cmd.Context(), storeOf(cmd), path); !matches {
			return false, err
		}
	}
	return true, nil
}

// kept returns the outputs that a receipt can lie beside.
func (f outputFiles) kept() []string {
	return slices.DeleteFunc(f.all(), func(path string) bool { return path == standard })
}
