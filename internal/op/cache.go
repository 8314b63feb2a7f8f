package op

import (
	"sync"

	"github.com/golattice/go-lattice/internal/backend"
)

type freer interface{ Free() }

// derivedCells is a *Support, or what embeds one.
type derivedCells interface {
	isFreed() bool
	joinFamily(of *Support)
}

// cache holds what has been derived from a value or a support, which never change.
type cache struct {
	mu      sync.Mutex
	entries map[any]*entry
}

type entry struct {
	mu    sync.Mutex
	value freer
}

// cached returns what key names, and builds it the first time, or if it has been
// freed since. Errors are not kept.
func cached[T freer](c *cache, key any, build func() (T, error)) (T, error) {
	c.mu.Lock()
	if c.entries == nil {
		c.entries = map[any]*entry{}
	}
	e := c.entries[key]
	if e == nil {
		e = &entry{}
		c.entries[key] = e
	}
	c.mu.Unlock()

	e.mu.Lock()
	defer e.mu.Unlock()
	if cells, ok := e.value.(derivedCells); e.value == nil || ok && cells.isFreed() {
		value, err := build()
		if err != nil {
			return value, err
		}
		e.value = value
	}
	return e.value.(T), nil
}

// free is for when the cache's owner is freed, and has no holder left.
func (c *cache) free() {
	c.mu.Lock()
	entries := c.entries
	c.entries = nil
	c.mu.Unlock()
	for _, e := range entries {
		if e.value != nil {
			e.value.Free()
		}
	}
}

// derive is cached for what depends on two supports, which may be the same one.
// what must be of a type of its own, and hold all else that the result depends on,
// so that an entry is never stale. The younger support keeps the entry, so a
// long-lived tensor does not pile up one for each frame that it meets.
func derive[T freer, What comparable](from, to *Support, what What, build func() (T, error)) (T, error) {
	type key struct {
		from, to *Support
		what     What
	}
	keeper := from
	if to.serial > from.serial {
		keeper = to
	}
	return cached(&keeper.derived, key{from, to, what}, func() (T, error) {
		result, err := build()
		if cells, ok := any(result).(derivedCells); ok {
			cells.joinFamily(keeper)
		}
		return result, err
	})
}

// temporaries collects the scratch values of an operator, and its first error.
// After an error its methods return nil, so steps can be chained and checked once.
type temporaries struct {
	values []*Value
	err    error
}

func (t *temporaries) free() {
	for _, v := range t.values {
		v.Free()
	}
}

func (t *temporaries) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

func (t *temporaries) make(build func() (*Value, error)) (v *Value) {
	t.do(func() (err error) {
		v, err = build()
		return err
	})
	t.values = append(t.values, v)
	return v
}

// compute is Compute for a matrix.
func (t *temporaries) compute(d *Device, dtype backend.DType, rows, cols int, write func(backend.Matrix) error) *Value {
	return t.make(func() (*Value, error) {
		return Compute(Type{Device: d, DType: dtype, Shape: []int{rows, cols}}, write)
	})
}

// as is AsDType.
func (t *temporaries) as(v *Value, dtype backend.DType) *Value {
	if v == nil || v.typ.DType == dtype {
		return v
	}
	return t.make(func() (*Value, error) { return AsDType(v, dtype) })
}

// scaling returns an epilogue for out from vectors of any float dtype, or nil.
func (t *temporaries) scaling(out, scale, shift *Value) backend.Epilogue {
	wide := out.typ.DType.Wide()
	return backend.Epilogue{Scale: t.as(scale, wide).Data(), Shift: t.as(shift, wide).Data()}
}
