package expr

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

func TestMistakesInACall(t *testing.T) {
	check := func(clause string) (*Expr, error) { return checkOne(clause, sampleScope) }
	for marked, want := range map[string]string{
		"REGEXP(s, §'a(?=b)')":                          "without lookaround",
		"DATE_FORMAT(ts, §'YYYY-MM-dd')":                "write yyyy",
		"TO_TIMESTAMP(s, §'HH:mm')":                     "no year",
		"TO_TIMESTAMP(§i)":                              "TO_TIMESTAMP_LTZ(i, 3)",
		"TO_TIMESTAMP_LTZ(i, §6)":                       "0 for seconds or 3 for milliseconds",
		"§UNIX_TIMESTAMP()":                             "no function reads the clock",
		"UNIX_TIMESTAMP(§ts)":                           "EXTRACT(EPOCH FROM ts)",
		"CONVERT_TZ(s, 'UTC', §'Berlin')":               "Europe/Berlin",
		"EXTRACT(§HUOR FROM ts)":                        "HOUR",
		"TIMESTAMPADD(§DAYS, 1, ts)":                    "DAY",
		"§FLOOR(ts)":                                    "FLOOR(ts TO HOUR)",
		"SHA2(s, §128)":                                 "224, 256, 384 or 512",
		"CONCAT(s, §i)":                                 "convert it with CAST",
		"JSON_VALUE(s, §'a.b')":                         "must start with $",
		"JSON_VALUE(s, §'$..b')":                        "its steps are",
		"JSON_VALUE(s, '$' §TRUE ON ERROR)":             "NULL, ERROR, DEFAULT",
		"§JSON_VALUE(s, '$' RETURNING TIMESTAMP)":       "CAST its result",
		"§JSON_EXISTS(s, '$' WITH ARRAY WRAPPER)":       "takes no WRAPPER",
		"§JSON_QUERY(s, '$' RETURNING DOUBLE)":          "other than STRING",
		"§REPEAT('x', 2000000) || s":                    "over 1 MiB longer",
		"JSON_QUERY(s, '$' §DEFAULT '[]' ON EMPTY)":     "EMPTY ARRAY",
		"JSON_EXISTS(s, '$' §EMPTY OBJECT ON ERROR)":    "FALSE, TRUE",
		"FROM_UNIXTIME(i, §'%Y-%m-%d')":                 "strftime",
		"TO_TIMESTAMP_LTZ(s, 'yyyy', §'Local') IS NULL": "differs between machines",
	} {
		expectError(t, check, marked, want)
	}
}

func TestWhatAFunctionMakesIsBounded(t *testing.T) {
	const tooLong = "!over 1 MiB longer"
	checkExamples(t, []example{
		{"CHAR_LENGTH(REPEAT(s, i))", "s='ab'; i=524289", "1048578"},
		{"REPEAT(s, i)", "s='ab'; i=524290", tooLong},
		{"REPEAT(s, i)", "s='ab'; i=9223372036854775807", tooLong},
		{"REPEAT(s, i)", "s=''; i=9223372036854775807", "''"},
		{"CHAR_LENGTH(LPAD(s, i, '0'))", "s='a'; i=1048577", "1048577"},
		{"LPAD(s, i, 'é')", "s='a'; i=1048577", tooLong},
		{"RPAD(s, i, 'é')", "s='a'; i=9223372036854775807", tooLong},
		{"REPLACE(s, 'a', s)", "s=REPEAT('a', 2000)", tooLong},
		{"REGEXP_REPLACE(s, '', s)", "s=REPEAT('a', 2000)", tooLong},
		{"CHAR_LENGTH(JSON_QUERY(s, '$'))", "s=REPEAT('[', 1000) || REPEAT(']', 1000)", "2000"},
		{"s IS JSON", "s=REPEAT('[', 1001) || REPEAT(']', 1001)", "FALSE"},
		{"s IS JSON", `s='["\"' || REPEAT('[', 1001) || '"]'`, "TRUE"},
	})
}

func TestResultsThatFlinkHasNoAnswerFor(t *testing.T) {
	checkExamples(t, []example{
		{"JSON_VALUE(s, '$.a' RETURNING DECIMAL(4,2))", `s='{"a": 1.005}'`, "1.01"},
		{"JSON_VALUE(s, '$.a' RETURNING DECIMAL(4,2))", `s='{"a": 100}'`, "!overflow"},
		{"JSON_VALUE(s, '$.a' RETURNING BIGINT)", `s='{"a": 9007199254740993}'`, "9007199254740993"},
		{"JSON_VALUE(s, '$.a' RETURNING BIGINT)", `s='{"a": "1"}'`, "!add NULL ON ERROR"},
		{"JSON_VALUE(s, 'lax $.a' RETURNING BIGINT DEFAULT i ON EMPTY DEFAULT j ON ERROR)", `s='{}'; i=4`, "4"},
		{"JSON_VALUE(s, 'lax $.a' RETURNING BIGINT DEFAULT i ON EMPTY DEFAULT j ON ERROR)", `s='{"a": 1.5}'; i=4`, "NULL"},
		{`JSON_VALUE('{"\u0061": 7}', s)`, "s='$.a'", "'7'"},
		{"TO_TIMESTAMP_LTZ(1, i)", "i=0", "TIMESTAMP '1970-01-01 00:00:01.000'"},
		{"TO_TIMESTAMP_LTZ(1, i)", "i=1", "!the precision must be"},
		{"ROUND(f, i)", "f=1.7E308; i=-308", "!overflow"},
		{"SUBSTRING(s, i, j)", "s='abc'; i=2; j=9223372036854775807", "'bc'"},
		{"RIGHT(s, i)", "s='abc'; i=-9223372036854775808", "''"},
		{"TIMESTAMPDIFF(MILLISECOND, ts, TIMESTAMPADD(MILLISECOND, i, ts))", "ts='2001-02-03'; i=-5", "-5"},
	})
}

// Each function is given every kind of argument in every position, and then boundary values.
func TestNoCallPanics(t *testing.T) {
	rows := rowsOf(sampleSchema, "",
		"i=9223372036854775807; f='NaN'; w=-9999999999999999999999999999.5; s='$[*]'; ts='9999-12-31'",
		"i=-9223372036854775808; f=-1E308; w=0; s='é'; ts='0000-01-01'",
		"i=2; f=0; w=0.5; s=''; ts=TIMESTAMPADD(SECOND, -9223372036854775, DATE '1970-01-01')")
	arguments := []string{"NULL", "i", "f", "w", "s", "ts"}
	lists, longest := []string{""}, []string{""}
	for range 3 {
		var longer []string
		for _, list := range longest {
			for _, argument := range arguments {
				longer = append(longer, strings.TrimPrefix(list+", "+argument, ", "))
			}
		}
		lists, longest = append(lists, longer...), longer
	}
	for name := range functions {
		forms := []string{"%s(%s)"}
		if strings.HasPrefix(name, "TIMESTAMP") {
			forms = []string{"%s(YEAR, %s)", "%s(WEEK, %s)"}
		} else if name == "FLOOR" || name == "CEIL" {
			forms = append(forms, "%s(%s TO QUARTER)", "%s(%s TO WEEK)")
		}
		for _, form := range forms {
			for _, list := range lists {
				if e, err := checkOne(fmt.Sprintf(form, name, list), sampleScope); err == nil {
					checkRowsAreIndependent(t, e, rows)
				}
			}
		}
	}
}

func TestRoundingADoubleAgreesWithItsDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := fmt.Sprintf("%de%d", rapid.Int64Range(0, 1e15).Draw(t, "digits"), rapid.IntRange(-20, 5).Draw(t, "exponent"))
		x := must(strconv.ParseFloat(text, 64))
		for places := -3; places < 24; places++ {
			for rounding, bias := range map[decimal.Rounding]*big.Rat{decimal.HalfUp: big.NewRat(1, 2), decimal.Down: {}} {
				factor, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", places))
				exact, _ := new(big.Rat).SetString(text)
				exact.Add(exact.Mul(exact, factor), bias)
				want, _ := exact.Quo(new(big.Rat).SetInt(new(big.Int).Quo(exact.Num(), exact.Denom())), factor).Float64()
				if got := roundDouble(-x, places, rounding); got != -want {
					t.Fatalf("-%s to %d places with rounding %d: got %v, want %v", text, places, rounding, got, -want)
				}
			}
		}
	})
}

func TestAWholePowerIsRoundedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, n := float64(rapid.IntRange(500, 2000).Draw(t, "x"))/1000, rapid.IntRange(-600, 600).Draw(t, "n")
		exact := big.NewFloat(1).SetPrec(500)
		for range n {
			exact.Mul(exact, big.NewFloat(x))
		}
		for range -n {
			exact.Quo(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); power(x, float64(n)) != want {
			t.Fatalf("got %v, want %v; math.Pow gives %v", power(x, float64(n)), want, math.Pow(x, float64(n)))
		}
	})
}

func drawJSON(t *rapid.T, depth int) string {
	kind := rapid.IntRange(0, 2).Draw(t, "kind")
	if depth == 0 || kind == 0 {
		return rapid.SampledFrom([]string{"1", " -2.5 ", "null", "true", `""`, `"a\"\u00e9\n]"`, `"\ud83d\ude00"`, `"\ud800x"`, `"\udc00\ud800"`}).Draw(t, "scalar")
	}
	children := make([]string, rapid.IntRange(0, 3).Draw(t, "children"))
	for i := range children {
		if children[i] = drawJSON(t, depth-1); kind == 2 {
			children[i] = rapid.SampledFrom([]string{`"b":`, `"a" : `, `"\u0061":`, `"\t":`, `"\ud800":`}).Draw(t, "name") + children[i]
		}
	}
	return []string{1: "[", 2: " {"}[kind] + strings.Join(children, ",\n") + []string{1: " ]", 2: "}"}[kind]
}

func TestCanonicalJSONAgreesWithTheStandardLibrary(t *testing.T) {
	var reader jsonReader
	rapid.Check(t, func(t *rapid.T) {
		document := []byte(drawJSON(t, 4))
		var value any
		if err := json.Unmarshal(document, &value); err != nil {
			t.Fatal(err)
		}
		if got, want := reader.appendCanonical(nil, reader.open(document)), must(json.Marshal(value)); string(got) != string(want) {
			t.Fatalf("%s: got %s, want %s", document, got, want)
		}
	})
}

// Go's regexp package allocates the places of a match, so the functions that need those are not here.
func TestFunctionsDoNotAllocatePerRow(t *testing.T) {
	rows := rowsOf(sampleSchema, `i=2; f=2.5; d=-1.25; s='{"a": {"c": [1, "É"], "b": 2.5}, "text": "more than thirty-two bytes"}'; ts='2001-02-03'`)
	for clause := range strings.SplitSeq(`UPPER(s); LOWER(s); INITCAP(s); CHAR_LENGTH(s); TRIM(s); SUBSTRING(s, -i); RIGHT(s, i); LPAD(s, 99, s);
		REPLACE(s, 'a', ''); TRANSLATE(s, 'a', 'É'); CONCAT_WS(s, s, s); POSITION('b' IN s); SPLIT_INDEX(s, '', i); MD5(s); SHA2(s, 512);
		FROM_BASE64(TO_BASE64(s)); UNHEX(HEX(s)); URL_DECODE(URL_ENCODE(s)); ROUND(f); ROUND(d, 1); POWER(f, i); GREATEST(d, i);
		WEEK(ts); CEIL(ts TO MONTH); TIMESTAMPDIFF(YEAR, ts, ts); DATE_FORMAT(ts, IF(i > 0, 'yyyy', 'MM')); TO_TIMESTAMP(s, 'yyyy');
		CONVERT_TZ(FROM_UNIXTIME(i), 'Europe/Berlin', '+02:00'); TO_TIMESTAMP_LTZ(i, 3); s IS JSON; JSON_QUERY(s, '$.a.*');
		JSON_VALUE(s, '$.a.c[1]'); JSON_VALUE(s, '$.a.b' RETURNING DOUBLE)`, ";") {
		program := Compile(mustCheck(t, clause))
		if n := testing.AllocsPerRun(5, func() { program.Eval(rows, 0) }); n > 0 {
			t.Errorf("%s allocates %v times", clause, n)
		}
	}
}

func BenchmarkEpochMillis(b *testing.B) {
	rows := batch.New(sampleSchema[:1])
	for i := range 1024 {
		rows.Columns[0].AppendInt(int64(i))
	}
	program := Compile(mustCheck(b, "TO_TIMESTAMP_LTZ(i, 3)"))
	for b.Loop() {
		program.Eval(rows, 0)
	}
}
