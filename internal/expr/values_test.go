package expr

import "testing"

const lowest, highest = "-9223372036854775808", "9223372036854775807"

func TestArithmeticIsExactOrFails(t *testing.T) {
	checkExamples(t, []example{
		{"1 + 2 * i - -4", "i=3", "11"},
		{"i / j", "i=-7; j=2", "-3"},
		{"i % j", "i=-7; j=2", "-1"},
		{"i + NULL", "i=1", "NULL"},
		{"i - j", "j=" + lowest, "NULL"},
		{"i / j", "j=0", "NULL"},
		{"i / j", "i=7; j=0", "!cannot compute i / j where i is 7 and j is 0: division by zero"},
		{"i / 0", "i=7", "!division by zero"},
		{"i + 1", "i=" + highest, "!cannot compute i + 1 where i is " + highest + ": overflow: the result does not fit BIGINT"},
		{"i / -1", "i=" + lowest, "!overflow"},
		{"-i", "i=" + lowest, "!overflow"},
		{"MOD(i, -1)", "i=" + lowest, "0"},
		{"2147483647 + 1", "", "2147483648"},
		{"f / 4", "f=1", "0.25E0"},
		{"f % 2", "f=-5.5", "-1.5E0"},
		{"f / i", "f=1; i=0", "!division by zero"},
		{"f * f", "f=1e200", "!does not fit DOUBLE"},
		{"f + 1", "f='Infinity'", "Infinity"},
		{"0.1 + 0.2", "", "0.3"},
		{"d * 1.19", "d=19.99", "23.7881"},
		{"d - 0.005", "d=-1", "-1.005"},
		{"d / 3", "d=2", "0.6666666666667"},
		{"d % 0.3", "d=-1", "-0.10"},
		{"d / i", "d=1; i=0", "!division by zero"},
		{"w + w", "w=9999999999999999999999999999.9999999999", "20000000000000000000000000000.000000000"},
		{"w * w", "w=1e20", "!does not fit DECIMAL(38,6)"},
		{"CAST(i AS INT) * 1.5", "i=20000000000", "30000000000.0"},
		{"CAST(i AS INT) * 1.5", "i=" + highest, "!overflow"},
		{"s || '-' || s", "s='é'", "'é-é'"},
		{"b || X'ff'", "b=X'00'", "X'00FF'"},
	})
}

func TestComparisons(t *testing.T) {
	checkExamples(t, []example{
		{"i = d", "i=2; d=2", "TRUE"},
		{"i > w", "i=" + highest + "; w=9223372036854775806.9999999999", "TRUE"},
		{"d < 1.001", "d=1", "TRUE"},
		{"d < 100000000000000", "d=1", "TRUE"},
		{"d = f", "d=0.1; f=0.1", "TRUE"},
		{"f = f OR f < f OR f >= f", "f='NaN'", "FALSE"},
		{"f <> f", "f='NaN'", "TRUE"},
		{"f = 0", "f=-0e0", "TRUE"},
		{"s < 'a'", "s='Z'", "TRUE"},
		{"p > q", "p=TRUE; q=FALSE", "TRUE"},
		{"ts >= '2001-01-01'", "ts='2001-01-01 00:00:00'", "TRUE"},
		{"i = CAST(NULL AS BIGINT)", "i=1", "NULL"},
		{"i IS DISTINCT FROM j", "", "FALSE"},
		{"i IS DISTINCT FROM j", "i=0", "TRUE"},
		{"d IS NOT DISTINCT FROM 1", "d=1", "TRUE"},
		{"i = j IS NULL", "i=1", "TRUE"},
		{"i BETWEEN 1 AND 2 AND p", "i=2; p=TRUE", "TRUE"},
		{"i NOT BETWEEN j AND 2", "i=3", "TRUE"},
		{"i BETWEEN SYMMETRIC 5 AND 1", "i=3", "TRUE"},
		{"i IN (1, 2)", "i=2", "TRUE"},
		{"i IN (1, 2)", "", "NULL"},
		{"i IN (1, NULL)", "i=0", "NULL"},
		{"i NOT IN (1, NULL)", "i=1", "FALSE"},
		{"i IN (1.5, 7)", "i=1", "FALSE"},
		{"i IN (1.5, 7)", "i=2", "FALSE"},
		{"i IN (0, j)", "i=2; j=2", "TRUE"},
		{"d IN (1, 2.5)", "d=2.5", "TRUE"},
		{"f IN (0, 1)", "f=-0e0", "TRUE"},
		{"s IN ('a', '')", "s=''", "TRUE"},
		{"s LIKE 'a_c%'", "s='aéc'", "TRUE"},
		{"s NOT LIKE '%b'", "s='bc'", "TRUE"},
		{"s LIKE '5!%!!' ESCAPE '!'", "s='5%!'", "TRUE"},
		{`s LIKE 'a\_%'`, "s='abc'", "FALSE"},
		{`'a%' LIKE s`, `s='_\%'`, "TRUE"},
		{`s LIKE 'a\_' ESCAPE '!'`, `s='a\b'`, "TRUE"},
		{"s LIKE '5!%' ESCAPE '!'", "s='50'", "FALSE"},
		{"'a' LIKE s ESCAPE '!'", "s='!a'", "!must be followed by"},
		{"'a' LIKE 'a' ESCAPE s", "s=''", "!exactly one character"},
	})
}

func TestLogicHasThreeValues(t *testing.T) {
	values := []string{"FALSE", "NULL", "TRUE"} // In this order, AND is the minimum and OR the maximum.
	is := func(truth bool) string { return values[2*bit(truth)] }
	for p := range values {
		for q := range values {
			row := "p=" + values[p] + "; q=" + values[q]
			checkExamples(t, []example{
				{"p AND q", row, values[min(p, q)]},
				{"p OR q", row, values[max(p, q)]},
				{"NOT p OR q AND UNKNOWN", row, values[max(2-p, min(q, 1))]},
				{"p IS FALSE", row, is(p == 0)},
				{"p IS UNKNOWN", row, is(p == 1)},
				{"p IS NOT TRUE", row, is(p != 2)},
			})
		}
	}
}

func TestOnlyTheChosenBranchIsComputed(t *testing.T) {
	checkExamples(t, []example{
		{"j <> 0 AND i / j > 1", "i=1; j=0", "FALSE"},
		{"j = 0 OR i / j > 1", "i=1; j=0", "TRUE"},
		{"i / j > 1 AND j <> 0", "i=1; j=0", "!division by zero"},
		{"CASE WHEN j = 0 THEN -1 WHEN i / j > 0 THEN 1 ELSE i / j END", "i=1; j=0", "-1"},
		{"CASE WHEN p THEN 1 / 0 ELSE 2.5 END", "", "2.5"},
		{"CASE WHEN p THEN 1 / 0 END", "p=TRUE", "!cannot compute 1 / 0"},
		{"CASE i WHEN 1, 2 THEN 'low' WHEN 3 THEN 'middling' END", "i=2", "'low'"},
		{"CASE i WHEN NULL THEN 1 ELSE 0 END", "", "0"},
		{"IF(p, CAST(s AS BIGINT), 0)", "p=FALSE; s='x'", "0"},
		{"COALESCE(i, 1 / j, 5)", "i=3; j=0", "3"},
		{"COALESCE(i, 1 / j, 5)", "j=0", "!division by zero"},
		{"COALESCE(i, d, 5)", "", "5.00"},
		{"IFNULL(s, 'none')", "s=''", "''"},
		{"i / NULLIF(j, 0)", "i=1; j=0", "NULL"},
		{"NULLIF(i, j)", "i=1", "1"},
		{"TRY_CAST(i / j AS STRING)", "i=1; j=0", "!division by zero"},
		{"FALSE AND 1 / 0 = 1", "", "FALSE"},
	})
}

func TestCasts(t *testing.T) {
	checkExamples(t, []example{
		{"CAST(f AS BIGINT)", "f=-2.9", "-2"},
		{"CAST(f AS BIGINT)", "f=9223372036854775808", "!does not fit BIGINT"},
		{"CAST(f AS BIGINT)", "f='NaN'", "!does not fit BIGINT"},
		{"CAST(d AS BIGINT)", "d=-2.99", "-2"},
		{"CAST(f AS DECIMAL(3,2))", "f=1.005", "1.01"},
		{"CAST(d AS NUMERIC(2,1))", "d=-9.95", "!does not fit DECIMAL(2,1)"},
		{"TRY_CAST(d AS DECIMAL(2,1))", "d=-9.95", "NULL"},
		{"CAST(p AS DECIMAL(3,1))", "p=TRUE", "1.0"},
		{"CAST(i AS BOOLEAN)", "i=-2", "TRUE"},
		{"CAST(s AS BOOLEAN)", "s='No'", "FALSE"},
		{"CAST(s AS BIGINT)", "s=' " + lowest + ".9 '", lowest},
		{"CAST(s AS BIGINT)", "s='9223372036854775808'", "!overflow"},
		{"CAST(s AS BIGINT)", "s='1e3'", "!where s is '1e3': the text is not a number"},
		{"TRY_CAST(s AS BIGINT)", "s=''", "NULL"},
		{"CAST(s AS DOUBLE PRECISION)", "s=' 1.5e1d'", "15.0E0"},
		{"TRY_CAST(s AS DOUBLE)", "s='1_0'", "NULL"},
		{"TRY_CAST(s AS DOUBLE)", "s='inf'", "NULL"},
		{"CAST(s AS DECIMAL(5,1))", "s='1.225e2'", "122.5"},
		{"CAST(s AS TIMESTAMP)", "s='2001-2-3 4:05:06.78999'", "TIMESTAMP '2001-02-03 04:05:06.789'"},
		{"CAST(s AS TIMESTAMP(3))", "s='2001-02-03T00:00:00+01:30'", "TIMESTAMP '2001-02-02 22:30:00.000'"},
		{"CAST(s AS TIMESTAMP)", "s='2001-02-29'", "!TO_TIMESTAMP takes a format"},
		{"CAST(CAST(ts AS DATE) AS STRING)", "ts='1969-12-31 23:59:59'", "'1969-12-31'"},
		{"CAST(CAST(ts AS TIMESTAMP(0)) + INTERVAL '1' HOUR AS STRING)", "ts='1969-12-31 23:59:59.999'", "'1970-01-01 00:59:59'"},
		{"CAST(p AS STRING)", "p=TRUE", "'TRUE'"},
		{"CAST(d AS STRING)", "d=-0.5", "'-0.50'"},
		{"CAST(f AS STRING)", "f=100", "'100.0'"},
		{"CAST(f AS STRING)", "f=-0e0", "'-0.0'"},
		{"CAST(f AS STRING)", "f=0.001", "'0.001'"},
		{"CAST(f AS STRING)", "f=0.00012", "'1.2E-4'"},
		{"CAST(f AS STRING)", "f=1e7", "'1.0E7'"},
		{"CAST(f AS STRING)", "f=5e-324", "'4.9E-324'"},
		{"CAST(b AS STRING)", "b=X'C3A9FFE28241'", "'é\uFFFD\uFFFDA'"},
		{"CAST(s AS BYTES)", "s='é'", "X'C3A9'"},
		{"CAST(s AS VARCHAR(2))", "s='ééé'", "'éé'"},
		{"CAST(i AS CHAR(3))", "i=7", "'7  '"},
	})
}

func TestIntervals(t *testing.T) {
	const start = "ts='2000-01-31 12:00:00'; i=3"
	at := func(text string) string { return "TIMESTAMP '" + text + "'" }
	checkExamples(t, []example{
		{"ts + INTERVAL '90' MINUTE", start, at("2000-01-31 13:30:00.000")},
		{"INTERVAL '1 2:03:04.5' DAY TO SECOND + ts", start, at("2000-02-01 14:03:04.500")},
		{"ts + INTERVAL -'1:30' HOUR TO MINUTE", start, at("2000-01-31 10:30:00.000")},
		{"ts - INTERVAL '-100' DAY(3)", start, at("2000-05-10 12:00:00.000")},
		{"ts + i * INTERVAL '2' WEEKS / 42", start, at("2000-02-01 12:00:00.000")},
		{"ts + (INTERVAL '1' HOUR - INTERVAL '1' SECOND)", start, at("2000-01-31 12:59:59.000")},
		{"ts + INTERVAL '1' MONTH", start, at("2000-02-29 12:00:00.000")},
		{"ts - INTERVAL '1-2' YEAR TO MONTH", start, at("1998-11-30 12:00:00.000")},
		{"DATE '2000-02-29' + INTERVAL '1' YEAR", "", at("2001-02-28 00:00:00.000")},
		{"ts + i * INTERVAL '100000000' YEAR", start, "!does not fit TIMESTAMP"},
		{"ts + INTERVAL '1' DAY", "", "NULL"},
	})
}

func TestResultTypes(t *testing.T) {
	for clause, want := range map[string]string{
		"1": "BIGINT", "1.50": "DECIMAL(3,2)", "1e0": "DOUBLE", lowest: "BIGINT", "9223372036854775808": "DECIMAL(19,0)",
		"d + 1": "DECIMAL(13,2)", "d + i": "DECIMAL(22,2)", "d * 2": "DECIMAL(23,2)", "d * 3000000000": "DECIMAL(32,2)",
		"d / 3": "DECIMAL(23,13)", "d / d": "DECIMAL(27,15)", "d % 0.3": "DECIMAL(3,2)", "w * w": "DECIMAL(38,6)", "w + w": "DECIMAL(38,9)",
		"d + f": "DOUBLE", "IF(p, 1, 0) * 1.0": "DECIMAL(13,1)", "COALESCE(d, i)": "DECIMAL(21,2)", "NULLIF(i, d)": "BIGINT",
		"CASE WHEN p THEN NULL WHEN q THEN f ELSE 1 END": "DOUBLE", "DATE '2001-01-01'": "TIMESTAMP", "UNKNOWN": "BOOLEAN",
	} {
		if got := mustCheck(t, clause).Type().String(); got != want {
			t.Errorf("%s: got %s, want %s", clause, got, want)
		}
	}
}

func TestTheCanonicalTextIsAStoredFormat(t *testing.T) {
	for want, spellings := range map[string][]string{
		"(i + 1) * j":                              {"( `i`+1 )*j -- why", "((i + 01)) * (+j)"},
		"MOD(i, 2) <> 0":                           {"i%2!=0", "mod(i,2) <> 0"},
		"p AND q AND (NOT (s IS NULL))":            {"p and (q and s is not null)"},
		"(i >= 1) AND (i <= 2)":                    {"i between 1 and 2"},
		"CASE WHEN i = 1 THEN 'it''s' END":         {"case i when 1 then 'it''s' else null end", "if(i=1,'it''s',null)"},
		"COALESCE(f, 1000.0E0)":                    {"ifnull(f, 1e3)"},
		"CAST(i AS STRING)":                        {"cast(i as varchar)", "cast(cast(i as bigint) as string)"},
		"ts + INTERVAL '1' HOUR":                   {"ts + interval '60' minutes"},
		"ts > TIMESTAMP '2001-01-01 00:00:00.000'": {"ts > timestamp '2001-1-1 0:0:0'"},
		"b IN (X'0A', NULL)":                       {"b in (x'0a',null)"},
	} {
		for _, spelling := range append(spellings, want) {
			if got := mustCheck(t, spelling).String(); got != want {
				t.Errorf("%s: got %s, want %s", spelling, got, want)
			}
		}
	}
}
