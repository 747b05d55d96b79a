package blob

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io/fs"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	// A file of up to firstPartSize is one request. Parts double in size at every partsPerSize,
	// so that the 10,000 which S3 allows hold the largest object that it does.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	// partsInFlight, and one more that is being filled, bound an upload's memory.
	partsInFlight = 3
	// assemblyTime is how long a server may take to put the parts together.
	assemblyTime = time.Minute
	// writeIDHeader holds a random name for the write that made an object.
	writeIDHeader = "X-Amz-Meta-Neap-Write"
)

type writeMode int

const (
	writeOnce writeMode = iota
	replacing
)

// upload is an object that is being written. It belongs to one goroutine.
type upload struct {
	folder  s3Folder
	name    string
	mode    writeMode
	writeID string
	filling []byte
	ended   bool

	// The rest is set once the file has outgrown one request.
	id string
	// Each part belongs to its sender until sending has been waited for.
	parts   []*minio.CompletePart
	sending *errgroup.Group
	failed  context.Context
}

func (f s3Folder) newUpload(name string, mode writeMode) *upload {
	return &upload{folder: f, name: name, mode: mode, writeID: rand.Text()}
}

func (u *upload) key() string { return u.folder.prefix + u.name }

func (u *upload) Write(data []byte) (written int, err error) {
	if u.ended {
		return 0, fs.ErrClosed
	}
	for written < len(data) {
		partSize := firstPartSize << (len(u.parts) / partsPerSize)
		if len(u.filling) == partSize {
			if err := u.sendPart(); err != nil {
				return written, u.folder.explain("write", u.name, err)
			}
			u.filling = make([]byte, 0, partSize) // The last buffer is its sender's now.
			continue
		}
		taken := min(len(data)-written, partSize-len(u.filling))
		u.filling = append(u.filling, data[written:written+taken]...)
		written += taken
	}
	return written, nil
}

// sendPart sends what is filled, in the background. Its error may be that of an earlier part.
func (u *upload) sendPart() error {
	if u.id == "" {
		if err := u.beginParts(); err != nil {
			return err
		}
	}
	if u.failed.Err() != nil {
		return u.sending.Wait()
	}
	data, part := u.filling, &minio.CompletePart{PartNumber: len(u.parts) + 1}
	u.parts = append(u.parts, part)
	u.sending.Go(func() error {
		if u.failed.Err() != nil {
			return nil //nolint:nilerr // The group has the error of the part that failed.
		}
		options := minio.PutObjectPartOptions{Md5Base64: checksumOf(data), DisableContentSha256: true}
		return u.folder.server.request(func(a attempt) error {
			sent, err := a.client.PutObjectPart(a.ctx, u.folder.bucket, u.key(), u.id, part.PartNumber, a.watch(bytes.NewReader(data)), int64(len(data)), options)
			part.ETag = sent.ETag
			return err
		})
	})
	return nil
}

func (u *upload) beginParts() error {
	u.sending, u.failed = errgroup.WithContext(context.Background())
	u.sending.SetLimit(partsInFlight)
	return u.folder.server.request(func(a attempt) (err error) {
		u.id, err = a.client.NewMultipartUpload(a.ctx, u.folder.bucket, u.key(), minio.PutObjectOptions{UserMetadata: u.metadata()})
		return err
	})
}

func (u *upload) metadata() map[string]string { return map[string]string{writeIDHeader: u.writeID} }

// checksumOf is what every S3 server checks a body against. It is signed with the other headers.
func checksumOf(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (u *upload) Commit() error {
	if u.ended {
		return fs.ErrClosed
	}
	if err := u.finish(); err != nil {
		return errors.Join(u.folder.explain("write", u.name, err), u.Discard())
	}
	u.ended, u.filling = true, nil
	return nil
}

// finish makes the object appear.
func (u *upload) finish() error {
	var options minio.PutObjectOptions
	if u.mode == writeOnce {
		options.SetMatchETagExcept("*")
	}
	if u.id == "" {
		return u.sendWhole(options)
	}
	if err := u.sendPart(); err != nil {
		return err
	}
	if err := u.sending.Wait(); err != nil {
		return err
	}
	parts := make([]minio.CompletePart, len(u.parts))
	for i, part := range u.parts {
		parts[i] = *part
	}
	return u.folder.server.request(func(a attempt) error {
		a.watchdog.Reset(assemblyTime)
		_, err := a.client.CompleteMultipartUpload(a.ctx, u.folder.bucket, u.key(), u.id, parts, options)
		return u.unlessLanded(a, err)
	})
}

func (u *upload) sendWhole(options minio.PutObjectOptions) error {
	options.UserMetadata, options.DisableContentSha256 = u.metadata(), true
	checksum := checksumOf(u.filling)
	return u.folder.server.request(func(a attempt) error {
		_, err := a.client.PutObject(a.ctx, u.folder.bucket, u.key(), a.watch(bytes.NewReader(u.filling)), int64(len(u.filling)), checksum, "", options)
		return u.unlessLanded(a, err)
	})
}

// unlessLanded drops the refusal of a repeat, if an earlier attempt succeeded and only its answer was lost.
func (u *upload) unlessLanded(a attempt, refusal error) error {
	code := codeOf(refusal)
	if code != minio.PreconditionFailed && code != minio.NoSuchUpload {
		return refusal
	}
	a.progressed()
	stored, err := a.client.StatObject(a.ctx, u.folder.bucket, u.key(), minio.StatObjectOptions{})
	switch {
	case err == nil && stored.Metadata.Get(writeIDHeader) == u.writeID:
		return nil
	case err != nil && codeOf(err) != minio.NoSuchKey:
		return err
	case code == minio.PreconditionFailed:
		return errTaken
	}
	return refusal
}

// Discard aborts the upload, since a server keeps its parts, and charges for them, until then.
func (u *upload) Discard() error {
	open := !u.ended && u.id != ""
	if u.ended, u.filling = true, nil; !open {
		return nil
	}
	_ = u.sending.Wait() // A part that landed after the abort would stay.
	err := u.folder.server.request(func(a attempt) error { return a.client.AbortMultipartUpload(a.ctx, u.folder.bucket, u.key(), u.id) })
	if codeOf(err) == minio.NoSuchUpload {
		return nil
	}
	return u.folder.explain("abort the upload of", u.name, err)
}
