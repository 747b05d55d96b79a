package restgateway

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/ops"
)

// VersionHeader is on every response. It lets a client tell a gateway from
// whatever else is at an address, such as Flink, whose default port is the same.
const VersionHeader = "Neap-Api-Version"

var identify = middleware.SetHeader(VersionHeader, strings.TrimPrefix(versionPrefix, "/v"))

func (g *gateway) recoverPanics(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				g.writeError(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// boundBody limits a body's size, and the time that it takes to arrive. But for an artifact, a job is the largest kind.
func (g *gateway) boundBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, timeout := int64(jobspec.MaxSize), ops.BodyTimeout
		if isUpload(r) {
			if size, timeout = artifact.MaxSize, artifact.UploadTimeout; r.ContentLength > size {
				g.writeError(w, r, artifactTooLarge())
				return
			}
		}
		if r.ContentLength != 0 {
			// The server clears the deadline itself once the body has been read.
			control, deadline := http.NewResponseController(w), time.Now().Add(timeout)
			if err := errors.Join(control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline.Add(ops.ResponseTimeout-ops.BodyTimeout))); err != nil {
				g.writeError(w, r, err)
				return
			}
			r = r.WithContext(r.Context()) // A copy, since the server looks at the body of its own.
			r.Body = timedBody{http.MaxBytesReader(w, r.Body, size), timeout}
		}
		next.ServeHTTP(w, r)
	})
}

// timedBody says which limit its deadline stands for.
type timedBody struct {
	io.ReadCloser
	timeout time.Duration
}

func (b timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("the body took longer than the limit of %s; check the connection, and that Content-Length is right", b.timeout)
	}
	return n, err
}
