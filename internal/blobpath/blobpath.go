// Package blobpath is package filepath for the locations of checkpoints, savepoints and artifacts.
//
// A location is a path of the file system, or s3://BUCKET/PREFIX. The prefix is taken as written,
// with no percent-decoding. Every function but [Check] expects a location that has passed it.
package blobpath

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	s3Scheme = "s3://"
	// maxPrefix leaves room, in S3's 1024 bytes for a key, for a run's folder and a file's name.
	maxPrefix = 768
)

var (
	// A mistyped "s3:/bucket" counts as a URL, since it would name a local folder called "s3:".
	urlStart   = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z0-9+.-]*://|[sS]3:)`)
	bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
)

// IsS3 reports whether a location is in a bucket.
func IsS3(location string) bool { return strings.HasPrefix(location, s3Scheme) }

// IsURL reports whether text starts as a URL does, whatever its scheme.
func IsURL(text string) bool { return urlStart.MatchString(text) }

// Check refuses any URL but a well-formed s3:// one. Its errors quote no more than the scheme, since the rest may hold a secret.
func Check(location string) error {
	if !IsURL(location) {
		return nil
	}
	if !IsS3(location) {
		return fmt.Errorf("a URL that starts with %.20q names no folder here; give a path, file:///PATH or s3://BUCKET/PREFIX", urlStart.FindString(location))
	}
	bucket, prefix, _ := strings.Cut(location[len(s3Scheme):], "/")
	switch {
	case strings.ContainsAny(bucket, "@:") || strings.ContainsAny(location, "?#"):
		return errors.New("an s3:// location takes no credentials, port, ? or #; write s3://BUCKET/PREFIX, " +
			"and set AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for each process")
	case !bucketName.MatchString(bucket) || strings.Contains(bucket, ".."):
		return errors.New("an s3:// location starts with a bucket's name, which is 3 to 63 lower-case letters, digits, dots and hyphens")
	case len(prefix) > maxPrefix:
		return fmt.Errorf("the prefix of an s3:// location has at most %d bytes", maxPrefix)
	case !utf8.ValidString(prefix) || strings.ContainsFunc(prefix, unicode.IsControl) || strings.Contains(prefix, `\`):
		return errors.New("the prefix of an s3:// location is UTF-8 with no backslash or control character")
	case slices.ContainsFunc(strings.Split(prefix, "/"), isDots):
		return errors.New("an s3:// location may not have . or .. as a name; write the prefix in full")
	}
	return nil
}

func isDots(name string) bool {
	name = strings.TrimSpace(name)
	return name == "." || name == ".."
}

// Split returns the parts of an s3:// location. The prefix has no slash at either end, and may be empty.
func Split(location string) (bucket, prefix string) {
	bucket, prefix, _ = strings.Cut(strings.TrimPrefix(location, s3Scheme), "/")
	return bucket, path.Clean("/" + prefix)[1:]
}

// Join returns a cleaned location. It never leads out of a bucket.
func Join(location, name string) string {
	if !IsS3(location) {
		return filepath.Join(location, name)
	}
	bucket, prefix := Split(location)
	return strings.TrimSuffix(s3Scheme+bucket+path.Join("/", prefix, name), "/")
}

// Clean returns the shortest way to write a location.
func Clean(location string) string { return Join(location, ".") }

// Dir returns the folder that holds a cleaned location. That of a bucket is itself.
func Dir(location string) string { return Join(location, "..") }

// Base returns the last name of a location.
func Base(location string) string {
	if !IsS3(location) {
		return filepath.Base(location)
	}
	_, prefix := Split(location)
	return path.Base("/" + prefix)
}

// Abs cleans a location, and resolves a relative path against the working directory.
func Abs(location string) (string, error) {
	if IsS3(location) {
		return Clean(location), nil
	}
	return filepath.Abs(location)
}

// Within reports whether a location is root or lies below it. It goes by whole names, so a/bc is not within a/b.
func Within(root, location string) bool {
	if IsS3(root) || IsS3(location) {
		return IsS3(root) && IsS3(location) && strings.HasPrefix(Clean(location)+"/", Clean(root)+"/")
	}
	relative, err := filepath.Rel(root, location)
	return err == nil && filepath.IsLocal(relative)
}
