// Package bench times the library's main jobs on a cloud, checks what they compute, and reports them
// with the machine that they ran on. Package simulate makes clouds to run it on.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// Options says what to time. The zero value times every case on a simulated
// 64-beam scan, with 0.05 m voxels, in float32.
type Options struct {
	// Cloud is used in place of a Layout. CloudName identifies it in the report.
	Cloud     *cloud.Cloud
	CloudName string
	Layout    Layout
	// Voxels, unless it is 0, cuts or repeats the cloud to about that many.
	Voxels    int
	VoxelSize float64
	// Channels replaces the channel counts of the single layers, which end their names.
	Channels []int
	// Cases selects the names in which it finds a match.
	Cases *regexp.Regexp
	// Repeat is the least number of timed runs, 3 by default. A case runs until it
	// has also taken half a second, after one run to warm up.
	Repeat int
	// Precision is that of the layers and networks: a float type, or int8.
	Precision tensor.DType
}

// Limits on [Options], so that a slip of the finger does not fill the memory.
const (
	mostVoxels   = 20_000_000
	mostChannels = 2048
)

// Check reports the first option that is out of range.
func (o Options) Check() error {
	switch {
	case o.Repeat < 0:
		return fault.New(fault.ErrArgument, "repeat %d is negative", o.Repeat)
	case o.Voxels < 0 || o.Voxels > mostVoxels:
		return fault.New(fault.ErrArgument, "%d voxels: there can be from 1 to %d", o.Voxels, mostVoxels)
	case slices.ContainsFunc(o.Channels, func(c int) bool { return c < 1 || c > mostChannels }):
		return fault.New(fault.ErrArgument, "channels %v: each must be from 1 to %d", o.Channels, mostChannels)
	case o.Layout != "" && !slices.Contains(layouts, o.Layout):
		return fault.New(fault.ErrArgument, "there is no layout named %q; choose from %v", o.Layout, layouts)
	case len(o.selected()) == 0:
		return fault.New(fault.ErrArgument, "no case matches %q; the cases are %v", o.Cases, Names())
	}
	return op.CheckVoxelSize(cmp.Or(o.VoxelSize, 1))
}

// Run times the selected cases on d, one after the other. On a card the times come from its own
// events. A case whose output differs from that of the back end "ref" is an error.
func Run(ctx context.Context, d *tensor.Device, o Options) (*Report, error) {
	if err := cmp.Or(o.Check(), (*op.Device)(d).Check()); err != nil {
		return nil, err
	}
	o.VoxelSize, o.Precision = cmp.Or(o.VoxelSize, 0.05), cmp.Or(o.Precision, tensor.Float32)
	c, name, err := o.input()
	if err != nil {
		return nil, err
	}
	f, err := newFixture(d, c, o)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Version: ReportVersion, Environment: environment(d, o.Precision),
		Cloud: name, Points: len(c.Points), Skipped: f.skipped, VoxelSize: o.VoxelSize, Voxels: f.voxels.Len(),
	}
	report.Environment.measureLimits(f.backend.Core(), o.Precision)
	var works []work
	for _, c := range o.selected() {
		result, w, err := c.measure(ctx, f)
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", c.name, err)
		}
		result.Setting = Setting{name, report.Voxels, d.Name(), d.Threads(), report.Environment.DType}
		report.Results, works = append(report.Results, result), append(works, w)
		if report.Environment.isOutrun(w, result.MedianMS) { // the machine may be faster now than it was
			report.Environment.measureLimits(f.backend.Core(), o.Precision)
		}
	}
	report.Environment.measureLimits(f.backend.Core(), o.Precision)
	report.setShares(works)
	return report, nil
}

// Names lists the cases, in the order that they run.
func Names() (names []string) {
	for _, c := range allCases(nil) {
		names = append(names, c.name)
	}
	return names
}

func (o Options) selected() []benchCase {
	return slices.DeleteFunc(allCases(o.Channels), func(c benchCase) bool { return o.Cases != nil && !o.Cases.MatchString(c.name) })
}
