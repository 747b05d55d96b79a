package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// roleVariables are set by the platforms that give a container a role.
var roleVariables = []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}

// credentialsOf picks one source and never falls back to another, so a metadata service is asked only on request.
func credentialsOf(getenv func(string) string) (*credentials.Credentials, error) {
	id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, getenv("AWS_SESSION_TOKEN")), nil
	case id != "" || secret != "":
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both for this process")
	case wantsRole(getenv):
		return credentials.New(&credentials.IAM{Client: &http.Client{Timeout: defaultPatience.stall}}), nil
	}
	name := cmp.Or(getenv("AWS_PROFILE"), "default")
	return credentials.New(&profile{credentials.FileAWSCredentials{Profile: name}}), nil
}

func wantsRole(getenv func(string) string) bool {
	isSet := func(variable string) bool { return getenv(variable) != "" }
	return !isSet("AWS_PROFILE") && (slices.ContainsFunc(roleVariables, isSet) || strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "false"))
}

var errNoCredentials = errors.New("there are no credentials for S3")

// profile reads the shared files. It drops the library's errors, which quote the lines that it cannot parse.
type profile struct{ credentials.FileAWSCredentials }

func (p *profile) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := p.FileAWSCredentials.RetrieveWithCredContext(cc)
	if err != nil || value.AccessKeyID == "" {
		return credentials.Value{}, fmt.Errorf("%w, and profile %q of the shared credentials file gives none; set AWS_ACCESS_KEY_ID and "+
			"AWS_SECRET_ACCESS_KEY for this process, or AWS_PROFILE, or AWS_EC2_METADATA_DISABLED=false to use the instance's role", errNoCredentials, p.Profile)
	}
	return value, nil
}
