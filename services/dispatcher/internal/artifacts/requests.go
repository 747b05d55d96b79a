package artifacts

import (
	"context"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/protocol"
)

// Answer serves a gateway's request about an artifact. It returns nil for one that is best repeated. k may be nil.
func (k *Keeper) Answer(ctx context.Context, request protocol.Message) protocol.Message {
	if k == nil {
		return protocol.Verdict{Outcome: protocol.Invalid, Reason: ErrUnsupported.Error()}
	}
	var size int64
	var err error
	switch request := request.(type) {
	case protocol.FindArtifact:
		size, err = k.Keep(ctx, request.Digest)
	case protocol.ArtifactChunk:
		size, err = k.Uploads.Take(ctx, request)
	}
	refuse := func(outcome protocol.Outcome, format string) protocol.Verdict {
		return protocol.Verdict{Outcome: outcome, Reason: fmt.Sprintf(format, err)}
	}
	switch {
	case err == nil:
		return protocol.Receipt{Size: size}
	case errors.Is(err, artifact.ErrNotNow):
		return nil
	case errors.Is(err, artifact.ErrMissing):
		return refuse(protocol.NotFound, "%v; upload it with PUT")
	case errors.Is(err, artifact.ErrMismatch):
		return refuse(protocol.Invalid, "%v; send the file's exact bytes, as curl does with -T, under their own digest")
	case errors.Is(err, artifact.ErrTooLarge):
		return refuse(protocol.Invalid, "%v")
	case errors.Is(err, artifact.ErrInterrupted), errors.Is(err, artifact.ErrCrowded):
		return refuse(protocol.Unavailable, "%v")
	}
	return refuse(protocol.Unavailable, "the dispatcher cannot use its folder of artifacts (%v); check its --checkpoint-dir")
}
