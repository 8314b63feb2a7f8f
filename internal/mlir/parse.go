package mlir

import (
	"strings"
)

type parser struct {
	scanner
	module *Module
	values map[string]*value
}

// Parse reads and verifies a module. Its errors are of type *fault.TextError.
func Parse(source string) (*Module, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	p := parser{scanner{source: source}, &Module{source: source}, map[string]*value{}}
	m := p.module
	m.at = p.here()
	p.expect("module", "attributes")
	m.attributes = p.dictionary()
	// Another version may have another grammar, so this goes before any syntax error.
	if err := m.verifyVersion(); err != nil {
		return nil, err
	}
	p.expect("{")
	p.function()
	if p.sees("func.func") {
		p.failAt(p.here(), invalid("a module has exactly one function"))
	}
	if p.expect("}"); p.rest() != "" {
		p.expected("the end of the file")
	}
	if p.err != nil {
		return nil, p.err
	}
	if err := m.verifyHeader(); err != nil {
		return nil, err
	}
	return m, nil
}

func (p *parser) function() {
	m := p.module
	p.expect("func.func")
	at := p.here()
	if name := p.name("@", "the function's name"); name != "forward" {
		p.failAt(at, invalid("the function must be named @forward, not @%s", name))
	}
	p.enclosed("(", ")", func() {
		v := p.newValue(nil)
		p.expect(":")
		v.typ = p.valueType()
		m.arguments = append(m.arguments, p.define(v))
	})
	at = p.here()
	if p.accept("->") {
		m.results = p.resultTypes()
	}
	if len(m.results) == 0 {
		p.failAt(at, invalid("the function has no results"))
	}
	for p.expect("{"); p.sees("%"); {
		p.operation()
	}
	at = p.here()
	if !p.accept("return") && !p.accept("func.return") {
		p.expected("an operation or a return")
	}
	m.returned = p.operands()
	p.expect(":")
	p.checkTypes(at, m.returned, p.types())
	p.checkTypes(at, m.returned, m.results)
	if p.sees("^") {
		p.failAt(p.here(), invalid("the function has more than one block"))
	}
	p.expect("}")
}

func (p *parser) newValue(maker *operation) *value {
	at := p.here()
	return &value{name: p.name("%", "a value such as %x"), at: at, maker: maker}
}

func (p *parser) define(v *value) *value {
	if p.values[v.name] != nil {
		p.failAt(v.at, invalid("%%%s is defined twice", v.name))
	}
	p.values[v.name] = v
	return v
}

func (p *parser) operands() (operands []*value) {
	p.list(func() {
		use := p.newValue(nil)
		if v := p.values[use.name]; v != nil {
			operands = append(operands, v)
		} else {
			p.failAt(use.at, invalid("%%%s is used before it is defined", use.name))
		}
	})
	return operands
}

func (p *parser) operation() {
	o := &operation{}
	p.list(func() { o.results = append(o.results, p.newValue(o)) })
	p.expect("=")
	o.at = p.here()
	name := p.word("an operation's name")
	if o.name = strings.TrimPrefix(name, "lattice."); o.name == name || dialect[o.name] == nil {
		p.failAt(o.at, invalid("%.60s is not an operation of the lattice dialect", name))
	}
	if o.name == "weight" {
		o.symbol = p.name("@", "a symbol such as @w")
	} else {
		o.operands = p.operands()
	}
	if p.sees("{") {
		o.attributes = p.dictionary()
	}
	p.expect(":")
	at := p.here()
	if o.name != "weight" {
		p.checkTypes(at, o.operands, p.resultTypes())
		p.expect("->")
	}
	types := p.resultTypes()
	if len(types) != len(o.results) {
		p.failAt(at, invalid("there are %d results, but %d result types", len(o.results), len(types)))
	}
	if p.err != nil {
		return
	}
	for i, v := range o.results {
		p.define(v).typ = types[i]
	}
	for _, v := range o.operands {
		v.users = append(v.users, o)
	}
	if at, err := o.verify(); err != nil {
		p.failAt(at, invalid("lattice.%s: %v", o.name, err))
	}
	p.module.body = append(p.module.body, o)
}

func (p *parser) checkTypes(at position, values []*value, written []valueType) {
	if len(values) != len(written) {
		p.failAt(at, invalid("there are %d values, but %d types", len(values), len(written)))
		return
	}
	for i, v := range values {
		if !v.typ.equal(written[i]) {
			p.failAt(at, invalid("%%%s is %v, not %v", v.name, v.typ, written[i]))
		}
	}
}

func (p *parser) types() (types []valueType) {
	p.list(func() { types = append(types, p.valueType()) })
	return types
}

// resultTypes reads one type, or any number in brackets.
func (p *parser) resultTypes() (types []valueType) {
	if !p.sees("(") {
		return []valueType{p.valueType()}
	}
	p.enclosed("(", ")", func() { types = append(types, p.valueType()) })
	return types
}
