package backend

// Foreseer is a Core that makes many sets of cells more cheaply together than one by one.
type Foreseer interface {
	// Foresee says which cells Outputs, Join, Filter and Flatten are about to be asked for. It changes no result.
	Foresee(in Cells, forecast []Derivation) error
}

// Derivation is the cells that a rule makes of one earlier set, or of the union of two.
// Set 0 is the input, and set i is that of derivation i-1.
type Derivation struct {
	CellRule
	From []int
}

// CellRule leads from a cell to those that Geometry relates it to, forwards or transposed, and keeps the ones in a box.
type CellRule struct {
	Geometry
	Transposed bool
	Within     Box
	Flat       [3]bool // the axes that are then set to 0
}

// Rule returns that of Outputs.
func (r Reach) Rule() CellRule {
	rule := CellRule{Geometry: r.Geometry, Transposed: r.Transposed}
	for axis := range r.Lo {
		rule.Within = rule.Within.Along(axis, int(r.Lo[axis]), int(r.Hi[axis])+1)
	}
	return rule
}

// Keeping returns the rule of Filter with no mask. For the box Everywhere, that is also the rule of a union.
func Keeping(box Box) CellRule { return CellRule{Geometry: Point(), Within: box} }

// Flattening returns the rule of Flatten.
func Flattening(axis, stride int) CellRule {
	rule := Keeping(Everywhere())
	for other := range rule.Size {
		if other != axis {
			rule.Size[other], rule.Stride[other] = stride, stride
		}
	}
	rule.Flat[axis] = true
	return rule
}

// Reaches returns a box around the cells that those in a box lead to, before any axis is set to 0.
func (r CellRule) Reaches(from Box) Box {
	all, follow := Everywhere(), r.OutputsOf
	if r.Transposed {
		follow = r.InputsOf
	}
	for axis := range from.Lo {
		lo, hi := follow(axis, int64(from.Lo[axis]), int64(from.Hi[axis]-1))
		from = from.Along(axis, max(int(lo), r.Within.Lo[axis], all.Lo[axis]), min(int(hi)+1, r.Within.Hi[axis], all.Hi[axis]))
	}
	return from
}
