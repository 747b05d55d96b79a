package restgateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/protocol"
)

// commitTimeout bounds the wait for the answer to an upload's last chunk, which follows a sync of the whole file.
const commitTimeout = 30 * time.Second

func (g *gateway) GetArtifact(ctx context.Context, request api.GetArtifactRequestObject) (api.GetArtifactResponseObject, error) {
	receipt, refusal := g.askForReceipt(ctx, protocol.FindArtifact{Digest: request.Digest}, answerTimeout)
	if refusal != nil {
		return nil, refusal
	}
	return api.GetArtifact200JSONResponse{Digest: request.Digest, Size: receipt.Size}, nil
}

// PutArtifact holds one chunk at a time, and reads the next once the dispatcher has that one.
func (g *gateway) PutArtifact(ctx context.Context, request api.PutArtifactRequestObject) (_ api.PutArtifactResponseObject, err error) {
	chunk := protocol.ArtifactChunk{Upload: protocol.RandomHex(16), Digest: request.Digest}
	defer func() {
		if err != nil {
			g.bus.Publish(protocol.ToDispatchers, protocol.AbandonUpload{Upload: chunk.Upload})
		}
	}()
	buffer := make([]byte, protocol.ArtifactChunkSize)
	for !chunk.Last {
		if chunk.Data, chunk.Last, err = readChunk(request.Body, buffer); err != nil {
			return nil, err
		}
		patience := answerTimeout
		if chunk.Last && chunk.Offset > 0 {
			patience = commitTimeout
		}
		if _, refusal := g.askForReceipt(ctx, chunk, patience); refusal != nil {
			if refusal.status == http.StatusServiceUnavailable {
				return nil, refuse(refusal.status, "%v; it is safe to repeat the upload", refusal)
			}
			return nil, refusal
		}
		chunk.Offset += int64(len(chunk.Data))
	}
	return api.PutArtifact200JSONResponse{Digest: request.Digest, Size: chunk.Offset}, nil
}

func (g *gateway) askForReceipt(ctx context.Context, request protocol.Message, patience time.Duration) (protocol.Receipt, *refusalError) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := g.bus.Request(ctx, protocol.ToDispatchers, request)
	if receipt, ok := answer.(protocol.Receipt); ok && err == nil {
		return receipt, nil
	}
	if errors.Is(err, bus.ErrNoAnswer) {
		return protocol.Receipt{}, unanswered(patience)
	}
	return protocol.Receipt{}, dispatcherRefusal(answer, err)
}

// readChunk is not io.ReadFull, whose error for a short last chunk is also that of a body that was cut off.
func readChunk(body io.Reader, buffer []byte) (data []byte, last bool, err error) {
	filled := 0
	for filled < len(buffer) && err == nil {
		var n int
		n, err = body.Read(buffer[filled:])
		filled += n
	}
	if err == nil || errors.Is(err, io.EOF) {
		return buffer[:filled], err != nil, nil
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, false, artifactTooLarge()
	}
	return nil, false, refuse(http.StatusBadRequest, "the artifact did not arrive whole, so none of it is stored; upload it again: %v", err)
}

func artifactTooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "%v; compress it with gzip, or leave out what the job does not read", artifact.ErrTooLarge)
}

// isUpload tells the one route whose body is an artifact, among requests that have been routed.
func isUpload(r *http.Request) bool {
	return routeLabel(r) == http.MethodPut+" /artifacts/{digest}"
}
