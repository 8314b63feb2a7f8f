package bench

import (
	"runtime"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// ReportVersion is the version of a [Report]'s JSON form. Later releases may add
// keys to a version, but never change what one means.
const ReportVersion = 1

// Report is the outcome of [Run].
type Report struct {
	Version     int         `json:"version"`
	Environment Environment `json:"environment"`
	Cloud       string      `json:"cloud"`
	Points      int         `json:"points"`
	Skipped     int         `json:"skipped"` // points that are not finite
	VoxelSize   float64     `json:"voxel_size"`
	Voxels      int         `json:"voxels"`
	Results     []Result    `json:"results"`
}

// Environment is what the times in a [Report] depend on.
type Environment struct {
	Backend  string `json:"backend"`
	Hardware string `json:"hardware"`
	ISA      string `json:"isa"`
	Threads  int    `json:"threads"`
	DType    string `json:"dtype"`
	Go       string `json:"go"`
	OS       string `json:"os"`
	Arch     string `json:"arch"`
	// The machine's limits with these threads and kernels, the best measured during the run. Only
	// the back end "cpu" has them. A multiply-add counts as two operations.
	PeakGFLOPS   float64 `json:"peak_gflops,omitzero"`
	PeakInt8GOPS float64 `json:"peak_int8_gops,omitzero"`
	BandwidthGBS float64 `json:"bandwidth_gbs,omitzero"`
}

// Result is the timing of one case.
type Result struct {
	Name string `json:"name"`
	Setting
	MedianMS float64 `json:"median_ms"`
	P90MS    float64 `json:"p90_ms,omitzero"`
	Runs     int     `json:"runs"`
	// SamplesMS has the medians of up to ten consecutive parts of the runs, for tests of significance.
	SamplesMS []float64 `json:"samples_ms,omitempty"`
	// Allocations and AllocatedBytes are what one run takes from the Go heap.
	Allocations    int64 `json:"allocations,omitzero"`
	AllocatedBytes int64 `json:"allocated_bytes,omitzero"`
	// GFLOP is the useful work of one run, for the cases that convolve.
	GFLOP float64 `json:"gflop,omitempty"`
	// Limit is "arithmetic" or "memory": whichever would take longer at the machine's measured peak.
	// Share is that time over MedianMS. Both are empty if the back end has no measured peaks.
	Limit string  `json:"limit,omitempty"`
	Share float64 `json:"share,omitzero"`
	// RaisedLimit says that the case outran the measured limit, as one whose data stay in cache can.
	// The Environment then has the fastest such rate in its place, so no Share is above 1.
	RaisedLimit bool `json:"raised_limit,omitzero"`
	// CheckedVoxels is the size of the part of the cloud on which the output was compared with that of
	// "ref", and MaxError is the largest difference over the largest value.
	CheckedVoxels int     `json:"checked_voxels,omitzero"`
	MaxError      float64 `json:"max_error,omitzero"`
	// ComparedMS is the other report's median, after [Report.Compare], and TimesAsFast is that over MedianMS.
	ComparedMS  float64 `json:"compared_ms,omitzero"`
	TimesAsFast float64 `json:"times_as_fast,omitzero"`
}

// Setting is what a sweep varies. The reports of several runs become one by appending their Results.
type Setting struct {
	Cloud   string `json:"cloud,omitempty"`
	Voxels  int    `json:"voxels,omitzero"`
	Backend string `json:"backend,omitempty"`
	Threads int    `json:"threads,omitzero"`
	DType   string `json:"dtype,omitempty"`
}

func environment(d *tensor.Device, precision tensor.DType) Environment {
	return Environment{
		Backend: d.Name(), Hardware: d.String(), ISA: d.ISA(), Threads: d.Threads(),
		DType: (*op.Device)(d).Precision(backend.DType(precision)),
		Go:    runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH,
	}
}
