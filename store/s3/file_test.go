package s3_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/s3kit"
	"github.com/golattice/go-lattice/store"
)

// openNoise returns an open object of random bytes.
func openNoise(t *testing.T, size int) (*s3kit.Server, store.File, []byte) {
	data := make([]byte, size)
	kit.Must(rand.NewChaCha8([32]byte{}).Read(data))
	server := s3kit.New(t)
	server.Put("noise", data)
	return server, kit.Must(server.Store().Open(t.Context(), s3kit.Root+"/noise")), data
}

func TestAHeaderCostsOneSmallRequest(t *testing.T) {
	t.Parallel()
	server, f, data := openNoise(t, 1<<20)
	head := make([]byte, 4096)
	kit.Must(f.ReadAt(head, 0))
	assert.Equal(t, data[:4096], head)
	assert.Equal(t, s3kit.Traffic{Gets: 1, Bytes: 16 << 10}, server.Traffic())

	n, err := f.ReadAt(head, 1<<20-10)
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, data[1<<20-10:], head[:n])
	assert.Equal(t, s3kit.Traffic{Gets: 1, Bytes: 10}, server.Traffic())
}

func TestAWholeFileIsFetchedOnce(t *testing.T) {
	t.Parallel()
	const size, chunk = 30_000_000, 100_000 // more than is kept
	server, f, data := openNoise(t, size)
	got := make([]byte, size)
	for batch := 0; batch < size; batch += 4 * chunk {
		var reading sync.WaitGroup
		for at := batch; at < batch+4*chunk; at += chunk {
			reading.Go(func() { kit.Must(f.ReadAt(got[at:at+chunk], int64(at))) })
		}
		reading.Wait()
	}
	assert.True(t, bytes.Equal(data, got))
	traffic := server.Traffic()
	assert.Equal(t, int64(size), traffic.Bytes)
	assert.Less(t, traffic.Gets, 25)
}

func TestReadsAtRandomGiveTheRightBytes(t *testing.T) {
	t.Parallel()
	_, f, data := openNoise(t, 1<<21)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		at := random.IntN(len(data))
		got := make([]byte, min(random.IntN(40_000), len(data)-at))
		kit.Must(f.ReadAt(got, int64(at)))
		require.True(t, bytes.Equal(data[at:at+len(got)], got))
	}
}

func TestRequestsOutlastAServerThatFails(t *testing.T) {
	t.Parallel()
	server, f, data := openNoise(t, 1<<16)
	var requests atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if requests.Add(1)%2 == 0 {
			return false
		}
		if r.Method == http.MethodGet { // the answer breaks off
			w.Header().Set("Content-Length", "49152")
			kit.Must(w.Write(make([]byte, 10_000)))
			panic(http.ErrAbortHandler)
		}
		s3kit.Refuse(w, http.StatusServiceUnavailable, "SlowDown", "Not now.")
		return true
	})
	assert.True(t, bytes.Equal(data, kit.Must(io.ReadAll(store.Reader(f)))))
	put(t, server.Store(), s3kit.Root+"/out", "whole")
	assert.Equal(t, "whole", string(server.Get("out")))
	assert.Equal(t, int32(4), requests.Load())
}

func TestAServerThatIgnoresRangesGivesNoWrongBytes(t *testing.T) {
	t.Parallel()
	server, f, _ := openNoise(t, 1<<16)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Range")
		return false
	})
	_, err := io.ReadAll(store.Reader(f))
	require.ErrorContains(t, err, "did not send the range")
}
