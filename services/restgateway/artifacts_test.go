package restgateway_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

var someDigest = strings.Repeat("ab", 32)

func TestAnUploadGoesToTheDispatcherInChunks(t *testing.T) {
	cluster := gatewaytest.Start(t)
	for _, size := range []int{0, 1, protocol.ArtifactChunkSize, 2*jobspec.MaxSize + 1} {
		for _, base := range []string{"", "/v1"} {
			body := strings.Repeat("0123456789\x00\xff\n", size)[:size]
			path := base + "/artifacts/" + someDigest
			cluster.ForgetArtifacts()
			wantRefusal(t, send(t, cluster, request{path: path}), http.StatusNotFound)
			want := api.Artifact{Digest: someDigest, Size: int64(size)}
			wantEqual(t, "the answer", decode[api.Artifact](t, send(t, cluster, request{method: http.MethodPut, path: path, body: body}), http.StatusOK), want)
			wantEqual(t, "the artifact", get[api.Artifact](t, cluster, path), want)
			if !bytes.Equal(cluster.Artifact(someDigest), []byte(body)) {
				t.Errorf("%d bytes were changed on the way", size)
			}
		}
	}
}

func TestARefusedUploadSaysWhy(t *testing.T) {
	cluster := gatewaytest.Start(t)
	upload := request{method: http.MethodPut, path: "/artifacts/shops.csv", body: "table"}
	wantRefusal(t, send(t, cluster, upload), http.StatusBadRequest, `"shops.csv" is not a digest`, "sha256sum")
	upload.path = "/artifacts/" + someDigest
	for outcome, status := range map[protocol.Outcome]int{protocol.Invalid: http.StatusBadRequest, protocol.Unavailable: http.StatusServiceUnavailable} {
		cluster.Answer(func(protocol.Message) protocol.Message {
			return protocol.Verdict{Outcome: outcome, Reason: "the reason"}
		})
		reasons := wantRefusal(t, send(t, cluster, upload), status, "the reason")
		wantEqual(t, "may be repeated", strings.Contains(reasons[0], "safe to repeat"), outcome == protocol.Unavailable)
	}
}

// sendPart promises a body of some length, sends less, and returns the answer.
func sendPart(t *testing.T, cluster *gatewaytest.Cluster, promised int, part string) response {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(cluster.URL, "http://"))
	must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "PUT /artifacts/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", someDigest, promised, part)
	must(t, err)
	must(t, conn.(*net.TCPConn).CloseWrite())
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(t, err)
	return response{status: answer.StatusCode, body: body}
}

func TestAnUploadThatIsTooLargeOrCutOffIsNotStored(t *testing.T) {
	cluster := gatewaytest.Start(t)
	wantRefusal(t, sendPart(t, cluster, artifact.MaxSize+1, ""), http.StatusRequestEntityTooLarge, "256 MiB", "gzip")
	wantRefusal(t, sendPart(t, cluster, 1<<20, strings.Repeat("x", protocol.ArtifactChunkSize+1)), http.StatusBadRequest, "did not arrive whole")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if _, abandoned := cluster.LastRequest().(protocol.AbandonUpload); abandoned {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the dispatcher was not told to abandon the upload")
		}
	}
	wantRefusal(t, send(t, cluster, request{path: "/artifacts/" + someDigest}), http.StatusNotFound)
}

func TestTheQueryGivesAnArtifactItsDigest(t *testing.T) {
	cluster := gatewaytest.Start(t)
	submit := func(query string) response {
		return send(t, cluster, request{method: http.MethodPost, path: "/jobs?" + query, contentType: "application/yaml", body: gatewaytest.Enriched})
	}
	decode[api.Submitted](t, submit("artifact../shops.csv="+someDigest), http.StatusAccepted)
	job, err := jobspec.Unmarshal(cluster.LastRequest().(protocol.Submit).Graph)
	must(t, err)
	wantEqual(t, "the artifacts", job.Artifacts(), []*jobspec.Artifact{{Name: "./shops.csv", Digest: someDigest}})
	wantRefusal(t, submit("artifact.shops.csv="+someDigest), http.StatusBadRequest, "./shops.csv")
	wantRefusal(t, submit("artifact../shops.csv=ab"), http.StatusBadRequest, "not a digest")
	wantRefusal(t, submit("artifact.="+someDigest), http.StatusBadRequest, "artifact.NAME")
}
