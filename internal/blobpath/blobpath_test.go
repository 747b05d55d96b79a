package blobpath_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/blobpath"
)

func TestCheckNamesTheFaultAndQuotesNoSecret(t *testing.T) {
	for location, want := range map[string]string{
		"/a/b": "", "a:b": "", "s3://bucket": "", "s3://my.bucket-1/a b/ü@1/": "",
		"s3://key:SECRET@bucket/a":   "no credentials",
		"s3://key:SEC/RET@bucket/a":  "no credentials",
		"s3://bucket/a?token=SECRET": "no credentials",
		"s3a://key:SECRET@bucket":    `starts with "s3a://"`,
		"s3:/bucket/a":               `starts with "s3:"`,
		"S3://bucket":                "s3://BUCKET/PREFIX",
		"s3://":                      "bucket's name",
		"s3:///a":                    "bucket's name",
		"s3://Bucket":                "bucket's name",
		"s3://bucket/a/../b":         "in full",
		`s3://bucket/a\b`:            "backslash",
		"s3://bucket/a\nb":           "control",
		"s3://bucket/" + strings.Repeat("a", 1000): "at most",
	} {
		var got string
		if err := blobpath.Check(location); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "SEC/") || strings.Contains(got, "SECRET@") || strings.Contains(got, "=SECRET") {
			t.Errorf("%.50q: got %q, want %q", location, got, want)
		}
	}
}

func TestLocationsKeepTheirSchemeAndBucket(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{blobpath.Clean("s3://bucket//a/b/"), "s3://bucket/a/b"},
		{blobpath.Clean("s3://bucket/"), "s3://bucket"},
		{blobpath.Clean("/a//b/"), "/a/b"},
		{blobpath.Join("s3://bucket", "a"), "s3://bucket/a"},
		{blobpath.Join("s3://bucket/a", "../../other"), "s3://bucket/other"},
		{blobpath.Dir("s3://bucket/a/b"), "s3://bucket/a"},
		{blobpath.Dir("s3://bucket/a"), "s3://bucket"},
		{blobpath.Dir("s3://bucket"), "s3://bucket"},
		{blobpath.Dir("/a/b"), "/a"},
		{blobpath.Base("s3://bucket/a/b"), "b"},
		{blobpath.Base("s3://chk-1-x"), "/"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestWithinGoesByWholeNames(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"s3://bucket/a", "s3://bucket/a"}:    true,
		{"s3://bucket/a/", "s3://bucket/a/b"}: true,
		{"s3://bucket", "s3://bucket/a"}:      true,
		{"/a", "/a/b"}:                        true,
		{"s3://bucket/a", "s3://bucket/ab"}:   false,
		{"s3://bucket/a", "s3://bucket"}:      false,
		{"s3://bucket", "s3://bucket2/a"}:     false,
		{"/", "s3://bucket/a"}:                false,
		{"s3://bucket", "s3:/bucket/a"}:       false,
		{"/a", "/ab"}:                         false,
	} {
		if blobpath.Within(pair[0], pair[1]) != want {
			t.Errorf("%s within %s is not %t", pair[1], pair[0], want)
		}
	}
}
