package restgateway

import "time"

// epochMillis returns -1 for what has not happened.
func epochMillis(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return t.UnixMilli()
}

// millisBetween returns -1 for what has not begun. Its times come from several
// machines' clocks, so an end before the start counts as no time.
func millisBetween(start, end time.Time) int64 {
	if start.IsZero() {
		return -1
	}
	return max(0, end.UnixMilli()-start.UnixMilli())
}

// optional returns nil for the zero value, which leaves the field out of the response.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// valueOf returns the zero value for a field that a request left out or set to null.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// convert never returns nil, which would be sent as null.
func convert[From, To any](items []From, each func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
