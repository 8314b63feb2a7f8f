package checkpoint

import (
	"cmp"
	"reflect"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/bev"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/dense"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/nn"
)

// layer is what the libraries' conventions depend on.
type layer int

const (
	otherLayer layer = iota
	convLayer
	linearLayer
	batchNormLayer
	byHeightLayer
	imageLayer // a 2D convolution, which is PyTorch's own
)

// slot is a tensor that a checkpoint must supply.
type slot struct {
	path string
	typ  op.Type
	role
	set func(*op.Value)
}

// role is what a tensor is for.
type role struct {
	layer    layer
	geometry backend.Geometry // of a convLayer
	image    dense.Conv       // of an imageLayer
}

// typeOf returns the type of what replaces v, which is never quantized.
func typeOf(v *op.Value, float backend.DType) op.Type {
	t := v.Type()
	if v.Quantized() != nil {
		t.DType = float
	}
	return t
}

func moduleSlots(module any) (slots []slot, err error) {
	if err := tree.Check(module); err != nil {
		return nil, err
	}
	parts := tree.Parts(module)
	for _, p := range parts {
		v, _ := p.Tensor()
		if v == nil || p.Parent < 0 {
			continue
		}
		s := slot{path: p.Path, typ: typeOf(v, backend.Float32), set: func(v *op.Value) { p.Value.Set(reflect.ValueOf(v).Convert(p.Value.Type())) }}
		s.role = roleInModule(parts[p.Parent].Value.Addr().Interface())
		switch err := s.check(v); {
		case err != nil:
			return nil, err
		case p.Copy:
			return nil, fault.New(fault.ErrArgument, "%s cannot be replaced, since what holds it is a copy: pass and hold modules by pointer", p.Path)
		}
		slots = append(slots, s)
	}
	if len(slots) == 0 {
		return nil, fault.New(fault.ErrArgument, "the module has no tensors to replace: make its layers with an nn.Builder")
	}
	return slots, nil
}

func roleInModule(module any) role {
	sparse := func(g kmap.Geometry) role {
		return role{layer: convLayer, geometry: backend.Geometry(g).WithDefaults()}
	}
	switch m := module.(type) {
	case *nn.SubmanifoldConv:
		return sparse(m.Geometry)
	case *nn.StridedConv:
		return sparse(m.Geometry)
	case *nn.TransposedConv:
		return sparse(m.Geometry)
	case *nn.GenerativeConv:
		return sparse(m.Geometry)
	case *nn.Conv2D:
		return role{layer: imageLayer, image: dense.Conv{Window: dense.Window(m.Window), Groups: cmp.Or(m.Groups, 1)}}
	case *nn.TransposedConv2D:
		return role{layer: imageLayer, image: dense.Conv{Window: dense.Window(m.Window), Groups: cmp.Or(m.Groups, 1), Transposed: true}}
	case *nn.Linear:
		return role{layer: linearLayer}
	case *nn.BatchNorm:
		return role{layer: batchNormLayer}
	case *nn.BEVConv, *nn.DenseBEVConv:
		return role{layer: byHeightLayer}
	}
	return role{}
}

func roleInGraph(o op.Op) role {
	switch o := o.(type) {
	case conv.Conv:
		if o.Kind == conv.Linear {
			return role{layer: linearLayer}
		}
		return role{layer: convLayer, geometry: o.Geometry}
	case dense.Conv:
		return role{layer: imageLayer, image: o}
	case norm.Batch:
		return role{layer: batchNormLayer}
	case bev.ByHeight:
		return role{layer: byHeightLayer}
	}
	return role{}
}

func (s slot) isWeight() bool { return len(s.typ.Shape) > 1 }

func (s slot) check(v *op.Value) error {
	switch err, shape := op.Require(v, s.path), s.typ.Shape; {
	case err != nil:
		return err
	case s.typ.Support != nil || !s.typ.DType.IsFloat():
		return fault.New(fault.ErrArgument, "%s is not a weight: hide its field with the tag `lattice:\"-\"`", s.path)
	case s.layer == otherLayer && len(shape) > 2:
		return fault.New(fault.ErrArgument, "%s may be a kernel, whose order cannot be known without its geometry: hold it in a convolution of package nn", s.path)
	case s.layer == convLayer && s.isWeight() && (len(shape) != 3 || s.geometry.Check() != nil || shape[0] != s.geometry.Volume()),
		s.layer == imageLayer && s.isWeight() && !s.fitsImage(),
		s.layer == linearLayer && len(shape) > 2:
		return fault.New(fault.ErrShape, "%s has shape %v, which does not fit its own layer", s.path, shape)
	}
	return nil
}

// graphSlots returns slots that note their new values in replaced.
func graphSlots(g *ir.Graph, replaced map[*op.Value]*op.Value) (slots []slot, err error) {
	g.EachOperator(func(n ir.Node) {
		for _, v := range n.In {
			if _, seen := replaced[v]; v == nil || seen || !ir.Constant(v) || err != nil {
				continue
			}
			replaced[v] = nil
			s := slot{path: g.WeightNames[v], typ: typeOf(v, n.In[0].Type().DType), set: func(fresh *op.Value) { replaced[v] = fresh }}
			s.role = roleInGraph(n.Op)
			if err = s.check(v); s.path == "" {
				err = fault.New(fault.ErrArgument, "a weight of %v has no name: trace the module that holds it, not a function", n.Op)
			}
			slots = append(slots, s)
		}
	})
	return slots, err
}
