package s3

import (
	"context"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/golattice/go-lattice/store"
)

func (o object) namesFolder() bool { return o.key == "" || strings.HasSuffix(o.key, "/") }

// prefix ends in a slash, so that the folder tiles does not take in tiles2.
func (o object) prefix() string {
	if o.namesFolder() {
		return o.key
	}
	return o.key + "/"
}

// entries leaves the size of a page to the server if it is 0.
func (o object) entries(ctx context.Context, page int) iter.Seq[minio.ObjectInfo] {
	opts := minio.ListObjectsOptions{Prefix: o.prefix(), MaxKeys: page, FetchOwner: new(false)}
	return o.client().ListObjectsIter(ctx, o.bucket, opts)
}

// stat takes a name that is both an object's and a folder's for the object.
func (o object) stat(ctx context.Context) (store.Info, error) {
	if o.namesFolder() {
		return o.statFolder(ctx)
	}
	head, errHead := o.client().StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
	if errHead == nil {
		return store.Info{Name: o.name, Size: head.Size, Version: head.ETag}, nil
	}
	if status := minio.ToErrorResponse(errHead).StatusCode; status == 0 || status >= 500 {
		return store.Info{}, errHead
	}
	// The answer to HEAD has no body, so it is the listing that can name a wrong key or bucket.
	info, err := o.statFolder(ctx)
	if isMissing(err) || codeOf(err) == minio.AccessDenied {
		err = errHead
	}
	return info, err
}

func (o object) statFolder(ctx context.Context) (store.Info, error) {
	folder := store.Info{Name: o.name, Folder: true}
	for first := range o.entries(ctx, 1) {
		if first.Err != nil {
			return store.Info{}, first.Err
		}
		return folder, nil
	}
	if err := o.checkListing(ctx, false); err != nil {
		return store.Info{}, err
	}
	return folder, nil
}

func (o object) list(ctx context.Context) (list []store.Info, _ error) {
	found, prefix := false, o.prefix()
	for entry := range o.entries(ctx, 0) {
		if entry.Err != nil {
			return nil, entry.Err
		}
		found = true
		name, isFolder := strings.CutSuffix(strings.TrimPrefix(entry.Key, prefix), "/")
		if name != "" { // a console marks a folder with an object that has the prefix for its key
			list = append(list, store.Info{Name: store.Join(o.name, name), Size: entry.Size, Version: entry.ETag, Folder: isFolder})
		}
	}
	if err := o.checkListing(ctx, found); err != nil {
		return nil, err
	}
	// Each page has its folders after its objects.
	slices.SortStableFunc(list, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// checkListing is for one that has ended with no error, as it does when ctx ends. Only a bucket can be empty.
func (o object) checkListing(ctx context.Context, found bool) error {
	if err := ctx.Err(); err != nil || found || o.key == "" {
		return err
	}
	return fs.ErrNotExist
}
