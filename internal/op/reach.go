package op

import "errors"

// Span is the cells from Lo to Hi on one axis, both included.
type Span struct{ Lo, Hi int64 }

// Hull returns the least span that holds both.
func (s Span) Hull(other Span) Span { return Span{min(s.Lo, other.Lo), max(s.Hi, other.Hi)} }

// Reach asks a [Local].
func Reach(o Op, in []*Value, axis int, result Span) (Span, error) {
	if local, ok := o.(Local); ok {
		return local.Reach(axis, result)
	}
	if IsRowWise(o, in) {
		return result, nil
	}
	return result, errors.New("it is not tied to the cells nearby")
}

// SameCell is embedded in an operator that makes each cell from the same cell of its operands.
type SameCell struct{}

// Reach implements Local.
func (SameCell) Reach(_ int, result Span) (Span, error) { return result, nil }
