package jobspec

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	// csvFields are those of dialectFields that JSON has no use for.
	csvFields     = []string{"delimiter", "header", "null-values"}
	dialectFields = slices.Concat([]string{"encoding", "decimal-mark"}, csvFields)
)

func decodeSource(v value) Source {
	kinds := []string{"file", "jetstream", "kafka", "generator", "custom"}
	o := v.object(append(kinds, "columns", "time-zone", "event-time", "rate", "on-error")...)
	source := Source{
		File:      ifPresent(o.optional("file"), decodeFileInput),
		JetStream: ifPresent(o.optional("jetstream"), decodeJetStreamInput),
		Kafka:     ifPresent(o.optional("kafka"), decodeKafkaInput),
		Generator: ifPresent(o.optional("generator"), decodeGenerator),
		Custom:    ifPresent(o.optional("custom"), decodeCustom),
		EventTime: ifPresent(o.optional("event-time"), decodeEventTime),
		Rate:      decode(o.optional("rate"), number(0, math.Inf(1))),
	}
	const zoneIsForText = "only files and messages have timestamps to read in a time zone; remove this field"
	switch o.exactlyOne("kind of source", kinds...) {
	case "file", "jetstream", "kafka":
		source.Columns = o.required("columns").clause()
		source.TimeZone = decode(o.optional("time-zone"), parseText)
	case "custom":
		source.Columns = o.required("columns").clause()
		o.refuse("time-zone", zoneIsForText)
	case "generator":
		o.refuse("columns", `a generator has columns of its own, which a sequence computes with "select"; remove this field`)
		o.refuse("time-zone", zoneIsForText)
	}
	return source
}

func decodeFileInput(v value) FileInput {
	o := v.object(slices.Concat([]string{"path", "format", "watch"}, dialectFields)...)
	file := fileOf(o)
	return FileInput{File: file, Dialect: dialectOf(o, file.Format), Watch: decode(o.optional("watch"), durationFrom(minWatch))}
}

func decodeFile(v value) File { return fileOf(v.object("path", "format")) }

func fileOf(o object) File {
	return File{Path: decode(o.required("path"), parsePath), Format: decode(o.required("format"), parseFormat)}
}

func dialectOf(o object, format Format) Dialect {
	dialect := Dialect{
		Encoding:    decode(o.optional("encoding"), choice(Encodings...)),
		DecimalMark: decode(o.optional("decimal-mark"), choice(".", ",")),
	}
	if format == JSON {
		for _, field := range csvFields {
			o.refuse(field, "is for CSV alone, and the format is json; remove this field")
		}
		return dialect
	}
	dialect.Delimiter, _ = decodeExact(o.optional("delimiter"), parseDelimiter)
	if header := o.optional("header"); header.present() {
		dialect.Headless = !decode(header, parseBoolean)
	}
	for _, item := range o.optional("null-values").oneOrMore() {
		text, _ := item.scalar()
		dialect.NullValues = append(dialect.NullValues, text)
	}
	return dialect
}

func parseDelimiter(text string) (string, error) {
	switch {
	case strings.EqualFold(text, "tab"), text == `\t`:
		return "\t", nil
	case len(text) != 1 || text[0] >= utf8.RuneSelf:
		return "", fmt.Errorf(`%.40q is not one ASCII character; write one such as ";" or "|", or the word tab`, text)
	case strings.ContainsAny(text, "\"\r\n"):
		return "", fmt.Errorf(`%q has another meaning in CSV; write a character such as ";" or "|", or the word tab`, text)
	}
	return text, nil
}

func decodeGenerator(v value) Generator {
	o := v.object("cars", "sequence")
	o.exactlyOne("kind of generator", "cars", "sequence")
	return Generator{Cars: ifPresent(o.optional("cars"), decodeCars), Sequence: ifPresent(o.optional("sequence"), decodeSequence)}
}

func decodeCars(v value) Cars {
	o := v.object("count", "seed", "readings")
	return Cars{
		Count:    cmp.Or(decode(o.optional("count"), integer(1, maxCars)), defaultCars),
		Seed:     decode(o.optional("seed"), integer[int64](math.MinInt64, math.MaxInt64)),
		Readings: decode(o.optional("readings"), integer[int64](0, math.MaxInt64)),
	}
}

func decodeSequence(v value) Sequence {
	o := v.object("count", "splits", "select")
	return Sequence{
		Count:  decode(o.optional("count"), integer[int64](0, math.MaxInt64)),
		Splits: cmp.Or(decode(o.optional("splits"), integer(1, maxSplits)), defaultSplits),
		Select: o.optional("select").clause(),
	}
}

func decodeCustom(v value) Function { return functionOf(v.object("function", "options")) }

func functionOf(o object) Function {
	function := Function{Name: decode(o.required("function"), parseName)}
	options := o.optional("options")
	for _, e := range options.entries() {
		if firstNonText(e.key) != nowhere {
			options.doc.report(e.at, options.path, notText)
		}
		if function.Options == nil {
			function.Options = map[string]string{}
		}
		function.Options[e.key], _ = options.child(e.key, e.value).scalar()
	}
	return function
}

func decodeEventTime(v value) EventTime {
	o := v.object("column", "max-delay", "idle-timeout", "max-jump")
	return EventTime{
		Column:      decode(o.required("column"), parseText),
		MaxDelay:    decode(o.optional("max-delay"), ParseDuration),
		IdleTimeout: decode(o.optional("idle-timeout"), durationFrom(time.Millisecond)),
		MaxJump:     decode(o.optional("max-jump"), parseMaxJump),
	}
}

func parseMaxJump(text string) (time.Duration, error) {
	if strings.EqualFold(text, "none") {
		return AnyJump, nil
	}
	jump, err := durationFrom(time.Millisecond)(text)
	if err != nil {
		return 0, fmt.Errorf("%w; for no limit write none", err)
	}
	return jump, nil
}

func decodeSink(v value) Sink {
	kinds := []string{"file", "jetstream", "kafka", "postgres", "print", "discard", "custom"}
	o := v.object(append(kinds, "delivery")...)
	delivery, chosen := tryDecode(o.optional("delivery"), parseDelivery)
	switch kind := o.exactlyOne("kind of sink", kinds...); {
	case chosen && kind == "custom":
		o.refuse("delivery", "the Go code decides how a custom sink delivers; remove this field, or hand it over under options")
	case chosen && kind == "print" && delivery == ExactlyOnce:
		o.refuse("delivery", "what is printed cannot be taken back, so print is always at-least-once; remove this field")
	}
	return Sink{
		Delivery:  delivery,
		JetStream: ifPresent(o.optional("jetstream"), decodeJetStreamOutput),
		Kafka:     ifPresent(o.optional("kafka"), decodeKafkaOutput),
		Postgres:  ifPresent(o.optional("postgres"), decodePostgresOutput),
		File:      ifPresent(o.optional("file"), decodeFile),
		Print:     ifPresent(o.optional("print"), decodeEmpty),
		Discard:   ifPresent(o.optional("discard"), decodeEmpty),
		Custom:    ifPresent(o.optional("custom"), decodeCustom),
	}
}

func decodeEmpty(v value) struct{} {
	v.object()
	return struct{}{}
}
