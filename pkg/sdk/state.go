package sdk

import (
	"iter"
	"math"

	"github.com/neap-stream/neap/pkg/sdk/internal/codec"
	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
)

// Key is the key of the current row or timer.
type Key[K any] struct {
	state *driver.State
	key   K
}

// NewKey declares the key's type: that of a row's field, or else a struct with a field for each part of key-by, in order.
func NewKey[K any](s *Setup) *Key[K] {
	k := &Key[K]{}
	k.state = s.setup.DeclareKey(&k.key)
	return k
}

// Get returns the key.
func (k *Key[K]) Get() K {
	k.state.MustBeInCall()
	return k.key
}

// Value is one value for each key. Like a [List] and a [Map], it is declared in a process function's constructor,
// is used in its calls, and is checkpointed and rescaled under its name. What is read from it is a copy.
//
// T is a bool, number, string, [time.Time] or [Decimal]; a type with MarshalBinary or MarshalText and its inverse;
// or a struct, pointer, slice, array or map of such types. A struct's fields are stored by name, and must be exported.
type Value[T any] struct {
	named driver.Named
	codec stateCodec[T]
}

// NewValue declares a value.
func NewValue[T any](s *Setup, name string) *Value[T] {
	named := s.setup.DeclareState(name)
	return &Value[T]{named: named, codec: newStateCodec(s, name, named, codec.New[T])}
}

// Get returns the zero value and false if none is set.
func (v *Value[T]) Get() (T, bool) { return v.codec.decodeIfFound(v.named.Get()) }

// Set replaces the value.
func (v *Value[T]) Set(value T) { v.named.Set(v.codec.encode(value)) }

// Clear removes the value, and frees its memory.
func (v *Value[T]) Clear() { v.named.Clear() }

// List is a list for each key. Adding or dropping an element costs the same however long it is.
type List[T any] struct {
	list  driver.List
	codec stateCodec[T]
}

// NewList declares a list. T is as for [Value].
func NewList[T any](s *Setup, name string) *List[T] {
	named := s.setup.DeclareState(name)
	return &List[T]{list: driver.List{Named: named}, codec: newStateCodec(s, name, named, codec.New[T])}
}

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.list.Len() }

// Append adds an element at the end.
func (l *List[T]) Append(value T) { l.list.Append(l.codec.encode(value)) }

// All goes through the elements, oldest first. The loop may change the list, and does not see what it adds.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		l.list.All(func(data []byte) bool { return yield(l.codec.decode(data)) })
	}
}

// DropFirst removes the n oldest elements, or all if there are fewer.
func (l *List[T]) DropFirst(n int) { l.list.Drop(n) }

// Clear removes every element.
func (l *List[T]) Clear() { l.list.Drop(math.MaxInt) }

// Map is a map for each key. Reading or changing a pair costs the same however many there are.
type Map[K comparable, V any] struct {
	pairs  *driver.Map
	keys   stateCodec[K]
	values stateCodec[V]
}

// NewMap declares a map. V is as for [Value], and so is K, but without floats and pointers.
func NewMap[K comparable, V any](s *Setup, name string) *Map[K, V] {
	named := s.setup.DeclareState(name)
	m := &Map[K, V]{keys: newStateCodec(s, name, named, codec.NewKey[K]), values: newStateCodec(s, name, named, codec.New[V])}
	zero, _ := m.keys.codec.Encode(*new(K)) // A type that refuses its zero value still has one shape.
	m.pairs = driver.NewMap(named, zero)
	return m
}

// Len returns the number of pairs.
func (m *Map[K, V]) Len() int { return m.pairs.Len() }

// Get returns the zero value and false if the key is absent.
func (m *Map[K, V]) Get(key K) (V, bool) {
	return m.values.decodeIfFound(m.pairs.Get(m.keys.encode(key)))
}

// Set adds or replaces a pair.
func (m *Map[K, V]) Set(key K, value V) { m.pairs.Set(m.keys.encode(key), m.values.encode(value)) }

// Delete removes a pair, if it is there.
func (m *Map[K, V]) Delete(key K) { m.pairs.Delete(m.keys.encode(key)) }

// All sorts the keys and goes through the pairs: in rising order for integers, strings and times, and in
// some fixed order for other keys. The loop may change the map, and does not see keys that it adds.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		m.pairs.All(func(key, value []byte) bool { return yield(m.keys.decode(key), m.values.decode(value)) })
	}
}

// Clear removes every pair.
func (m *Map[K, V]) Clear() { m.pairs.Clear() }

// stateCodec turns a codec's errors into the end of the call.
type stateCodec[T any] struct {
	codec  *codec.Codec[T]
	named  driver.Named
	verify bool
}

func newStateCodec[T any](s *Setup, name string, named driver.Named, build func() (*codec.Codec[T], error)) stateCodec[T] {
	c, err := build()
	if err != nil {
		driver.Faultf("state %q: %w", name, err)
	}
	return stateCodec[T]{codec: c, named: named, verify: s.setup.VerifiesState}
}

func (c *stateCodec[T]) encode(value T) []byte {
	data, err := c.codec.Encode(value)
	if err == nil && c.verify {
		err = driver.Judge(c.codec.Verify(value, data), true)
	}
	if err != nil {
		c.named.Unstorable(err)
	}
	return data
}

func (c *stateCodec[T]) decode(data []byte) T {
	value, err := c.codec.Decode(data)
	if err != nil {
		c.named.Unreadable(err)
	}
	return value
}

func (c *stateCodec[T]) decodeIfFound(data []byte, found bool) (value T, _ bool) {
	if found {
		value = c.decode(data)
	}
	return value, found
}
