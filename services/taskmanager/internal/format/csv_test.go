package format_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

func TestCSVIsRead(t *testing.T) {
	const two, usual = "a BIGINT, b STRING", `{"a":1,"b":"x"} {"a":2,"b":"y"}`
	for name, c := range map[string]struct{ columns, input, want string }{
		"plain":                          {two, "a,b\n1,x\n2,y\n", usual},
		"no last line end":               {two, "a,b\n1,x\n2,y", usual},
		"quote at the very end":          {two, "a,b\n1,x\n2,\"y\"", usual},
		"CRLF":                           {two, "a,b\r\n1,x\r\n2,\"y\"\r\n", usual},
		"BOM before a quote":             {two, "\ufeff\"a\",b\n1,x\n2,y\n", usual},
		"blank lines":                    {two, "\n\r\na,b\n\n1,x\n \n\r\n2,y\n\n", usual},
		"other order, extra columns":     {two, "z,b,,a,z\n0,x,0,1,0\n0,y,\"0,0\",2,0\n", usual},
		"letter case and spaces":         {two, "A, B\n1,x\n2,y\n", usual},
		"exact name wins":                {two, "A,a,b\n9,1,x\n9,2,y\n", usual},
		"FROM":                           {"a BIGINT id, b STRING name", "id,name\n1,x\n2,y\n", usual},
		"one cell read twice":            {"a BIGINT, b STRING a", "a,z\n1,x\n", `{"a":1,"b":"1"}`},
		"quotes":                         {two, "a,b\n\"1\",\"\"\"x\"\", y\"\n", `{"a":1,"b":"\"x\", y"}`},
		"quoted line ends":               {two, "b,a\n\"x\r\n\ny\n\",1\n", `{"a":1,"b":"x\r\n\ny\n"}`},
		"quote within a plain cell":      {two, "a,b\n1,5\" nail\n", `{"a":1,"b":"5\" nail"}`},
		"empty cells":                    {two, "a,b\n1,\n,\"\"\n , x\n", `{"a":1,"b":null} {"a":null,"b":""} {"a":null,"b":" x"}`},
		"blank rows":                     {two, "a,b\n,\n1,x\n\"\",\"\"\n , \n,,,\n2,y\n\x1a", usual},
		"empty strings are no blank row": {"a STRING, b STRING", "a,b\n\"\",\"\"\n", `{"a":"","b":""}`},
		"blank line of one column":       {"b STRING", "b\nx\n\n\"\"\n", `{"b":"x"} {"b":""}`},
		"commas within semicolons":       {two, "a;b;net, gross, tax\n1;x;1,2,3\n2;y;\n", usual},
		"padding":                        {two, "a | b\n1 | x \n2 |  \"y\" \n", usual},
		"a title that names the column":  {"b STRING", "B,\n\na,b\n1,x\n", `{"b":"x"}`},
		"a title with a stray quote":     {two, "\"Report\n5\" nails\na,b\n1,\"x\"\n2,y\n", usual},
		"a header of two lines":          {two, "a,\"z\nz\",b\r1,,x\r2,,y\r", usual},
		"unnamed cells may be missing":   {two, "a,b,,\n1,x\n2,y,,\n", usual},
		"the header again":               {two, "a,b\n1,x\na,b\n\ufeffa,b\r\n2,y\n", usual},
		"a quoted sep line":              {two, "\"sep=:\"\nb:a\nx:1\ny:2\n", usual},
		"empty file":                     {two, "", ""},
		"only a BOM":                     {two, "\ufeff", ""},
		"only a header":                  {two, "a,b", ""},
	} {
		t.Run(name, func(t *testing.T) { wantRows(t, source(jobspec.CSV, c.columns), c.input, c.want) })
	}
}

func TestBadCSVIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ input, want string }{
		"too few cells":        {"speed,ts\n1,1\n2\n", `line 3: the header has 2 cells but this row has 1, in "2"`},
		"too many cells":       {"speed,ts\n1,1,\n", "line 2: the header has 2 cells but this row has 3"},
		"lines within quotes":  {"speed,ts,z\n1,1,\"\n\n\"\n\nx,1,\n", `line 6: column "speed"`},
		"unclosed quote":       {"speed,ts\n1,1\n\"2,2\n3,3\n", "line 3: a quote opens here and is never closed"},
		"text after a quote":   {"speed,ts\n1,\"1\"2\n", `line 2: cell 2 goes on after its closing quote, with "2"`},
		"space before a quote": {"speed,ts\n1, \"1\"\n", "line 2: cell 2 has a space before its opening quote"},
		"no event time":        {"speed,ts\n1,\n", `line 2: column "ts" is missing or NULL, but it is the event time`},
		"misspelt column":      {"sped,ts\n", `line 1: the header has no column "speed", only "sped", "ts"; did you mean "sped"?`},
		"no header":            {"1,2\n", "set header: false"},
		"nearest line":         {"Report\n\nspeed;time\n1;1\n", `line 3: the header has no column "ts", only "speed", "time"`},
		"unknown delimiter":    {"speed:ts\n1:1\n", "set delimiter"},
		"header below a row":   {"1,1\nspeed,ts\n2,2\n", `line 1: "1,1" looks like a row, but the header is below it, on line 2`},
		"broken header":        {"\"speed\"x,ts\n", "line 1: cell 1 goes on after its closing quote"},
		"header in Latin-1":    {"sp\xe9ed,ts\n", "set encoding"},
		"wide header":          {strings.Repeat("x,", 99) + "ts\n", `"x", 70 more;`},
		"endless header":       {strings.Repeat("x,", 70000), "the header has 70001 cells"},
		"repeated column":      {"speed,ts,speed\n", `cells 1 and 3 of the header both match column "speed"`},
		"two near matches":     {"Speed,SPEED,ts\n", "cells 1 and 2 of the header both match"},
		"JSON":                 {`{"speed":1,"ts":1}`, "format: json"},
		"endless line":         {"speed,ts\n" + strings.Repeat("1", 17<<20), "line 2: the record is longer than the limit of 16 MiB"},
		"endless quote":        {"speed,ts\n\"" + strings.Repeat("1234567,1234567\n", 1<<20+1), "line 2: a quote opens here and is never closed"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, source(jobspec.CSV, "speed BIGINT, ts TIMESTAMP"), c.input, "in.txt, ", c.want)
		})
	}
	t.Run("Latin-1", func(t *testing.T) {
		wantRefusal(t, source(jobspec.CSV, "s STRING"), "s\ncaf\xe9\n", `line 2: column "s": cannot read "caf\xe9"`, "convert the file to UTF-8")
	})
}

func TestADialectSettlesWhatAFileDoesNotSay(t *testing.T) {
	const usual = `{"a":1,"b":"é"} {"a":2,"b":null}`
	for name, c := range map[string]struct {
		dialect     jobspec.Dialect
		input, want string
	}{
		"delimiter":              {jobspec.Dialect{Delimiter: ":"}, "a:b\n1:é\n2:\n", usual},
		"a space as delimiter":   {jobspec.Dialect{Delimiter: " "}, "a z b\n1  é\n2  \n", usual},
		"no header":              {jobspec.Dialect{Headless: true}, "\n1;é\n2;\n", usual},
		"no header, no rows":     {jobspec.Dialect{Headless: true}, "\n", ""},
		"no header, a delimiter": {jobspec.Dialect{Headless: true, Delimiter: ";"}, "1;x,y\n", `{"a":1,"b":"x,y"}`},
		"null values":            {jobspec.Dialect{NullValues: []string{"NA", `\N`}}, "a,b\n NA,NAN\n2,\"\\N\"\n", `{"a":null,"b":"NAN"} {"a":2,"b":null}`},
		"windows-1252":           {jobspec.Dialect{Encoding: "windows-1252"}, "a,b\n1,\xe9\x80\n", `{"a":1,"b":"é€"}`},
		"iso-8859-1":             {jobspec.Dialect{Encoding: "iso-8859-1"}, "a,b\n1,\xe9\n2,\n", usual},
		"utf-16be":               {jobspec.Dialect{Encoding: "utf-16be"}, bigEndian("a,b\n1,é\n2,\n"), usual},
		"a BOM outranks it":      {jobspec.Dialect{Encoding: "windows-1252"}, "\ufeffa,b\n1,é\n2,\n", usual},
	} {
		t.Run(name, func(t *testing.T) {
			spec := source(jobspec.CSV, "a BIGINT, b STRING")
			spec.Dialect = c.dialect
			wantRows(t, spec, c.input, c.want)
		})
	}
	spec := source(jobspec.CSV, "a STRING, b STRING")
	spec.Dialect.Headless = true
	wantRefusal(t, spec, "1;x,y\n", "line 1: both ',' and ';' cut this row into 2 cells; set delimiter")
	wantRefusal(t, spec, "1,2,3\n", "line 1: no row at the start of the file has 2 cells")
	wantRefusal(t, spec, "1,2\n1,2,3\n", "line 2: the columns call for 2 cells but this row has 3")
}

func TestCSVIsWritten(t *testing.T) {
	spec := source(jobspec.JSON, `a,"b STRING s, d DOUBLE, raw BYTES, at TIMESTAMP`)
	rows, err := readAll(spec, `{"s":"x y","d":2,"raw":"AP8=","at":1}
		{"s":"","d":"NaN","raw":""}
		{"s":"say \"a,b\"\n"}
		{}`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `"a,""b",d,raw,at
x y,2.0,AP8=,1970-01-01T00:00:00.001Z
"",NaN,"",
"say ""a,b""
",,,
,,,
`
	if got := encode(jobspec.CSV, schemaOf(spec), rows); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
