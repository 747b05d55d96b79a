package gatewaytest

import (
	"sync"

	"github.com/neap-stream/neap/internal/protocol"
)

// Enriched is a job file that has an artifact.
const Enriched = `
name: enriched
params: {table: ./shops.csv}
vertices:
  - {id: sales, source: {file: {path: sales.csv, format: csv}, columns: shop BIGINT}}
  - id: enriched
    input: sales
    lookup: {artifact: "${table}", format: csv, columns: "shop BIGINT, country STRING", key-by: shop}
  - {id: out, input: enriched, sink: {print: {}}}
`

// shelf takes uploads on trust.
type shelf struct {
	mu sync.Mutex
	// drafts is by upload, and stored by digest.
	drafts, stored map[string][]byte
}

func (s *shelf) take(chunk protocol.ArtifactChunk) protocol.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if chunk.Offset == int64(len(s.drafts[chunk.Upload])) {
		s.drafts[chunk.Upload] = append(s.drafts[chunk.Upload], chunk.Data...)
	}
	if chunk.Last {
		s.stored[chunk.Digest] = append([]byte{}, s.drafts[chunk.Upload]...)
	}
	return protocol.Receipt{Size: int64(len(s.drafts[chunk.Upload]))}
}

func (c *Cluster) find(digest string) protocol.Message {
	if contents := c.Artifact(digest); contents != nil {
		return protocol.Receipt{Size: int64(len(contents))}
	}
	return protocol.Verdict{Outcome: protocol.NotFound, Reason: "no such artifact"}
}

// Artifact returns what was uploaded under a digest, or nil.
func (c *Cluster) Artifact(digest string) []byte {
	c.shelf.mu.Lock()
	defer c.shelf.mu.Unlock()
	return c.shelf.stored[digest]
}

// ForgetArtifacts removes them all.
func (c *Cluster) ForgetArtifacts() {
	c.shelf.mu.Lock()
	defer c.shelf.mu.Unlock()
	c.shelf.drafts, c.shelf.stored = map[string][]byte{}, map[string][]byte{}
}
