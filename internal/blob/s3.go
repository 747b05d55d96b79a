package blob

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/neap-stream/neap/internal/blobpath"
)

// s3Folder is the objects below a prefix. It exists only as they do, so there is nothing to make or to find deleted.
type s3Folder struct {
	server   *S3
	location string
	bucket   string
	// prefix is empty or ends with a slash, so that a/b does not take in a/bc.
	prefix string
}

// probeName is always the same, so that the next probe removes one that a crash has left.
const probeName = ".neap-probe"

func (f s3Folder) Locate(name string) string { return blobpath.Join(f.location, name) }

// Prepare finds out what making a directory would: whether this process can write here.
func (f s3Folder) Prepare() error {
	err := f.newUpload(probeName, replacing).finish()
	if err == nil {
		err = f.remove(probeName)
	}
	return f.explain("write to", "", err)
}

func (f s3Folder) Put(name string, fill func(io.Writer) error) error {
	file := f.newUpload(name, writeOnce)
	if err := fill(file); err != nil {
		return errors.Join(err, file.Discard())
	}
	return file.Commit()
}

func (f s3Folder) Publish(name string, data []byte) error {
	file := f.newUpload(name, replacing)
	if _, err := file.Write(data); err != nil {
		return errors.Join(err, file.Discard())
	}
	return file.Commit()
}

// Begin needs no name for the draft, since an upload is not seen until it is complete.
func (f s3Folder) Begin(_, name string) (Draft, error) { return f.newUpload(name, replacing), nil }

func (f s3Folder) Read(name string, offset, length int64) (data []byte, err error) {
	err = f.server.request(func(a attempt) (err error) {
		if offset >= 0 && length > 0 && length <= math.MaxInt64-offset {
			data, err = f.readRange(a, name, offset, length)
			return err
		}
		size, err := f.size(a, name) // No range can express these.
		if err == nil && (offset < 0 || length != 0 || offset > size) {
			return errShort
		}
		return err
	})
	if err != nil {
		return nil, f.explain("read", name, err)
	}
	return data, nil
}

func (f s3Folder) readRange(a attempt, name string, offset, length int64) ([]byte, error) {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+length-1); err != nil {
		return nil, err
	}
	body, _, header, err := a.client.GetObject(a.ctx, f.bucket, f.prefix+name, options)
	if codeOf(err) == minio.InvalidRange {
		return nil, errShort
	}
	if err != nil {
		return nil, f.confirmMissing(a, name, err)
	}
	defer body.Close()
	// The size comes first, since a damaged file may have given any length.
	var first, last, size int64
	if _, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		if size, err = f.size(a, name); err != nil { // Some servers ignore the range if the file is empty, or all within it.
			return nil, err
		}
	}
	switch {
	case length > size-offset:
		return nil, errShort
	case first != offset:
		return nil, errors.New("it sent another range than was asked for")
	}
	data := make([]byte, length)
	_, err = io.ReadFull(a.watch(body), data)
	return data, err
}

func (f s3Folder) Size(name string) (size int64, err error) {
	err = f.server.request(func(a attempt) (err error) {
		size, err = f.size(a, name)
		return err
	})
	return size, f.explain("read", name, err)
}

func (f s3Folder) size(a attempt, name string) (int64, error) {
	info, err := a.client.StatObject(a.ctx, f.bucket, f.prefix+name, minio.StatObjectOptions{})
	return info.Size, f.confirmMissing(a, name, err)
}

// confirmMissing believes a 404 only if a listing agrees. A missing bucket gives one too, as does a proxy whose server is down.
func (f s3Folder) confirmMissing(a attempt, name string, err error) error {
	if codeOf(err) != minio.NoSuchKey {
		return err
	}
	for object := range a.client.ListObjectsIter(a.ctx, f.bucket, minio.ListObjectsOptions{Prefix: f.prefix + name}) {
		if object.Err != nil {
			return object.Err
		}
		if object.Key == f.prefix+name {
			return errors.New("it lists a file that it does not serve")
		}
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	return errMissing
}

// List includes the folders inside, as a directory's does.
func (f s3Folder) List() ([]string, error) {
	names, err := f.list(minio.ListObjectsOptions{Prefix: f.prefix})
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	// A console marks a folder with an object that has the prefix for its key.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == probeName })
	slices.Sort(names)
	return slices.Compact(names), f.explain("list", "", err)
}

// list returns all of the keys, without the folder's prefix, or none.
func (f s3Folder) list(options minio.ListObjectsOptions) (names []string, err error) {
	err = f.server.request(func(a attempt) error {
		var found []string
		for object := range a.client.ListObjectsIter(a.ctx, f.bucket, options) {
			if object.Err != nil {
				return object.Err
			}
			a.progressed()
			found = append(found, strings.TrimPrefix(object.Key, f.prefix))
		}
		if err := a.ctx.Err(); err != nil { // The library ends such a listing as if it were whole.
			return err
		}
		names = found
		return nil
	})
	return names, err
}

func (f s3Folder) Delete(name string) error { return f.explain("delete", name, f.remove(name)) }

func (f s3Folder) remove(name string) error {
	return f.server.request(func(a attempt) error {
		return a.client.RemoveObject(a.ctx, f.bucket, f.prefix+name, minio.RemoveObjectOptions{})
	})
}

func (f s3Folder) DeleteAll() error {
	names, err := f.list(minio.ListObjectsOptions{Prefix: f.prefix, Recursive: true})
	for i := 0; i < len(names) && err == nil; i++ {
		err = f.remove(names[i])
	}
	return f.explain("delete", "", err)
}

// DeleteIfEmpty has nothing to undo.
func (f s3Folder) DeleteIfEmpty() {}
