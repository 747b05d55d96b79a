package protocol

// ArtifactChunkSize keeps an encoded chunk smaller than the largest job, so any NATS that carries jobs carries it.
const ArtifactChunkSize = 128 << 10

// FindArtifact asks the dispatcher whether an artifact is stored, and to keep it for a submission.
// The answer is a [Receipt], or a [Verdict] that refuses.
type FindArtifact struct {
	Digest string `json:"digest"`
}

// ArtifactChunk is the next part of an upload. The answer is a [Receipt], or a [Verdict] that ends the upload.
type ArtifactChunk struct {
	// Upload is random, and the same in all the chunks of one upload.
	Upload string `json:"upload"`
	Digest string `json:"digest"`
	Offset int64  `json:"offset"`
	Data   []byte `json:"data"`
	// Last is answered once the artifact is verified and durable.
	Last bool `json:"last,omitempty"`
}

// AbandonUpload says that no more chunks will come. It has no answer: an upload that falls silent is abandoned too.
type AbandonUpload struct {
	Upload string `json:"upload"`
}

// Receipt says how many bytes of an artifact the dispatcher has.
type Receipt struct {
	Size int64 `json:"size"`
}

func (FindArtifact) kind() string  { return "find-artifact" }
func (ArtifactChunk) kind() string { return "artifact-chunk" }
func (AbandonUpload) kind() string { return "abandon-upload" }
func (Receipt) kind() string       { return "receipt" }
