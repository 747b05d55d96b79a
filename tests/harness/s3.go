package harness

import (
	"context"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The one bucket of an S3Server, and the credentials for it.
const (
	Bucket      = "neap"
	S3AccessKey = "neap-test-access-key"
	S3SecretKey = "neap-test-secret-key"
)

// S3Server is a MinIO process on a loopback port. Its address and its objects outlast a restart.
type S3Server struct {
	t               testing.TB
	binary, address string
	data, home      string
	client          *minio.Client
	process         *Process
}

// StartS3 returns a server with an empty Bucket. It skips the test if there is no minio on the path.
func StartS3(t testing.TB) *S3Server {
	t.Helper()
	binary, err := exec.LookPath("minio")
	if err != nil {
		t.Skip("this test needs the minio server on PATH; conda-forge has it as minio-server")
	}
	s := &S3Server{t: t, binary: binary, address: freeAddress(t), data: t.TempDir(), home: t.TempDir()}
	s.client, err = minio.New(s.address, &minio.Options{Creds: credentials.NewStaticV4(S3AccessKey, S3SecretKey, ""), Region: "us-east-1", MaxRetries: 1})
	Must(t, err)
	t.Cleanup(func() {
		if s.process.reap(); t.Failed() {
			s.process.showLog()
		}
	})
	s.Start()
	Must(t, s.client.MakeBucket(t.Context(), Bucket, minio.MakeBucketOptions{}))
	return s
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", FreePort)
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Start starts a server that has been killed, and waits until it answers.
func (s *S3Server) Start() {
	s.t.Helper()
	cmd := exec.Command(s.binary, "server", "--quiet", "--address", s.address, s.data)
	cmd.Env = []string{
		"HOME=" + s.home, "MINIO_ROOT_USER=" + S3AccessKey, "MINIO_ROOT_PASSWORD=" + S3SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	s.process = startProcess(s.t, cmd)
	Eventually(s.t, "minio to answer", func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
		defer cancel()
		_, err := s.client.ListBuckets(ctx)
		if err != nil && s.process.Exited() {
			return Hopeless(err)
		}
		return err
	})
}

// Kill is kill -9.
func (s *S3Server) Kill() {
	s.t.Helper()
	Kill(s.process)
}

// URL is the server's endpoint.
func (s *S3Server) URL() string { return "http://" + s.address }

// Env points a process at the server, whatever AWS_ variables it inherits.
func (s *S3Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL_S3=", "AWS_ENDPOINT_URL=" + s.URL(), "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + S3AccessKey, "AWS_SECRET_ACCESS_KEY=" + S3SecretKey, "AWS_SESSION_TOKEN=",
	}
}

// Keys lists the objects whose s3:// locations start with a text.
func (s *S3Server) Keys(location string) (keys []string) {
	s.t.Helper()
	prefix := strings.TrimPrefix(location, "s3://"+Bucket+"/")
	for object := range s.client.ListObjectsIter(s.t.Context(), Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		Must(s.t, object.Err)
		keys = append(keys, object.Key)
	}
	return keys
}

// OpenUploads lists the keys of the multipart uploads that are neither complete nor aborted.
func (s *S3Server) OpenUploads() (keys []string) {
	s.t.Helper()
	for upload := range s.client.ListIncompleteUploads(s.t.Context(), Bucket, "", true) {
		Must(s.t, upload.Err)
		keys = append(keys, upload.Key)
	}
	return keys
}
