package graph

import (
	"context"
	"time"

	"github.com/golattice/go-lattice/internal/plan"
)

// Step is one operator of a plan, as it ran.
type Step struct {
	// Name is the path of the module that it came from, and Operator says what it does. Both are for people.
	Name, Operator string
	// Rows and Channels are those of its result, or of the first if it has several.
	Rows, Channels int
	// FLOP is its share of [Plan.FLOP].
	FLOP int64
	Time time.Duration
}

// Profile runs the plan once, and times each operator by the device's clock. Building maps is not listed.
func (p *Plan) Profile(ctx context.Context, inputs ...Value) (steps []Step, err error) {
	g := p.inner().Graph()
	err = p.inner().Watch(ctx, unwrap(inputs), func(step plan.Step) (err error) {
		n := g.Nodes[step.ID]
		if n.Op == nil {
			return nil
		}
		s := Step{Name: n.Name, Operator: n.Op.String()}
		if s.Time, err = g.Device().Backend().Time(step.Run); err != nil {
			return err
		}
		s.Rows, s.Channels = step.Result().Results()[0].Type().Matrix()
		s.FLOP, err = step.FLOP()
		steps = append(steps, s)
		return err
	})
	return steps, err
}
