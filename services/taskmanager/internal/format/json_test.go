package format_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

func TestJSONIsRead(t *testing.T) {
	const two, nested = "a BIGINT, b STRING", "id STRING shop id, first BIGINT items 0 n, third BIGINT items 2 n"
	for name, c := range map[string]struct{ columns, input, want string }{
		"any order, extra members": {two, `{"z":{"a":[9,"}"]}, "b" : "x" , "a" : 1 }`, `{"a":1,"b":"x"}`},
		"absent and null":          {two, "{\"a\":1,\"b\":\"x\"}\n{}\n{\"a\":null}", `{"a":1,"b":"x"} {"a":null,"b":null} {"a":null,"b":null}`},
		"BOM, CRLF, blank lines":   {"a BIGINT", "\ufeff{\"a\":1}\r\n\r\n \n {\"a\":2}", `{"a":1} {"a":2}`},
		"every digit":              {"a BIGINT, d DECIMAL(18,2)", `{"a":9223372036854775807,"d":9007199254740993.01}`, `{"a":9223372036854775807,"d":9007199254740993.01}`},
		"escapes":                  {two, `{"\u0061":1,"b":"\"\\\/\u00e9\ud83d\ude97\u0000"}`, `{"a":1,"b":"\"\\/é🚗\u0000"}`},
		"anything as STRING":       {"b STRING", "{\"b\":1.50}\n{\"b\":true}\n{\"b\":{\"c\": [1]}}", `{"b":"1.50"} {"b":"true"} {"b":"{\"c\": [1]}"}`},
		"bare values":              {"ok BOOLEAN, ts TIMESTAMP", `{"ok":false,"ts":1000}`, `{"ok":false,"ts":"1970-01-01T00:00:01Z"}`},
		"paths":                    {nested, `{"items":[{"n":1}, 0, {"n":3}],"shop":{"id":"s"}}`, `{"id":"s","first":1,"third":3}`},
		"paths that end early": {nested, "{\"shop\":{\"id\":\"s\"}}\n{\"shop\":null,\"items\":[null]}",
			`{"id":"s","first":null,"third":null} {"id":null,"first":null,"third":null}`},
		"a value and its part":    {"all STRING p, x BIGINT p 1", `{"p":[1, 2]}`, `{"all":"[1, 2]","x":2}`},
		"the last repeat wins":    {"a BIGINT, x BIGINT p x", `{"a":1,"p":{"x":1},"a":2,"p":{}}`, `{"a":2,"x":null}`},
		"names keep their case":   {two, "{\"A\":1}\n{\"a\":2}", `{"a":null,"b":null} {"a":2,"b":null}`},
		"objects on one line":     {"a BIGINT", `{"a":1}{"a":2} {"a":3}`, `{"a":1} {"a":2} {"a":3}`},
		"brackets in strings":     {two, `[{"b":"]}\"\\","a":1},{"a":2,"z":[{"a":[]},"{"]}]`, `{"a":1,"b":"]}\"\\"} {"a":2,"b":null}`},
		"arrays that were joined": {"a BIGINT", "[{\"a\":1},]\n\ufeff[]\n[{\"a\":2}]\n", `{"a":1} {"a":2}`},
		"empty array":             {two, " [ ]", ""},
		"empty file":              {two, "", ""},
	} {
		t.Run(name, func(t *testing.T) { wantRows(t, source(jobspec.JSON, c.columns), c.input, c.want) })
	}
}

func TestBadJSONIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"trailing garbage":     {`{"ts":1} x`, "more text follows the object"},
		"trailing comma":       {`{"ts":1},`, "more text follows the object"},
		"trailing NUL":         {"{\"ts\":1}\x00", "more text follows the object"},
		"cut off in a string":  {`{"ts":1,"z":"ab`, "cut off"},
		"cut off in a number":  {`{"ts":12`, "cut off"},
		"cut off after a name": {`{"ts":`, "cut off"},
		"cut off at a brace":   {`{"ts":1,"p":{}`, "cut off"},
		"single quotes":        {`{'ts':1}`, "is not valid JSON"},
		"bad unused member":    {`{"ts":1,"z":[1,]}`, "is not valid JSON"},
		"too deep":             {`{"z":` + strings.Repeat("[", 20000) + "}", "is not valid JSON"},
		"invalid UTF-8":        {"{\"ts\":1,\"z\":\"caf\xe9\"}", `cannot read "\xe9\"}": it is not valid UTF-8; set encoding`},
		"array":                {`[{"ts":1}]`, "is not a JSON object"},
		"NaN":                  {`{"ts":1,"n": NaN}`, `member "n" is NaN; write null`},
		"absent event time":    {`{"n":1}`, `column "ts" is missing or NULL, but it is the event time`},
		"null event time":      {`{"ts":null}`, `column "ts" is missing or NULL`},
		"object for a number":  {`{"ts":1,"n":{}}`, `column "n": cannot read "{}" as BIGINT: choose a value inside it`},
		"boolean for a number": {`{"ts":1,"n":true}`, `column "n": cannot read "true" as BIGINT`},
		"empty for a number":   {`{"ts":1,"n":""}`, `column "n": cannot read "" as BIGINT`},
		"number for bytes":     {`{"ts":1,"raw":1234}`, `column "raw": cannot read "1234" as BYTES`},
		"path into a number":   {`{"ts":1,"p":5}`, `column "x" reads $.p.q, but $.p is "5" and not an object`},
		"index into an object": {`{"ts":1,"p":{"q":{}}}`, `column "x" reads $.p.q[0], but $.p.q is "{}" and not an array`},
		"endless line":         {`{"z":"` + strings.Repeat("x", 16<<20) + `"}`, "longer than the limit of 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := source(jobspec.JSON, "n BIGINT, x BIGINT p q 0, raw BYTES, ts TIMESTAMP")
			wantRefusal(t, spec, "{\"ts\":1}\n"+c.line+"\n", "in.txt, line 2: ", c.want)
		})
	}
}
