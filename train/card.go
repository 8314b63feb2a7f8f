package train

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/norm"
)

// onCard updates the weights where they are used. The states on the host fall behind, until they are fetched.
type onCard struct {
	card    backend.Learner
	states  []state
	moments [][]*op.Value // for each state
	// sent is false if the host has values that the card lacks, and ahead is true if it is the other way round.
	sent, ahead bool
}

func (c *onCard) changed() { c.sent, c.ahead = false, false }

func (c *onCard) send() error {
	for i := 0; !c.sent && i < len(c.states); i++ {
		s := &c.states[i]
		if err := s.upload(); err != nil {
			return err
		}
		for _, old := range c.moments[i] {
			old.Free()
		}
		c.moments[i] = nil
		for _, values := range s.moments {
			moment, err := op.Upload(s.current.Type(), values)
			if err != nil {
				return err
			}
			c.moments[i] = append(c.moments[i], moment)
		}
	}
	c.sent = true
	return nil
}

// fetch needs no memory on the card, so a full one can still be saved from.
func (c *onCard) fetch() error {
	for i := 0; c.ahead && i < len(c.states); i++ {
		s := &c.states[i]
		if s.frozen {
			continue
		}
		onHost := append([][]float32{s.values}, s.moments...)
		for k, v := range append([]*op.Value{s.current}, c.moments[i]...) {
			if err := v.Backend().Download(hostmem.As[byte](onHost[k]), v.Data()); err != nil {
				return err
			}
		}
	}
	c.ahead = false
	return nil
}

func (c *onCard) lesson(r *pass) (l backend.Lesson) {
	for i, s := range c.states {
		if g := r.ofWeights[s.weight]; g != nil {
			p := backend.Parameter{Values: s.current.Data(), Gradient: g.Data(), Decays: s.decays()}
			for _, moment := range c.moments[i] {
				p.Moments = append(p.Moments, moment.Data())
			}
			l.Parameters = append(l.Parameters, p)
		}
	}
	r.eachLive(func(n *norm.Live, rows int, mean, variance *weight) {
		l.Batches = append(l.Batches, backend.BatchStatistics{
			Measured: n.Measured.Data(), Mean: mean.current.Data(), Variance: variance.current.Data(), Rows: rows,
		})
	})
	return l
}

func (c *onCard) norm(r *pass) (float64, error) { return c.card.GradientNorm(c.lesson(r)) }

func (c *onCard) update(r *pass, rule backend.Rule) error {
	if err := c.card.Learn(c.lesson(r), rule); err != nil {
		return err
	}
	c.ahead = true
	for _, s := range c.states {
		if !s.frozen {
			s.current = s.current.Rewritten()
		}
	}
	return nil
}
