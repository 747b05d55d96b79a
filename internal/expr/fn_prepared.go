package expr

// maxPrepared bounds how many distinct values of one argument a Program keeps compiled.
const maxPrepared = 256

// prepared is a STRING argument that is compiled before use: a pattern, a zone or a path. A constant is compiled
// at submission. Any other is compiled as it comes and remembered, so each Program needs its own copy of this struct.
type prepared[T any] struct {
	arg      int
	compile  func(string) (T, error)
	constant T
	known    map[string]T
}

// prepare takes an argument that may be absent, in which case the value is the default.
func prepare[T any](c *call, arg int, compile func(string) (T, error), byDefault T) prepared[T] {
	if arg >= len(c.args) {
		return prepared[T]{constant: byDefault}
	}
	text := c.constant(arg)
	if text == nil {
		return prepared[T]{arg: arg, compile: compile}
	}
	value, err := compile(string(text.Bytes(0)))
	if err != nil {
		reject(c.args[arg].offset, "%v", err)
	}
	return prepared[T]{constant: value}
}

func (p *prepared[T]) get(r *row) (value T, err error) {
	if p.compile == nil {
		return p.constant, nil
	}
	value, ok := p.known[string(r.text(p.arg))]
	if ok {
		return value, nil
	}
	text := string(r.text(p.arg))
	if value, err = p.compile(text); err != nil {
		return value, err
	}
	if p.known == nil || len(p.known) == maxPrepared {
		p.known = map[string]T{}
	}
	p.known[text] = value
	return value, nil
}

// rowWith returns the row function of one Program, which hands the compiled argument to compute.
func (p prepared[T]) rowWith(compute func(*row, T) error) rowFunc {
	return func(r *row) error {
		value, err := p.get(r)
		if err != nil {
			return err
		}
		return compute(r, value)
	}
}

// kernel is for a computation that has no state of its own.
func (p prepared[T]) kernel(compute func(*row, T) error) kernel {
	return kernel{newRow: func() rowFunc { return p.rowWith(compute) }}
}
