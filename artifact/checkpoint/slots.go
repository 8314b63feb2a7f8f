package checkpoint

import (
	"reflect"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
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
)

// slot is a tensor that a checkpoint must supply.
type slot struct {
	path     string
	typ      op.Type
	layer    layer
	geometry backend.Geometry // of a convLayer
	set      func(*op.Value)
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
		s.layer, s.geometry = classify(parts[p.Parent].Value.Addr().Interface())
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

func classify(module any) (layer, backend.Geometry) {
	var g kmap.Geometry
	switch m := module.(type) {
	case *nn.SubmanifoldConv:
		g = m.Geometry
	case *nn.StridedConv:
		g = m.Geometry
	case *nn.TransposedConv:
		g = m.Geometry
	case *nn.GenerativeConv:
		g = m.Geometry
	case *nn.Linear:
		return linearLayer, backend.Geometry{}
	case *nn.BatchNorm:
		return batchNormLayer, backend.Geometry{}
	case *nn.BEVConv, *nn.DenseBEVConv:
		return byHeightLayer, backend.Geometry{}
	default:
		return otherLayer, backend.Geometry{}
	}
	return convLayer, backend.Geometry(g).WithDefaults()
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
			switch o := n.Op.(type) {
			case op.Conv:
				if s.layer, s.geometry = convLayer, o.Geometry; o.Kind == op.Linear {
					s.layer = linearLayer
				}
			case op.BatchNorm:
				s.layer = batchNormLayer
			case op.ByHeight:
				s.layer = byHeightLayer
			}
			if err = s.check(v); s.path == "" {
				err = fault.New(fault.ErrArgument, "a weight of %v has no name: trace the module that holds it, not a function", n.Op)
			}
			slots = append(slots, s)
		}
	})
	return slots, err
}
