package openpcdet

import (
	"slices"

	"github.com/golattice/go-lattice/internal/detector"
)

// intensityScales has those of the datasets whose scale is known. Waymo's values go beyond theirs now and then.
var intensityScales = map[string]float64{"KittiDataset": 1, "NuScenesDataset": 255, "WaymoDataset": 1}

// readInput reads DATA_CONFIG. Most of that is for training and for finding files, so other keys are passed over.
func readInput(data *section) detector.Input {
	dataset := optional(data, "DATASET", "")
	in := detector.Input{Range: required[[6]float64](data, "POINT_CLOUD_RANGE"), IntensityScale: intensityScales[dataset]}
	readSweeps(data, &in)
	readFeatures(data, dataset, &in)
	readProcessors(data, &in)
	data.off("USE_PREDBOX")
	if data.has("CAMERA_CONFIG") {
		data.section("CAMERA_CONFIG").off("USE_CAMERA")
	}
	if optional(data, "SHIFT_COOR", [3]float64{}) != [3]float64{} {
		data.refuse("SHIFT_COOR", "is not implemented: remove it, and give that shift with detect.WithSensorPose")
	}
	in.SpatialRange = in.Grid()
	if err := in.Check(); err != nil {
		data.fail("POINT_CLOUD_RANGE", "and the settings beside it do not fit: %v", err)
	}
	return in
}

func readSweeps(data *section, in *detector.Input) {
	in.Sweeps = max(optional(data, "MAX_SWEEPS", 1), 1)
	if !data.has("SEQUENCE_CONFIG") {
		return
	}
	sequence := data.section("SEQUENCE_CONFIG")
	if !optional(sequence, "ENABLED", false) {
		return
	}
	sequence.off("ONEHOT_TIMESTAMP")
	offsets := required[[2]int](sequence, "SAMPLE_OFFSET")
	if offsets[0] > 0 || offsets[1] != 0 {
		sequence.refuse("SAMPLE_OFFSET", "must be the sweeps just before the current one, as in [-3, 0]")
	}
	in.Sweeps = 1 - offsets[0]
}

func readFeatures(data *section, dataset string, in *detector.Input) {
	encoding := data.section("POINT_FEATURE_ENCODING")
	encoding.choice("encoding_type", "absolute_coordinates_encoding")
	stored := required[[]string](encoding, "src_feature_list")
	used := required[[]string](encoding, "used_feature_list")
	var squashed []int
	if dataset == "WaymoDataset" {
		squashed = optional(data, "POINTS_TANH_DIM", []int{3})
	}
	in.Features = []string{"x", "y", "z"}
	for _, name := range used {
		column := slices.Index(stored, name)
		switch {
		case name == "x" || name == "y" || name == "z":
			continue
		case column < 0:
			encoding.fail("used_feature_list", "has %s, which src_feature_list lacks", name)
		case name == "timestamp":
			name = detector.Age
		}
		in.Features = append(in.Features, name)
		if slices.Contains(squashed, column) {
			in.Tanh = append(in.Tanh, name)
		}
	}
	if len(used) != len(in.Features) {
		encoding.fail("used_feature_list", "must have x, y and z")
	}
	if optional(encoding, "filter_sweeps", false) && slices.Contains(stored, "timestamp") {
		in.Sweeps = min(in.Sweeps, encoding.count("max_sweeps", 1))
	}
	encoding.done("max_sweeps")
}

func readProcessors(data *section, in *detector.Input) {
	const (
		mask        = "mask_points_and_boxes_outside_range"
		voxels      = "transform_points_to_voxels"
		placeholder = voxels + "_placeholder"
	)
	masks := false
	for _, step := range data.list("DATA_PROCESSOR") {
		switch step.choice("NAME", mask, "shuffle_points", voxels, placeholder) {
		case mask:
			masks = true
		case voxels:
			in.VoxelSize = required[[3]float64](step, "VOXEL_SIZE")
			in.PointsInVoxel = step.count("MAX_POINTS_PER_VOXEL", 1)
			step.off("DOUBLE_FLIP")
			step.done("MAX_NUMBER_OF_VOXELS")
		case placeholder:
			in.VoxelSize = required[[3]float64](step, "VOXEL_SIZE")
			step.done()
		}
	}
	if in.VoxelSize == [3]float64{} {
		data.fail("DATA_PROCESSOR", "has no step %s", voxels)
	}
	for axis := range 2 {
		overhang := float64(in.Grid()[axis]) - (in.Range[3+axis]-in.Range[axis])/in.VoxelSize[axis]
		if overhang > 0.01 && !masks {
			data.refuse("DATA_PROCESSOR", "has no step %s, which is needed where the last voxel hangs over the range", mask)
		}
	}
}
