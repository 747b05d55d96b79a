package format_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// decodeMessages returns the good ones as an encoder writes each, and a complaint for each bad one.
func decodeMessages(t *testing.T, as jobspec.Format, columns string, messages ...format.Message) (outcomes []string) {
	t.Helper()
	job := fmt.Sprintf("name: j\nvertices:\n- {id: in, source: {kafka: {brokers: a, topics: t, format: %s}, columns: %q}}\n- {id: out, input: in, sink: {print: {}}}", as, columns)
	source := connectortest.Vertex(t, job, "in").Source
	decoder, err := format.NewMessageDecoder(&source.Records, 20<<10, func(*format.Message) string { return "here" })
	for i := 0; err == nil && i < len(messages); i++ {
		rows := batch.New(source.Schema())
		if err = decoder.Decode(rows, &messages[i], func(bad connector.BadRow) error {
			outcomes = append(outcomes, fmt.Sprintf("%d bytes: %v", len(bad.Raw), bad.Err))
			return nil
		}); err == nil {
			err = format.EachRow(format.NewEncoder(as, source.Schema()), rows, func(_ int, text []byte) error {
				outcomes = append(outcomes, string(text))
				return nil
			})
		}
	}
	if err != nil || len(outcomes) != len(messages) {
		t.Fatalf("got %q and %v", outcomes, err)
	}
	return outcomes
}

func TestAMessageIsOneRecord(t *testing.T) {
	for as, cases := range map[jobspec.Format][][2]string{
		jobspec.JSON: {
			{"\ufeff {\n\"s\": \"a\\nb\", \"n\": 1}\r\n", `{"n":1,"s":"a\nb"}`},
			{`{"n":1,"s":"a`, "is cut off"},
			{`{"n":1}{"n":2}`, "more text follows"},
			{`[{"n":1}]`, "is not a JSON object"},
			{"{\"s\":\"\xff\"}", "have the publisher write UTF-8"},
			{" ", "the message is empty"},
			{strings.Repeat("x", 20<<10), "8192 bytes: "},
			{strings.Repeat("x", 20<<10+1), "1024 bytes: the message has 20481 bytes"},
			{`{"n":2}`, `{"n":2,"s":null}`},
		},
		jobspec.CSV: {
			{"1,\"a\n\"\"b\"\r\n", "1,\"a\n\"\"b\""},
			{`1,"a`, "never closed"},
			{"1,a\n2,b", "call for 2 cells but this message has 3"},
			{"1", "this message has 1"},
			{"x,a", `cannot read "x" as BIGINT`},
			{"", "the message is empty"},
			{"2,", "2,"},
		},
	} {
		var messages []format.Message
		for _, c := range cases {
			messages = append(messages, format.Message{Data: []byte(c[0])})
		}
		for i, got := range decodeMessages(t, as, "n BIGINT, s STRING", messages...) {
			if !strings.Contains(got, cases[i][1]) {
				t.Errorf("%.40q gives %q, want %q", cases[i][0], got, cases[i][1])
			}
		}
	}
}

func TestFactsAloneNeedNoRecord(t *testing.T) {
	got := decodeMessages(t, jobspec.CSV, "key STRING METADATA, partition BIGINT METADATA, timestamp TIMESTAMP METADATA, h BYTES FROM 'header.h' METADATA",
		format.Message{Data: []byte{0xff}, Key: []byte("k"), Partition: 2, Time: time.UnixMilli(1500)},
		format.Message{Time: time.UnixMilli(0)},
		format.Message{Key: []byte{0xff}})
	if got[0] != "k,2,1970-01-01T00:00:01.500Z," || got[1] != ",0,1970-01-01T00:00:00Z," || !strings.Contains(got[2], "declare a key or a header as BYTES") {
		t.Errorf("got %q", got)
	}
}
