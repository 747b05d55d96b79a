package driver

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// ReadOptions sets the fields of a struct, or adds to a map of strings.
func (s *Setup) ReadOptions(target any) error {
	s.optionsRead = true
	if all, ok := target.(*map[string]string); ok && all != nil {
		if *all == nil {
			*all = map[string]string{}
		}
		maps.Copy(*all, s.Options)
		return nil
	}
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("the options are read into a %T; use a pointer to a struct or to a map[string]string", target)
	}
	fields := gotype.Exported(pointer.Elem().Type())
	labels, givenAs := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		labels[i] = field.Label
	}
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		places := gotype.Match(name, labels)
		switch {
		case len(fields) == 0:
			return fmt.Errorf("it takes no options; remove %q", name)
		case len(places) != 1:
			return fmt.Errorf("it has no option %q; its options are %s", name,
				strings.ToLower(wordStart.ReplaceAllString(strings.Join(labels, ", "), "$1-$2")))
		case givenAs[places[0]] != "":
			return fmt.Errorf("options %q and %q are the same one; remove either", givenAs[places[0]], name)
		}
		givenAs[places[0]] = name
		if err := setOption(pointer.Elem().FieldByIndex(fields[places[0]].Index), s.Options[name]); err != nil {
			return fmt.Errorf("option %q is %.100q: %w", name, s.Options[name], err)
		}
	}
	return nil
}

func setOption(v reflect.Value, text string) error {
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		d, err := parseDuration(text)
		*target = d
		return wanted(err, "a duration, such as 500ms, 10s, 5m, 3h or 7d")
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return wanted(err, "true or false")
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return wanted(err, "a whole number that fits "+v.Kind().String())
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return wanted(err, "a whole number that fits "+v.Kind().String())
	case v.CanFloat():
		n, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(n)
		return wanted(err, "a number")
	}
	return fmt.Errorf("no option can have type %s; use a string, bool, number, time.Duration or encoding.TextUnmarshaler", v.Type())
}

func wanted(err error, what string) error {
	if err != nil {
		return errors.New("write " + what)
	}
	return nil
}

func parseDuration(text string) (time.Duration, error) {
	days, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	n, err := strconv.ParseInt(days, 10, 17) // Any more would overflow.
	return time.Duration(n) * 24 * time.Hour, err
}
