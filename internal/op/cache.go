package op

import "sync"

// Freer is what a cache holds.
type Freer interface{ Free() }

// derivedCells is a *Support, or what embeds one.
type derivedCells interface {
	Freed() bool
	joinFamily(of *Support)
}

// cache holds what has been derived from a value or a support, which never change.
type cache struct {
	mu      sync.Mutex
	entries map[any]*entry
}

type entry struct {
	mu    sync.Mutex
	value Freer
}

func (c *cache) entry(key any) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[any]*entry{}
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry{}
	}
	return c.entries[key]
}

func (e *entry) usable() bool {
	if support, ok := e.value.(derivedCells); ok {
		return !support.Freed()
	}
	return e.value != nil
}

// cached returns what key names, and builds it the first time, or if it has been
// freed since. Errors are not kept.
func cached[T Freer](c *cache, key any, build func() (T, error)) (T, error) {
	e := c.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.usable() {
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

// Cached builds another form of a value once, and keeps it until the value is freed. key must be of a
// type of its own, and hold all else that the result depends on.
func Cached[T Freer](v *Value, key any, build func() (T, error)) (T, error) {
	return cached(&v.derived, key, build)
}

// Derive is Cached for what depends on two supports, such as the kernel map between them. They may be
// the same one.
//
// The one that was made later keeps the result. So if a long-lived tensor meets the cells of frame
// after frame, each entry goes with its frame, and none pile up.
func Derive[T Freer, What comparable](from, to *Support, what What, build func() (T, error)) (T, error) {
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
		if support, ok := any(result).(derivedCells); ok {
			support.joinFamily(keeper)
		}
		return result, err
	})
}
