// Package s3kit is an S3 server for tests, in memory and on loopback. It has one bucket, and checks the
// access key of a request but not its signature.
package s3kit

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/store/s3"
)

// The bucket, and the credentials that open it.
const (
	Bucket = "bucket"
	Root   = "s3://" + Bucket
	KeyID  = "TESTACCESSKEY"
	Secret = "test/secret+key"
)

// Server is safe for concurrent use.
type Server struct {
	URL string

	mu        sync.Mutex
	objects   map[string]object
	page      int
	traffic   Traffic
	intercept func(http.ResponseWriter, *http.Request) bool
}

type object struct {
	data []byte
	tag  string
}

// Traffic counts the requests of each kind, and the bytes of objects that were sent to clients.
type Traffic struct {
	Gets, Heads, Lists, Puts, Deletes int
	Bytes                             int64
}

// New starts a server, which stops with the test.
func New(t *testing.T) *Server {
	s := &Server{objects: map[string]object{}, page: 1000}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Store returns a new client, which takes neither its endpoint nor its keys from the environment.
func (s *Server) Store() store.Store {
	return s3.New(s3.WithEndpoint(s.URL), s3.WithKeys(KeyID, Secret, ""))
}

// Env is Store for another process, as entries to append to its environment.
func (s *Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL_S3=" + s.URL, "AWS_ACCESS_KEY_ID=" + KeyID, "AWS_SECRET_ACCESS_KEY=" + Secret,
		"AWS_SESSION_TOKEN=", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Put makes an object, with no request.
func (s *Server) Put(key string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[key] = object{data, fmt.Sprintf(`"%x"`, md5.Sum(data))}
}

// Get returns nil if there is no such object.
func (s *Server) Get(key string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key].data
}

// Keys returns those that start with a prefix, in order.
func (s *Server) Keys(prefix string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

// SetPage sets the most entries in a page of a listing.
func (s *Server) SetPage(entries int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.page = entries
}

// Traffic returns what there has been since the last call.
func (s *Server) Traffic() (t Traffic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, s.traffic = s.traffic, t
	return t
}

// Intercept shows each request to handle first, which returns true if it has answered, as with [Refuse].
func (s *Server) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = handle
}

// Refuse answers with one of S3's errors.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(struct {
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: code, Message: message})
}

// add is called before an answer is sent, so that a client never sees a count that is behind.
func (s *Server) add(change func(*Traffic)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.traffic)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock()
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch signature := r.Header.Get("Authorization"); {
	case intercept != nil && intercept(w, r):
	case signature == "":
		Refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied.")
	case !strings.Contains(signature, "Credential="+KeyID+"/"):
		Refuse(w, http.StatusForbidden, "InvalidAccessKeyId", "There is no such key.")
	case bucket != Bucket:
		Refuse(w, http.StatusNotFound, "NoSuchBucket", "There is no such bucket.")
	case key == "":
		s.list(w, r.URL.Query())
	case r.Method == http.MethodPut:
		s.receive(w, r, key)
	case r.Method == http.MethodDelete:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.traffic.Deletes++
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		s.send(w, r, key)
	default:
		Refuse(w, http.StatusNotImplemented, "NotImplemented", "There are no uploads in parts.")
	}
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request, key string) {
	s.add(func(t *Traffic) { t.Puts++ })
	data, err := io.ReadAll(r.Body)
	sum := md5.Sum(data)
	if err != nil || r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) {
		Refuse(w, http.StatusBadRequest, "BadDigest", "The body is not whole.")
		return
	}
	s.Put(key, data)
}

func (s *Server) send(w http.ResponseWriter, r *http.Request, key string) {
	s.mu.Lock()
	o, found := s.objects[key]
	if r.Method == http.MethodHead {
		s.traffic.Heads++
	} else {
		s.traffic.Gets++
	}
	s.mu.Unlock()
	switch {
	case !found:
		Refuse(w, http.StatusNotFound, "NoSuchKey", "There is no such object.")
	case len(o.data) == 0 && r.Header.Get("Range") != "":
		Refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The object is empty.")
	default:
		w.Header().Set("ETag", o.tag)
		http.ServeContent(counted{w, s}, r, "", time.Unix(1e9, 0), bytes.NewReader(o.data))
	}
}

type counted struct {
	http.ResponseWriter
	server *Server
}

func (c counted) Write(p []byte) (int, error) {
	c.server.add(func(t *Traffic) { t.Bytes += int64(len(p)) })
	return c.ResponseWriter.Write(p)
}
