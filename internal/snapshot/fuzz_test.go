package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// fuzzFolder refuses a range outside its file, as a real folder does. A remote one is read ahead.
type fuzzFolder struct {
	memoryFolder
	remote bool
}

func newFuzzFolder(remote bool) fuzzFolder {
	return fuzzFolder{memoryFolder{files: map[string][]byte{}}, remote}
}

func (f fuzzFolder) Locate(name string) string {
	if f.remote {
		return "s3://bucket/" + name
	}
	return name
}

func (f fuzzFolder) Read(name string, offset, length int64) ([]byte, error) {
	if file := f.files[name]; file != nil && (offset < 0 || length < 0 || length > int64(len(file))-offset) {
		return nil, io.ErrUnexpectedEOF
	}
	return f.memoryFolder.Read(name, offset, length)
}

func (fuzzFolder) Prepare() error { return nil }

func (f fuzzFolder) Publish(name string, data []byte) error {
	f.files[name] = data
	return nil
}

func (f fuzzFolder) DeleteAll() error {
	clear(f.files)
	return nil
}

func fuzzStates() []State {
	return []State{
		{Vertex: "top", KeyGroups: []KeyGroup{{Group: 1, Segments: []Segment{{1, []byte("one")}, {2, []byte("two")}}}}, HighWater: &HighWater{Watermark: 4}},
		{Vertex: "in", Splits: []Split{{ID: "a", Position: []byte{1}, Finished: true}}, Counts: protocol.RowCounts{Bad: 1}},
		{Vertex: "out", Commits: [][]byte{{1}, make([]byte, maxCommitInIndex+1)}},
	}
}

// readWhole returns a checkpoint's key groups by vertex, having read its commits too.
func readWhole(folder blob.Folder, manifest protocol.Manifest) (map[string][]KeyGroup, error) {
	c, err := OpenForeign(folder, &manifest)
	if err != nil {
		return nil, err
	}
	if err := c.verify(manifest, 100); err != nil {
		return nil, err
	}
	logs := map[string][]KeyGroup{}
	for id, vertex := range c.index.Vertices {
		if _, err := c.Commits(id); err != nil {
			return nil, err
		}
		for _, group := range slices.Sorted(maps.Keys(vertex.KeyGroups)) {
			c.ExpectKeyGroup(id, group, nothingAtHand)
			log, err := c.KeyGroup(id, group)
			if err != nil {
				return nil, err
			}
			if len(log.Segments) > 0 {
				logs[id] = append(logs[id], log)
			}
		}
	}
	return logs, nil
}

func asJSON[T any](t *testing.T, value T) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	must(t, err)
	return encoded
}

// FuzzIndex holds that a checkpoint with any index is either refused as damaged or can be exported with its state intact.
// The data is zeros, and each extent that lies within it is given its right checksum, as is the index.
func FuzzIndex(f *testing.F) {
	const name, dataSize = "chk-1-a", 5000
	seed := newFuzzFolder(false)
	part, err := NewFullWriter(seed, "a").Write(protocol.Barrier{Checkpoint: 1}, fuzzStates())
	if err != nil {
		f.Fatal(err)
	}
	for _, remote := range []bool{false, true} {
		f.Add(seed.files[name][part.Index.Offset:], remote)
		f.Add([]byte(`{"vertices":{"a":null,"b":{"keyGroups":{"-1":[{"file":"chk-1-a","offset":9,"length":9223372036854775807}]}}}}`), remote)
	}
	f.Fuzz(func(t *testing.T, encoded []byte, remote bool) {
		folder, file := newFuzzFolder(remote), append([]byte(magic), make([]byte, dataSize)...)
		folder.files[name] = file
		encoded = withChecksums(folder, encoded)
		folder.files[name] = append(file, encoded...)
		manifest := protocol.Manifest{Parts: []protocol.Part{{Index: protocol.Extent{
			File: name, Offset: int64(len(file)), Length: int64(len(encoded)), CRC: crc32.Checksum(encoded, castagnoli),
		}}}}
		var want map[string][]KeyGroup
		var err error
		if memtest.AtMost(t, 4<<20+1000*len(encoded), func() { want, err = readWhole(folder, manifest) }); err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		savepoint := newFuzzFolder(false)
		must(t, Export(folder, Metadata{Manifest: manifest}, savepoint))
		metadata, err := readMetadata(savepoint, metadataName)
		must(t, err)
		if got, err := readWhole(savepoint, metadata.Manifest); err != nil || !bytes.Equal(asJSON(t, got), asJSON(t, want)) {
			t.Fatalf("the savepoint has %v, want %v (%v)", got, want, err)
		}
	})
}

// withChecksums leaves alone an index that does not parse.
func withChecksums(folder blob.Folder, encoded []byte) []byte {
	var contents index
	if json.Unmarshal(encoded, &contents) != nil {
		return encoded
	}
	mend := func(extent *protocol.Extent) {
		if data, err := folder.Read(extent.File, extent.Offset, extent.Length); err == nil {
			extent.CRC = crc32.Checksum(data, castagnoli)
		}
	}
	for _, vertex := range contents.Vertices {
		if vertex == nil {
			continue
		}
		for _, log := range vertex.KeyGroups {
			for i := range log {
				mend(&log[i].Extent)
			}
		}
		for _, commit := range vertex.Commits {
			if commit.Extent != nil {
				mend(commit.Extent)
			}
		}
	}
	mended, _ := json.Marshal(contents) // It has no type that can fail.
	return mended
}

// FuzzMetadata tries its input as a whole file, and as the body of one with the right length and checksum.
// A savepoint with that file is either refused as damaged, or has metadata that can be published again.
func FuzzMetadata(f *testing.F) {
	seed := newFuzzFolder(false)
	part, err := NewFullWriter(seed, "a").Write(protocol.Barrier{Checkpoint: 1}, fuzzStates())
	if err := errors.Join(err, publish(seed, metadataName, Metadata{
		Name: "job", Kind: KindStopped, Manifest: protocol.Manifest{Checkpoint: 1, Parts: []protocol.Part{part}},
		Vertices: map[string]plan.StateShape{"top": {"operator": "dedupe"}},
	})); err != nil {
		f.Fatal(err)
	}
	whole := seed.files[metadataName]
	f.Add(whole, false)
	f.Add(whole[headerSize:len(whole)-numberSize], false)
	f.Add(whole[headerSize:len(whole)-numberSize], true)
	f.Add([]byte(metadataMagic+"\x00\x00\x00\x01\xff\xff\xff\xff"), true)
	f.Fuzz(func(t *testing.T, input []byte, remote bool) {
		be := binary.BigEndian
		wrapped := append(be.AppendUint32(be.AppendUint32([]byte(metadataMagic), FormatVersion), uint32(len(input))), input...)
		for _, file := range [][]byte{append([]byte{}, input...), be.AppendUint32(wrapped, crc32.Checksum(wrapped, castagnoli))} {
			folder := fuzzFolder{memoryFolder{files: maps.Clone(seed.files)}, remote}
			folder.files[metadataName] = file
			var metadata Metadata
			var err error
			memtest.AtMost(t, 4<<20+1000*len(file), func() {
				_, metadata, err = Locate(func(string) blob.Folder { return folder }, "/saved")
			})
			if err != nil {
				if !errors.Is(err, ErrDamaged) {
					t.Fatal(err)
				}
				continue
			}
			must(t, publish(folder, metadataName, metadata))
			if again, err := readMetadata(folder, metadataName); err != nil || !bytes.Equal(asJSON(t, again), asJSON(t, metadata)) {
				t.Fatalf("%+v became %+v (%v)", metadata, again, err)
			}
		}
	})
}

// FuzzHandover holds that a handover is either refused or can be handed on unchanged. The list's length is filled in,
// so that a change to the list reaches what follows it.
func FuzzHandover(f *testing.F) {
	whole, err := EncodeHandover(fuzzStates(), 1<<20)
	if err != nil {
		f.Fatal(err)
	}
	dataAt := handoverHeaderSize + binary.LittleEndian.Uint32(whole[4:])
	f.Add(whole[handoverHeaderSize:dataAt], whole[dataAt:])
	f.Add([]byte(`[{"keyGroups":[{"segments":[[1,18446744073709551615],[2,0]]}]}]`), whole)
	f.Fuzz(func(t *testing.T, list, data []byte) {
		le := binary.LittleEndian
		for _, message := range [][]byte{data, slices.Concat(le.AppendUint32(le.AppendUint32(nil, FormatVersion), uint32(len(list))), list, data)} {
			var states []State
			var err error
			if memtest.AtMost(t, 4<<20+1000*len(message), func() { states, err = DecodeHandover(message) }); err != nil {
				continue
			}
			Gather(states)
			encoded, err := EncodeHandover(states, 1<<30)
			must(t, err)
			again, err := DecodeHandover(encoded)
			must(t, err)
			if second, err := EncodeHandover(again, 1<<30); err != nil || !bytes.Equal(second, encoded) {
				t.Fatalf("%q became %q (%v)", encoded, second, err)
			}
		}
	})
}
