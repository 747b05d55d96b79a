package jobspec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
)

// fullJob uses every field. Its vertices need not fit together.
const fullJob = `name: full
id: 0123456789ABCDEF0123456789abcdef
params: {rate: 2.5}
config: {state.checkpoints.num-retained: 3, scheduler-mode: adaptive}
vertices:
  - id: log
    parallelism: 4
    source:
      file: {path: "a<b>.csv", format: csv, watch: 2s, encoding: UTF-16LE, delimiter: tab, decimal-mark: ",", header: false, null-values: [N/A, "NULL"]}
      columns: [car BIGINT, "ts TIMESTAMP FROM '$.at[0]'"]
      time-zone: Europe/Paris
      event-time: {column: ts, max-delay: 5 s, idle-timeout: 1m, max-jump: none}
      rate: ${rate}
      on-error: route
  - {id: cars, source: {generator: {cars: {count: 2, seed: -7, readings: 10}}, on-error: fail}}
  - {id: numbers, source: {generator: {sequence: {count: 9, splits: 2, select: i AS n}}, event-time: {column: n, max-jump: 1h}}}
  - {id: own, source: {custom: {function: feed, options: {url: " x ", retries: "03"}}, columns: a STRING}}
  - {id: some, input: log.errors, transform: {where: a > 1, select: [a, b], on-error: skip}}
  - id: top
    input: [log, cars]
    parallelism: {min: 2, max: 3}
    max-parallelism: 16
    slot-sharing-group: heavy
    window:
      key-by: car
      global: {trigger: {delta: {of: ts, threshold: 0.5}}, evictor: {time: 1m}}
      max-by: ts
  - {id: last, input: log, window: {global: {trigger: {count: 5}, evictor: {count: 9}, purge: true}, select: COUNT(*) AS n}}
  - {id: daily, input: log, window: {tumble: 1d, offset: -8h, time: event, select: COUNT(*) AS n, on-error: skip}}
  - {id: best, input: log, window: {hop: {size: 5m, slide: 2m}, time: processing, top: {limit: 3, order-by: [a DESC, b], rank-as: place}}}
  - {id: visits, input: log, window: {session: 30m, max-by: a}}
  - {id: recent, input: log, aggregate: {key-by: car, over: 10m, select: COUNT(*) AS n, on-error: skip}}
  - {id: totals, input: log, aggregate: {ttl: 1d, select: COUNT(*) AS n}}
  - {id: first, input: log, dedupe: {key-by: [a, b], ttl: 1h, on-error: skip}}
  - id: pairs
    inputs: {l: log, r: cars}
    join: {type: left, condition: l.a = r.a, within: {from: -1h, to: +1500ms}, select: l.a, on-error: skip}
  - id: named
    input: log
    lookup:
      artifact: ./cars.csv
      format: csv
      encoding: windows-1252
      delimiter: ;
      decimal-mark: .
      header: true
      null-values: "-"
      time-zone: UTC
      columns: car BIGINT, name STRING
      key-by: car
      on-missing: error
      on-error: skip
  - {id: code, input: log, process: {function: score, options: {limit: 5}, key-by: car, columns: n BIGINT, on-error: skip}}
  - {id: files, input: top, sink: {file: {path: out, format: json}}}
  - {id: screen, input: top, sink: {print: {}}}
  - {id: nowhere, input: top, sink: {discard: {}}}
  - {id: away, input: top, sink: {custom: {function: post}}}
  - id: stream
    source:
      columns: a STRING
      jetstream:
        url: nats://a:4222
        stream: PAY
        subjects: ["eu.{partition}.>", "us.*.{partition}"]
        partitions: 2
        format: json
        start: 2026-01-31T09:00:00+01:00
        max-size: 64KiB
        on-data-loss: skip
        user: reader
        password: ${secret:WORD}
        tls: {ca: "${secret:CA}", cert: "${secret:CERT}", key: "${secret:KEY}", server-name: nats}
  - {id: tokens, source: {jetstream: {url: a, stream: S, format: csv, token: t, start: latest}, columns: a STRING}}
  - {id: creds, source: {jetstream: {url: a, stream: S, format: csv, credentials: c}, columns: a STRING}}
  - {id: seeds, source: {jetstream: {url: a, stream: S, format: csv, nkey: n}, columns: a STRING}}
  - id: topics
    source:
      columns: a STRING
      kafka:
        brokers: [a:9092, "${secret:B}"]
        topics: [clicks, views]
        group: lag
        discover: 1m
        format: json
        start: earliest
        max-size: 1000
        on-data-loss: fail
        sasl: {mechanism: SCRAM-SHA-512, user: u, password: p}
        tls: {}
  - id: published
    input: top
    sink:
      delivery: at-least-once
      jetstream: {url: a, subject: "alerts.{car}", format: json, progress-bucket: marks, user: u, password: p, tls: {}}
  - {id: by-token, input: top, sink: {jetstream: {url: a, subject: s, format: csv, token: t}}}
  - {id: by-creds, input: top, sink: {jetstream: {url: a, subject: s, format: csv, credentials: c}}}
  - {id: by-seed, input: top, sink: {jetstream: {url: a, subject: s, format: csv, nkey: n}}}
  - {id: produced, input: top, sink: {kafka: {brokers: a:9092, topic: out, key: car, format: json, sasl: {mechanism: plain, user: u, password: p}, tls: {}}}}
  - id: stored
    input: top
    sink:
      postgres: {url: "${secret:DB}", table: fraud.alerts, upsert-key: [car, ts], progress-table: '"Marks"', password: p, tls: {}}
`

func wholeStream(server jobspec.NATS, start jobspec.Start) *jobspec.Source {
	return &jobspec.Source{Columns: "a STRING", JetStream: &jobspec.JetStreamInput{
		NATS: server, Messages: jobspec.Messages{Format: jobspec.CSV, Start: start, MaxSize: 1 << 20}, Stream: "S", Subjects: []string{">"},
	}}
}

func oneSubject(server jobspec.NATS) *jobspec.Sink {
	return &jobspec.Sink{JetStream: &jobspec.JetStreamOutput{NATS: server, Subject: "s", Format: jobspec.CSV, ProgressBucket: "neap-progress"}}
}

func TestParseReadsEveryField(t *testing.T) {
	const count, skip = "COUNT(*) AS n", jobspec.SkipOnError
	top, log := []string{"top"}, []string{"log"}
	digest := strings.Repeat("ab", 32)
	job := parse(t, fullJob, jobspec.Options{Artifacts: map[string]string{"./cars.csv": digest}})
	if err := job.Validate(); err != nil {
		t.Error(err)
	}
	expectSameJob(t, &jobspec.Job{
		ID: "0123456789abcdef0123456789abcdef", Name: "full",
		Config: map[string]string{"execution.checkpointing.num-retained": "3", "scheduler-mode": "adaptive"},
		Vertices: []jobspec.Vertex{
			{ID: "log", Parallelism: jobspec.Bounds{Max: 4}, OnError: jobspec.RouteOnError, Source: &jobspec.Source{
				File: &jobspec.FileInput{
					File: jobspec.File{Path: "a<b>.csv", Format: jobspec.CSV}, Watch: 2 * time.Second,
					Dialect: jobspec.Dialect{Encoding: "utf-16le", Delimiter: "\t", DecimalMark: ",", Headless: true, NullValues: []string{"N/A", "NULL"}},
				},
				Columns:   "car BIGINT, ts TIMESTAMP FROM '$.at[0]'",
				TimeZone:  "Europe/Paris",
				EventTime: &jobspec.EventTime{Column: "ts", MaxDelay: 5 * time.Second, IdleTimeout: time.Minute, MaxJump: jobspec.AnyJump},
				Rate:      2.5,
			}},
			{ID: "cars", Source: &jobspec.Source{Generator: &jobspec.Generator{Cars: &jobspec.Cars{Count: 2, Seed: -7, Readings: 10}}}},
			{ID: "numbers", Source: &jobspec.Source{
				Generator: &jobspec.Generator{Sequence: &jobspec.Sequence{Count: 9, Splits: 2, Select: "i AS n"}},
				EventTime: &jobspec.EventTime{Column: "n", MaxJump: time.Hour},
			}},
			{ID: "own", Source: &jobspec.Source{
				Custom: &jobspec.Function{Name: "feed", Options: map[string]string{"url": " x ", "retries": "03"}}, Columns: "a STRING",
			}},
			{ID: "some", Inputs: []string{"log.errors"}, OnError: skip, Transform: &jobspec.Transform{Where: "a > 1", Select: "a, b"}},
			{
				ID: "top", Inputs: []string{"log", "cars"},
				Parallelism: jobspec.Bounds{Min: 2, Max: 3}, MaxParallelism: 16, SlotSharingGroup: "heavy",
				Window: &jobspec.Window{KeyBy: "car", MaxBy: "ts", Global: &jobspec.GlobalWindow{
					Trigger: jobspec.Trigger{Delta: &jobspec.DeltaTrigger{Of: "ts", Threshold: 0.5}},
					Evictor: &jobspec.Evictor{Time: time.Minute},
				}},
			},
			{ID: "last", Inputs: log, Window: &jobspec.Window{
				Global: &jobspec.GlobalWindow{Trigger: jobspec.Trigger{Count: 5}, Evictor: &jobspec.Evictor{Count: 9}, Purge: true}, Select: count,
			}},
			{ID: "daily", Inputs: log, OnError: skip, Window: &jobspec.Window{Tumble: 24 * time.Hour, Offset: -8 * time.Hour, Select: count}},
			{ID: "best", Inputs: log, Window: &jobspec.Window{
				Hop: &jobspec.Hop{Size: 5 * time.Minute, Slide: 2 * time.Minute}, ProcessingTime: true,
				Top: &jobspec.Top{Limit: 3, OrderBy: "a DESC, b", RankAs: "place"},
			}},
			{ID: "visits", Inputs: log, Window: &jobspec.Window{Session: 30 * time.Minute, MaxBy: "a"}},
			{ID: "recent", Inputs: log, OnError: skip, Aggregate: &jobspec.Aggregate{KeyBy: "car", Over: 10 * time.Minute, Select: count}},
			{ID: "totals", Inputs: log, Aggregate: &jobspec.Aggregate{TTL: 24 * time.Hour, Select: count}},
			{ID: "first", Inputs: log, OnError: skip, Dedupe: &jobspec.Dedupe{KeyBy: "a, b", TTL: time.Hour}},
			{ID: "pairs", Inputs: []string{"log", "cars"}, InputNames: []string{"l", "r"}, OnError: skip, Join: &jobspec.Join{
				Left: true, Condition: "l.a = r.a", From: -time.Hour, To: 1500 * time.Millisecond, Select: "l.a",
			}},
			{ID: "named", Inputs: log, OnError: skip, Lookup: &jobspec.Lookup{
				Artifact: jobspec.Artifact{Name: "./cars.csv", Digest: digest}, Format: jobspec.CSV,
				Dialect:  jobspec.Dialect{Encoding: "windows-1252", Delimiter: ";", DecimalMark: ".", NullValues: []string{"-"}},
				TimeZone: "UTC", Columns: "car BIGINT, name STRING", KeyBy: "car", OnMissing: jobspec.RejectMissing,
			}},
			{ID: "code", Inputs: log, OnError: skip, Process: &jobspec.Process{
				Function: jobspec.Function{Name: "score", Options: map[string]string{"limit": "5"}}, KeyBy: "car", Columns: "n BIGINT",
			}},
			{ID: "files", Inputs: top, Sink: &jobspec.Sink{File: &jobspec.File{Path: "out", Format: jobspec.JSON}}},
			{ID: "screen", Inputs: top, Sink: &jobspec.Sink{Print: &struct{}{}}},
			{ID: "nowhere", Inputs: top, Sink: &jobspec.Sink{Discard: &struct{}{}}},
			{ID: "away", Inputs: top, Sink: &jobspec.Sink{Custom: &jobspec.Function{Name: "post"}}},
			{ID: "stream", Source: &jobspec.Source{Columns: "a STRING", JetStream: &jobspec.JetStreamInput{
				NATS: jobspec.NATS{
					URL: "nats://a:4222", User: "reader", Password: "${secret:WORD}",
					TLS: &jobspec.TLS{CA: "${secret:CA}", Cert: "${secret:CERT}", Key: "${secret:KEY}", ServerName: "nats"},
				},
				Messages: jobspec.Messages{Format: jobspec.JSON, Start: jobspec.Start{Time: time.Date(2026, 1, 31, 8, 0, 0, 0, time.UTC)}, MaxSize: 64 << 10, SkipLost: true},
				Stream:   "PAY", Subjects: []string{"eu.{partition}.>", "us.*.{partition}"}, Partitions: 2,
			}}},
			{ID: "tokens", Source: wholeStream(jobspec.NATS{URL: "a", Token: "t"}, jobspec.Start{Latest: true})},
			{ID: "creds", Source: wholeStream(jobspec.NATS{URL: "a", Credentials: "c"}, jobspec.Start{})},
			{ID: "seeds", Source: wholeStream(jobspec.NATS{URL: "a", NKey: "n"}, jobspec.Start{})},
			{ID: "topics", Source: &jobspec.Source{Columns: "a STRING", Kafka: &jobspec.KafkaInput{
				Kafka: jobspec.Kafka{
					Brokers: []jobspec.Confidential{"a:9092", "${secret:B}"}, SASL: &jobspec.SASL{Mechanism: "scram-sha-512", User: "u", Password: "p"}, TLS: &jobspec.TLS{},
				},
				Messages: jobspec.Messages{Format: jobspec.JSON, MaxSize: 1000}, Topics: []string{"clicks", "views"}, Group: "lag", Discover: time.Minute,
			}}},
			{ID: "published", Inputs: top, Sink: &jobspec.Sink{Delivery: jobspec.AtLeastOnce, JetStream: &jobspec.JetStreamOutput{
				NATS: jobspec.NATS{URL: "a", User: "u", Password: "p", TLS: &jobspec.TLS{}}, Subject: "alerts.{car}", Format: jobspec.JSON, ProgressBucket: "marks",
			}}},
			{ID: "by-token", Inputs: top, Sink: oneSubject(jobspec.NATS{URL: "a", Token: "t"})},
			{ID: "by-creds", Inputs: top, Sink: oneSubject(jobspec.NATS{URL: "a", Credentials: "c"})},
			{ID: "by-seed", Inputs: top, Sink: oneSubject(jobspec.NATS{URL: "a", NKey: "n"})},
			{ID: "produced", Inputs: top, Sink: &jobspec.Sink{Kafka: &jobspec.KafkaOutput{
				Kafka: jobspec.Kafka{Brokers: []jobspec.Confidential{"a:9092"}, SASL: &jobspec.SASL{Mechanism: "plain", User: "u", Password: "p"}, TLS: &jobspec.TLS{}},
				Topic: "out", Key: "car", Format: jobspec.JSON,
			}}},
			{ID: "stored", Inputs: top, Sink: &jobspec.Sink{Postgres: &jobspec.PostgresOutput{
				URL: "${secret:DB}", Password: "p", TLS: &jobspec.TLS{}, Table: "fraud.alerts", ProgressTable: `"Marks"`, UpsertKey: "car, ts",
			}}},
		},
	}, job)
}

// expectEachInFull is expectEach for edits of fullJob.
func expectEachInFull(t *testing.T, edits []edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.new, func(t *testing.T) {
			if !strings.Contains(fullJob, e.old) {
				t.Fatalf("the job has no %q to replace", e.old)
			}
			expect(t, strings.Replace(fullJob, e.old, e.new, 1), jobspec.Options{}, e.want)
		})
	}
}

func TestSourceProblems(t *testing.T) {
	expectEachInFull(t, []edit{
		{"watch: 2s", "watch: §9ms", "source.file.watch: must be at least 10ms"},
		{"UTF-16LE", "§utf8", `did you mean "utf-8"?`},
		{"delimiter: tab", "delimiter: §semicolon", "not one ASCII character"},
		{"delimiter: tab", "delimiter: §¦", "not one ASCII character"},
		{"delimiter: tab", `delimiter: §'"'`, "has another meaning in CSV"},
		{`decimal-mark: ","`, "decimal-mark: §comma", `the choices are "." and ","`},
		{"header: false", "header: §no", `the choices are "true" and "false"`},
		{`"NULL"]`, "§NULL]", "YAML reads NULL as nothing, so if that is the value, quote it"},
		{"{id: cars, source: {generator: {cars: {count: 2, seed: -7, readings: 10}},", "{id: b, source: {file: {path: a, format: json, header: §true}, columns: a INT,", "is for CSV alone"},
		{"max-jump: none", "max-jump: §never", "for no limit write none"},
		{"max-jump: none", "max-jump: §0", "must be at least 1ms"},
		{"idle-timeout: 1m", "idle-timeout: §-1s", "must not be negative"},
		{"on-error: route", "on-error: §rout", `source.on-error: "rout" is not supported; did you mean "route"?`},
		{"splits: 2", "splits: §1025", "must be from 1 to 1024"},
		{"{sequence:", "{cars: {}, §sequence:", "it takes one kind of generator"},
		{"on-error: fail", "time-zone: §UTC", "only files and messages have timestamps to read"},
		{`retries: "03"`, "retries: §[1]", "source.custom.options.retries: expected a single value"},
		{"{function: post}", "§{}", `sink.custom: "function" is missing`},
	})
}

func TestOperatorProblems(t *testing.T) {
	expectEachInFull(t, []edit{
		{"{where: a > 1, select: [a, b], ", "§{", `transform: does nothing; add "where", "select" or both`},
		{"where: a > 1", "where: §[a, b]", "transform.where: expected a single value"},
		{"tumble: 1d", "tumble: §1.5ms", "must be a whole number of milliseconds"},
		{"tumble: 1d", "tumble: §0", "must be at least 1ms"},
		{"tumble: 1d", "tumble: 1d, §session: 1h", `has both "tumble" and "session"; it takes one kind of window`},
		{"offset: -8h", "offset: §--8h", "is not a duration"},
		{"offset: -8h", "offset: §-1us", "whole number of milliseconds"},
		{"time: event", "time: §Event", `did you mean "event"?`},
		{"{size: 5m, slide: 2m}", "§{size: 10001ms, slide: 1ms}", "each record would be in 10001 windows, and the limit is 10000"},
		{"session: 30m", "session: 30m, offset: §1m", "only tumble and hop windows have boundaries"},
		{"{session: 30m, max-by: a}", "§{session: 30m}", "has no kind of result; add one of select, max-by, top"},
		{"max-by: ts", "max-by: ts\n      time: §event", "follows no clock"},
		{"{count: 5}", "{count: §0}", "trigger.count: must be from 1"},
		{"evictor: {count: 9}", "evictor: {count: §1000001}", "must be from 1 to 1000000"},
		{"limit: 3", "limit: §10001", "must be from 1 to 10000"},
		{"over: 10m", "over: 10m, ttl: §1h", `with "over", records are forgotten`},
		{"{key-by: [a, b], ttl", "§{ttl", `dedupe: "key-by" is missing`},
		{"inputs: {l: log, r: cars}", "input: §[log, cars]", "a join names its two inputs"},
		{"{l: log, r: cars}", "§[log, cars]", "expected two named inputs"},
		{"{l: log, r: cars}", "§{l: log}", "a join has two inputs, not 1"},
		{"r: cars}", "§r-2: cars}", `"r-2" is not a name for an input`},
		{"type: left", "type: §full", `the choices are "inner" and "left"`},
		{"{from: -1h, to: +1500ms}", "§{from: -1h, to: -2h}", "from (-1h0m0s) exceeds to (-2h0m0s)"},
		{"{from: -1h, to: +1500ms}", "{from: 1h, to: §soon}", "is not a duration"},
		{"on-missing: error", "on-missing: §fail", `the choices are "keep", "drop" and "error"`},
		{"{print: {}}", "{print: {}, §on-error: skip}", `sink: unknown field "on-error"; it belongs directly inside an operator other than a sink`},
		{"id: totals,", "id: totals, §key-by: car,", "it belongs directly inside a window, aggregate"},
		{"watch: 2s", "§time-zone: UTC", "it belongs directly inside a source or lookup"},
		{"path: out,", "path: §s3://bucket/out,", "is a URL; write a path"},
		{"ttl: 1d", "§having: n > 1", "it belongs in a transform after this vertex"},
		{"ttl: 1d", "§parallelism: 2", "it belongs in a vertex, beside its id"},
	})
}

func TestArtifacts(t *testing.T) {
	job := parse(t, fullJob, jobspec.Options{})
	artifacts := job.Artifacts()
	if len(artifacts) != 1 || *artifacts[0] != (jobspec.Artifact{Name: "./cars.csv"}) {
		t.Fatalf("got %v", artifacts)
	}
	if artifacts[0].Folder = "/store"; job.Artifacts()[0].Folder != "/store" {
		t.Error("an artifact is a copy")
	}
	given := func(name, digest string) jobspec.Options {
		return jobspec.Options{Artifacts: map[string]string{name: digest}}
	}
	expect(t, fullJob, given("cars.csv", strings.Repeat("0", 64)), `artifact "cars.csv" is given, but the job does not use it; did you mean "./cars.csv"?`)
	expect(t, fullJob, given("./cars.csv", "../secret"), "is not a digest")
	expect(t, "name: a\nvertices: [{id: a, source: {generator: {cars: {}}}}]", given("a", ""), "it names no artifacts")
}

func TestDelimiters(t *testing.T) {
	for written, want := range map[string]string{"TAB": "\t", `"\t"`: "\t", `'\t'`: "\t", `" "`: " ", `"|"`: "|"} {
		job := parse(t, strings.Replace(fullJob, "delimiter: tab", "delimiter: "+written, 1), jobspec.Options{})
		if got := job.Vertices[0].Source.File.Delimiter; got != want {
			t.Errorf("%s: got %q", written, got)
		}
	}
}

func TestValidateFindsDamage(t *testing.T) {
	stored, err := jobspec.Marshal(parse(t, fullJob, jobspec.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range []edit{
		{`"delimiter":"\t"`, `"delimiter":"ab"`, `"log": source`},
		{`"encoding":"utf-16le"`, `"encoding":"ebcdic"`, `"log": source`},
		{`"watch":2000000000`, `"watch":1`, `"log": source`},
		{`"onError":"route"`, `"onError":"retry"`, `"log": on-error`},
		{`"splits":2`, `"splits":0`, `"numbers": source`},
		{`{"where":"a > 1","select":"a, b"}`, `{}`, `"some": transform`},
		{`"trigger":{"count":5}`, `"trigger":{}`, `"last": window`},
		{`"evictor":{"count":9}`, `"evictor":{}`, `"last": window`},
		{`"tumble":86400000000000`, `"tumble":1`, `"daily": window`},
		{`"slide":120000000000`, `"slide":0`, `"best": window`},
		{`"limit":3`, `"limit":0`, `"best": window`},
		{`"over":600000000000`, `"over":600000000000,"ttl":1000000`, `"recent": aggregate`},
		{`"keyBy":"a, b"`, `"keyBy":""`, `"first": dedupe`},
		{`["l","r"]`, `["l"]`, `"pairs": inputs`},
		{`"to":1500000000`, `"to":-7200000000000`, `"pairs": join`},
		{`"name":"./cars.csv"`, `"name":"./cars.csv","digest":"../x"`, `"named": lookup`},
		{`"name":"score"`, `"name":""`, `"code": process`},
		{`"id":"away"`, `"id":"away","onError":"route"`, `"away": on-error`},
	} {
		job, err := jobspec.Unmarshal([]byte(strings.Replace(string(stored), e.old, e.new, 1)))
		if err != nil {
			t.Fatal(err)
		}
		if err := job.Validate(); err == nil || !strings.HasPrefix(err.Error(), "vertex "+e.want+": is incomplete") {
			t.Errorf("%s: got %v", e.new, err)
		}
	}
}
