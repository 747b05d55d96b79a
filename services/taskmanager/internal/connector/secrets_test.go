package connector_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

func TestWhatWasRevealedIsRedacted(t *testing.T) {
	secrets := connectortest.NewEnv(t, map[string]string{"URL": "postgres://app:p%40ss@db/shop\n", "WORD": `a"b c`}).Secrets
	for field, want := range map[jobspec.Confidential]string{
		"${secret:URL}":                           "postgres://app:p%40ss@db/shop",
		"<${secret:WORD}>":                        `<a"b c>`,
		"nats://tok3n@a,nats://me:plain-word@b":   "nats://tok3n@a,nats://me:plain-word@b",
		"postgres://owner@db/x?password=in-query": "postgres://owner@db/x?password=in-query",
	} {
		if got, err := secrets.Reveal(field); got != want || err != nil {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
	got := secrets.Redact(`postgres://app:p%40ss@db/shop p@ss a"b c "a\"b c" a%22b+c tok3n plain-word in-query; app me owner db`)
	if want := `[secret] [secret] [secret] "[secret]" [secret] [secret] [secret] [secret]; app me owner db`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := secrets.Reveal("${secret:OTHER}"); !connector.IsPermanent(err) || !strings.Contains(err.Error(), "NEAP_SECRET_OTHER") {
		t.Errorf("a missing secret gives %v", err)
	}
}

func TestOnlyALastingFailureIsShownAndWithoutItsSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env := connectortest.NewEnv(t, map[string]string{"WORD": "hunter2"})
		word, _ := env.Secrets.Reveal("${secret:WORD}")
		began, tries, reasons := time.Now(), 0, map[string]time.Duration{}
		err := env.Retry(t.Context(), func() error {
			if tries++; time.Since(began) > time.Minute {
				return nil
			}
			if _, seen := reasons[env.Reason()]; !seen {
				reasons[env.Reason()] = time.Since(began)
			}
			return errors.New("refused " + word)
		})
		if err != nil || env.Reason() != "" || len(reasons) != 2 || reasons["refused [secret]"] < time.Second || tries > 70 {
			t.Errorf("got %v after %d tries, with the reasons %v and at last %q", err, tries, reasons, env.Reason())
		}
	})
}
