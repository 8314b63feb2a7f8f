package conv

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Descent is the strided layers of an encoder, each on the cells that the one before has made.
type Descent []Relation

// StepDown returns the relation of an operator that can be part of a descent, if it makes cells of its own.
func StepDown(o op.Op) (r Relation, ok bool) {
	switch o := o.(type) {
	case Conv:
		r = o.Relation
	case Pool:
		r = o.relation()
	}
	return r, r.Kind == Strided && r.Image == [2]int{}
}

// foreseen marks the cells that a descent has been announced from.
type foreseen struct{}

func (foreseen) Free() {}

// Announce tells a back end that can use it which cells are about to be made from some others.
func (d Descent) Announce(in *op.Support) error {
	b, ok := in.Device().Backend().Core().(backend.Foreseer)
	if !ok || len(d) < 2 {
		return nil
	}
	_, err := op.Derive(in, in, foreseen{}, func() (foreseen, error) { return foreseen{}, b.Foresee(in.Cells(), d.reaches(in.Layout())) })
	return err
}

// reaches lists those that are known before any cells are.
func (d Descent) reaches(layout op.Layout) (chain []backend.Reach) {
	for _, r := range d {
		reach, trimmed := r.reachFrom(layout)
		after, err := r.layoutAfter(layout)
		if trimmed || err != nil { // the layer itself will report the error
			break
		}
		chain, layout = append(chain, reach), after
	}
	return chain
}
