package snapshot

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// SavepointsFolder is where savepoints go by default, beside the runs' checkpoint folders.
const SavepointsFolder = "savepoints"

const (
	// verifyLimit keeps a submission quick. Restoring checks every byte in any case.
	verifyLimit, remoteVerifyLimit = 256 << 20, 32 << 20
	// maxCandidates is how many folders an error lists.
	maxCandidates = 10
)

// Locate finds and verifies the saved state at an absolute location, which is a savepoint, a run's
// checkpoint folder, a metadata file in either, or a folder that holds exactly one of them,
// counting those in its [SavepointsFolder].
//
// The metadata's Vertices also has a shape for each sink that has pending commits.
func Locate(open func(string) blob.Folder, path string) (dir string, metadata Metadata, err error) {
	dir, name, err := findMetadata(open, blobpath.Clean(path))
	if err != nil {
		return "", Metadata{}, err
	}
	folder := open(dir)
	if metadata, err = readMetadata(folder, name); err != nil {
		return "", Metadata{}, err
	}
	checkpoint, err := OpenForeign(folder, &metadata.Manifest)
	if err == nil {
		limit := int64(verifyLimit)
		if checkpoint.remote() {
			limit = remoteVerifyLimit
		}
		err = checkpoint.verify(metadata.Manifest, limit)
	}
	if err != nil {
		return "", Metadata{}, err
	}
	if metadata.Vertices == nil {
		metadata.Vertices = map[string]plan.StateShape{}
	}
	for id, vertex := range checkpoint.index.Vertices {
		if len(vertex.Commits) > 0 && metadata.Vertices[id] == nil {
			if metadata.Vertices[id] = metadata.Sinks[id]; metadata.Vertices[id] == nil {
				metadata.Vertices[id] = plan.PendingOutputShape()
			}
		}
	}
	return dir, metadata, nil
}

func findMetadata(open func(string) blob.Folder, path string) (dir, name string, err error) {
	const remedy = "give the folder of a savepoint, or a job's checkpoint folder"
	if name := newestMetadata([]string{blobpath.Base(path)}); name != "" {
		return blobpath.Dir(path), name, nil
	}
	names, err := open(path).List()
	if err != nil && blobpath.IsS3(path) {
		return "", "", err // It has a remedy of its own.
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot read %s: %w; %s", path, err, remedy)
	}
	if len(names) == 0 {
		return "", "", fmt.Errorf("%s does not exist or is empty; %s", path, remedy)
	}
	if name := newestMetadata(names); name != "" {
		return path, name, nil
	}
	children, err := withSavepoints(open, path, names)
	if err != nil {
		return "", "", fmt.Errorf("%w; %s", err, remedy)
	}
	var candidates []string
	var outside error
	for _, child := range children {
		// A file, or a directory that cannot be read, is no candidate. An outage must not hide one, or another would be picked.
		inside, err := open(child).List()
		if err != nil && blobpath.IsS3(child) {
			return "", "", fmt.Errorf("cannot look for saved state in %s: %w", path, err)
		}
		if outside == nil && errors.Is(err, confine.ErrOutside) {
			outside = err
		}
		if newest := newestMetadata(inside); newest != "" {
			candidates, name = append(candidates, child), newest
		}
	}
	switch len(candidates) {
	case 0:
		if outside != nil {
			return "", "", outside
		}
		return "", "", fmt.Errorf("%s is missing, so the folder holds no complete savepoint or checkpoint; %s",
			blobpath.Join(path, metadataName), remedy)
	case 1:
		return candidates[0], name, nil
	}
	listed := strings.Join(candidates[:min(len(candidates), maxCandidates)], ", ")
	if len(candidates) > maxCandidates {
		listed += ", ..."
	}
	return "", "", fmt.Errorf("%s holds %d savepoints or checkpoint folders; give one of them: %s", path, len(candidates), listed)
}

// withSavepoints returns the paths of a folder's entries, after those in its SavepointsFolder.
// A run that failed leaves its checkpoints, and must not hide the savepoint of a later one.
func withSavepoints(open func(string) blob.Folder, path string, names []string) (paths []string, err error) {
	if slices.Contains(names, SavepointsFolder) {
		dir := blobpath.Join(path, SavepointsFolder)
		savepoints, err := open(dir).List()
		if err != nil {
			return nil, fmt.Errorf("cannot look for savepoints in %s: %w", dir, err)
		}
		for _, name := range savepoints {
			paths = append(paths, blobpath.Join(dir, name))
		}
	}
	for _, name := range names {
		paths = append(paths, blobpath.Join(path, name))
	}
	return paths, nil
}

// newestMetadata goes by the names alone: to step back past a damaged file would repeat committed output.
func newestMetadata(names []string) (newest string) {
	var highest protocol.CheckpointID
	for _, name := range names {
		if name == metadataName {
			return name
		}
		if id, ok := checkpointOf(name); ok && id >= highest && name == checkpointMetadataName(id) {
			newest, highest = name, id
		}
	}
	return newest
}

// verify reads segments until limit bytes have been read. Of the rest, it checks that they are there.
func (c *Checkpoint) verify(manifest protocol.Manifest, limit int64) error {
	ends := map[string]int64{}
	for _, part := range manifest.Parts {
		ends[part.Index.File] = part.Index.Offset + part.Index.Length
	}
	var sample []protocol.Extent
	room := limit - c.BytesRead
	for _, id := range slices.Sorted(maps.Keys(c.index.Vertices)) {
		for _, segment := range c.index.vertex(id).segments() {
			ends[segment.File] = max(ends[segment.File], segment.Offset+segment.Length)
			if segment.Length <= room {
				sample, room = append(sample, segment.Extent), room-segment.Length
			}
		}
	}
	files := slices.Sorted(maps.Keys(ends))
	for _, file := range files {
		sample = append(sample, protocol.Extent{File: file, Length: int64(len(magic)), CRC: crc32.Checksum([]byte(magic), castagnoli)})
	}
	c.expect(sample...)
	for _, extent := range sample {
		if _, err := c.read(extent); err != nil {
			return err
		}
	}
	return c.fetchEach(len(files), func(i int) error {
		_, err := c.fetch(files[i], ends[files[i]]-1, 1)
		return err
	})
}
