package jobspec

import (
	"maps"
	"regexp"
	"slices"

	"github.com/neap-stream/neap/internal/suggest"
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Artifacts returns each use of an artifact, in the order of the vertices. Changing one changes the job.
func (j *Job) Artifacts() []*Artifact {
	var artifacts []*Artifact
	for _, vertex := range j.Vertices {
		if vertex.Lookup != nil {
			artifacts = append(artifacts, &vertex.Lookup.Artifact)
		}
	}
	return artifacts
}

// fillDigests leaves an artifact that is not given without a digest, since a client learns the names from the parsed job.
func (j *Job) fillDigests(digests map[string]string) {
	var used []string
	for _, artifact := range j.Artifacts() {
		artifact.Digest = digests[artifact.Name]
		if !slices.Contains(used, artifact.Name) {
			used = append(used, artifact.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		switch {
		case j.document.problems.Full():
		case len(used) == 0:
			j.document.report(nowhere, path{}, "artifact %.200q is given, but the job does not use it; it names no artifacts", name)
		case !slices.Contains(used, name):
			j.document.report(nowhere, path{}, "artifact %.200q is given, but the job does not use it; %s", name, suggest.Hint(name, used))
		case !digestPattern.MatchString(digests[name]):
			j.document.report(nowhere, path{}, "artifact %.200q: %.80q is not a digest; give the file's SHA-256 as 64 lower-case hex digits",
				name, digests[name])
		}
	}
}
