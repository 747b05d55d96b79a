package format_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

// oneValue returns inputs that hold text as a CSV cell and as a JSON string.
func oneValue(text string) map[jobspec.Format]string {
	return map[jobspec.Format]string{
		jobspec.CSV:  "v\n\"" + text + "\"\n",
		jobspec.JSON: "\n{\"v\":" + strconv.Quote(text) + "}\n",
	}
}

func TestValuesAreReadAndWritten(t *testing.T) {
	for columnType, cases := range map[string]map[string]string{
		"BOOLEAN": {"true": "true", "FALSE": "false", "True": "true", "t": "true", "f": "false", "1": "true", "0": "false"},
		"BIGINT": {
			"0": "0", "-7": "-7", "+7": "7", "\t7\t": "7", "007": "7", "12.0": "12", "1e3": "1000", "1200e-2": "12", "0e999999999999": "0",
			"9007199254740993":         "9007199254740993",
			"9223372036854775807":      "9223372036854775807",
			"-9223372036854775808":     "-9223372036854775808",
			"000000000000000000000001": "1",
		},
		"DOUBLE": {
			"1": "1.0", "-0": "-0.0", "0.1": "0.1", ".5": "0.5", "5.": "5.0", "1e20": "100000000000000000000.0", "1e21": "1e+21",
			"0.000001": "0.000001", "1e-7": "1e-07", "0.30000000000000004": "0.30000000000000004", "5e-324": "5e-324",
			"NaN": `"NaN"`, "Infinity": `"Infinity"`, "-inf": `"-Infinity"`,
		},
		"DECIMAL(5,2)": {
			"1": "1.00", "-0.05": "-0.05", "1.005": "1.01", "-1.005": "-1.01", "1.00499999999999999999999": "1.00",
			"999.994": "999.99", "-0.001": "0.00", ".5": "0.50", "1.5e2": "150.00", "5e-3": "0.01", "5e-4": "0.00",
		},
		"DECIMAL(18,0)":  {"999999999999999999": "999999999999999999", "2.5": "3"},
		"DECIMAL(18,18)": {"-0.999999999999999999": "-0.999999999999999999", "1e-18": "0.000000000000000001"},
		"DECIMAL(38,2)":  {"-" + strings.Repeat("9", 36) + ".994": "-" + strings.Repeat("9", 36) + ".99", "18446744073709551615.995": "18446744073709551616.00"},
		"STRING":         {"": `""`, " a, b ": `" a, b "`, "null": `"null"`, "żółć 🚗": `"żółć 🚗"`, "a\tb\nc": `"a\tb\nc"`},
		"BYTES":          {"": `""`, "AP8=": `"AP8="`},
		"TIMESTAMP": {
			"2001-01-01T00:47:00Z":           `"2001-01-01T00:47:00Z"`,
			"2001-01-01t00:47:00z":           `"2001-01-01T00:47:00Z"`,
			"2001-01-01T00:47:00.5+01:30":    `"2000-12-31T23:17:00.500Z"`,
			"2001-01-01T00:47:00.123999999Z": `"2001-01-01T00:47:00.123Z"`,
			"2001-01-01 00:47":               `"2001-01-01T00:47:00Z"`,
			"2001-01-01 00:47:01.007":        `"2001-01-01T00:47:01.007Z"`,
			"2001-01-01 00:47:01,25":         `"2001-01-01T00:47:01.250Z"`,
			"2001-01-01 00:47:00-05":         `"2001-01-01T05:47:00Z"`,
			"2001-01-01 00:47:00 -0530":      `"2001-01-01T06:17:00Z"`,
			"2001-01-01 00:47:00 UTC":        `"2001-01-01T00:47:00Z"`,
			"2000-02-29":                     `"2000-02-29T00:00:00Z"`,
			"2001/01/02 00:47":               `"2001-01-02T00:47:00Z"`,
			"2001/1/2 3:04":                  `"2001-01-02T03:04:00Z"`,
			"2016-12-31T23:59:60Z":           `"2016-12-31T23:59:59.999Z"`,
			"2017-01-01T05:29:60+05:30":      `"2016-12-31T23:59:59.999Z"`,
			"0000-01-01":                     `"0000-01-01T00:00:00Z"`,
			"9999-12-31 23:59:59.999":        `"9999-12-31T23:59:59.999Z"`,
			"1179705600000":                  `"2007-05-21T00:00:00Z"`,
			"1.1797056E12":                   `"2007-05-21T00:00:00Z"`,
			"-1":                             `"1969-12-31T23:59:59.999Z"`,
		},
	} {
		for text, want := range cases {
			for f, input := range oneValue(text) {
				t.Run(columnType+" "+text+" "+string(f), func(t *testing.T) {
					wantRows(t, source(f, "v "+columnType), input, `{"v":`+want+`}`)
				})
			}
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for _, c := range []struct {
		columnType, remedy string
		texts              []string
	}{
		{"BOOLEAN", "write true or false", []string{"yes", "2", "truth"}},
		{"BIGINT", "not a number", []string{"abc", "-", "1_000", "0x10", "1 2", "1e", ".", "--1", "NaN"}},
		{"BIGINT", "DOUBLE or DECIMAL", []string{"1.5", "1e-1", "1.0000000000000000000001"}},
		{"BIGINT", "64 bits", []string{"9223372036854775808", "-9223372036854775809", "18446744073709551617", "1e19", "1e999999999"}},
		{"DOUBLE", "not a number", []string{"abc", "1_0", "0x1p4", "1.2.3", "-", "."}},
		{"DOUBLE", "too large", []string{"1e999"}},
		{"DECIMAL(5,2)", "raise the precision", []string{"1000", "999.995", "-999.995", "1e30"}},
		{"DECIMAL(5,2)", "not a number", []string{"NaN", "$5"}},
		{"DECIMAL(38,2)", "raise the precision", []string{strings.Repeat("9", 36) + ".995", "1e36", strings.Repeat("7", 50)}},
		{"BIGINT", "a spreadsheet has rounded it", []string{"1.23457E+15", "1,23457E+11"}},
		{"TIMESTAMP", "a spreadsheet has rounded it", []string{"1.17972E+12"}},
		{"TIMESTAMP", "FORMAT 'epoch-seconds' or FORMAT 'epoch-millis'", []string{"1179705600", "980985540", "-315619200"}},
		{"TIMESTAMP", "FORMAT 'yyyyMMdd' or", []string{"20010304"}},
		{"TIMESTAMP", "FORMAT 'yyyyMMddHHmm' or", []string{"200103041259"}},
		{"TIMESTAMP", "FORMAT 'yyyyMMddHHmmss' or", []string{"20010304125900"}},
		{"BYTES", "base64", []string{"a", "AP8", "!!!!"}},
		{"TIMESTAMP", "would be a guess", []string{"01/02/2001", "31/12/2001 10:00", "1.2.2001", "01-02-03", "1/12/2001", "12/1/2001"}},
		{"TIMESTAMP", "no such date", []string{
			"2001-02-29", "2001-13-01", "2001-00-10", "2001-01-00", "2001-04-31", "2001-01-01 24:00", "2001-01-01 00:60", "2001-01-01 00:00:60",
		}},
		{"TIMESTAMP", "offset like", []string{"2001-01-01 10:00 EST", "2001-01-01 10:00 PM", "2001-01-01 10:00+25:00", "2001-01-01 10:00+1"}},
		{"TIMESTAMP", "write it like", []string{"yesterday", "2001-01", "2001-01/01", "2001-01-01T", "2001-01-01 10", "2001-01-01 10:00:00.", "2001-01-011"}},
		{"TIMESTAMP", "epoch milliseconds", []string{"1179705600.5", "1179705600000000", "9223372036854775807", "9999-12-31 23:59-01:00"}},
	} {
		for _, text := range c.texts {
			for f, input := range oneValue(text) {
				t.Run(c.columnType+" "+text+" "+string(f), func(t *testing.T) {
					wantRefusal(t, source(f, "v "+c.columnType), input, `in.txt, line 2: column "v"`, strconv.Quote(text), c.columnType, c.remedy)
				})
			}
		}
	}
}

func TestALongValueIsCutBetweenCharacters(t *testing.T) {
	wantRefusal(t, source(jobspec.CSV, "v BIGINT"), "v\nx"+strings.Repeat("é", 5000), `éé"... as BIGINT`)
}
