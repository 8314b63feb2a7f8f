package mcap

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
)

func everything(*Channel) bool { return true }

// logTimes reads a file whose messages each start with their log time.
func logTimes(file []byte, want func(*Channel) bool) (times []int64, err error) {
	f, err := Open("a.mcap", bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	for c := NewCursor([]*File{f}, want); ; {
		m, err := c.Next(context.Background())
		switch {
		case errors.Is(err, io.EOF):
			return times, nil
		case err != nil:
			return times, err
		case c.held > maxHeld:
			return times, errors.New("too much is held")
		case len(m.Data) == 0 || m.Data[0] != byte(m.LogTime):
			return times, errors.New("a message has another's data")
		}
		times = append(times, m.LogTime)
	}
}

// chunked has a chunk for each list of times. Odd times are on /odd, and the others on /even.
func chunked(tb testing.TB, size int, chunks ...[]int64) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, "", "")
	for _, topic := range []string{"/even", "/odd"} {
		_, err := w.AddChannel(topic, "raw", Schema{Name: "bytes"})
		require.NoError(tb, err)
	}
	data := make([]byte, size)
	for _, times := range chunks {
		for _, time := range times {
			data[0] = byte(time)
			require.NoError(tb, w.Write(uint16(1+time%2), time, data))
		}
		w.flush()
	}
	require.NoError(tb, w.Close())
	return file.Bytes()
}

func looseMessage(time uint64) record {
	return record{}.record(opMessage, append(record{}.uint16(1).uint32(0).uint64(time).uint64(time), byte(time)))
}

func unchunked(times ...uint64) []byte {
	file := record(Magic).record(opHeader, record{}.string("").string(""))
	file = file.record(opChannel, record{}.uint16(1).uint16(0).string("/a").string("raw").bytes(nil))
	for _, time := range times {
		file = append(file, looseMessage(time)...).record(0x80, record("a record of some other kind"))
	}
	file = file.record(opDataEnd, record{}.uint32(crc32.ChecksumIEEE(file)))
	return append(file.record(opFooter, make(record, footerBody)), Magic...)
}

func TestMessagesComeInTimeOrder(t *testing.T) {
	indexed := chunked(t, 1, []int64{5, 2}, []int64{4}, []int64{3, 1, 6})
	loose := unchunked(2, 1, 3, 6, 5, 4)
	for name, file := range map[string][]byte{
		"indexed": indexed, "with no end": indexed[:len(indexed)-1], "unchunked": loose, "unchunked, with no end": loose[:len(loose)-45],
	} {
		times, err := logTimes(file, everything)
		require.NoError(t, err, name)
		assert.Equal(t, []int64{1, 2, 3, 4, 5, 6}, times, name)
	}
}

func TestChunksThatAllOverlapAreNotAllHeld(t *testing.T) {
	const size, count = 400 << 10, 100
	var chunks [][]int64
	for i := range int64(count) {
		chunks = append(chunks, []int64{0, count - i})
	}
	times, err := logTimes(chunked(t, size, chunks...), everything)
	require.NoError(t, err)
	assert.Len(t, times, 2*count)
	assert.True(t, slices.IsSorted(times))
}

func TestAMessageThatTheIndexOmitsIsFound(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, "", "")
	id, err := w.AddChannel("/a", "raw", Schema{})
	require.NoError(t, err)
	w.emit(looseMessage(2))
	require.NoError(t, w.Write(id, 1, []byte{1}))
	require.NoError(t, w.Close())
	times, err := logTimes(file.Bytes(), everything)
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2}, times)
}

func TestAChunkWithNoWantedChannelIsNotRead(t *testing.T) {
	file := chunked(t, 1, []int64{1}, []int64{2})
	file[bytes.Index(file, []byte("zstd"))+12] ^= 1
	times, err := logTimes(file, func(c *Channel) bool { return c.Topic == "/even" })
	require.NoError(t, err)
	assert.Equal(t, []int64{2}, times)

	_, err = logTimes(file, everything)
	require.ErrorIs(t, err, pointfile.ErrCorrupt)
	_, err = logTimes(file[:len(file)-1], everything)
	require.ErrorIs(t, err, pointfile.ErrCorrupt, "damage in the middle is not an unfinished end")
}

func TestEachCRCIsChecked(t *testing.T) {
	flipped := func(file []byte, at int) []byte {
		file = slices.Clone(file)
		file[at] ^= 1
		return file
	}
	indexed, loose := chunked(t, 1, []int64{1}), unchunked(1)
	for text, file := range map[string][]byte{
		"a chunk fails its CRC":     flipped(indexed, bytes.Index(indexed, []byte("zstd"))-5),
		"the summary fails its CRC": flipped(indexed, bytes.LastIndex(indexed, []byte("/even"))),
		"this byte fails its CRC":   flipped(loose, bytes.Index(loose, []byte("other"))),
	} {
		_, err := logTimes(file, everything)
		require.ErrorContains(t, err, text)
	}
}

func FuzzOpen(f *testing.F) {
	indexed := chunked(f, 1, []int64{5, 2}, []int64{4})
	clear(indexed[len(indexed)-len(Magic)-4:][:4]) // with no CRC, changes to the summary get further
	f.Add(indexed)
	f.Add(unchunked(2, 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		times, _ := logTimes(file, everything)
		require.True(t, slices.IsSorted(times))
	})
}
