package ops_test

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/ops/opstest"
)

func TestARenewedCertificateIsServedOnceItIsWhole(t *testing.T) {
	authority := opstest.NewAuthority(t)
	files, renewed := authority.Issue("old"), authority.Issue("new")
	var log bytes.Buffer
	loaded, err := ops.LoadTLS(files, ops.NewLogger(&log, slog.LevelInfo, false))
	if err != nil {
		t.Fatal(err)
	}
	server := loaded.Server()
	for _, step := range []struct{ from, to, want string }{{renewed.Cert, files.Cert, "old"}, {renewed.Key, files.Key, "new"}} {
		if err := os.Rename(step.from, step.to); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if served, err := server.GetCertificate(new(tls.ClientHelloInfo)); err != nil || served.Leaf.Subject.CommonName != step.want {
				t.Fatalf("after %s, got %v (%v), want %s", step.to, served.Leaf.Subject, err, step.want)
			}
		}
	}
	if lines := strings.Split(log.String(), "\n"); len(lines) != 3 || !strings.Contains(lines[0], "unusable") || !strings.Contains(lines[1], "renewed") {
		t.Errorf("want one warning and one renewal, and got:\n%s", &log)
	}
}

func TestUnusableTLSFilesAreNamedByTheirFlag(t *testing.T) {
	authority := opstest.NewAuthority(t)
	good, other := authority.Issue("a"), authority.Issue("b")
	for files, flag := range map[ops.TLSFiles]string{
		{Cert: good.Cert + ".absent", Key: good.Key}:   "--tls-cert",
		{Cert: good.Cert, Key: other.Key}:              "--tls-key",
		{Cert: good.Key, Key: good.Cert}:               "--tls-cert",
		{Cert: good.Cert, Key: good.Key, CA: good.Key}: "--tls-ca",
	} {
		if _, err := ops.LoadTLS(files, slog.Default()); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%+v gave %v", files, err)
		}
	}
}
