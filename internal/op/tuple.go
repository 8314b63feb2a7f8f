package op

import (
	"context"
	"fmt"
)

// An operator with several results returns them as one value, a tuple, which users never see. In a graph
// each result is taken out of it by a Pick.

// TupleOf returns the type of a tuple.
func TupleOf(results ...Type) Type { return Type{Device: results[0].Device, Results: results} }

// Tuple takes over the results. In a gradient some may be nil.
func Tuple(d *Device, results ...*Value) *Value {
	t := Type{Device: d}
	for _, v := range results {
		t.Results = append(t.Results, v.Type())
	}
	return &Value{typ: t, results: results}
}

// Results returns the parts of a tuple, or else v alone.
func (v *Value) Results() []*Value {
	if v != nil && v.results != nil {
		return v.results
	}
	return []*Value{v}
}

// ApplyAll is Apply for an operator with any number of results.
func ApplyAll(o Op, in ...*Value) ([]*Value, error) {
	out, err := Apply(o, in...)
	if err != nil {
		return nil, err
	}
	if !Traced(out) || out.typ.Results == nil {
		return out.Results(), nil
	}
	results := make([]*Value, len(out.typ.Results))
	for i := range results {
		if results[i], err = Apply(Pick{i}, out); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Pick copies one result out of a tuple.
type Pick struct{ Result int }

func init() { Define(Pick{}, Definition{Operands: []string{"tuple"}}) }

func (p Pick) String() string { return fmt.Sprint("result ", p.Result) }

// Infer implements Op.
func (p Pick) Infer(in []*Value) (Type, error) { return in[0].typ.Results[p.Result], nil }

// Forward implements Kernel.
func (p Pick) Forward(_ context.Context, out *Value, in []*Value) error {
	return Copy(out, in[0].results[p.Result])
}

// Backward implements Differentiable.
func (p Pick) Backward(back *Pullback) {
	gradients := make([]*Value, len(back.In[0].results))
	gradients[p.Result] = back.Dy
	back.gradients[0] = Tuple(back.device, gradients...)
}

// Reach implements Local.
func (Pick) Reach(_ int, result Span) (Span, error) { return result, nil }
