package jobspec

import "math"

func decodeWindow(v value) Window {
	o := v.object("key-by", "tumble", "hop", "session", "global", "select", "max-by", "top", "offset", "time", "on-error")
	switch o.exactlyOne("kind of window", "tumble", "hop", "session", "global") {
	case "global":
		o.refuse("time", "a global window fires by its trigger, and follows no clock; remove this field")
		fallthrough
	case "session":
		o.refuse("offset", "only tumble and hop windows have boundaries to shift; remove this field")
	}
	o.exactlyOne("kind of result", "select", "max-by", "top")
	return Window{
		KeyBy:          o.optional("key-by").clause(),
		Tumble:         decode(o.optional("tumble"), parseSpan),
		Hop:            ifPresent(o.optional("hop"), decodeHop),
		Session:        decode(o.optional("session"), parseSpan),
		Global:         ifPresent(o.optional("global"), decodeGlobalWindow),
		Offset:         decode(o.optional("offset"), parseShift),
		ProcessingTime: decode(o.optional("time"), keyword("event", "processing")) == "processing",
		Select:         o.optional("select").clause(),
		MaxBy:          decode(o.optional("max-by"), parseText),
		Top:            ifPresent(o.optional("top"), decodeTop),
	}
}

func decodeHop(v value) Hop {
	o := v.object("size", "slide")
	hop := Hop{Size: decode(o.required("size"), parseSpan), Slide: decode(o.required("slide"), parseSpan)}
	if hop.Slide > 0 && hop.overlap() > maxOverlap {
		v.fail("each record would be in %d windows, and the limit is %d; lengthen the slide or shorten the size", hop.overlap(), maxOverlap)
	}
	return hop
}

// overlap is the most windows that hold one record.
func (h Hop) overlap() int64 { return int64((h.Size + h.Slide - 1) / h.Slide) }

func decodeGlobalWindow(v value) GlobalWindow {
	o := v.object("trigger", "evictor", "purge")
	return GlobalWindow{
		Trigger: decodeTrigger(o.required("trigger")),
		Evictor: ifPresent(o.optional("evictor"), decodeEvictor),
		Purge:   decode(o.optional("purge"), parseBoolean),
	}
}

func decodeTrigger(v value) Trigger {
	o := v.object("count", "delta")
	o.exactlyOne("kind of trigger", "count", "delta")
	return Trigger{
		Count: decode(o.optional("count"), integer[int64](1, math.MaxInt64)),
		Delta: ifPresent(o.optional("delta"), decodeDeltaTrigger),
	}
}

func decodeDeltaTrigger(v value) DeltaTrigger {
	o := v.object("of", "threshold")
	return DeltaTrigger{
		Of:        decode(o.required("of"), parseText),
		Threshold: decode(o.required("threshold"), number(0, math.Inf(1))),
	}
}

func decodeEvictor(v value) Evictor {
	o := v.object("time", "count")
	o.exactlyOne("kind of evictor", "time", "count")
	return Evictor{Time: decode(o.optional("time"), parseSpan), Count: decode(o.optional("count"), integer(1, maxKept))}
}

func decodeTop(v value) Top {
	o := v.object("limit", "order-by", "rank-as")
	return Top{
		Limit:   decode(o.required("limit"), integer(1, maxTop)),
		OrderBy: o.required("order-by").clause(),
		RankAs:  decode(o.optional("rank-as"), parseText),
	}
}
