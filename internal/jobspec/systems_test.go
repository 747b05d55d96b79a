package jobspec_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

func TestProblemsOfOtherSystems(t *testing.T) {
	const subjects = `["eu.{partition}.>", "us.*.{partition}"]`
	expectEachInFull(t, []edit{
		{subjects, `§["eu.{partition}.>", "*.1.x"]`, "each subject says once where the number stands"},
		{subjects, `§["eu.{partition}.>", "*.{partition}.x"]`, `"eu.0.>" and "*.0.x" overlap`},
		{subjects, `["eu.{partition}.>", §"us.>.{partition}"]`, `goes on after ">"`},
		{subjects, `§"eu*.{partition}"`, "a wildcard inside a token"},
		{subjects, `§"eu..{partition}"`, "has an empty token"},
		{subjects, `§"a.{partition},b.{partition}"`, "write several subjects as a list"},
		{subjects + "\n        partitions: 2", `§"eu.{partition}"`, `say how many there are with "partitions"`},
		{subjects + "\n        partitions: 2", "§" + subjects + "\n        partitions: 1000", "more than 1024 splits"},
		{"stream: PAY", "stream: §PAY.EU", "a stream's name has no blanks, dots"},
		{"start: latest", "start: §yesterday", "write earliest, latest, or a time"},
		{"max-size: 64KiB", "max-size: §1GiB", "from 1 byte to 64 MiB"},
		{"token: t, start", "token: t, §nkey: n, start", "it takes one kind of login"},
		{`ca: "${secret:CA}"`, "ca: §/etc/ca.pem", "takes PEM text, not a path"},
		{"topics: [clicks, views]", "topics: [clicks, §clicks]", "is listed twice"},
		{`"alerts.{car}"`, `§"alerts.*"`, "has a wildcard"},
		{`"alerts.{car}"`, `§"alerts.{car"`, "has a stray brace"},
		{`"alerts.{car}"`, `§"$JS.API.{car}"`, "as the server's own subjects do"},
		{"progress-bucket: marks", "§delivery: at-least-once", "it belongs directly inside a sink"},
		{"delivery: at-least-once", "delivery: §at-least-one", `did you mean "at-least-once"?`},
		{"{print: {}}", "{print: {}, delivery: §exactly-once}", "print is always at-least-once"},
		{"table: fraud.alerts", "table: §alerts; DROP TABLE x", "is not the name of a table"},
		{`url: "${secret:DB}"`, "url: §localhost", "is not a Postgres URL"},
		{`url: "${secret:DB}"`, `url: §"${secret:D-B}"`, "a secret is written"},
		{"group: lag", "group: §${secret:G}", "this field takes no secrets"},
	})
}

func TestAParameterMayBringASecretOnlyToAFieldThatTakesThem(t *testing.T) {
	const job = `name: j
params: {nats: "nats://u:${secret:WORD}@host", subject: out}
vertices:
  - {id: in, source: {generator: {cars: {}}}}
  - {id: out, input: in, sink: {jetstream: {url: "${nats}", subject: "${subject}", format: json}}}
`
	for given, want := range map[string]string{"": "nats://u:[WORD]@host", "${secret:URL}": "[URL]"} {
		options := jobspec.Options{Params: map[string]string{}}
		if given != "" {
			options.Params["nats"] = given
		}
		url := parse(t, job, options).Vertices[1].Sink.JetStream.URL
		if got := url.Reveal(func(name string) string { return "[" + name + "]" }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(t, strings.Replace(job, `"${subject}"`, `§"${subject}"`, 1), jobspec.Options{Params: map[string]string{"subject": "${secret:URL}"}}, "takes no secrets")
}
