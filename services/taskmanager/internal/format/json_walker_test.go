package format_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const longName = "a_name_of_more_than_two_words"

// walkedSources read the members that messyRecord writes.
func walkedSources() []*plan.Records {
	var specs []*plan.Records
	for _, columns := range []string{
		everyColumn,
		"n BIGINT, ts TIMESTAMP at",
		"s STRING, " + longName + "1 BIGINT, wide DECIMAL(30,4) amount, small DECIMAL(2,2) x",
		"a STRING n, b BIGINT n, c STRING x, d STRING ok, e DOUBLE amount",
		"a BIGINT o n, b STRING o s, c STRING o, d BIGINT p 1 n, e STRING p 0, f TIMESTAMP o o at",
		"a BIGINT o n, b BIGINT o 0",
		"a BIGINT 0",
	} {
		specs = append(specs, source(jobspec.JSON, columns))
	}
	for _, unit := range []string{"", "epoch-seconds", "epoch-micros", "yyyy-MM-dd HH:mm:ss"} {
		spec := source(jobspec.JSON, "line BIGINT, at TIMESTAMP, file STRING, x DOUBLE")
		spec.Columns[0].Metadata, spec.Columns[1].Format, spec.Columns[2].Metadata = true, unit, true
		spec.Zone, spec.Dialect.DecimalMark = time.FixedZone("", 3600), ","
		specs = append(specs, spec)
	}
	return specs
}

var (
	sampleNumbers = strings.Fields(`0 -0 7 -12 1234567 12345678 123456789 1234567890123456 999999999999999999 9223372036854775807
		-9223372036854775808 9223372036854775808 1.0 0.5 -0.0 0.05 19.99 19.995 1234567890.12 12345678901.2 0.30000000000000004
		9007199254740991 9007199254740993 0.000000000000000001 1e3 1E+12 1.5e-3 1e999 "12" "1,5"`)
	sampleStrings = []string{`""`, `"a"`, `"1234567"`, `"more than eight bytes, }]"`, `"é€😀 and more"`, `"a\"b\\"`, `"\u00e9\ud83d\ude00\n\/"`,
		`"\ud83d"`, `"é\t"`, "\"\x7f\"", `" 1 "`, `"AP8="`}
	sampleTimes = []string{`"2026-01-01 00:00:00.123"`, `"2026-01-01T23:59:59Z"`, `"2024-02-29T12:00:00.123456Z"`, `"2026-02-29T12:00:00"`,
		`"2016-12-31T23:59:60Z"`, `"0000-01-01 00:00:00"`, `"9999-12-31T23:59:59.999Z"`, `"2026/01/01 00:00:00.5"`, `"2026-01-01T00:00:00+01:00"`,
		`"2026-01-01 23:00:00.25-05:30"`, `"2026-01-01"`, "3", "1767225600000", "1767225600", "1767225600000000", "19000100", "19000101", "253402300799", "253402300800", "-1"}
	sampleValues = map[string][]string{
		"ok": {"true", "false", `"t"`, "1"}, "n": sampleNumbers[:11], "x": sampleNumbers, "amount": sampleNumbers, "s": sampleStrings,
		"raw": {`"AP8="`, `""`}, "at": sampleTimes, longName + "1": sampleNumbers[:9], longName + "2": sampleStrings, `\u006e`: {"5"}, "é": {"[]", "{}"},
		"": {strings.Repeat("[", 70) + strings.Repeat("]", 70), `[1, {"a\n": [true, null]}, -0.5e+1]`}, strings.Repeat("long", 30): {"1"},
	}
	sampleNames = []string{"ok", "n", "x", "amount", "s", "raw", "at", longName + "1", longName + "2", "o", "p", `\u006e`, "é", "", strings.Repeat("long", 30)}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// messyRecord writes an object that is mostly valid, and mostly has the members that it is given, in their order.
func messyRecord(r *rand.Rand, names []string, space string, depth int) string {
	var members []string
	for _, name := range names {
		if r.IntN(20) == 0 {
			name = pick(r, sampleNames)
		}
		var value string
		switch n := r.IntN(40); {
		case n == 0:
			continue
		case n == 1, depth == 2 && sampleValues[name] == nil:
			value = "null"
		case n == 2:
			value = pick(r, pick(r, [][]string{sampleNumbers, sampleStrings, sampleTimes, sampleValues[""]}))
		case name == "o":
			value = messyRecord(r, []string{"n", "s", "at", "o"}, space, depth+1)
		case name == "p" && n < 8:
			value = "[" + space + "]"
		case name == "p":
			value = "[" + space + pick(r, sampleStrings) + "," + space + messyRecord(r, []string{"n"}, space, depth+1) + space + "]"
		default:
			value = pick(r, sampleValues[name])
		}
		if r.IntN(40) == 0 {
			value = " " + value + "\t"
		}
		members = append(members, `"`+name+`":`+space+value)
	}
	return "{" + strings.Join(members, ","+space) + "}"
}

func mutate(r *rand.Rand, text string) string {
	at := r.IntN(len(text))
	const stray = "\"\\{}[],:.-+eE019 \t\r\n\x00\x1f\x1a\x80\xc3\xffntuZT/"
	return text[:at] + pick(r, []string{"", string([]byte{stray[r.IntN(len(stray))]})}) + text[at+r.IntN(2):]
}

func messyLines(r *rand.Rand, count int) string {
	names := slices.Clone(sampleNames[:11])
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names, space, lineEnd := names[r.IntN(len(names)):], pick(r, []string{"", " "}), pick(r, []string{"\n", "\n", "\r\n"})
	var lines strings.Builder
	for range count {
		line := messyRecord(r, names, space, 0) + lineEnd
		switch r.IntN(30) {
		case 0, 1, 2, 3, 4:
			line = mutate(r, line)
		case 5:
			line = strings.TrimSpace(line) + pick(r, []string{"", " \n", "\r", "\r\r\n", "\n\n", ",\n", "\n "})
		}
		lines.WriteString(line)
	}
	return lines.String()
}

func logRejects(log *[]string) connector.Reject {
	return func(bad connector.BadRow) error {
		*log = append(*log, fmt.Sprintf("%s: %q: %v", bad.Position, bad.Raw, bad.Err))
		return nil
	}
}

func valuesOf(rows *batch.Batch) string {
	var values []byte
	for i := range rows.Columns {
		for row := range rows.Columns[i].Len() {
			values = rows.Columns[i].EncodeValue(values, row)
		}
	}
	return string(values) + string(format.NewEncoder(jobspec.CSV, nil).AppendRows(nil, rows)) // The text tells -0.0 from 0.0.
}

// readLog lists all that can be seen of reading an input, first as a file and then as a message for each line.
func readLog(spec *plan.Records, input string, limit int, general bool) (log []string) {
	rows := batch.New(schemaOf(spec))
	r, err := format.NewReader("in.txt", strings.NewReader(input), spec, format.Position{})
	if err == nil && general {
		r.Generalize()
	}
	for ; err == nil; rows.Reset() {
		err = r.Read(rows, limit, logRejects(&log))
		log = append(log, fmt.Sprint(r.Position(), err), valuesOf(rows))
	}
	if spec.Columns[0].Metadata {
		return log
	}
	d, _ := format.NewMessageDecoder(spec, 1<<20, func(*format.Message) string { return "message" })
	if general {
		d.Generalize()
	}
	for line := range strings.Lines(input) {
		for _, data := range []string{line, strings.ReplaceAll(line, ", ", ",\r\n")} {
			_ = d.Decode(rows, &format.Message{Data: []byte(data)}, logRejects(&log))
		}
	}
	return append(log, valuesOf(rows))
}

func wantWalkerChangesNothing(t *testing.T, spec *plan.Records, input string, limit int) {
	t.Helper()
	got, want := readLog(spec, input, limit, false), readLog(spec, input, limit, true)
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("reading %.3000q as %s:\n got %.500q\nwant %.500q", input, schemaOf(spec), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

func TestTheWalkerChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 20 {
		lines := 30
		if round == 0 {
			lines = 500 // Several buffers.
		}
		for _, spec := range walkedSources() {
			wantWalkerChangesNothing(t, spec, messyLines(r, lines), pick(r, []int{1, 7, 1000}))
		}
	}
}

func TestTheWalkerChangesNothingWhenNamesNeverRepeat(t *testing.T) {
	var input strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&input, `{"k%d":1,%*s"n":%[1]d,"s":"a"}`+"\n", i, i%80, "")
	}
	wantWalkerChangesNothing(t, source(jobspec.JSON, "n BIGINT, s STRING"), input.String(), 100)
}

func FuzzWalker(f *testing.F) {
	r, specs := rand.New(rand.NewPCG(3, 4)), walkedSources()
	for i := range specs {
		f.Add(messyLines(r, 2), uint8(i))
	}
	f.Fuzz(func(t *testing.T, input string, spec uint8) {
		wantWalkerChangesNothing(t, specs[int(spec)%len(specs)], "{}\n"+input+input, 3)
	})
}

func TestOrdinaryRecordsNeedNoGeneralDecoder(t *testing.T) {
	spec := source(jobspec.JSON, everyColumn+", q BIGINT p 0 q, deep STRING o s")
	lines := everyTypeInput(jobspec.JSON, 1) + `{"n": 1, "s": "é", "o": {"s": "x", "t": [1, 2]}, "at": 1767225600000}` + "\r\n" +
		`{ "s" : null , "n" : -5, "caf\u00e9": 1e3 } ` + "\n{}\n" + `{"o":null,"at":"2026-01-01 00:00:00.123","x":1e-9}` + "\n"
	r, rows := open(t, spec, strings.NewReader(strings.Repeat(lines, 1000)))
	if err := r.Read(rows, 1, connector.FailOnBadRow); err != nil || !r.GeneralDecoderRan() {
		t.Fatalf("the first record, which shows the layout, gave %v", err)
	}
	if err := r.Read(rows, 4999, connector.FailOnBadRow); err != nil || rows.Len() != 5000 || r.GeneralDecoderRan() {
		t.Errorf("the walker did not take all of %d rows (%v)", rows.Len(), err)
	}
	d, _ := format.NewMessageDecoder(spec, 1<<20, func(*format.Message) string { return "message" })
	for line := range strings.Lines(lines) {
		for _, data := range []string{line, pretty(line)} {
			if err := d.Decode(rows, &format.Message{Data: []byte(data)}, connector.FailOnBadRow); err != nil || d.GeneralDecoderRan() {
				t.Errorf("the walker did not take %s (%v)", data, err)
			}
		}
	}
}

func TestTheShortcutsForTimesChangeNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, unit := range []string{"", "epoch-seconds", "epoch-millis", "epoch-nanos", "yyyyMMdd"} {
		for _, zone := range []*time.Location{nil, time.FixedZone("", -5*3600)} {
			parse := format.ParseTimeBothWays(unit, zone)
			for range 5000 {
				text := strings.Trim(pick(r, sampleTimes), `"`)
				for i := r.IntN(3); i > 0 && text != ""; i-- {
					text = mutate(r, text)
				}
				if quick, general := parse([]byte(text)); quick != general {
					t.Fatalf("%q with FORMAT %q: got %s, want %s", text, unit, quick, general)
				}
			}
		}
	}
}
