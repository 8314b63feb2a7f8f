package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/openpcdet"
	"github.com/golattice/go-lattice/tensor"
)

// secondConfig is SECOND as OpenPCDet sets it up for KITTI, with the range's x and y left open.
const secondConfig = `
CLASS_NAMES: [Car, Pedestrian, Cyclist]
DATA_CONFIG:
  POINT_CLOUD_RANGE: [%g, %g, -3, %g, %g, 1]
  POINT_FEATURE_ENCODING:
    encoding_type: absolute_coordinates_encoding
    src_feature_list: &features [x, y, z, intensity]
    used_feature_list: *features
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.05, 0.05, 0.1], MAX_POINTS_PER_VOXEL: 5}]
MODEL:
  NAME: SECONDNet
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelBackBone8x}
  MAP_TO_BEV: {NAME: HeightCompression, NUM_BEV_FEATURES: 256}
  BACKBONE_2D:
    NAME: BaseBEVBackbone
    LAYER_NUMS: [5, 5]
    LAYER_STRIDES: [1, 2]
    NUM_FILTERS: [128, 256]
    UPSAMPLE_STRIDES: [1, 2]
    NUM_UPSAMPLE_FILTERS: [256, 256]
  DENSE_HEAD:
    NAME: AnchorHeadSingle
    USE_DIRECTION_CLASSIFIER: true
    NUM_DIR_BINS: 2
    DIR_OFFSET: 0.78539
    DIR_LIMIT_OFFSET: 0
    TARGET_ASSIGNER_CONFIG: {BOX_CODER: ResidualCoder}
    ANCHOR_GENERATOR_CONFIG:
      - anchor_sizes: [[3.9, 1.6, 1.56], [0.8, 0.6, 1.73], [1.76, 0.6, 1.73]]
        anchor_rotations: [0, 1.57]
        anchor_bottom_heights: [-1.78]
        feature_map_stride: 8
  POST_PROCESSING:
    NMS_CONFIG: {NMS_TYPE: nms_gpu, MULTI_CLASSES_NMS: false, NMS_THRESH: 0.01, NMS_PRE_MAXSIZE: 4096, NMS_POST_MAXSIZE: 500}
`

// second is a frame of that detector, from points to the raw outputs of its head.
func second(ctx context.Context, f *fixture) (job, error) {
	scan, box := f.cloud, [4]float64{0, -40, 70.4, 40}
	if f.isSample {
		// The whole image would take "ref" minutes. This is the smallest on which the CPU takes its shortcuts.
		scan, box = centered(scan), [4]float64{-3.2, -3.2, 3.2, 3.2}
	}
	opts := []detect.Option{detect.WithoutChecks()}
	if _, missing := scan.Attribute("intensity"); missing != nil {
		opts = append(opts, detect.WithFeatures("x,y,z,zero"))
	}
	a, err := defineSecond(f.device, box)
	if err != nil {
		return job{}, err
	}
	// The weights are random, and the cloud that is timed is the one to calibrate on, however small.
	sweeps := func(yield func(detect.Sweep, error) bool) {
		_ = yield(detect.Sweep{Cloud: scan}, nil) && yield(detect.Sweep{Cloud: levelGround()}, nil)
	}
	d, _, err := detect.CompileFor(ctx, a, sweeps, append(opts, detect.WithPrecision(f.Precision))...)
	if err != nil {
		return job{}, err
	}
	first, err := d.Tensors(ctx, scan)
	if err != nil {
		return job{}, err
	}
	return job{run: func(out *output) error {
		result, err := d.Tensors(ctx, scan)
		for i := 0; err == nil && i < len(result.Outputs); i++ {
			out.addFloats(result.Outputs[i].Floats...)
		}
		return err
	}, work: work{flop: first.FLOP, shortcuts: true}, fixedSize: true}, nil
}

func defineSecond(d *tensor.Device, box [4]float64) (*artifact.Artifact, error) {
	config, err := openpcdet.ParseConfig("second", fmt.Appendf(nil, secondConfig, box[0], box[1], box[2], box[3]))
	if err != nil {
		return nil, err
	}
	network, err := config.Build(d, 1)
	if err != nil {
		return nil, err
	}
	return network.Artifact()
}

// centered moves a cloud so that its first finite point, which in a patch is the middle, lies at 0, 0, −1.
func centered(c *cloud.Cloud) *cloud.Cloud {
	moved := *c
	moved.Points = nil
	first := c.Points[max(slices.IndexFunc(c.Points, channels.Finite), 0)]
	for _, p := range c.Points {
		moved.Points = append(moved.Points, [3]float64{p[0] - first[0], p[1] - first[1], p[2] - first[2] - 1})
	}
	return &moved
}

// levelGround has enough voxels for a calibration.
func levelGround() *cloud.Cloud {
	const side, step = 32, 0.06
	c := &cloud.Cloud{}
	for i := range side * side {
		c.Points = append(c.Points, [3]float64{step * float64(i/side), step * float64(i%side), -1})
	}
	return c.With(cloud.NewAttribute("intensity", make([]float32, side*side)))
}
