// Package artifact keeps the files that come with jobs, each under the SHA-256 of its contents.
//
// Clusters that know nothing of each other may share a folder, as every 'neap run' on a machine does
// by default. So who uses what is written in the folder itself, as empty files called notes:
//
//  1. A cluster writes a claim, and then looks for a removal. It relies on the artifact only if there is none.
//  2. A cluster writes a removal, and then looks for claims. It deletes the artifact only if there are none.
//
// Whichever of the two comes second sees the other, so nothing is deleted that someone has begun to rely on.
// A cluster deletes only its own claims, once no job needs them and they are older than [Grace].
package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
)

const (
	// FolderName is the folder of the artifacts, inside the dispatcher's checkpoint folder.
	FolderName = "artifacts"
	// MaxSize bounds an artifact, in bytes.
	MaxSize = 256 << 20
	// Grace is how long an artifact is kept for a submission that may be on its way.
	Grace = 10 * time.Minute
	// UploadTimeout bounds a whole upload.
	UploadTimeout = 30 * time.Minute
)

// The errors that callers tell apart.
var (
	ErrMissing  = errors.New("the artifact is not stored")
	ErrMismatch = errors.New("the contents do not match the digest")
	ErrTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB for an artifact", MaxSize>>20)
	// ErrNotNow marks what is likely to succeed if it is repeated.
	ErrNotNow = errors.New("artifacts cannot be used at the moment")
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// CheckDigest refuses text that is not a digest, and so might be a path.
func CheckDigest(text string) error {
	if !digestPattern.MatchString(text) {
		return fmt.Errorf("%.100q is not a digest, which is the 64 lower-case hex digits that sha256sum prints", text)
	}
	return nil
}

// Digest reads contents to their end, or to the size limit.
func Digest(contents io.Reader) (string, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(contents, MaxSize+1))
	if size > MaxSize {
		return "", ErrTooLarge
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

func checkSum(sum []byte, digest string) error {
	if got := hex.EncodeToString(sum); got != digest {
		return fmt.Errorf("%w %s: their SHA-256 is %s", ErrMismatch, digest, got)
	}
	return nil
}
