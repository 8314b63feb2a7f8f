package nn

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
)

// What walks a module, such as a trace or a checkpoint's loader, learns here which fields cannot be nil.
func init() {
	tree.Require[SubmanifoldConv]("Weight")
	tree.Require[StridedConv]("Weight")
	tree.Require[TransposedConv]("Weight")
	tree.Require[GenerativeConv]("Weight")
	tree.Require[BEVConv]("Weight")
	tree.Require[DenseBEVConv]("Weight")
	tree.Require[Linear]("Weight")
	tree.Require[Embedding]("Weight")
	tree.Require[BatchNorm]("Mean", "Variance")
	tree.Require[Conv2D]("Weight")
	tree.Require[TransposedConv2D]("Weight")
	tree.Require[BatchNorm2D]("Mean", "Variance")
	tree.Require[Residual]("Body")
	tree.Require[Parallel]("Left", "Right")
	tree.Require[UNet]("Stem", "Encoders")
	tree.Require[Decoder]("Upsample", "Fuse")
}

func errNil(module any) error {
	if module == nil {
		return fmt.Errorf("%w: the module is %w", fault.ErrArgument, op.ErrNil)
	}
	return fmt.Errorf("%w: the module is %w, of type %T", fault.ErrArgument, op.ErrNil, module)
}
