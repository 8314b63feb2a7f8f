package op

import "github.com/golattice/go-lattice/internal/backend"

// Holds keeps the features, cells and devices of values in place, though another goroutine frees or
// closes them. Whatever hands a caller's value to a back end starts with
//
//	defer op.Hold(x, y).Release()
//
// and checks the values after that, with Require or one of its kin: see backend.Guard.
// Infer, Run, Pull, Compute and Download do so themselves.
type Holds []*backend.Guard

// Hold holds the values that are not nil.
func Hold(values ...*Value) Holds {
	const guardsOfValue = 3
	return make(Holds, 0, guardsOfValue*len(values)).And(values...)
}

// And holds more values.
func (h Holds) And(values ...*Value) Holds {
	for _, v := range values {
		t, data := v.Type(), v.Data()
		if t.Device.Backend() != nil {
			h = h.with(t.Device.guard)
		}
		if t.Support != nil {
			h = h.with(t.Support.family())
		}
		if data.Present() {
			h = h.with(data.Buffer.Guard())
		}
	}
	return h
}

// Hold keeps the back end open. d may be nil. Call Check after it.
func (d *Device) Hold() Holds {
	if d.Backend() == nil {
		return nil
	}
	return Holds{}.with(d.guard)
}

func (h Holds) with(g *backend.Guard) Holds {
	g.Hold()
	return append(h, g)
}

// Release lets go, and so gives back whatever was freed meanwhile and has no other holder.
func (h Holds) Release() {
	for _, g := range h {
		g.Release()
	}
}
