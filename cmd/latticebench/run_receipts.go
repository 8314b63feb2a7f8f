package main

import (
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
)

// digest identifies the input. It is empty if the job's outputs can have no receipts.
func (f *runFlags) digest(j job) (string, error) {
	r := j.recorded
	switch {
	case len(j.files.all()) == 0, r != nil && (r.numberOut || r.numberPicture):
		return "", nil
	case r == nil:
		return cloud.Digest(j.cloud, f.options(f.threads)...)
	}
	reader, err := f.topic.open(j.cloud)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	own, err := reader.Digest()
	return fmt.Sprint(own, cloud.Units(f.units)), err
}

// unlessDone calls work, and gives the outputs their receipts. With --skip-existing it does neither if they have those.
func (f *runFlags) unlessDone(j job, receiptFor func(input string) model.Receipt, work func() ([]runReport, error)) ([]runReport, error) {
	input, err := f.digest(j)
	if err != nil {
		return nil, err
	}
	receipt := receiptFor(input)
	if f.skipExisting && !slices.ContainsFunc(j.files.all(), func(path string) bool { return !receipt.Matches(path) }) {
		return []runReport{{Cloud: j.cloud, Out: j.files.out, Picture: j.files.picture, AlreadyDone: true}}, nil
	}
	reports, err := work()
	for _, path := range j.files.all() {
		if err == nil {
			err = receipt.Attach(path)
		}
	}
	return reports, err
}
