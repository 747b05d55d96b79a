package format_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

const (
	shopColumns = "shop STRING, items BIGINT, total DECIMAL(12,2), ts TIMESTAMP"
	shopCSV     = "shop,items,total,ts\nZoë,3,1234.5,1700000000000\n🛒 two,12,20500.25,1700000060000\n"
	shopJSON    = `{"shop":"Zoë","items":3,"total":1234.5,"ts":1700000000000}` + "\n" +
		`{"shop":"🛒 two","items":12,"total":20500.25,"ts":1700000060000}` + "\n"
	shopRows = `{"shop":"Zoë","items":3,"total":1234.50,"ts":"2023-11-14T22:13:20Z"} ` +
		`{"shop":"🛒 two","items":12,"total":20500.25,"ts":"2023-11-14T22:14:20Z"}`
)

// variant is a file as someone else might save it. It gives the clean file's rows, unless it has a refusal.
type variant struct{ input, refusal string }

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func eachRow(text string, change func(cells []string) []string) string {
	var changed strings.Builder
	for line := range strings.Lines(text) {
		changed.WriteString(strings.Join(change(strings.Split(strings.TrimSpace(line), ",")), ",") + "\n")
	}
	return changed.String()
}

// textVariants apply to both formats.
func textVariants(clean string) map[string]variant {
	crlf, half := replace(clean, "\n", "\r\n"), len(clean)/2
	return map[string]variant{
		"clean":                 {input: clean},
		"CRLF":                  {input: crlf},
		"CR":                    {input: replace(clean, "\n", "\r")},
		"CR CR LF":              {input: replace(clean, "\n", "\r\r\n")},
		"mixed line ends":       {input: strings.Replace(strings.Replace(clean, "\n", "\r", 1), "\n", "\r\n", 1)},
		"no last line end":      {input: strings.TrimSpace(clean)},
		"blank lines":           {input: "\n" + replace(clean, "\n", "\n  \n") + "\n\n"},
		"Ctrl-Z":                {input: crlf + "\x1a"},
		"BOM":                   {input: "\ufeff" + crlf},
		"UTF-16LE":              {input: littleEndian("\ufeff" + crlf)},
		"UTF-16BE":              {input: bigEndian("\ufeff" + clean)},
		"UTF-16LE without BOM":  {input: littleEndian(clean)},
		"UTF-16BE without BOM":  {input: bigEndian(crlf)},
		"gzip":                  {input: gzipped(clean)},
		"gzip in members":       {input: gzipped(clean[:half]) + gzipped("") + gzipped(clean[half:])},
		"gzip of UTF-16":        {input: gzipped(littleEndian("\ufeff" + crlf))},
		"exponents":             {input: replace(clean, "1234.5", "1.2345E+03", "20500.25", "2.050025e4")},
		"points in integers":    {input: replace(clean, "3,", "3.0,", "12,", "12.0,")},
		"Latin-1":               {replace(clean, "ë", "\xeb"), "set encoding"},
		"half a surrogate pair": {replace(littleEndian(clean), "\x3d\xd8", ""), "not valid utf-16le"},
		"UTF-16 cut in a unit":  {littleEndian(strings.TrimSpace(clean)) + "0", "not valid utf-16le"},
		"UTF-32":                {"\xff\xfe\x00\x00s\x00\x00\x00", "UTF-32"},
		"a workbook":            {"PK\x03\x04", "export it as CSV"},
		"an old workbook":       {"\xd0\xcf\x11\xe0", "export it as CSV"},
		"zeros":                 {strings.Repeat("\x00", 100), "not text"},
		"epoch seconds":         {replace(clean, "1700000000000", "1700000000"), "FORMAT 'epoch-seconds'"},
		"epoch microseconds":    {replace(clean, "1700000000000", "1700000000000000"), "'epoch-micros'"},
		"NaN":                   {replace(clean, "1234.5", "NaN"), "NaN"},
		"Infinity":              {replace(clean, "1234.5", "Infinity"), "Infinity"},
		"a code fence":          {"```\n" + clean + "```\n", "\"```\""},
	}
}

func checkVariants(t *testing.T, f jobspec.Format, groups ...map[string]variant) {
	for _, variants := range groups {
		for name, v := range variants {
			t.Run(name, func(t *testing.T) {
				spec := source(f, shopColumns)
				if wantSameInPieces(t, spec, v.input); v.refusal == "" {
					wantRows(t, spec, v.input, shopRows)
				} else {
					wantRefusal(t, spec, v.input, "in.txt", v.refusal)
				}
			})
		}
	}
}

func TestVariantsOfCSVGiveItsRowsOrNameTheCause(t *testing.T) {
	semicolons := replace(shopCSV, ",", ";")
	head, body, _ := strings.Cut(shopCSV, "\n")
	quoted := regexp.MustCompile(`[^,\n]+`).ReplaceAllString(shopCSV, `"$0"`)
	checkVariants(t, jobspec.CSV, textVariants(shopCSV), map[string]variant{
		"semicolons":            {input: semicolons},
		"tabs":                  {input: replace(shopCSV, ",", "\t")},
		"vertical bars":         {input: replace(shopCSV, ",", "|")},
		"Unicode text":          {input: littleEndian("\ufeff" + replace(shopCSV, ",", "\t", "\n", "\r\n"))},
		"sep line":              {input: "sep=;\r\n" + semicolons},
		"all quoted":            {input: quoted + `"","","",""`},
		"spaces after commas":   {input: replace(shopCSV, ",", ", ")},
		"spaces and quotes":     {input: replace(quoted, ",", ", ")},
		"header in capitals":    {input: strings.ToUpper(head) + "\n" + body},
		"spaces after names":    {input: replace(head, ",", " ,") + " \n" + body},
		"reversed columns":      {input: eachRow(shopCSV, func(cells []string) []string { slices.Reverse(cells); return cells })},
		"another column":        {input: eachRow(shopCSV, func(cells []string) []string { return append(cells, "\"a\r\nnote\"") })},
		"trailing separator":    {input: replace(shopCSV, "\n", ",\n")},
		"a title":               {input: "Sales, by shop;;;\n;;;\n" + semicolons},
		"a title in UTF-16":     {input: littleEndian("売上\n" + shopCSV)},
		"export details":        {input: "# Exported: 2023-11-15\n# Shop: all\n" + shopCSV},
		"names of groups":       {input: "Where,What,,When\n" + shopCSV},
		"rows of separators":    {input: replace(semicolons, "\n", "\n;;;\n")},
		"decimal commas":        {input: replace(semicolons, ".", ",")},
		"quoted commas":         {input: replace(quoted, ".", ",")},
		"thousands commas":      {input: replace(quoted, "1234", "1,234", "20500", "20,500")},
		"thousands points":      {input: replace(semicolons, "1234.", "1.234,", "20500.", "20.500,")},
		"thousands spaces":      {input: replace(semicolons, "1234.", "1\u00a0234,", "20500.", "20\u202f500,")},
		"SQL times":             {input: replace(shopCSV, "1700000000000", "2023-11-14 22:13:20", "1700000060000", "2023/11/14 22:14:20")},
		"bare decimal commas":   {replace(shopCSV, ".", ","), "line 2: the header has 4 cells but this row has 5"},
		"a row of units":        {head + "\n-,pcs,EUR,ms\n" + body, `line 2: column "items": cannot read "pcs"`},
		"a missing column":      {eachRow(shopCSV, func(cells []string) []string { return cells[1:] }), `no column "shop"`},
		"an empty column":       {replace(shopCSV, "1700000000000", ""), "it is the event time"},
		"n/a":                   {replace(shopCSV, "1234.5", "n/a"), `set null-values: ["n/a"]`},
		"a formula's error":     {replace(shopCSV, "1234.5", "#DIV/0!"), `column "total": cannot read "#DIV/0!"`},
		"a word in a number":    {replace(shopCSV, "1234.5", "about 1234.5"), "not a number"},
		"full-width digits":     {replace(shopCSV, "1234.5", "１２３４.５"), "not a number"},
		"rounded times":         {replace(shopCSV, "1700000000000", "1.7E+12"), "a spreadsheet has rounded it"},
		"days and fractions":    {replace(shopCSV, "1700000000000", "45244.9259"), "a spreadsheet's number of days"},
		"whole days":            {replace(shopCSV, "1700000000000", "45200", "1700000060000", "45245"), `line 3: column "ts": cannot read "45245"`},
		"names of months":       {replace(shopCSV, "1700000000000", "14 Nov 2023 22:13"), "a FORMAT such as"},
		"negatives in brackets": {replace(shopCSV, "1234.5", "(1234.5)"), "minus sign first"},
		"a trailing minus":      {replace(shopCSV, "1234.5", "1234.5-"), "minus sign first"},
		"a row of totals":       {shopCSV + "Total,15,21734.75,\n", "line 4: "},
		"American dates":        {replace(shopCSV, "1700000000000", "11/14/2023 10:13:20 PM"), "FORMAT 'MM/dd/yyyy hh:mm:ss a'"},
		"JSON":                  {shopJSON, "format: json"},
	})
}

func TestVariantsOfJSONGiveItsRowsOrNameTheCause(t *testing.T) {
	array := asArray(shopJSON)
	checkVariants(t, jobspec.JSON, textVariants(shopJSON), map[string]variant{
		"an array":               {input: array},
		"a pretty array":         {input: pretty(array)},
		"PowerShell's array":     {input: littleEndian("\ufeff" + replace(pretty(array), "\n", "\r\n"))},
		"a comma in an array":    {input: replace(array, "}]", "},]")},
		"pretty objects":         {input: pretty(shopJSON)},
		"no line ends":           {input: replace(shopJSON, "\n", "")},
		"numbers as text":        {input: regexp.MustCompile(`:([\d.]+)`).ReplaceAllString(shopJSON, `:"$1"`)},
		"another order and key":  {input: regexp.MustCompile(`\{(.*?),(.*)\}`).ReplaceAllString(shopJSON, `{$2,"note":[],$1}`)},
		"a comma after a member": {replace(shopJSON, "}", ",}"), "remove the comma"},
		"a comma after a line":   {replace(shopJSON, "}", "},"), "no comma after it"},
		"a comment":              {"// sales\n" + shopJSON, `line 1: "// sales" is not a JSON object`},
		"n/a":                    {replace(shopJSON, "1234.5", `"n/a"`), `column "total": cannot read "n/a"`},
		"keys in capitals":       {replace(shopJSON, "items", "Items"), "FROM '$.Items'"},
		"a wrapped array":        {pretty(`{"sales":` + array + "}"), `inside the member "sales"`},
		"an array cut off":       {strings.TrimSuffix(array, "]"), "before its array is closed"},
		"CSV":                    {shopCSV, "format: csv"},
	})
}

func TestGzipThatIsCutOrDamagedIsAFaultOfTheFile(t *testing.T) {
	spec := source(jobspec.CSV, shopColumns)
	first := gzipped(shopCSV)
	both := first + gzipped(shopCSV)
	for length := 2; length < len(both); length++ {
		if got := route(spec, both[:length], 0); length != len(first) && (!strings.Contains(got.Failure, "cut off") || got.Bad != nil) {
			t.Errorf("cut to %d of %d bytes: %q", length, len(both), got)
		}
	}
	long := []byte(gzipped(carInput(jobspec.CSV, 5000)))
	long[len(long)-6]++ // the checksum
	if got := route(source(jobspec.CSV, carColumns), string(long), 0); !strings.Contains(got.Failure, "damaged") || got.Bad != nil {
		t.Errorf("a wrong checksum gave %q, with bad rows %q", got.Failure, got.Bad)
	}
}
