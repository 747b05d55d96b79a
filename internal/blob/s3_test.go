package blob

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// These tests give the answers that a real server cannot be made to. The integration tests have a real one.

const secret = "never-to-be-shown"

type environment map[string]string

// folderOn returns a folder of a loopback server. The environment replaces the static credentials, or adds to them.
func folderOn(server *httptest.Server, stall time.Duration, more environment) DraftFolder {
	env := environment{"AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "id-" + secret, "AWS_SECRET_ACCESS_KEY": secret}
	maps.Copy(env, more)
	s3 := NewS3(func(name string) string { return env[name] })
	s3.patience = patience{stall: stall}
	return s3.Open("s3://bucket/run")
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func sendFile(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Now(), strings.NewReader("0123456789"))
}

func breakOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("Content-Range", "bytes 0-9/10")
	w.Header().Set("Content-Length", "10")
	w.WriteHeader(http.StatusPartialContent)
	_, _ = io.WriteString(w, "01234")
}

func refusal(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message><Region>eu-north-1</Region></Error>", code, r.Header.Get("Authorization"))
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// wantFault requires an error that names the place, says nothing of the file, and shows no credentials.
func wantFault(t *testing.T, err error, unavailable bool, mention string) {
	t.Helper()
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, ErrUnavailable) != unavailable ||
		!strings.Contains(err.Error(), "s3://bucket/run") || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v; want an error that mentions %q, with ErrUnavailable: %t", err, mention, unavailable)
	}
}

func TestAServersFaultIsNeverTakenForAMissingOrShortFile(t *testing.T) {
	for name, c := range map[string]struct {
		handler     http.HandlerFunc
		unavailable bool
		mention     string
	}{
		"a body that breaks off": {breakOff, true, "check that it is running"},
		"overload":               {refusal(http.StatusServiceUnavailable, "SlowDown"), true, "SlowDown"},
		"a proxy's 404":          {http.NotFound, false, "AWS_ENDPOINT_URL"},
		"another region":         {refusal(http.StatusBadRequest, "AuthorizationHeaderMalformed"), false, "AWS_REGION to the bucket's region, eu-north-1"},
		"a policy":               {refusal(http.StatusForbidden, "AccessDenied"), false, "s3:GetObject"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := folderOn(serve(t, c.handler), time.Minute, nil).Read("a", 0, 10)
			wantFault(t, err, c.unavailable, c.mention)
		})
	}
}

func TestAServerThatHangsIsGivenUpOn(t *testing.T) {
	folder := folderOn(serve(t, hang), 20*time.Millisecond, nil)
	_, listing := folder.List()
	for _, err := range []error{listing, folder.Prepare(), folder.DeleteAll(), folder.Delete("a")} {
		wantFault(t, err, true, "silent")
	}
	midway := serve(t, func(w http.ResponseWriter, r *http.Request) {
		breakOff(w, r)
		w.(http.Flusher).Flush()
		hang(w, r)
	})
	_, err := folderOn(midway, 100*time.Millisecond, nil).Read("a", 0, 10)
	wantFault(t, err, true, "silent")
}

func TestAPassingFaultIsRetried(t *testing.T) {
	for _, fault := range []http.HandlerFunc{breakOff, refusal(http.StatusInternalServerError, "InternalError")} {
		var requests atomic.Int32
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) == 1 {
				fault(w, r)
			} else {
				sendFile(w, r)
			}
		})
		if got, err := folderOn(server, time.Minute, nil).Read("a", 0, 10); err != nil || string(got) != "0123456789" {
			t.Errorf("got %q and %v", got, err)
		}
	}
}

func TestASmallFileIsOneRequest(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
	})
	if err := folderOn(server, time.Minute, nil).Publish("a", make([]byte, firstPartSize)); err != nil || requests.Load() != 1 {
		t.Errorf("it took %d requests: %v", requests.Load(), err)
	}
}

func TestAPartThatIsRefusedStopsTheWriterAndAbortsTheUpload(t *testing.T) {
	var aborted atomic.Bool
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.Method {
		case http.MethodPost:
			fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case http.MethodPut:
			refusal(http.StatusForbidden, "AccessDenied")(w, r)
		case http.MethodDelete:
			aborted.Store(true)
			w.WriteHeader(http.StatusNoContent)
		}
	})
	parts := 0
	err := folderOn(server, time.Minute, nil).Put("a", func(w io.Writer) (err error) {
		for part := make([]byte, firstPartSize); err == nil && parts < 100; parts++ {
			_, err = w.Write(part)
		}
		return err
	})
	if wantFault(t, err, false, "AccessDenied"); !aborted.Load() || parts > partsInFlight+3 {
		t.Errorf("it took %d parts, and aborted: %t", parts, aborted.Load())
	}
}

// sharedFiles keeps the test from the real ones.
func sharedFiles(t *testing.T, credentials string) {
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", tempFile(t, []byte(credentials)))
}

func tempFile(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestABadEnvironmentIsExplainedBeforeAnyRequest(t *testing.T) {
	sharedFiles(t, "[default]\n"+secret+"\n")
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it asked for %s", r.URL) })
	host := server.Listener.Addr().String()
	for mention, env := range map[string]environment{
		"AWS_ENDPOINT_URL is not":    {"AWS_ENDPOINT_URL": host},
		"AWS_ENDPOINT_URL_S3 is not": {"AWS_ENDPOINT_URL_S3": "http://id:" + secret + "@" + host},
		"set both":                   {"AWS_ACCESS_KEY_ID": ""},
		"there are no credentials":   {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""},
		"AWS_CA_BUNDLE cannot":       {"AWS_ENDPOINT_URL": "https://" + host, "AWS_CA_BUNDLE": filepath.Join(t.TempDir(), "none")},
	} {
		_, err := folderOn(server, time.Minute, env).Read("a", 0, 1)
		wantFault(t, err, false, mention)
	}
}

func TestNeitherAmazonNorARoleIsADefault(t *testing.T) {
	unset := func(string) string { return "" }
	if endpoint, err := endpointOf(unset, ""); err == nil || !strings.Contains(err.Error(), "set AWS_ENDPOINT_URL") {
		t.Errorf("got %v and %v", endpoint, err)
	}
	if wantsRole(unset) {
		t.Error("it would ask a metadata service")
	}
}

func TestAProfileSignsAndABundleIsTrusted(t *testing.T) {
	sharedFiles(t, "[jobs]\naws_access_key_id = profile-id\naws_secret_access_key = "+secret+"\n")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); !strings.Contains(signature, "profile-id/") || !strings.Contains(signature, "/eu-north-1/") {
			t.Errorf("the request is signed as %s", signature)
		}
		sendFile(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	env := environment{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_PROFILE": "jobs", "AWS_REGION": "eu-north-1"}
	_, err := folderOn(server, time.Minute, env).Read("a", 7, 3)
	wantFault(t, err, false, "AWS_CA_BUNDLE")

	env["AWS_CA_BUNDLE"] = tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if got, err := folderOn(server, time.Minute, env).Read("a", 7, 3); err != nil || string(got) != "789" {
		t.Errorf("got %q and %v", got, err)
	}
}
