package blob

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/minio/minio-go/v7"
)

// ErrUnavailable marks the failure of a server that may come back. It says nothing of the files, and a write may have landed.
var ErrUnavailable = errors.New("the S3 server is unavailable")

// configurationError is a fault of the process's environment.
type configurationError struct{ error }

// fileError is the server's certain answer about a file, as one of the errors that [Folder] names.
type fileError struct{ error }

var (
	errMissing = fileError{fs.ErrNotExist}
	errTaken   = fileError{fs.ErrExist}
	errShort   = fileError{io.ErrUnexpectedEOF}
)

func codeOf(err error) string { return minio.ToErrorResponse(err).Code }

// mayPass reports whether a request is worth repeating.
func mayPass(err error) bool {
	switch err := err.(type) { //nolint:errorlint // These are as a request returned them.
	case fileError, configurationError:
		return false
	case minio.ErrorResponse:
		switch err.Code {
		case "RequestTimeout", "ConditionalRequestConflict", "InternalError", "SlowDown", "BadDigest", "IncompleteBody":
			return true
		}
		return err.StatusCode == http.StatusRequestTimeout || err.StatusCode == http.StatusTooManyRequests ||
			(err.StatusCode >= http.StatusInternalServerError && err.StatusCode != http.StatusNotImplemented)
	}
	return !errors.Is(err, errNoCredentials) && !isTLSFault(err)
}

func isTLSFault(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}

// explain names the place, the cause and the remedy of a request's error.
//
// Only a fileError stays in the chain. A connection that breaks also gives io.ErrUnexpectedEOF, and a missing
// certificate file fs.ErrNotExist, and callers would take either for a damaged checkpoint.
func (f s3Folder) explain(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	failure := &fs.PathError{Op: verb, Path: f.Locate(name)}
	if certain, ok := errors.AsType[fileError](err); ok {
		failure.Err = certain.error
		return failure
	}
	client, unusable := f.server.connect()
	switch {
	case unusable != nil || errors.Is(err, errNoCredentials):
		failure.Err = errors.New(err.Error())
	case mayPass(err):
		failure.Err = fmt.Errorf("%w at %s: %s; check that it is running, and AWS_ENDPOINT_URL", ErrUnavailable, client.EndpointURL(), causeOf(err))
	default:
		failure.Err = fmt.Errorf("%s: %s; %s", client.EndpointURL(), causeOf(err), f.remedyFor(err))
	}
	return failure
}

// causeOf leaves out the text of a server's answer, which may quote the request's credentials.
func causeOf(err error) string {
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return fmt.Sprintf("it answers %.60s", answer.Code)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}

func (f s3Folder) remedyFor(err error) string {
	if isTLSFault(err) {
		return "check the scheme and host of AWS_ENDPOINT_URL, and name the server's certificate authority in AWS_CA_BUNDLE"
	}
	switch answer := minio.ToErrorResponse(err); answer.Code {
	case minio.NoSuchBucket:
		return fmt.Sprintf("create the bucket %s, or correct its name or AWS_ENDPOINT_URL", f.bucket)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "ExpiredToken":
		return "the credentials are refused, so check this process's AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or its profile"
	case minio.AccessDenied:
		return "check this process's credentials, which need s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject and s3:AbortMultipartUpload there"
	case "RequestTimeTooSkewed":
		return "set this machine's clock"
	case "PermanentRedirect", minio.AuthorizationHeaderMalformed, minio.InvalidRegion, "301 Moved Permanently":
		if answer.Region != "" {
			return fmt.Sprintf("set AWS_REGION to the bucket's region, %.40s", answer.Region)
		}
		return "set AWS_REGION to the bucket's region"
	}
	return "check that AWS_ENDPOINT_URL names an S3 server that takes conditional writes, and see its log"
}
