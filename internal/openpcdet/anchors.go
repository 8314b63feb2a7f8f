package openpcdet

import (
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/nn"
)

// anchorHead gives each anchor of each pixel its scores, its box and perhaps its direction.
type anchorHead struct {
	Neck      *neck         `lattice:""`
	Scores    nn.ImageLayer `lattice:"conv_cls"`
	Box       nn.ImageLayer `lattice:"conv_box"`
	Direction *nn.Conv2D    `lattice:"conv_dir_cls"`

	index    int
	directed bool // a head can have the layer, and not use it
}

func (h *anchorHead) outputs(v graph.Value) (outputs []Output, err error) {
	x, err := h.Neck.Forward(v.(image))
	if err != nil {
		return nil, err
	}
	parts := []string{detector.AnchorScores, detector.AnchorBoxes, detector.Direction}
	layers := []nn.ImageLayer{h.Scores, h.Box}
	if h.directed {
		layers = append(layers, h.Direction)
	}
	for i, layer := range layers {
		y, err := layer.Forward(x)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, Output{detector.OutputName(h.index, parts[i]), y})
	}
	return outputs, nil
}

// multiHead has a head for each group of classes.
type multiHead struct {
	Shared nn.ImageSequential `lattice:"shared_conv"`
	Heads  []*anchorHead      `lattice:"rpn_heads"`
}

func (m *multiHead) outputs(v graph.Value) (outputs []Output, err error) {
	x, err := m.Shared.Forward(v.(image))
	for i := 0; err == nil && i < len(m.Heads); i++ {
		var own []Output
		own, err = m.Heads[i].outputs(x)
		outputs = append(outputs, own...)
	}
	return outputs, err
}

// branches sets the outputs of several layers side by side.
type branches struct {
	Layers map[string]nn.ImageSequential `lattice:""`
	order  []string
}

func (b *branches) Forward(x image) (_ image, err error) {
	parts := make([]image, len(b.order))
	for i, name := range b.order {
		if parts[i], err = b.Layers[name].Forward(x); err != nil {
			return nil, err
		}
	}
	return dense.Cat(1, parts[0], parts[1:]...)
}

// anchorCoding is what the heads of a detector share.
type anchorCoding struct {
	sets     [][]detector.Anchor // for each entry of the config
	code     int                 // the channels of a box
	bins     int                 // of a direction, or 0
	directed bool
}

func (b *builder) singleHead(s *section) head {
	s.off("USE_MULTIHEAD")
	c := b.readCoding(s, true)
	c.directed = c.bins > 0 // even if the key says False
	all := detector.Head{Labels: b.labelsOf(b.Classes), Anchors: slices.Concat(c.sets...)}
	return b.anchorHead(all, c, &neck{}, nil)
}

func (b *builder) multiHead(s *section) head {
	if !optional(s, "USE_MULTIHEAD", false) {
		s.refuse("USE_MULTIHEAD", "must be True for AnchorHeadMulti")
	}
	m := &multiHead{}
	if s.has("SHARED_CONV_NUM_FILTER") {
		width := s.count("SHARED_CONV_NUM_FILTER", 1)
		m.Shared = b.activated2D(b.conv2D(b.channels, width, 3, 1, false), width, backboneEps)
		b.channels = width
	}
	c := b.readCoding(s, false)
	var regression *section
	if s.has("SEPARATE_REG_CONFIG") {
		regression = s.section("SEPARATE_REG_CONFIG")
	}
	// The heads take the entries of the anchors in order, whatever their class_name says.
	sets, separate := c.sets, optional(s, "SEPARATE_MULTIHEAD", false)
	for _, own := range s.list("RPN_HEAD_CFGS") {
		names := required[[]string](own, "HEAD_CLS_NAME")
		h := detector.Head{Labels: b.labelsOf(names)}
		if len(names) == 0 || len(h.Labels) != len(names) || len(names) > len(sets) {
			own.fail("HEAD_CLS_NAME", "must name classes of CLASS_NAMES, each with an entry in ANCHOR_GENERATOR_CONFIG")
			break
		}
		h.Anchors, sets = slices.Concat(sets[:len(names)]...), sets[len(names):]
		if !separate {
			h.Labels = b.labelsOf(b.Classes)
		}
		m.Heads = append(m.Heads, b.anchorHead(h, c, b.ownNeck(own), regression))
		own.done()
	}
	if len(sets) > 0 {
		s.fail("ANCHOR_GENERATOR_CONFIG", "has more entries than RPN_HEAD_CFGS has classes")
	}
	return m
}

// ownNeck returns the layers that one head of several has before its last.
func (b *builder) ownNeck(s *section) *neck {
	channels, size := b.channels, b.size
	n := b.neck(s)
	if b.channels != channels || b.size != size {
		s.fail("LAYER_NUMS", "must lead back to the %d channels and the size of the head's input", channels)
	}
	return n
}

// anchorHead adds h to the settings. regression may be nil.
func (b *builder) anchorHead(h detector.Head, c anchorCoding, own *neck, regression *section) *anchorHead {
	layers := &anchorHead{Neck: own, index: len(b.Heads), directed: c.directed}
	b.Heads = append(b.Heads, h)
	anchors := max(len(h.Anchors), 1)
	if c.bins > 0 {
		layers.Direction = b.conv2D(b.channels, anchors*c.bins, 1, 1, true)
	}
	if regression == nil {
		layers.Scores = b.conv2D(b.channels, anchors*len(h.Labels), 1, 1, true)
		layers.Box = b.conv2D(b.channels, anchors*c.code, 1, 1, true)
		return layers
	}
	depth, width := regression.count("NUM_MIDDLE_CONV", 0), regression.count("NUM_MIDDLE_FILTER", 1)
	branch := func(out int) (all nn.ImageSequential) {
		in := b.channels
		for range depth {
			all = append(all, b.activated2D(b.conv2D(in, width, 3, 1, false), width, defaultEps)...)
			in = width
		}
		return append(all, b.conv2D(in, anchors*out, 3, 1, true))
	}
	box, total := &branches{Layers: map[string]nn.ImageSequential{}}, 0
	for _, entry := range required[[]string](regression, "REG_LIST") {
		name, count, _ := strings.Cut(entry, ":")
		channels, err := strconv.Atoi(strings.TrimSpace(count))
		if err != nil || channels < 1 || channels > c.code {
			regression.fail("REG_LIST", "has %q, where a name and its channels belong, as in size:3", entry)
			break
		}
		box.Layers["conv_"+name] = branch(channels)
		box.order, total = append(box.order, "conv_"+name), total+channels
	}
	if total != c.code {
		regression.fail("REG_LIST", "has %d channels, and a box needs %d", total, c.code)
	}
	regression.done()
	layers.Scores, layers.Box = branch(len(h.Labels)), box
	return layers
}

func (b *builder) readCoding(s *section, single bool) (c anchorCoding) {
	for _, set := range s.list("ANCHOR_GENERATOR_CONFIG") {
		c.sets = append(c.sets, b.readAnchors(set, single))
	}
	if len(c.sets) == 0 {
		s.fail("ANCHOR_GENERATOR_CONFIG", "is empty")
	}
	c.code = b.readCoder(s.section("TARGET_ASSIGNER_CONFIG"))
	b.Boxes.DirectionOffset = optional(s, "DIR_OFFSET", 0.0)
	b.Boxes.DirectionLimit = optional(s, "DIR_LIMIT_OFFSET", 0.0)
	s.ignore("NUM_DIR_BINS")
	if s.has("USE_DIRECTION_CLASSIFIER") {
		c.bins = s.count("NUM_DIR_BINS", 1)
		c.directed = required[bool](s, "USE_DIRECTION_CLASSIFIER")
		s.require("DIR_OFFSET")
		s.require("DIR_LIMIT_OFFSET")
	}
	return c
}

// readCoder returns the channels of a box. The section's other keys are for training.
func (b *builder) readCoder(s *section) int {
	const plain, withVelocity = 7, 9
	s.choice("BOX_CODER", "ResidualCoder")
	if !s.has("BOX_CODER_CONFIG") {
		return plain
	}
	coder := s.section("BOX_CODER_CONFIG")
	defer coder.done()
	code := optional(coder, "code_size", plain)
	if code != plain && code != withVelocity {
		coder.refuse("code_size", "must be %d, or with a velocity %d", plain, withVelocity)
	}
	if b.Boxes.SinCos = optional(coder, "encode_angle_by_sincos", false); b.Boxes.SinCos {
		code++
	}
	return code
}

func (b *builder) readAnchors(s *section, single bool) (anchors []detector.Anchor) {
	defer s.done("class_name", "matched_threshold", "unmatched_threshold")
	grid, stride := b.Input.Grid(), s.count("feature_map_stride", 1)
	if grid[0]/stride != b.size[0] || grid[1]/stride != b.size[1] {
		s.fail("feature_map_stride", "is %d, but %v voxels become %v pixels", stride, grid[:2], b.size[:2])
	}
	sizes := required[[][3]float64](s, "anchor_sizes")
	yaws := required[[]float64](s, "anchor_rotations")
	bottoms := required[[]float64](s, "anchor_bottom_heights")
	centered := optional(s, "align_center", false)
	if single && len(bottoms) > 1 {
		s.refuse("anchor_bottom_heights", "has several heights, which AnchorHeadSingle does not line up with its channels")
	}
	if s.checkCounts("anchor_sizes", 1, len(sizes)*len(yaws)*len(bottoms)); s.err != nil {
		return nil
	}
	for _, size := range sizes {
		for _, yaw := range yaws {
			for _, bottom := range bottoms {
				anchors = append(anchors, detector.Anchor{Size: size, Z: bottom + size[2]/2, Yaw: yaw, Centered: centered})
			}
		}
	}
	return anchors
}

func (b *builder) readAnchorSelection(post *section) {
	b.Boxes.MinScore = optional(post, "SCORE_THRESH", 0.0)
	post.off("OUTPUT_RAW_SCORE")
	nms, within := post.section("NMS_CONFIG"), detector.All
	nms.choice("NMS_TYPE", "nms_gpu")
	if required[bool](nms, "MULTI_CLASSES_NMS") {
		within = detector.EachClass
	}
	b.readSuppression(nms, within)
	nms.done()
	post.done("RECALL_THRESH_LIST", "EVAL_METRIC", "MULTI_CLASSES_NMS")
}
