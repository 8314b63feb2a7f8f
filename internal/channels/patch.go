package channels

// Patch is all that the coarser heights need to know of the points in one square. Those heights reach far, and
// with patches a tile need not hold all the points out there.
type Patch struct {
	// Corner is the x and y of its first cell.
	Corner [2]int64
	lowest [3]float64
	floor  float64
}

func (r *Relief) patchLevel() int { return r.finest + 2 }

// PatchSide returns the cells along one side of a patch.
func (r *Relief) PatchSide() int64 { return 1 << r.patchLevel() }

// PatchRim returns how many cells beyond a square a point can change its floor.
func (r *Relief) PatchRim() int64 { return 1 << r.finest }

// Near is [Relief.Reach] for the heights that patches do not serve.
func (r *Relief) Near() int64 { return r.reachBelow(r.patchLevel()) }

// Patches sums up some rows, for a relief that reaches further than it is near. A patch is right if the rows
// have all of its points, and those of its rim. It calls take before it allocates.
func (r *Relief) Patches(rows Rows, take func(bytes int64) error) (patches []Patch, _ error) {
	g, err := r.newGround(rows, nil, 1, take)
	if err != nil {
		return nil, err
	}
	var visit func(n int, i int32, x, y int64)
	visit = func(n int, i int32, x, y int64) {
		l := &g.levels[n]
		if n == r.patchLevel() {
			p := Patch{Corner: [2]int64{x << n, y << n}, lowest: l.squares[i].lowest}
			if l.floors != nil {
				p.floor = l.floors[i]
			}
			patches = append(patches, p)
			return
		}
		for k, child := range l.squares[i].children {
			if child != 0 {
				visit(n-1, child, 2*x+int64(k/2), 2*y+int64(k%2))
			}
		}
	}
	for i := range g.roots {
		t := &g.roots[i]
		visit(r.coarsest, t.spans[r.coarsest].lo, t.place[0], t.place[1])
	}
	return patches, nil
}
