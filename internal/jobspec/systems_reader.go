package jobspec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	maxFilters            = 1024
	defaultMaxMessageSize = 1 << 20
	largestMessageSize    = 64 << 20
	defaultDiscover       = 10 * time.Second
	defaultProgressBucket = "neap-progress"
)

var (
	natsFields    = []string{"url", "user", "password", "token", "credentials", "nkey", "tls"}
	kafkaFields   = []string{"brokers", "sasl", "tls"}
	messageFields = []string{"format", "start", "max-size", "on-data-loss"}

	parseStreamName = named(`^[^\s.*>/\\]{1,255}$`, "a stream's name has no blanks, dots, slashes or wildcards")
	parseBucketName = named(`^[A-Za-z0-9_-]{1,200}$`, `a bucket's name has only letters, digits, "-" and "_"`)
	parseTopicName  = named(`^[A-Za-z0-9._-]{1,249}$`, `a topic's name has only letters, digits, ".", "-" and "_"`)
	parseDelivery   = keywordOr("exactly-once", AtLeastOnce)
)

// named returns a parser of the names that match a pattern, which rule describes.
func named(pattern, rule string) func(string) (string, error) {
	valid := regexp.MustCompile(pattern)
	return func(text string) (string, error) {
		if !valid.MatchString(text) {
			return "", fmt.Errorf("%.80q is not a name: %s", text, rule)
		}
		return text, nil
	}
}

func decodeTLS(v value) TLS {
	o := v.object("ca", "cert", "key", "server-name")
	if o.optional("cert").present() || o.optional("key").present() {
		o.required("cert")
		o.required("key")
	}
	pem := func(name string) Confidential {
		text := o.optional(name).confidential()
		if text != "" && !text.HasSecrets() && !strings.Contains(string(text), "-----BEGIN ") {
			o.optional(name).fail("takes PEM text, not a path; write ${secret:NAME}, and put the file's text into NEAP_SECRET_NAME on the taskmanagers")
		}
		return text
	}
	return TLS{CA: pem("ca"), Cert: pem("cert"), Key: pem("key"), ServerName: decode(o.optional("server-name"), parseName)}
}

func natsOf(o object) NATS {
	logins := []string{"user", "token", "credentials", "nkey"}
	if slices.ContainsFunc(logins, func(name string) bool { return o.optional(name).present() }) {
		o.exactlyOne("kind of login", logins...)
	}
	if o.optional("user").present() || o.optional("password").present() {
		o.required("user")
		o.required("password")
	}
	return NATS{
		URL: o.required("url").confidential(), User: o.optional("user").confidential(), Password: o.optional("password").confidential(),
		Token: o.optional("token").confidential(), Credentials: o.optional("credentials").confidential(), NKey: o.optional("nkey").confidential(),
		TLS: ifPresent(o.optional("tls"), decodeTLS),
	}
}

func kafkaOf(o object) Kafka {
	kafka := Kafka{SASL: ifPresent(o.optional("sasl"), decodeSASL), TLS: ifPresent(o.optional("tls"), decodeTLS)}
	for _, broker := range o.required("brokers").oneOrMore() {
		kafka.Brokers = append(kafka.Brokers, broker.confidential())
	}
	return kafka
}

func decodeSASL(v value) SASL {
	o := v.object("mechanism", "user", "password")
	return SASL{
		Mechanism: decode(o.required("mechanism"), choice(Mechanisms...)),
		User:      o.required("user").confidential(), Password: o.required("password").confidential(),
	}
}

func messagesOf(o object) Messages {
	return Messages{
		Format:   decode(o.required("format"), parseFormat),
		Start:    decode(o.optional("start"), parseStart),
		MaxSize:  cmp.Or(decode(o.optional("max-size"), parseMessageSize), defaultMaxMessageSize),
		SkipLost: decode(o.optional("on-data-loss"), keyword("fail", "skip")) == "skip",
	}
}

func parseStart(text string) (Start, error) {
	if text == "earliest" || text == "latest" {
		return Start{Latest: text == "latest"}, nil
	}
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || at.Before(time.Unix(0, 0)) || at.Year() > 2200 {
		return Start{}, fmt.Errorf("%.40q is not a start; write earliest, latest, or a time since 1970 such as 2026-01-31T08:00:00Z", text)
	}
	return Start{Time: at.UTC()}, nil
}

func parseMessageSize(text string) (int, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1 || size > largestMessageSize {
		return 0, fmt.Errorf("%.40q is not a size from 1 byte to %d MiB; write one such as 64KiB or 4MiB", text, largestMessageSize>>20)
	}
	return int(size), nil
}

func decodeJetStreamInput(v value) JetStreamInput {
	o := v.object(slices.Concat([]string{"stream", "subjects", "partitions"}, messageFields, natsFields)...)
	input := JetStreamInput{
		NATS: natsOf(o), Messages: messagesOf(o), Stream: decode(o.required("stream"), parseStreamName),
		Partitions: decode(o.optional("partitions"), integer(1, maxFilters)), Subjects: []string{">"},
	}
	blamed := o.optional("partitions")
	if subjects := o.optional("subjects"); subjects.present() {
		input.Subjects, blamed = nil, subjects
		for _, subject := range subjects.oneOrMore() {
			input.Subjects = append(input.Subjects, decode(subject, parseFilter))
		}
	}
	if err := input.checkFilters(); err != nil && !slices.Contains(input.Subjects, "") && (input.Partitions > 0 || !o.optional("partitions").present()) {
		blamed.fail("%v", err)
	}
	return input
}

func decodeKafkaInput(v value) KafkaInput {
	o := v.object(slices.Concat([]string{"topics", "group", "discover"}, messageFields, kafkaFields)...)
	input := KafkaInput{
		Kafka: kafkaOf(o), Messages: messagesOf(o), Group: decode(o.optional("group"), parseName),
		Discover: cmp.Or(decode(o.optional("discover"), durationFrom(minWatch)), defaultDiscover),
	}
	for _, item := range o.required("topics").oneOrMore() {
		topic := decode(item, parseTopicName)
		if topic != "" && slices.Contains(input.Topics, topic) {
			item.fail("%q is listed twice; remove one", topic)
		}
		input.Topics = append(input.Topics, topic)
	}
	return input
}

func decodeJetStreamOutput(v value) JetStreamOutput {
	o := v.object(slices.Concat([]string{"subject", "format", "progress-bucket"}, natsFields)...)
	return JetStreamOutput{
		NATS: natsOf(o), Subject: decode(o.required("subject"), parseSubjectTemplate), Format: decode(o.required("format"), parseFormat),
		ProgressBucket: cmp.Or(decode(o.optional("progress-bucket"), parseBucketName), defaultProgressBucket),
	}
}

func decodeKafkaOutput(v value) KafkaOutput {
	o := v.object(slices.Concat([]string{"topic", "format", "key"}, kafkaFields)...)
	return KafkaOutput{
		Kafka: kafkaOf(o), Topic: decode(o.required("topic"), parseTopicName),
		Format: decode(o.required("format"), parseFormat), Key: decode(o.optional("key"), parseText),
	}
}

func decodePostgresOutput(v value) PostgresOutput {
	o := v.object("url", "table", "upsert-key", "progress-table", "password", "tls")
	output := PostgresOutput{
		URL: o.required("url").confidential(), Password: o.optional("password").confidential(), TLS: ifPresent(o.optional("tls"), decodeTLS),
		Table: decode(o.required("table"), parseTableName), ProgressTable: decode(o.optional("progress-table"), parseTableName),
		UpsertKey: o.optional("upsert-key").clause(),
	}
	if url := string(output.URL); url != "" && !output.URL.HasSecrets() && !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		o.optional("url").fail("is not a Postgres URL; write postgres://USER@HOST:5432/DATABASE, or ${secret:NAME}")
	}
	return output
}

var tableName = regexp.MustCompile(`^(?:[\pL_][\pL\pN_$]*|"(?:[^"]|"")+")(?:\.(?:[\pL_][\pL\pN_$]*|"(?:[^"]|"")+"))?$`)

func parseTableName(text string) (string, error) {
	if !tableName.MatchString(text) {
		return "", errors.New(`is not the name of a table; write it as SQL does, such as alerts, fraud.alerts or '"Alerts"'`)
	}
	return parseName(text)
}
