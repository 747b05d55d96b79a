package expr

import (
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

// flinkFolder has a README that describes its files.
const flinkFolder = "testdata/flink"

// flinkCase is an expression and what Flink made of it.
type flinkCase struct {
	sql string
	// marks name the deliberate differences that show in it.
	marks []string
	// rows has every combination of the values of the columns that it names, and inputs describes each.
	rows   *batch.Batch
	schema batch.Schema
	inputs []string

	flinkType string
	answers   []string
}

type flinkColumn struct {
	line   string
	field  batch.Field
	values []string
}

func readLines(path string) []string {
	return slices.DeleteFunc(strings.Split(string(must(os.ReadFile(path))), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "--")
	})
}

// ourTypeName names the type that stands for one of Flink's.
func ourTypeName(flinkType string) string {
	name, _, _ := strings.Cut(flinkType, "(")
	switch name {
	case "INT":
		return "BIGINT"
	case "CHAR", "VARCHAR":
		return "STRING"
	case "BINARY":
		return "BYTES"
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		return "TIMESTAMP"
	}
	return flinkType
}

var sqlWord = regexp.MustCompile(`'[^']*'|\w+`)

func loadFlinkCases(t *testing.T) (cases []flinkCase) {
	t.Helper()
	columns := map[string]*flinkColumn{}
	for _, line := range readLines(filepath.Join(flinkFolder, "columns.txt")) {
		head, values, _ := strings.Cut(line, ": ")
		name, flinkType, _ := strings.Cut(head, " ")
		columns[name] = &flinkColumn{line, schemaOf(name + " " + ourTypeName(flinkType))[0], strings.Split(values, " | ")}
	}
	for _, file := range must(filepath.Glob(filepath.Join(flinkFolder, "*.sql"))) {
		recorded := readLines(strings.TrimSuffix(file, ".sql") + ".tsv")
		for _, line := range readLines(file) {
			c, key := newFlinkCase(line, columns)
			at := slices.IndexFunc(recorded, func(answer string) bool { return strings.HasPrefix(answer, key) })
			if at < 0 {
				t.Fatalf("%s has no answer from Flink for its present columns; run %s/record", c.sql, flinkFolder)
			}
			cells := strings.Split(recorded[at][len(key):], "\t")
			c.flinkType, c.answers = cells[0], cells[1:]
			cases = append(cases, c)
		}
	}
	return cases
}

// newFlinkCase also returns how the line of its answers starts.
func newFlinkCase(line string, columns map[string]*flinkColumn) (c flinkCase, key string) {
	sql, marks, marked := strings.Cut(line, " -- ")
	if c.sql = sql; marked {
		c.marks = strings.Split(marks, ", ")
	}
	var used []*flinkColumn
	checksum, count := crc32.NewIEEE(), 1
	for _, word := range sqlWord.FindAllString(sql, -1) {
		if column := columns[word]; column != nil && !slices.Contains(used, column) {
			used, c.schema, count = append(used, column), append(c.schema, column.field), count*len(column.values)
			checksum.Write([]byte(column.line))
		}
	}
	c.schema = append(c.schema, batch.Field{Name: "unused", Type: bigIntType})
	c.rows = batch.New(c.schema)
	for row := range count {
		values, period := make([]string, len(used)), count
		for i, column := range used {
			period /= len(column.values)
			values[i] = column.values[row/period%len(column.values)]
			appendFlinkValue(&c.rows.Columns[i], values[i])
		}
		c.rows.Columns[len(used)].AppendNull()
		c.inputs = append(c.inputs, strings.Join(values, ", "))
	}
	return c, fmt.Sprintf("%s\t%08x\t", sql, checksum.Sum32())
}

func appendFlinkValue(c *batch.Column, text string) {
	switch kind := c.Type.Kind; {
	case text == "NULL":
		c.AppendNull()
	case kind == batch.Boolean:
		c.AppendInt(bit(must(strconv.ParseBool(text))))
	case kind == batch.BigInt:
		c.AppendInt(must(strconv.ParseInt(text, 10, 64)))
	case kind == batch.Double:
		c.AppendFloat(must(strconv.ParseFloat(text, 64)))
	case kind == batch.Decimal:
		c.AppendDecimal(must(decimal.Parse([]byte(text), c.Type.Scale)))
	case kind == batch.String:
		c.AppendBytes([]byte(must(strconv.Unquote(text))))
	case kind == batch.Bytes:
		c.AppendBytes(must(hex.DecodeString(text[1:])))
	case strings.Count(text, ":") == 1:
		appendFlinkValue(c, text+":00")
	default:
		c.AppendInt(must(time.Parse(time.RFC3339, text+"Z")).UnixMilli())
	}
}

// answerText spells a value as the recorder does.
func answerText(c *batch.Column, row int) string {
	switch kind := c.Type.Kind; {
	case c.IsNull(row):
		return "NULL"
	case kind == batch.Boolean:
		return strconv.FormatBool(c.Ints[row] != 0)
	case kind == batch.Timestamp:
		return strconv.FormatInt(c.Ints[row], 10)
	case kind == batch.String:
		return strconv.Quote(string(c.Bytes(row)))
	case kind == batch.Bytes:
		return "x" + hex.EncodeToString(c.Bytes(row))
	}
	return string(appendValueText(nil, c, row))
}
