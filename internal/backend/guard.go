package backend

import "sync"

// Guard keeps memory in place while calls are using it, though its owner frees it meanwhile.
//
// Both sides keep to an order. The owner first marks the thing as freed, and then asks WhenIdle to
// give the memory back. A user first calls Hold, and then looks for that mark. So a user either
// sees the mark and reports an error, or has the memory until it calls Release.
//
// The zero value is ready. Holds can nest, and no method waits for a holder.
type Guard struct {
	mu      sync.Mutex
	holders int
	waiting []func()
}

// Hold puts off what is given to WhenIdle.
func (g *Guard) Hold() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holders++
}

// Release ends a Hold. The last one runs what has been put off.
func (g *Guard) Release() {
	var due []func()
	g.mu.Lock()
	g.holders--
	if g.holders == 0 {
		due, g.waiting = g.waiting, nil
	}
	g.mu.Unlock()
	for _, f := range due {
		f()
	}
}

// WhenIdle calls f now if there is no holder, and otherwise leaves it to the last Release.
func (g *Guard) WhenIdle(f func()) {
	g.mu.Lock()
	idle := g.holders == 0
	if !idle {
		g.waiting = append(g.waiting, f)
	}
	g.mu.Unlock()
	if idle {
		f()
	}
}
