package tree

import "reflect"

// Rule tells [Replace] what to do with the pointers of one type.
type Rule struct {
	typ   reflect.Type
	apply func(old any) (any, error)
}

// For returns the rule that puts the result of replace in the place of each *T that is not nil.
func For[T any](replace func(*T) (*T, error)) Rule {
	apply := func(old any) (any, error) { return replace(old.(*T)) }
	return Rule{reflect.TypeFor[*T](), apply}
}

// Replace returns a copy of root with the rules applied, and leaves root as it was. It follows every field,
// even those that [Parts] leaves out. What leads to nothing that has a rule is shared with the copy, and what
// root holds twice is replaced once, so sharing and cycles survive.
func Replace[T any](root T, rules ...Rule) (T, error) {
	r := replacer{rules: map[reflect.Type]Rule{}, copies: map[identity]reflect.Value{}}
	for _, rule := range rules {
		r.rules[rule.typ] = rule
	}
	if err := r.replace(reflect.ValueOf(&root).Elem()); err != nil {
		var zero T
		return zero, err
	}
	return root, nil
}

type replacer struct {
	rules  map[reflect.Type]Rule
	copies map[identity]reflect.Value
}

// replace overwrites v, which is no part of the original, with its copy.
func (r *replacer) replace(v reflect.Value) error {
	id := identify(v)
	if done, ok := r.copies[id]; ok {
		v.Set(done)
		return nil
	}
	if !r.leadsToRule(v, map[identity]bool{}) {
		return nil
	}
	if rule, ok := r.rules[v.Type()]; ok {
		fresh, err := rule.apply(v.Interface())
		if err != nil {
			return err
		}
		v.Set(reflect.ValueOf(fresh))
		r.copies[id] = v
		return nil
	}
	inside := detach(v)
	if id.refers() {
		r.copies[id] = v // before its children, which may lead back to it
	}
	for c := range inside {
		if err := r.replace(c.value); err != nil {
			return err
		}
		c.store(v)
	}
	return nil
}

func (r *replacer) leadsToRule(v reflect.Value, seen map[identity]bool) bool {
	if _, ok := r.rules[v.Type()]; ok {
		return !v.IsNil()
	}
	if id := identify(v); id.refers() {
		if seen[id] {
			return false
		}
		seen[id] = true
	}
	for c := range children(v) {
		if r.leadsToRule(c.value, seen) {
			return true
		}
	}
	return false
}
