package jobspec

import "slices"

// Each of these mappings may hold on-error, which decodeVertex reads.

func decodeTransform(v value) Transform {
	o := v.object("where", "select", "on-error")
	where, selected := o.optional("where"), o.optional("select")
	if o.sound && !where.present() && !selected.present() {
		o.fail(`does nothing; add "where", "select" or both`)
	}
	return Transform{Where: where.condition(), Select: selected.clause()}
}

func decodeAggregate(v value) Aggregate {
	o := v.object("key-by", "over", "ttl", "select", "on-error")
	if o.optional("over").present() {
		o.refuse("ttl", `with "over", records are forgotten as they leave its span; remove this field`)
	}
	return Aggregate{
		KeyBy:  o.optional("key-by").clause(),
		Over:   decode(o.optional("over"), parseSpan),
		TTL:    decode(o.optional("ttl"), parseSpan),
		Select: o.required("select").clause(),
	}
}

func decodeDedupe(v value) Dedupe {
	o := v.object("key-by", "ttl", "on-error")
	return Dedupe{KeyBy: o.required("key-by").clause(), TTL: decode(o.optional("ttl"), parseSpan)}
}

func decodeJoin(v value) Join {
	o := v.object("type", "condition", "within", "select", "on-error")
	join := Join{
		Left:      decode(o.optional("type"), keyword("inner", "left")) == "left",
		Condition: o.required("condition").condition(),
		Select:    o.required("select").clause(),
	}
	within := o.required("within").object("from", "to")
	from, fromOK := tryDecode(within.required("from"), parseShift)
	to, toOK := tryDecode(within.required("to"), parseShift)
	if fromOK && toOK && from > to {
		within.fail("from (%v) exceeds to (%v), so nothing can match; they bound the right record's time minus the left one's", from, to)
	}
	join.From, join.To = from, to
	return join
}

func decodeLookup(v value) Lookup {
	o := v.object(slices.Concat([]string{"artifact", "format", "columns", "key-by", "on-missing", "on-error", "time-zone"}, dialectFields)...)
	format := decode(o.required("format"), parseFormat)
	return Lookup{
		Artifact:  Artifact{Name: decode(o.required("artifact"), parseText)},
		Format:    format,
		Dialect:   dialectOf(o, format),
		TimeZone:  decode(o.optional("time-zone"), parseText),
		Columns:   o.required("columns").clause(),
		KeyBy:     o.required("key-by").clause(),
		OnMissing: decode(o.optional("on-missing"), parseOnMissing),
	}
}

func decodeProcess(v value) Process {
	o := v.object("function", "options", "key-by", "columns", "on-error")
	return Process{Function: functionOf(o), KeyBy: o.optional("key-by").clause(), Columns: o.required("columns").clause()}
}
