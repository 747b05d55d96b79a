package blob

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/neap-stream/neap/internal/blobpath"
)

// S3 is a client of one S3 server. It is safe for concurrent use.
type S3 struct {
	// connect reads the configuration at the first request, so that a process which makes none needs none.
	connect  func() (*minio.Core, error)
	patience patience
}

// processS3 serves every s3:// location that the process opens.
var processS3 = NewS3(os.Getenv)

// NewS3 returns the client that the AWS_ variables of an environment describe.
func NewS3(getenv func(name string) string) *S3 {
	return &S3{connect: sync.OnceValues(func() (*minio.Core, error) { return newClient(getenv) }), patience: defaultPatience}
}

// Open returns the folder at an s3:// location.
func (s *S3) Open(location string) DraftFolder {
	bucket, prefix := blobpath.Split(location)
	if prefix != "" {
		prefix += "/"
	}
	return s3Folder{server: s, location: location, bucket: bucket, prefix: prefix}
}

// idleConnections covers the concurrent reads of a restore.
const idleConnections = 64

func newClient(getenv func(string) string) (*minio.Core, error) {
	region := cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	endpoint, err := endpointOf(getenv, region)
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = idleConnections
	if bundle := getenv("AWS_CA_BUNDLE"); bundle != "" && secure {
		if err := trustOnly(bundle, transport); err != nil {
			return nil, err
		}
	}
	signer, err := credentialsOf(getenv)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: signer, Secure: secure, Transport: transport, Region: cmp.Or(region, "us-east-1"),
		MaxRetries: 1, // The library's retries cover neither a body that breaks off nor a server that hangs.
	})
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint cannot be used: %w; correct AWS_ENDPOINT_URL", err)
	}
	client.SetS3EnableDualstack(false)
	return client, nil
}

// endpointOf chooses Amazon's only if a region is named, so that a forgotten variable sends nothing there.
func endpointOf(getenv func(string) string, region string) (*url.URL, error) {
	for _, variable := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"} {
		text := getenv(variable)
		if text == "" {
			continue
		}
		endpoint, err := url.Parse(text)
		if err != nil || (endpoint.Scheme != "http" && endpoint.Scheme != "https") || endpoint.Host == "" ||
			strings.TrimSuffix(text, "/") != endpoint.Scheme+"://"+endpoint.Host {
			// The text may hold a password.
			return nil, fmt.Errorf("%s is not a server's address; write it as https://HOST or http://HOST:PORT, with no credentials or path", variable)
		}
		return endpoint, nil
	}
	if region == "" {
		return nil, errors.New("no S3 server is named; set AWS_ENDPOINT_URL for this process, or AWS_REGION for Amazon S3")
	}
	return &url.URL{Scheme: "https", Host: "s3.amazonaws.com"}, nil // The library puts the region in.
}

func trustOnly(bundle string, transport *http.Transport) error {
	certificates, err := os.ReadFile(bundle)
	if err != nil {
		return fmt.Errorf("AWS_CA_BUNDLE cannot be read: %w; name a file of PEM certificates", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("AWS_CA_BUNDLE is %s, which holds no certificate; name a file of PEM certificates", bundle)
	}
	transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	return nil
}
