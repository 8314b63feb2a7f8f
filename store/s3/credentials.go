package s3

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

type keys struct{ id, secret, token string }

// findCredentials looks where AWS's own tools do, in their order. It returns nil if there are none.
func findCredentials(k keys) (*credentials.Credentials, error) {
	if (k.id == "") != (k.secret == "") {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	if k.id != "" {
		return credentials.NewStaticV4(k.id, k.secret, k.token), nil
	}
	profile := os.Getenv("AWS_PROFILE")
	providers := []credentials.Provider{&credentials.FileAWSCredentials{}}
	if profile == "" && mayHaveRole() {
		// Outside a cloud nothing answers.
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: 3 * time.Second}})
	}
	chain := credentials.NewChainCredentials(providers)
	if found, err := chain.GetWithContext(nil); err != nil || found.AccessKeyID != "" {
		return chain, err
	}
	if profile != "" {
		return nil, fmt.Errorf("AWS_PROFILE is %s, but AWS's shared files give no credentials for it", profile)
	}
	return nil, nil // a chain that has found none would look again for each request
}

// mayHaveRole is false if the only role to ask for is the instance's, and that is forbidden.
func mayHaveRole() bool {
	others := []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	return slices.ContainsFunc(others, isSet) || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true")
}
