package jobspec

import "slices"

// homes says where the fields belong that people put a level too high or too low, or into the wrong operator.
var homes = []struct {
	fields []string
	place  string
}{
	{[]string{"input", "inputs", "parallelism", "max-parallelism", "slot-sharing-group"}, "in a vertex, beside its id"},
	{[]string{"on-error"}, "directly inside an operator other than a sink"},
	{[]string{"key-by"}, "directly inside a window, aggregate, dedupe, lookup or process"},
	{[]string{"where"}, "inside a transform"},
	{[]string{"having"}, `in a transform after this vertex, as its "where"`},
	{[]string{"columns"}, "directly inside a source, lookup or process"},
	{[]string{"time-zone"}, "directly inside a source or lookup"},
	{[]string{"event-time", "rate"}, "directly inside a source"},
	{[]string{"max-delay", "idle-timeout", "max-jump"}, "inside a source's event-time"},
	{[]string{"delivery"}, "directly inside a sink"},
	{[]string{"path"}, `inside "file"`},
	{[]string{"watch"}, `inside a source's "file"`},
	{dialectFields, `inside a source's "file", or a lookup`},
	{[]string{"offset", "max-by", "top"}, "directly inside a window"},
	{[]string{"trigger", "evictor", "purge"}, `directly inside a window's "global"`},
	{[]string{"limit", "order-by", "rank-as"}, `inside a window's "top"`},
}

// homeOf returns where a field belongs, or "".
func homeOf(field string) string {
	for _, home := range homes {
		if slices.Contains(home.fields, field) {
			return home.place
		}
	}
	return ""
}
