package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
)

// UNet is an encoder and a decoder with skip connections. Its output is on its
// input's cells.
type UNet struct {
	Stem Module
	// Encoders each go one level coarser.
	Encoders []Module
	// Decoders each go one level finer, starting from the coarsest.
	Decoders []Decoder
}

// Decoder is one level of a [UNet] on the way up.
type Decoder struct {
	Upsample Module
	// Fuse takes the channels of Upsample, followed by those that went into the
	// matching encoder.
	Fuse Module
}

// Forward implements [Module].
func (u *UNet) Forward(x *lattice.Tensor) (_ *lattice.Tensor, err error) {
	if u == nil {
		return nil, errNil(u)
	}
	defer Enter(u, &x)()
	levels := len(u.Encoders)
	if len(u.Decoders) != levels {
		return nil, fault.New(fault.ErrArgument, "a U-Net with %d encoders has %d decoders", levels, len(u.Decoders))
	}
	if x, err = call(u.Stem, x, "stem"); err != nil {
		return nil, err
	}
	skips := make([]*lattice.Tensor, levels)
	for i, encoder := range u.Encoders {
		skips[i] = x
		if x, err = call(encoder, x, "encoder", i); err != nil {
			return nil, err
		}
	}
	for i, decoder := range u.Decoders {
		if x, err = call(decoder.Upsample, x, "upsample", i); err != nil {
			return nil, err
		}
		if x, err = lattice.Cat(x, skips[levels-1-i]); err != nil {
			return nil, fmt.Errorf("upsample %d: %w", i, err)
		}
		if x, err = call(decoder.Fuse, x, "fuse", i); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// ResUNet42 returns the 42-layer residual U-Net also known as MinkUNet. At width
// 1 its stem has 32 channels, its encoders 32, 64, 128 and 256, and its decoders
// 256, 128, 96 and 96. Another width, from 1/32 to 8, scales each count c to
// ⌊width·c⌋. Its weights have the paths of torch-lattice's network of that name.
func (b *Builder) ResUNet42(in int, width float64) *UNet {
	if !(width >= 1.0/32 && width <= 8) {
		b.err = cmp.Or(b.err, fault.New(fault.ErrArgument, "width %g: it must be from 0.03125 to 8", width))
		return &UNet{}
	}
	scaled := func(c int) int { return int(width * float64(c)) }
	halve, channels := kmap.Cube(2).WithStride(2), scaled(32)
	u := &UNet{Stem: Sequential{
		b.SubmanifoldConv(in, channels, kmap.Cube(3)), b.BatchNorm(channels), ReLU{},
		b.SubmanifoldConv(channels, channels, kmap.Cube(3)), b.BatchNorm(channels), ReLU{},
	}}
	var skips []int
	for _, c := range []int{32, 64, 128, 256} {
		out := scaled(c)
		u.Encoders = append(u.Encoders, Sequential{
			Sequential{b.StridedConv(channels, channels, halve), b.BatchNorm(channels), ReLU{}},
			b.Residual(channels, out), b.Residual(out, out),
		})
		skips, channels = append(skips, channels), out
	}
	for i, c := range []int{256, 128, 96, 96} {
		out := scaled(c)
		u.Decoders = append(u.Decoders, Decoder{
			Upsample: Sequential{b.TransposedConv(channels, out, halve), b.BatchNorm(out), ReLU{}},
			Fuse:     Sequential{b.Residual(out+skips[len(skips)-1-i], out), b.Residual(out, out)},
		})
		channels = out
	}
	return u
}

// SegmentationUNet returns a light U-Net with a level for each count of channels, finest first,
// and a score for each class. A level has a residual block on the way down, and one convolution
// on the way up.
func (b *Builder) SegmentationUNet(in, classes int, channels ...int) Sequential {
	if !b.checkLevels(channels, 1) {
		return nil
	}
	halve, first := kmap.Cube(2).WithStride(2), channels[0]
	u := &UNet{Stem: append(b.normed(b.SubmanifoldConv(in, first, kmap.Cube(3)), first), b.Residual(first, first))}
	for level, c := range channels[1:] {
		u.Encoders = append(u.Encoders, append(b.normed(b.StridedConv(channels[level], c, halve), c), b.Residual(c, c)))
	}
	for level, c := range slices.Backward(channels[:len(channels)-1]) {
		u.Decoders = append(u.Decoders, Decoder{b.normed(b.TransposedConv(channels[level+1], c, halve), c), b.normed(b.SubmanifoldConv(2*c, c, kmap.Cube(3)), c)})
	}
	return Sequential{u, b.Linear(first, classes)}
}

// SlicedUNet is a lighter U-Net for flat voxels, of which that many, stacked, make a cube. Its finest level
// works on each by itself, so that it can tell the ground from the grass just above. The next has cubes of twice
// the side, and one convolution. Each other has a residual block on the way down, and a convolution on the way up.
func (b *Builder) SlicedUNet(in, classes, stacked int, channels ...int) Sequential {
	if stacked < 1 || stacked > 64 {
		b.err = cmp.Or(b.err, fault.New(fault.ErrArgument, "%d slices: there can be from 1 to 64", stacked))
		return nil
	}
	if !b.checkLevels(channels, 2) {
		return nil
	}
	subm := func(in, out, size int) Sequential { return b.normed(b.SubmanifoldConv(in, out, kmap.Cube(size)), out) }
	u := &UNet{Stem: subm(in, channels[0], 1)}
	for level, c := range channels[1:] {
		finer, step := channels[level], kmap.Cube(2).WithStride(2)
		var block Module
		if level == 0 {
			step.Size[2], step.Stride[2] = 2*stacked, 2*stacked
			block = subm(c, c, 3)
		} else {
			block = b.Residual(c, c)
		}
		fuse := subm(2*finer, finer, 1)
		if level > 1 {
			fuse = append(fuse, subm(finer, finer, 3)...)
		}
		u.Encoders = append(u.Encoders, append(b.normed(b.StridedConv(finer, c, step), c), block))
		u.Decoders = slices.Insert(u.Decoders, 0, Decoder{b.normed(b.TransposedConv(c, finer, step), finer), fuse})
	}
	return Sequential{u, b.Linear(channels[0], classes)}
}

func (b *Builder) normed(conv Module, channels int) Sequential {
	return Sequential{conv, b.BatchNorm(channels), ReLU{}}
}

func (b *Builder) checkLevels(channels []int, fewest int) bool {
	const most = 12
	if len(channels) < fewest || len(channels) > most {
		b.err = cmp.Or(b.err, fault.New(fault.ErrArgument, "%d levels: there can be from %d to %d", len(channels), fewest, most))
		return false
	}
	return true
}
