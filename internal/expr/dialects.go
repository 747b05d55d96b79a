package expr

// What people bring from other SQL dialects and from programming languages, and what to write instead.
var (
	foreignSymbols = map[rune]string{
		'&': "write AND",
		'!': "write NOT",
		'|': "write OR, or || to join text",
		'^': "write POWER(x, y)",
		':': "a cast is written CAST(x AS type), and a column's definition as name TYPE",
		';': "a clause does not end in one, and its items have commas between them",
	}
	foreignOperators = map[string]string{
		"ILIKE": "write LOWER(s) LIKE 'pattern'",
		"RLIKE": "write REGEXP(s, pattern)",
	}
	foreignFunctions = map[string]string{
		"LENGTH":     "write CHAR_LENGTH(s)",
		"LEN":        "write CHAR_LENGTH(s)",
		"NVL":        "write COALESCE(a, b)",
		"POW":        "write POWER(x, y)",
		"DATE":       "write CAST(t AS DATE)",
		"DATE_TRUNC": "write FLOOR(t TO unit)",
		"DATEDIFF":   "write TIMESTAMPDIFF(unit, from, to)",
		"DATEADD":    "write TIMESTAMPADD(unit, n, t)",
		"DAY":        "write DAYOFMONTH(t)",
		"TO_CHAR":    "write DATE_FORMAT(t, pattern)",
		"SPLIT_PART": "write SPLIT_INDEX(s, separator, i), which counts from 0",
		"LAG":        "a process function can keep a key's previous row",
		"LEAD":       "a process function can wait for a key's next row",
		"ROW_NUMBER": "a window's top ranks rows, and COUNT(*) in an aggregate numbers them",
	}
	foreignTypes = map[string]string{
		"DATE":     "write TIMESTAMP, which reads a date as its midnight",
		"DATETIME": "write TIMESTAMP",
		"TEXT":     "write STRING",
		"NUMERIC":  "write DECIMAL(p,s)",
	}
)
