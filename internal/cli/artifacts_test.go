package cli

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

// writeTable puts the artifact of gatewaytest.Enriched beside a job file, and returns its digest.
func writeTable(t *testing.T, jobFile, contents string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(filepath.Dir(jobFile), "shops.csv"), []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
	digest, _ := artifact.Digest(strings.NewReader(contents))
	return digest
}

func TestValidateChecksThatAnArtifactCanBeRead(t *testing.T) {
	path := writeJobFile(t, gatewaytest.Enriched)
	table := filepath.Join(filepath.Dir(path), "shops.csv")
	invoke(t, "", "validate", path).fails(t, exitBadUsage, `"./shops.csv" at `+table, "no such file", "the job file's folder")
	invoke(t, "", "validate", path, "-p", "table=.").fails(t, exitBadUsage, "not a regular file")
	writeTable(t, path, "shop,country\n")
	invoke(t, "", "validate", path).succeeds(t, "enriched is valid")
	invoke(t, "", "validate", path, "-p", "table=../"+filepath.Base(filepath.Dir(path))+"/shops.csv").succeeds(t)
	invoke(t, gatewaytest.Enriched, "validate", "-").fails(t, exitBadUsage, "the working directory")
	invoke(t, gatewaytest.Enriched, "validate", "-", "-p", "table="+table).succeeds(t)
	if err := os.Truncate(table, artifact.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	invoke(t, "", "validate", path).fails(t, exitBadUsage, "256 MiB")
}

func TestSubmitUploadsWhatTheClusterLacks(t *testing.T) {
	cluster, path := gatewaytest.Start(t), writeJobFile(t, gatewaytest.Enriched)
	var refusals, uploads atomic.Int32
	var lastUpload string
	cluster.Answer(func(request protocol.Message) protocol.Message {
		if chunk, ok := request.(protocol.ArtifactChunk); ok {
			if chunk.Upload != lastUpload {
				lastUpload = chunk.Upload
				uploads.Add(1)
			}
			if uploads.Load() <= refusals.Load() {
				return protocol.Verdict{Outcome: protocol.Unavailable, Reason: "the leader has changed"}
			}
		}
		return cluster.Record(request)
	})
	submit := func(contents string, wantUploads int32) {
		t.Helper()
		digest := writeTable(t, path, contents)
		uploads.Store(0)
		against(t, cluster.URL, "submit", path).succeeds(t)
		graph := string(cluster.LastRequest().(protocol.Submit).Graph)
		if uploads.Load() != wantUploads || string(cluster.Artifact(digest)) != contents || !strings.Contains(graph, digest) {
			t.Errorf("%d uploads, want %d; the graph is %s", uploads.Load(), wantUploads, graph)
		}
	}
	submit("shop,country\n1,NO\n", 1)
	submit("shop,country\n1,NO\n", 0)
	refusals.Store(1)
	// The gateway refuses this one while most of it is still to be sent.
	submit("shop,country\n"+strings.Repeat("\n", 2<<20), 2)
}
