package plan

import (
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
)

// What METADATA columns can hold.
const (
	MetadataFile      = "file"
	MetadataLine      = "line"
	MetadataStream    = "stream"
	MetadataSubject   = "subject"
	MetadataSequence  = "sequence"
	MetadataTopic     = "topic"
	MetadataPartition = "partition"
	MetadataOffset    = "offset"
	MetadataKey       = "key"
	MetadataTimestamp = "timestamp"
	// MetadataHeader is followed by a header's name.
	MetadataHeader = "header."

	anyHeader = MetadataHeader + "NAME"
)

func fact(name string, kind batch.Kind) batch.Field {
	return batch.Field{Name: name, Type: batch.Type{Kind: kind}}
}

// A fact that is BYTES may be declared as STRING too.
var (
	fileMetadata      = batch.Schema{fact(MetadataFile, batch.String), fact(MetadataLine, batch.BigInt)}
	jetStreamMetadata = batch.Schema{
		fact(MetadataStream, batch.String), fact(MetadataSubject, batch.String), fact(MetadataSequence, batch.BigInt),
		fact(MetadataTimestamp, batch.Timestamp), fact(anyHeader, batch.Bytes),
	}
	kafkaMetadata = batch.Schema{
		fact(MetadataTopic, batch.String), fact(MetadataPartition, batch.BigInt), fact(MetadataOffset, batch.BigInt),
		fact(MetadataTimestamp, batch.Timestamp), fact(MetadataKey, batch.Bytes), fact(anyHeader, batch.Bytes),
	}
)

func checkMetadata(name string, declared batch.Type, metadata batch.Schema) error {
	index := indexOf(metadata, name)
	if header, isHeader := strings.CutPrefix(name, MetadataHeader); isHeader && header != "" {
		index = indexOf(metadata, anyHeader)
	}
	switch {
	case metadata == nil:
		return fmt.Errorf("only a source has METADATA; remove it to read %.80q from the table", name)
	case index == noColumn:
		return fmt.Errorf("this source has no metadata %.80q; %s (as the column's name, or after FROM)", name, suggest.Hint(name, metadata.Names()))
	case metadata[index].Type == declared, metadata[index].Type.Kind == batch.Bytes && declared.Kind == batch.String:
		return nil
	case metadata[index].Type.Kind == batch.Bytes:
		return fmt.Errorf("the metadata %q is STRING or BYTES, not %s; change the column's type, and CAST it in a transform", name, declared)
	}
	return fmt.Errorf("the metadata %q is %s, not %s; change the column's type", name, metadata[index].Type, declared)
}
