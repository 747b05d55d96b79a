//go:build integration

package integration

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blob/blobtest"
	"github.com/neap-stream/neap/tests/harness"
)

const bucket = "s3://" + harness.Bucket

// clientOf takes NAME=VALUE pairs that override the server's own.
func clientOf(server *harness.S3Server, overrides ...string) *blob.S3 {
	env := map[string]string{}
	for _, pair := range slices.Concat(server.Env(), overrides) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return blob.NewS3(func(name string) string { return env[name] })
}

func TestFoldersOnS3(t *testing.T) {
	t.Parallel()
	server := harness.StartS3(t)

	t.Run("keep the contract", func(t *testing.T) {
		blobtest.Run(t, bucket+"/contract", clientOf(server).Open)
	})

	t.Run("take a write whose answer was lost for their own", func(t *testing.T) {
		var armed atomic.Bool
		folder := clientOf(server, "AWS_ENDPOINT_URL="+losingAnswers(t, server, &armed)).Open(bucket + "/lost")
		for name, contents := range map[string][]byte{"small": []byte("small"), "large": blobtest.Large()} {
			armed.Store(true)
			if err := folder.Put(name, blobtest.Contents(contents)); err != nil || armed.Load() {
				t.Fatalf("%s: got %v; the answer was lost: %t", name, err, !armed.Load())
			}
			blobtest.WantContents(t, folder, name, contents)
		}
	})

	t.Run("say what is wrong", func(t *testing.T) {
		for remedy, folder := range map[string]blob.DraftFolder{
			"create the bucket absent": clientOf(server).Open("s3://absent/a"),
			"AWS_SECRET_ACCESS_KEY":    clientOf(server, "AWS_SECRET_ACCESS_KEY=mistyped").Open(bucket + "/a"),
			"AWS_ACCESS_KEY_ID":        clientOf(server, "AWS_ACCESS_KEY_ID=mistyped").Open(bucket + "/a"),
		} {
			_, reading := folder.Read("b", 0, 1)
			_, sizing := folder.Size("b")
			_, listing := folder.List()
			for _, err := range []error{folder.Prepare(), reading, sizing, listing} {
				if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, blob.ErrUnavailable) ||
					!strings.Contains(err.Error(), folder.Locate("")) || !strings.Contains(err.Error(), remedy) || strings.Contains(err.Error(), "mistyped") {
					t.Errorf("got %v, want the place and %q", err, remedy)
				}
			}
		}
	})

	if open := server.OpenUploads(); len(open) > 0 {
		t.Errorf("uploads were left open: %q", open)
	}
}

// losingAnswers returns the URL of a proxy. Once armed, it loses the answer to the next request that makes an object appear.
func losingAnswers(t *testing.T, server *harness.S3Server, armed *atomic.Bool) string {
	target, err := url.Parse(server.URL())
	harness.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" && armed.Swap(false) {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
