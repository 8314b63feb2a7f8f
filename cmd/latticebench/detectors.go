package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
)

// detectorFlags override a detector's settings.
type detectorFlags struct {
	pose                     string
	intensityScale, minScore float64
	sweeps, maxVoxels        int

	isDetector      bool
	detectorOptions []detect.Option // what check makes of them
}

var (
	onlyForDetectors = []string{"sensor-pose", "intensity-scale", "sweeps", "max-voxels", "min-score"}
	notForDetectors  = []string{"voxel", "classes", "origin", "range", "model-unit", "width", "tile", "halo", "keep", "confidence", "on-request", "finite", "prefix", "zyx"}
)

func (f *detectorFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.pose, "sensor-pose", "", "for a detector, `WHERE` the clouds' frame lies in that of training: X,Y,Z in metres, and optionally ROLL,PITCH,YAW in radians")
	flags.Float64Var(&f.intensityScale, "intensity-scale", 0, "for a detector, the intensity `N` of a strong return in the clouds, such as 1, 255 or 65535")
	flags.IntVar(&f.sweeps, "sweeps", 0, "for a detector, merge `N` sweeps of a recording into each frame (default: as in training)")
	flags.IntVar(&f.maxVoxels, "max-voxels", 0, "for a detector, drop the points beyond the first `N` voxels (default: no cap)")
	flags.Float64Var(&f.minScore, "min-score", 0, "for a detector, the `SCORE` that a box needs (default: the config's)")
}

func holdsDetector(cmd *cobra.Command, name string) (isDetector bool, err error) {
	if name == aerialModel || name == benchmarkModel || !isFolder(cmd, name) {
		return false, nil
	}
	err = withMirror(cmd, func(m *mirror) error {
		folder, err := m.fetch(name, func(info store.Info) bool { return isModelFile(info) && extensionOf(info.Name) == ".json" })
		if err == nil {
			isDetector, err = artifact.IsDetector(folder)
		}
		return err
	})
	return isDetector, err
}

// checkFor refuses the flags that do not suit the model of that name, and turns the others into options.
func (f *detectorFlags) checkFor(cmd *cobra.Command, name string) error {
	isDetector, err := holdsDetector(cmd, name)
	if err != nil {
		return failed(err)
	}
	return f.check(cmd, isDetector)
}

func (f *detectorFlags) check(cmd *cobra.Command, isDetector bool) error {
	f.isDetector = isDetector
	changed := cmd.Flags().Changed
	if i := slices.IndexFunc(onlyForDetectors, changed); i >= 0 && !isDetector {
		return fmt.Errorf("--%s is only for a detector", onlyForDetectors[i])
	}
	if i := slices.IndexFunc(notForDetectors, changed); i >= 0 && isDetector {
		return fmt.Errorf("--%s is not for a detector", notForDetectors[i])
	}
	pose := numbers(f.pose)
	if changed("sensor-pose") && len(pose) != 3 && len(pose) != 6 {
		return fmt.Errorf("--sensor-pose %s: give X,Y,Z or X,Y,Z,ROLL,PITCH,YAW", f.pose)
	}
	pose = append(pose, make([]float64, 6)...)
	features, _ := cmd.Flags().GetString("features")
	for flag, option := range map[string]detect.Option{
		"sensor-pose":     detect.WithSensorPose(pose[0], pose[1], pose[2], pose[3], pose[4], pose[5]),
		"intensity-scale": detect.WithIntensityScale(f.intensityScale),
		"sweeps":          detect.WithSweeps(f.sweeps),
		"max-voxels":      detect.WithMaxVoxels(f.maxVoxels),
		"min-score":       detect.WithMinScore(f.minScore),
		"features":        detect.WithFeatures(features),
	} {
		if changed(flag) {
			f.detectorOptions = append(f.detectorOptions, option)
		}
	}
	if unchecked, _ := cmd.Flags().GetBool("unchecked"); unchecked {
		f.detectorOptions = append(f.detectorOptions, detect.WithoutChecks())
	}
	return nil
}

// loadDetector is modelFlags.loadWithin.
func (f *detectorFlags) loadDetector(cmd *cobra.Command, d *tensor.Device, m *modelFlags, memory *memoryFlag) (*artifact.Artifact, []detect.Option, error) {
	frames, err := memory.forFrames(m.weightBytes(cmd))
	if err != nil {
		return nil, nil, failed(err)
	}
	opts := slices.Clone(f.detectorOptions)
	if frames > 0 {
		opts = append(opts, detect.WithMaxMemory(frames))
	}
	a, err := m.load(cmd, d)
	if err != nil {
		return nil, nil, err
	}
	a, err = detect.Configure(a, opts...)
	if errors.Is(err, artifact.ErrCorrupt) {
		return nil, nil, failed(blame(m.model, err))
	}
	return a, opts, err
}

func writeDetector(w io.Writer, s *detect.Summary) {
	fmt.Fprintf(w, "detects\t%s, from a score of %g\n", printable(strings.Join(s.Classes, ", ")), s.MinScore)
	fmt.Fprintf(w, "range\t%v to %v m\nvoxel\t%v m\n", s.Range[:3], s.Range[3:], s.VoxelSize)
	fmt.Fprintf(w, "features\t%s\nsweeps\t%d\n", printable(strings.Join(s.Features, ",")), s.Sweeps)
	fmt.Fprintf(w, "sensor\tat %v, turned by %v", s.SensorPose[:3], s.SensorPose[3:])
	if s.IntensityScale > 0 {
		fmt.Fprintf(w, ", with intensities to %g", s.IntensityScale)
	}
	fmt.Fprintln(w)
}
