package jobspec

import (
	"strconv"
	"strings"
	"time"
)

// Delivery says when a sink's rows become visible, and whether a crash may repeat them.
type Delivery string

// The deliveries.
const (
	ExactlyOnce Delivery = ""
	AtLeastOnce Delivery = "at-least-once"
)

// TLS turns encryption on. Its certificates and key are PEM text; without a CA, the system's are trusted.
type TLS struct {
	CA         Confidential `json:"ca,omitempty"`
	Cert       Confidential `json:"cert,omitempty"`
	Key        Confidential `json:"key,omitempty"`
	ServerName string       `json:"serverName,omitempty"`
}

// NATS says how to reach a NATS server. At most one kind of login is set.
type NATS struct {
	// URL may list several, with commas between.
	URL      Confidential `json:"url"`
	User     Confidential `json:"user,omitempty"`
	Password Confidential `json:"password,omitempty"`
	Token    Confidential `json:"token,omitempty"`
	// Credentials is the text of a .creds file, and NKey a seed.
	Credentials Confidential `json:"credentials,omitempty"`
	NKey        Confidential `json:"nkey,omitempty"`
	TLS         *TLS         `json:"tls,omitempty"`
}

// Kafka says how to reach a Kafka cluster.
type Kafka struct {
	// Brokers holds host:port pairs. An item may list several, with commas between.
	Brokers []Confidential `json:"brokers"`
	SASL    *SASL          `json:"sasl,omitempty"`
	TLS     *TLS           `json:"tls,omitempty"`
}

// SASL is a login to Kafka. Its Mechanism is one of [Mechanisms].
type SASL struct {
	Mechanism string       `json:"mechanism"`
	User      Confidential `json:"user"`
	Password  Confidential `json:"password"`
}

// Mechanisms lists the kinds of SASL.
var Mechanisms = []string{"plain", "scram-sha-256", "scram-sha-512"}

// Messages is what the sources of messages have in common. Each message holds one record.
type Messages struct {
	Format Format `json:"format"`
	Start  Start  `json:"start,omitzero"`
	// MaxSize is the most bytes that a message may have and be no bad row.
	MaxSize int `json:"maxSize"`
	// SkipLost lets the source go on when messages were removed before it read them.
	SkipLost bool `json:"skipLost,omitempty"`
}

// Start says where a split with no saved position begins: at the end, at a time, or else at the earliest message.
type Start struct {
	Latest bool      `json:"latest,omitempty"`
	Time   time.Time `json:"time,omitzero"`
}

// JetStreamInput is the part of a stream that a source reads.
type JetStreamInput struct {
	NATS
	Messages
	Stream string `json:"stream"`
	// Subjects holds filters that do not overlap. If Partitions is set, each has a [PartitionToken].
	Subjects   []string `json:"subjects"`
	Partitions int      `json:"partitions,omitempty"`
}

// PartitionToken stands in a subject filter for each partition's number.
const PartitionToken = "{partition}"

// Filters returns a subject filter for each split.
func (j *JetStreamInput) Filters() (filters []string) {
	for _, subject := range j.Subjects {
		for partition := range max(1, j.Partitions) {
			filters = append(filters, strings.Replace(subject, PartitionToken, strconv.Itoa(partition), 1))
		}
	}
	return filters
}

// KafkaInput is the topics that a source reads.
type KafkaInput struct {
	Kafka
	Messages
	Topics []string `json:"topics"`
	// Group, if set, is the consumer group under which offsets are committed. Nothing reads them back.
	Group string `json:"group,omitempty"`
	// Discover is how often to look for new partitions.
	Discover time.Duration `json:"discover"`
}

// JetStreamOutput is where a sink publishes.
type JetStreamOutput struct {
	NATS
	// Subject is a template: see [SubjectParts].
	Subject string `json:"subject"`
	Format  Format `json:"format"`
	// ProgressBucket names the key-value bucket that records how much has been published.
	ProgressBucket string `json:"progressBucket"`
}

// KafkaOutput is the topic that a sink writes to.
type KafkaOutput struct {
	Kafka
	Topic  string `json:"topic"`
	Format Format `json:"format"`
	// Key, if set, names the column that holds each message's key.
	Key string `json:"key,omitempty"`
}

// PostgresOutput is the table that a sink writes to.
type PostgresOutput struct {
	URL      Confidential `json:"url"`
	Password Confidential `json:"password,omitempty"`
	TLS      *TLS         `json:"tls,omitempty"`
	// Table and ProgressTable are names as SQL writes them, with or without a schema.
	Table string `json:"table"`
	// ProgressTable is empty for the default.
	ProgressTable string `json:"progressTable,omitempty"`
	// UpsertKey lists columns, with commas between. Without it, rows are appended.
	UpsertKey string `json:"upsertKey,omitempty"`
}
