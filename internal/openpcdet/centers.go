package openpcdet

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/nn"
)

// layerOf is a function of sparse tensors, or of images.
type layerOf[T graph.Value] interface {
	Forward(x T) (T, error)
}

// centerHead has, for each group of classes, a branch for the scores and one for each part of a box.
type centerHead[T graph.Value] struct {
	Shared layerOf[T]              `lattice:"shared_conv"`
	Heads  []map[string]layerOf[T] `lattice:"heads_list"`

	parts []string // the branches that decoding reads
}

func (c *centerHead[T]) outputs(v graph.Value) (outputs []Output, err error) {
	x, err := c.Shared.Forward(v.(T))
	if err != nil {
		return nil, err
	}
	for i, branches := range c.Heads {
		for _, part := range c.parts {
			y, err := branches[part].Forward(x)
			if err != nil {
				return nil, err
			}
			outputs = append(outputs, Output{detector.OutputName(i, part), y})
		}
	}
	return outputs, nil
}

func (b *builder) centerHead(s *section) head {
	width, eps := s.count("SHARED_CONV_CHANNEL", 1), optional(s, "BN_EPS", defaultEps)
	bias := optional(s, "USE_BIAS_BEFORE_NORM", false)
	s.ignore("BN_MOM")
	c := &centerHead[image]{Shared: b.activated2D(b.conv2D(b.channels, width, 3, 1, bias), width, eps)}

	post := s.section("POST_PROCESSING")
	nms := b.readCenterSelection(s, post)
	if nms.choice("NMS_TYPE", "nms_gpu", "class_specific_nms") == "nms_gpu" {
		b.readSuppression(nms, detector.EachHead)
	} else {
		b.readSpecificSuppression(nms)
	}
	if optional(post, "USE_IOU_TO_RECTIFY_SCORE", false) && s.section("SEPARATE_HEAD_CFG").section("HEAD_DICT").has(detector.IoU) {
		b.Boxes.Rectifiers = forEachClass[float64](b, post, "IOU_RECTIFIER")
	}
	nms.done("MULTI_CLASSES_NMS", "SCORE_THRESH")
	post.done("IOU_RECTIFIER")

	c.addBranches(b, s, func(depth, out int) layerOf[image] {
		var layers nn.ImageSequential
		for range depth - 1 {
			layers = append(layers, b.activated2D(b.conv2D(width, width, 3, 1, bias), width, eps))
		}
		return append(layers, b.conv2D(width, out, 3, 1, true))
	})
	return c
}

func (b *builder) voxelNeXtHead(s *section) head {
	const widestKernel = 31
	s.off("DOUBLE_FLIP")
	width, side := b.channels, optional(s, "KERNEL_SIZE_HEAD", 3)
	if said := optional(s, "SHARED_CONV_CHANNEL", 128); said != width {
		s.fail("SHARED_CONV_CHANNEL", "is %d, but the backbone gives %d", said, width)
	}
	if side < 1 || side > widestKernel || side%2 == 0 {
		s.fail("KERNEL_SIZE_HEAD", "must be odd, and from 1 to %d", widestKernel)
	}
	bias := optional(s, "USE_BIAS_BEFORE_NORM", false)
	s.ignore("INPUT_FEATURES", "GAUSSIAN_RATIO", "GAUSSIAN_TYPE", "RECTIFIER")

	post := s.section("POST_PROCESSING")
	nms := b.readCenterSelection(s, post)
	nms.choice("NMS_TYPE", "nms_gpu")
	if optional(s, "IOU_BRANCH", false) {
		b.Boxes.Rectifiers = forEachClass[float64](b, s, "RECTIFIER")
		b.readClassSuppression(nms)
	} else {
		b.readSuppression(nms, detector.EachHead)
	}
	nms.done("MULTI_CLASSES_NMS")
	post.done()

	c := &centerHead[sparse]{Shared: nn.Sequential{}}
	c.addBranches(b, s, func(depth, out int) layerOf[sparse] {
		var layers nn.Sequential
		for range depth - 1 {
			layers = append(layers, b.activated(b.submanifold(width, width, box(side, true), bias), width, defaultEps))
		}
		return append(layers, b.submanifold(width, out, box(1, true), true))
	})
	return c
}

// readCenterSelection returns the section on suppression, which the two kinds of head read differently.
func (b *builder) readCenterSelection(s, post *section) *section {
	b.Boxes.Stride = s.section("TARGET_ASSIGNER_CONFIG").count("FEATURE_MAP_STRIDE", 1)
	b.Boxes.MinScore = optional(post, "SCORE_THRESH", 0.0)
	b.Boxes.Limit = required[[6]float64](post, "POST_CENTER_LIMIT_RANGE")
	b.Boxes.Best = required[int](post, "MAX_OBJ_PER_SAMPLE")
	return post.section("NMS_CONFIG")
}

// readSpecificSuppression is for class_specific_nms, which has scores of its own, and never applies its limit on survivors.
func (b *builder) readSpecificSuppression(nms *section) {
	const key = "SCORE_THRESH"
	b.readClassSuppression(nms)
	var least []float64
	if node, _, _ := nms.find(key); node.Kind == yaml.SequenceNode {
		least = forEachClass[float64](b, nms, key)
	} else {
		least = slices.Repeat([]float64{optional(nms, key, 0.0)}, len(b.Classes))
	}
	for i := range b.Boxes.Suppression {
		b.Boxes.Suppression[i].After, b.Boxes.Suppression[i].Above = 0, least[i]
	}
}

// addBranches adds the heads to c, and to the settings. A branch has depth convolutions.
func (c *centerHead[T]) addBranches(b *builder, s *section, branch func(depth, out int) layerOf[T]) {
	layout := s.section("SEPARATE_HEAD_CFG")
	c.parts = []string{detector.CenterScores, detector.Center, detector.CenterZ, detector.LogSize, detector.Rotation}
	if slices.Contains(required[[]string](layout, "HEAD_ORDER"), detector.Velocity) {
		c.parts = append(c.parts, detector.Velocity)
	}
	if b.Boxes.Rectifiers != nil {
		c.parts = append(c.parts, detector.IoU)
	}
	shapes := layout.section("HEAD_DICT")
	for _, part := range c.parts[1:] {
		if own, want := shapes.section(part), detector.CenterChannels[part]; own.count("out_channels", 1) != want {
			own.fail("out_channels", "must be %d", want)
		}
	}
	layout.done()

	var covered []int
	for _, names := range required[[][]string](s, "CLASS_NAMES_EACH_HEAD") {
		labels := b.labelsOf(names)
		covered = append(covered, labels...)
		branches := map[string]layerOf[T]{}
		for _, part := range shapes.keys() {
			own := shapes.section(part)
			branches[part] = branch(own.count("num_conv", 1), own.count("out_channels", 1))
			own.done()
		}
		branches[detector.CenterScores] = branch(s.count("NUM_HM_CONV", 1), max(len(labels), 1))
		c.Heads = append(c.Heads, branches)
		b.Heads = append(b.Heads, detector.Head{Labels: labels})
	}
	if slices.Sort(covered); !slices.Equal(covered, b.labelsOf(b.Classes)) {
		s.fail("CLASS_NAMES_EACH_HEAD", "must have each of CLASS_NAMES once")
	}
}
