package s3_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/s3kit"
	"github.com/golattice/go-lattice/store/s3"
)

func TestAMarkerMakesAnEmptyFolder(t *testing.T) {
	t.Parallel()
	server := s3kit.New(t)
	s := server.Store()
	assert.Empty(t, kit.Must(s.List(t.Context(), s3kit.Root)))
	server.Put("made/", nil)
	assert.True(t, kit.Must(s.Stat(t.Context(), s3kit.Root+"/made")).Folder)
	assert.Empty(t, kit.Must(s.List(t.Context(), s3kit.Root+"/made")))
	require.ErrorContains(t, s.Write(t.Context(), s3kit.Root+"/made/", text("x")), "it is a folder")
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	const hidden = "hunter2"
	server := s3kit.New(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		token := r.Header.Get("X-Amz-Security-Token")
		if token != "" {
			s3kit.Refuse(w, http.StatusBadRequest, "InvalidToken", "The token "+token+" is malformed.")
		}
		return token != ""
	})
	right := s3.WithKeys(s3kit.KeyID, hidden, "")
	for _, c := range []struct {
		option     s3.Option
		name, says string
	}{
		{right, "s3://other/a", "has no bucket other"},
		{right, "s3:///a", "Bucket name cannot be empty"},
		{right, "s3://me:" + hidden + "/x@bucket/a", "no user, password or port"},
		{s3.WithKeys(hidden, hidden, ""), "s3://bucket/a", "does not know the access key"},
		{s3.WithKeys(hidden, "", ""), "s3://bucket/a", "set both"},
		{s3.WithKeys(s3kit.KeyID, s3kit.Secret, hidden), "s3://bucket/a", "InvalidToken: The token *** is malformed"},
		{s3.WithEndpoint(strings.Replace(server.URL, "//", "//me:"+hidden+"@", 1)), "s3://bucket/a", "user or password"},
		{s3.WithEndpoint(server.URL + "/?key=" + hidden), "s3://bucket/a", "with no path"},
		{s3.WithEndpoint(strings.Replace(server.URL, "http", "https", 1)), "s3://bucket/a", "no answer from https://127.0.0.1"},
	} {
		t.Run(c.says, func(t *testing.T) {
			t.Parallel()
			_, err := s3.New(s3.WithEndpoint(server.URL), right, c.option).Stat(t.Context(), c.name)
			require.ErrorContains(t, err, c.says)
			require.NotErrorIs(t, err, fs.ErrNotExist)
			assert.NotContains(t, err.Error(), hidden)
		})
	}
}

func TestCredentialsAreFoundInTheUsualOrder(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	server, shared := s3kit.New(t), filepath.Join(t.TempDir(), "credentials")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", shared+".absent")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", shared)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	signatures := make(chan string, 1)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		signatures <- r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
		s3kit.Refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied.")
		return true
	})
	try := func() error {
		_, err := s3.New().Open(t.Context(), s3kit.Root+"/a")
		return err
	}
	signedAs := func(pattern string) {
		t.Helper()
		require.ErrorIs(t, try(), fs.ErrPermission)
		assert.Regexp(t, pattern, <-signatures)
	}
	require.ErrorContains(t, try(), "no credentials were found")
	assert.Equal(t, " ", <-signatures)

	role := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"AccessKeyId": "ROLE", "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}`)
	}))
	defer role.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", role.URL)
	signedAs(`=ROLE/\d+/us-east-1/`)

	const profile = "[%s]\naws_access_key_id = %[1]s\naws_secret_access_key = s\n"
	require.NoError(t, os.WriteFile(shared, []byte(fmt.Sprintf(profile, "default")+fmt.Sprintf(profile, "work")), 0o600))
	t.Setenv("AWS_DEFAULT_REGION", "eu-west-1")
	signedAs(`=default/\d+/eu-west-1/`)
	t.Setenv("AWS_PROFILE", "work")
	signedAs(`=work/`)
	t.Setenv("AWS_PROFILE", "absent")
	require.ErrorContains(t, try(), "AWS_PROFILE is absent")

	t.Setenv("AWS_ACCESS_KEY_ID", "OWN")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	t.Setenv("AWS_SESSION_TOKEN", "token")
	t.Setenv("AWS_REGION", "eu-north-1")
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	t.Setenv("AWS_ENDPOINT_URL", "no endpoint")
	signedAs(`=OWN/\d+/eu-north-1/.* token$`)
}

func TestOnlyThisPackageLinksMinio(t *testing.T) {
	t.Parallel()
	const module = "github.com/golattice/go-lattice/"
	const format = `{{$name := .ImportPath}}{{range .Deps}}{{if eq . "github.com/minio/minio-go/v7/pkg/s3utils"}}{{$name}}{{end}}{{end}}`
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-f", format, "../../...").Output()
	require.NoError(t, err)
	linking := strings.Fields(strings.ReplaceAll(string(listed), module, ""))
	assert.Equal(t, []string{"cmd/latticebench", "internal/testkit/s3kit", "store/s3"}, linking)
}
