package expr

// These bound the distinct values of one argument that a Program keeps compiled.
const (
	maxPrepared      = 256
	maxPreparedBytes = 16 << 20
)

// sized is a compiled value that may be far larger than its text.
type sized interface{ size() int }

// prepared is a STRING argument that is compiled before use: a pattern, a zone or a path. A constant is compiled
// at submission. Any other is compiled as it comes and remembered, so each Program needs its own copy of this struct.
type prepared[T any] struct {
	arg      int
	compile  func(string) (T, error)
	constant T
	known    map[string]T
	// knownBytes is about what known takes.
	knownBytes int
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
	if p.known == nil || len(p.known) == maxPrepared || p.knownBytes > maxPreparedBytes {
		p.known, p.knownBytes = map[string]T{}, 0
	}
	p.known[text], p.knownBytes = value, p.knownBytes+len(text)
	if large, ok := any(value).(sized); ok {
		p.knownBytes += large.size()
	}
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
