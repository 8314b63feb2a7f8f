package s3

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// minio-go waits half a second on average between the tries of a request. A server that has never answered is
// probably the wrong one, and gets about 2 s. One that has is probably restarting, and gets about 30 s.
const firstTries, laterTries = 6, 60

type settings struct {
	endpoint, region string
	keys
}

func fromEnvironment() settings {
	return settings{
		endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"),
		region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		keys:     keys{os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")},
	}
}

// server is the way to one endpoint.
type server struct {
	endpoint     string
	credentials  *credentials.Credentials // nil for anonymous requests
	transport    http.RoundTripper
	first, later *minio.Core
	answered     atomic.Bool
}

func connect(opts []Option) (*server, error) {
	given := fromEnvironment()
	for _, opt := range opts {
		opt(&given)
	}
	endpoint, err := parseEndpoint(given.endpoint)
	if err != nil {
		return nil, err
	}
	s := &server{endpoint: endpoint.String()}
	if s.credentials, err = findCredentials(given.keys); err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	s.transport = transport
	if !s3utils.IsAmazonEndpoint(*endpoint) {
		// With no region minio-go asks for the bucket's, in a request that it does not try again.
		given.region = cmp.Or(given.region, "us-east-1")
	}
	client := func(tries int) (*minio.Core, error) {
		return minio.NewCore(endpoint.Host, &minio.Options{
			Creds:  cmp.Or(s.credentials, credentials.NewStatic("", "", "", credentials.SignatureAnonymous)),
			Secure: secure, Region: given.region, Transport: s, MaxRetries: tries,
		})
	}
	if s.first, err = client(firstTries); err != nil {
		return nil, err
	}
	s.later, err = client(laterTries)
	return s, err
}

// parseEndpoint does not quote a wrong one, which may hold a password.
func parseEndpoint(text string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("AWS_ENDPOINT_URL has a user or password in it: give those as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Path+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT], with no path")
	}
	return u, nil
}

func (s *server) client() *minio.Core {
	if s.answered.Load() {
		return s.later
	}
	return s.first
}

// RoundTrip receives a whole answer before it returns. One that breaks off is then a failed request, which minio-go
// tries again.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	s.answered.Store(true)
	if request.Method == http.MethodHead || response.ContentLength > mostFetched {
		return response, nil
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body) // it was only read
	body := bytes.NewBuffer(make([]byte, 0, response.ContentLength+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(response.Body, mostFetched)); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(body)
	return response, nil
}
