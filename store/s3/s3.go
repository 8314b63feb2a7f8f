// Package s3 is a [store.Store] for names such as s3://bucket/key, in Amazon S3 or a server that speaks its protocol.
// It is the only package that links minio-go.
//
// A key is taken as it is written, with no escapes. A folder is a prefix of keys that ends in a slash, and exists
// if some key has that prefix.
package s3

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/golattice/go-lattice/internal/spool"
	"github.com/golattice/go-lattice/store"
)

// Option takes the place of an environment variable.
type Option func(*settings)

// WithEndpoint names the server, as in http://localhost:9000.
func WithEndpoint(url string) Option { return func(s *settings) { s.endpoint = url } }

// WithKeys gives the credentials. The session token may be empty.
func WithKeys(id, secret, token string) Option {
	return func(s *settings) { s.keys = keys{id, secret, token} }
}

// New returns a store for s3:// names, which passes all others to [store.Files]. It reads AWS's usual environment
// variables and files, as docs/storage.md lists them, but not until such a name is used.
//
// A bucket that does not exist is a mistake in the settings, so its error is no fs.ErrNotExist. That for
// a request which the keys do not allow is an fs.ErrPermission. No error holds a secret.
func New(opts ...Option) store.Store {
	return &buckets{connect: sync.OnceValues(func() (*server, error) { return connect(opts) })}
}

type buckets struct {
	local   store.Files
	connect func() (*server, error)
}

// object is a name that has been taken apart. It may be a folder's.
type object struct {
	*server
	name, bucket, key string
}

func (b *buckets) locate(name string) (o object, err error) {
	o.name = name
	o.bucket, o.key, _ = strings.Cut(strings.TrimPrefix(name, "s3://"), "/")
	if strings.ContainsAny(o.bucket, ":@") {
		return o, errKeysInName
	}
	o.server, err = b.connect()
	return o, err
}

func (b *buckets) Open(ctx context.Context, name string) (store.File, error) {
	if !store.IsURL(name) {
		return b.local.Open(ctx, name)
	}
	o, err := b.locate(name)
	if err != nil {
		return nil, err
	}
	return o.open(ctx)
}

func (b *buckets) Stat(ctx context.Context, name string) (store.Info, error) {
	if !store.IsURL(name) {
		return b.local.Stat(ctx, name)
	}
	o, err := b.locate(name)
	if err != nil {
		return store.Info{}, err
	}
	info, err := o.stat(ctx)
	return info, o.explain("stat", err)
}

func (b *buckets) List(ctx context.Context, folder string) ([]store.Info, error) {
	if !store.IsURL(folder) {
		return b.local.List(ctx, folder)
	}
	o, err := b.locate(folder)
	if err != nil {
		return nil, err
	}
	list, err := o.list(ctx)
	return list, o.explain("list", err)
}

// Write sends nothing until it has everything. One request then makes the object, so a kill leaves no parts behind,
// and of two writers one wins whole.
func (b *buckets) Write(ctx context.Context, name string, write func(io.Writer) error) error {
	const mostInOneRequest = 5_000_000_000
	if !store.IsURL(name) {
		return b.local.Write(ctx, name, write)
	}
	o, err := b.locate(name)
	if err != nil {
		return err
	}
	if o.namesFolder() {
		return o.explain("write", errFolder)
	}
	whole, err := spool.Keep(write)
	if err != nil {
		return o.explain("write", err)
	}
	defer whole.Close()
	data := whole.Reader()
	_, err = o.client().Client.PutObject(ctx, o.bucket, o.key, data, data.Size(), minio.PutObjectOptions{
		DisableMultipart: data.Size() <= mostInOneRequest,
		// Every server checks an MD5 sum, but not every one takes a body in signed chunks.
		SendContentMd5:       true,
		DisableContentSha256: true,
	})
	return o.explain("write", err)
}

func (b *buckets) MakeFolder(ctx context.Context, folder string) error {
	if !store.IsURL(folder) {
		return b.local.MakeFolder(ctx, folder)
	}
	return nil
}

func (b *buckets) Remove(ctx context.Context, name string) error {
	if !store.IsURL(name) {
		return b.local.Remove(ctx, name)
	}
	o, err := b.locate(name)
	if err != nil {
		return err
	}
	if o.namesFolder() {
		return o.explain("remove", errFolder)
	}
	err = o.client().RemoveObject(ctx, o.bucket, o.key, minio.RemoveObjectOptions{})
	if codeOf(err) == minio.NoSuchKey {
		return nil
	}
	return o.explain("remove", err)
}
