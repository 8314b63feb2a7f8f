package graph

import (
	"context"
	"time"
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
	f := frame{Plan: p}
	defer f.release()
	f.around = func(id int, run func() error) (err error) {
		n := p.graph.Nodes[id]
		s := Step{Name: n.Name, Operator: n.Op.String()}
		if s.Time, err = p.graph.Device().Backend().Time(run); err != nil {
			return err
		}
		s.Rows, s.Channels = f.values[id].Results()[0].Type().Matrix()
		s.FLOP, err = f.flop(id)
		steps = append(steps, s)
		return err
	}
	if err := f.start(inputs); err != nil {
		return nil, err
	}
	err = f.run(ctx, p.storage.stages)
	return steps, err
}
