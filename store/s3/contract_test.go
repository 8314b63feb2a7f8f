package s3_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/s3kit"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/store/s3"
)

// everywhere runs a test in a new folder: on this machine, in the mock, and in the server at LATTICE_S3_ENDPOINT if
// that is set.
func everywhere(t *testing.T, test func(t *testing.T, s store.Store, folder string)) {
	t.Parallel()
	mock := s3kit.New(t)
	mock.SetPage(2)
	t.Run("files", func(t *testing.T) { test(t, mock.Store(), t.TempDir()) })
	t.Run("mock", func(t *testing.T) { test(t, mock.Store(), s3kit.Root+"/folder") })
	if endpoint := os.Getenv("LATTICE_S3_ENDPOINT"); endpoint != "" {
		id := cmp.Or(os.Getenv("LATTICE_S3_KEY"), s3kit.KeyID)
		secret := cmp.Or(os.Getenv("LATTICE_S3_SECRET"), s3kit.Secret)
		s := s3.New(s3.WithEndpoint(endpoint), s3.WithKeys(id, secret, ""))
		t.Run("server", func(t *testing.T) { test(t, s, "s3://lattice/"+rand.Text()) })
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func put(t *testing.T, s store.Store, name, content string) {
	t.Helper()
	require.NoError(t, s.MakeFolder(t.Context(), store.Dir(name)))
	require.NoError(t, s.Write(t.Context(), name, text(content)))
}

func get(t *testing.T, s store.Store, name string) string {
	t.Helper()
	var content strings.Builder
	require.NoError(t, store.Copy(t.Context(), &content, s, name))
	return content.String()
}

func TestAnyNameComesBackAsItWasWritten(t *testing.T) {
	everywhere(t, func(t *testing.T, s store.Store, folder string) {
		names := []string{"100%25 %.las", "a b.las", "a+b.las", "empty", "q#&=.las", "zürich 東.las"}
		var want []store.Info
		for _, name := range names {
			content, whole := strings.TrimPrefix(name, "empty"), store.Join(folder, name)
			put(t, s, whole, content)
			assert.Equal(t, content, get(t, s, whole))
			f := kit.Must(s.Open(t.Context(), whole))
			assert.Equal(t, kit.Must(s.Stat(t.Context(), whole)), f.Info())
			assert.Equal(t, int64(len(content)), f.Info().Size)
			want = append(want, f.Info())
			require.NoError(t, f.Close())
		}
		assert.Equal(t, want, kit.Must(s.List(t.Context(), folder)))
	})
}

func TestAFolderIsNotThoseThatItsNameStarts(t *testing.T) {
	everywhere(t, func(t *testing.T, s store.Store, folder string) {
		for _, name := range []string{"tiles/a", "tiles/b/deep", "tiles/b.las", "tiles/c", "tiles2/d", "tiles.las"} {
			put(t, s, store.Join(folder, name), "x")
		}
		tiles := store.Join(folder, "tiles")
		for _, name := range []string{tiles, tiles + "/"} {
			assert.True(t, kit.Must(s.Stat(t.Context(), name)).Folder)
			folders := map[string]bool{}
			list := kit.Must(s.List(t.Context(), name))
			for _, info := range list {
				folders[info.Name[len(tiles)+1:]] = info.Folder
			}
			assert.Equal(t, map[string]bool{"a": false, "b": true, "b.las": false, "c": false}, folders)
			assert.True(t, slices.IsSortedFunc(list, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) }))
		}
		missing := store.Join(folder, "til")
		_, errStat := s.Stat(t.Context(), missing)
		_, errList := s.List(t.Context(), missing)
		_, errOpen := s.Open(t.Context(), missing)
		for _, err := range []error{errStat, errList, errOpen} {
			require.ErrorIs(t, err, fs.ErrNotExist)
			require.ErrorContains(t, err, missing)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := s.List(ended, tiles)
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	everywhere(t, func(t *testing.T, s store.Store, folder string) {
		name, errWork := store.Join(folder, "out"), errors.New("the work failed")
		put(t, s, name, "earlier")
		err := s.Write(t.Context(), name, func(w io.Writer) error { return cmp.Or(text(strings.Repeat("x", 1<<18))(w), errWork) })
		require.ErrorIs(t, err, errWork)
		assert.Equal(t, "earlier", get(t, s, name))

		rivals := []string{strings.Repeat("a", 1<<18), strings.Repeat("b", 1<<17)}
		var writing sync.WaitGroup
		for _, content := range rivals {
			writing.Go(func() { assert.NoError(t, s.Write(t.Context(), name, text(content))) })
		}
		writing.Wait()
		assert.True(t, slices.Contains(rivals, get(t, s, name)))
		assert.Len(t, kit.Must(s.List(t.Context(), folder)), 1)

		for range 2 {
			require.NoError(t, s.Remove(t.Context(), name))
		}
		_, err = s.Stat(t.Context(), name)
		require.ErrorIs(t, err, fs.ErrNotExist)
	})
}

func TestAnOpenFileNeverMixesVersions(t *testing.T) {
	everywhere(t, func(t *testing.T, s store.Store, folder string) {
		name, old := store.Join(folder, "tile"), strings.Repeat("a", 1<<17)
		put(t, s, name, old)
		f := kit.Must(s.Open(t.Context(), name))
		put(t, s, name, strings.Repeat("b", len(old)))
		data, err := io.ReadAll(store.Reader(f))
		if store.IsURL(name) {
			require.EqualError(t, err, "read "+name+": it changed while it was being read")
		} else {
			assert.Equal(t, old, string(data))
		}
		require.NoError(t, f.Close())
	})
}
