package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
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

// kept returns the outputs that a receipt can lie beside.
func (f outputFiles) kept() []string {
	return slices.DeleteFunc(f.all(), func(path string) bool { return path == standard })
}
