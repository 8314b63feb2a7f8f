package mlir

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/voxel"
)

// field declares an attribute of an operation.
type field struct {
	name string
	// want says what valid accepts.
	want  string
	valid func(value any) bool
}

func declare[T any](name, want string, valid func(T) bool) field {
	return field{name, want, func(value any) bool {
		v, ok := value.(T)
		return ok && (valid == nil || valid(v))
	}}
}

func triple(name string, least int64) field {
	return declare(name, fmt.Sprintf("an array<i64> of three integers from %d up", least), func(v []int64) bool { return len(v) == 3 && slices.Min(v) >= least })
}

func anyFloat(name string) field { return declare[float32](name, "an f32", nil) }

func positive(name string) field {
	return declare(name, "an f32 above 0", func(v float32) bool { return v > 0 })
}

func text(name string, choices ...string) field {
	return declare(name, strings.ReplaceAll(join(choices, strconv.Quote), ",", " or"), func(v string) bool { return slices.Contains(choices, v) })
}

// choice is an enum attribute, with what each of its words means.
type choice[T comparable] struct {
	name, enum string
	words      []string
	meanings   []T
}

func (c choice[T]) field() field {
	return declare(c.name, fmt.Sprintf("#lattice.%s<%s>", c.enum, strings.Join(c.words, "|")), func(e enum) bool {
		return e.name == c.enum && slices.Contains(c.words, e.word)
	})
}

func (c choice[T]) of(o *operation) T {
	return c.meanings[slices.Index(c.words, get[enum](o.attributes, c.name).word)]
}

// wordFor returns the attribute's value for a meaning.
func (c choice[T]) wordFor(meaning T) enum {
	return enum{c.enum, c.words[slices.Index(c.meanings, meaning)]}
}

func words(name, enum string, words ...string) choice[string] {
	return choice[string]{name, enum, words, words}
}

var (
	families = []string{"conv3d", "linear", "embedding", "channel", "bias"}

	layout         = choice[string]{"layout", "weight_layout", []string{"conv3d_o_xyz_i", "linear_o_i", "embedding_n_c", "channel_c", "bias_c"}, families}
	joinKind       = choice[cells.Keep]{"join", "join", []string{"inner", "left", "right", "outer"}, []cells.Keep{cells.Inner, cells.Left, cells.Right, cells.Outer}}
	binaryOp       = choice[backend.Binary]{"op", "binary_op", []string{"add", "sub", "mul", "maximum", "minimum"}, []backend.Binary{backend.Add, backend.Sub, backend.Mul, backend.Maximum, backend.Minimum}}
	poolMode       = choice[backend.Reduction]{"mode", "pool_mode", []string{"sum", "max", "avg"}, []backend.Reduction{backend.Sum, backend.Max, backend.Mean}}
	voxelReduction = choice[backend.Reduction]{"reduction", "voxel_reduction", []string{"sum", "mean"}, []backend.Reduction{backend.Sum, backend.Mean}}
	sampling       = choice[voxel.Sampling]{"interpolation", "point_interpolation", []string{"nearest", "linear"}, []voxel.Sampling{voxel.Nearest, voxel.Trilinear}}
	coordOrder     = words("coord_order", "coord", "batch_x_y_z")
	activationKind = words("kind", "activation", "relu", "sigmoid", "gelu", "silu", "leaky_relu", "tanh", "softplus")
	approximation  = words("approximate", "gelu_approx", "none", "precise", "tanh", "fast")

	kernelSize   = triple("kernel_size", 1)
	stride       = triple("stride", 1)
	padding      = triple("padding", 0)
	dilation     = triple("dilation", 1)
	eps          = positive("eps")
	accumulation = text("accumulation", canonical)
	voxelSize    = declare("voxel_size", "an array<f64> of three numbers above 0", func(v []float64) bool { return len(v) == 3 && slices.Min(v) > 0 })
	origin       = declare("origin", "an array<f64> of three numbers", func(v []float64) bool { return len(v) == 3 })
)

const canonical = "canonical_f32"

func (o *operation) float(name string) float64 { return float64(get[float32](o.attributes, name)) }

// triple returns zeros for an attribute that is absent.
func (o *operation) triple(f field) (t [3]int) {
	for axis, n := range get[[]int64](o.attributes, f.name) {
		t[axis] = int(min(n, math.MaxInt))
	}
	return t
}

func (o *operation) geometry() backend.Geometry {
	return backend.Geometry{Size: o.triple(kernelSize), Stride: o.triple(stride), Padding: o.triple(padding), Dilation: o.triple(dilation)}
}

func (o *operation) grid() voxel.Grid {
	return voxel.Grid{Size: [3]float64(get[[]float64](o.attributes, voxelSize.name)), Origin: [3]float64(get[[]float64](o.attributes, origin.name))}
}
