package codec

import (
	"bytes"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
)

func encode[T any](t rapid.TB, value T) []byte {
	t.Helper()
	c, err := New[T]()
	if err != nil {
		t.Fatal(err)
	}
	data, err := c.Encode(value)
	if err == nil {
		err = c.Verify(value, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode[T any](data []byte) (T, error) {
	c, _ := New[T]()
	return c.Decode(data)
}

func TestTheStoredFormatDoesNotChange(t *testing.T) {
	type named struct {
		B       bool
		A       string `neap:"a"`
		Skipped int    `neap:"-"`
	}
	for want, got := range map[string][]byte{
		"b\x01":                             encode(t, true),
		"i\x7f\xff\xff\xff\xff\xff\xff\xfe": encode(t, int8(-2)),
		"u\x00\x00\x00\x00\x00\x00\x01\x00": encode(t, uint(256)),
		"f\x3f\xf8\x00\x00\x00\x00\x00\x00": encode(t, 1.5),
		"sé":                                encode(t, "é"),
		"sab":                               encode(t, []byte("ab")),
		"scd":                               encode(t, [2]byte{'c', 'd'}),
		"d-12.5":                            encode(t, exact.New(-1250, 2)),
		"0":                                 encode(t, (*bool)(nil)),
		"*b\x00":                            encode(t, new(false)),
		"[\x02sa\x01s":                      encode(t, []string{"a", ""}),
		"m\x02sk\x02b\x01":                  encode(t, map[string]bool{"k": true}),
		"{\x01B\x02b\x00\x01a\x02sx":        encode(t, named{A: "x", Skipped: 1}),
		"x\x7f\x00\x00\x01":                 encode(t, netip.MustParseAddr("127.0.0.1")),
		"*y-7":                              encode(t, big.NewInt(-7)),

		"t\x80\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02": encode(t, time.Unix(1, 2)),
	} {
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

type (
	Inner struct {
		Ratio float32
		Words []string
	}
	outer struct {
		Inner
		Count  int16
		Size   uint64
		Blob   []byte
		Corner [2]int
		Index  map[int32]*Inner
	}
)

func TestValuesSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Make[outer]().Draw(t, "value")
		value.Blob = bytes.Repeat(value.Blob, 40)
		data := encode(t, value)
		back, err := decode[outer](data)
		if err != nil || back.Count != value.Count || !bytes.Equal(back.Blob, value.Blob) || len(back.Index) != len(value.Index) {
			t.Fatalf("got %+v, %v", back, err)
		}
		// Damaged bytes may be refused or not, but never panic.
		data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "damage")
		_, _ = decode[outer](data)
	})
	type stamped struct {
		time.Time
		Note string
	}
	want := stamped{Time: time.Unix(-5, 6).UTC(), Note: "kept beside the embedded marshaller"}
	if got, err := decode[stamped](encode(t, want)); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	encode(t, []float64{math.NaN(), math.Inf(-1)})
}

func TestAStructMayGainLoseAndReorderFields(t *testing.T) {
	type before struct{ A, Gone, Z int32 }
	type after struct {
		Z       int64
		Added   string
		Renamed int `neap:"A"`
	}
	if got, err := decode[after](encode(t, before{A: 1, Gone: 2, Z: 3})); err != nil || !reflect.DeepEqual(got, after{Z: 3, Renamed: 1}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

type ring struct{ Next *ring }

func TestRefusals(t *testing.T) {
	loop := &ring{}
	loop.Next = loop
	rings, _ := New[*ring]()
	for want, err := range map[string]error{
		"field count of struct":                              errorOf(New[struct{ count int }]()),
		"field Any: interface {} cannot be stored":           errorOf(New[[]struct{ Any any }]()),
		"float64 cannot be in a map's key":                   errorOf(NewKey[struct{ F float64 }]()),
		"contains itself":                                    errorOf(rings.Encode(loop)),
		"it holds a string or bytes, and is read as int":     errorOf(decode[int](encode(t, "12345678"))),
		"does not fit int8":                                  errorOf(decode[int8](encode(t, 300))),
		"it holds 1 elements":                                errorOf(decode[[2]int](encode(t, []int{1}))),
		"field A: it holds a signed integer, and is read as": errorOf(decode[struct{ A float64 }](encode(t, struct{ A int }{}))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %s", err, want)
		}
	}
}
