package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/store"
)

func TestUnreadableDocumentsNameTheJobAndTheVersion(t *testing.T) {
	for document, want := range map[string]string{
		`{"format":2,"body":["another shape"]}`:         "version 2, comes from a newer release",
		`{"format":1,"body":{"slots":3,"version":"x"}}`: "version 1, is damaged",
		`{"format":1,"body":null}`:                      "version 1, is damaged",
		`{"body":{"slots":3}}`:                          "version 0, is damaged",
		`{"format":1,"bo`:                               "is damaged",
		`null`:                                          "is damaged",
	} {
		schedule, err := store.Decode[store.Schedule]("abc123", []byte(document))
		if !errors.Is(err, store.ErrUnreadable) || !strings.Contains(err.Error(), "job abc123") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want ErrUnreadable naming the job and saying %q", document, err, want)
		}
		if schedule.Slots != 0 {
			t.Errorf("%s: got part of a schedule: %+v", document, schedule)
		}
	}
}
