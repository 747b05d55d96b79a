package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// Kind says why state was saved.
type Kind string

// The kinds. After a KindSavepoint the job ran on; after the last two it ended.
const (
	KindCheckpoint Kind = "checkpoint"
	KindSavepoint  Kind = "savepoint"
	KindStopped    Kind = "stopped"
	KindDrained    Kind = "drained"
)

// Metadata is all that it takes to restore from a folder without the database.
type Metadata struct {
	Run      protocol.Run               `json:"run"`
	Name     string                     `json:"name"`
	Kind     Kind                       `json:"kind"`
	Manifest protocol.Manifest          `json:"manifest"`
	Vertices map[string]plan.StateShape `json:"vertices"`
	// Sinks has the shapes that count if the checkpoint holds output of theirs.
	Sinks map[string]plan.StateShape `json:"sinks,omitempty"`
}

// A metadata file is, with big-endian 32-bit numbers:
//
//	"NEAPMETA" | format version | length of the JSON | JSON | CRC-32C of all before
const (
	metadataName  = "_metadata"
	metadataMagic = "NEAPMETA"
	flinkMagic    = "\x49\x60\x67\x2d"
	numberSize    = 4
	versionAt     = len(metadataMagic)
	lengthAt      = versionAt + numberSize
	headerSize    = lengthAt + numberSize
)

// PublishCheckpoint makes a stored checkpoint restorable from its folder alone. It may be repeated.
func PublishCheckpoint(folder blob.Folder, metadata Metadata) error {
	name := checkpointMetadataName(metadata.Manifest.Checkpoint)
	err := publish(folder, name, metadata)
	if errors.Is(err, blob.ErrUnwritable) {
		if _, unpublished := readMetadata(folder, name); unpublished == nil {
			return nil // A repeat needs no disk.
		}
	}
	return err
}

func checkpointMetadataName(checkpoint protocol.CheckpointID) string {
	return fileName(checkpoint, metadataName)
}

func publish(folder blob.Folder, name string, metadata Metadata) error {
	body, err := json.Marshal(metadata)
	if err != nil {
		return err
	}
	file := binary.BigEndian.AppendUint32([]byte(metadataMagic), FormatVersion)
	file = binary.BigEndian.AppendUint32(file, uint32(len(body)))
	file = append(file, body...)
	return folder.Publish(name, binary.BigEndian.AppendUint32(file, crc32.Checksum(file, castagnoli)))
}

func readMetadata(folder blob.Folder, name string) (Metadata, error) {
	header, err := folder.Read(name, 0, int64(headerSize))
	switch {
	case err != nil:
		return Metadata{}, metadataError(folder, name, err)
	case bytes.HasPrefix(header, []byte(flinkMagic)):
		return Metadata{}, damaged(folder, name, "was written by Flink, whose state Neap cannot read; start the job afresh, or give a savepoint that Neap took")
	case !bytes.HasPrefix(header, []byte(metadataMagic)):
		return Metadata{}, damaged(folder, name, "does not start as Neap's metadata does"+putBack)
	}
	length := int64(binary.BigEndian.Uint32(header[lengthAt:]))
	rest, err := folder.Read(name, int64(headerSize), length+numberSize)
	if err != nil {
		return Metadata{}, metadataError(folder, name, err)
	}
	body := rest[:length]
	if crc32.Checksum(slices.Concat(header, body), castagnoli) != binary.BigEndian.Uint32(rest[length:]) {
		return Metadata{}, damaged(folder, name, "fails its checksum"+putBack)
	}
	if version := binary.BigEndian.Uint32(header[versionAt:]); version > FormatVersion {
		return Metadata{}, damaged(folder, name, tooNew(int(version)))
	}
	var metadata Metadata
	if err := json.Unmarshal(body, &metadata); err != nil {
		return Metadata{}, damaged(folder, name, "is malformed: "+err.Error()+putBack)
	}
	return metadata, nil
}

func metadataError(folder blob.Folder, name string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged(folder, name, cutShort)
	}
	if errors.Is(err, blob.ErrUnavailable) || errors.Is(err, confine.ErrOutside) {
		return err
	}
	return fmt.Errorf("cannot read %s: %w; check the path and its permissions", folder.Locate(name), err)
}
