package mcap

import (
	"bytes"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxWindow is what zstd's highest level uses.
const maxWindow = 128 << 20

// unpacker unpacks chunks, one after another, in the same memory. It starts no goroutine, so it needs no closing.
type unpacker struct {
	zstd    *zstd.Decoder
	lz4     *lz4.Reader
	records bytes.Buffer
}

func checkCompression(name string, offset int64) error {
	if name != "" && name != "zstd" && name != "lz4" {
		return unsupported(offset, "a chunk is compressed with %.40q; only zstd and lz4 can be read", name)
	}
	return nil
}

// unpack returns the records of the chunk with that body. They last until the next call.
func (u *unpacker) unpack(body []byte, offset int64) ([]byte, error) {
	f := fields{rest: body}
	f.take(8 + 8) // its times
	size := f.uint64()
	crc := f.uint32()
	compression := f.string()
	records := f.take(f.uint64())
	if f.short {
		return nil, corrupt(offset, "a chunk is shorter than its contents")
	}
	if err := checkCompression(compression, offset); err != nil {
		return nil, err
	}
	if err := checkSize(offset, size); err != nil {
		return nil, err
	}
	if compression != "" {
		if err := u.decompress(compression, records, int64(size)); err != nil {
			return nil, corrupt(offset, "a %s chunk is damaged: %v", compression, err)
		}
		records = u.records.Bytes()
	}
	if uint64(len(records)) != size {
		return nil, corrupt(offset, "a chunk does not hold the %d bytes that it declares", size)
	}
	if crc != 0 && crc != crc32.ChecksumIEEE(records) {
		return nil, corrupt(offset, "a chunk fails its CRC")
	}
	return records, nil
}

// decompress takes memory as the bytes come, since the declared size may be false.
func (u *unpacker) decompress(compression string, packed []byte, size int64) error {
	stream, err := u.stream(compression, bytes.NewReader(packed))
	if err != nil {
		return err
	}
	u.records.Reset()
	_, err = u.records.ReadFrom(io.LimitReader(stream, size+1))
	return err
}

func (u *unpacker) stream(compression string, packed io.Reader) (_ io.Reader, err error) {
	if compression == "lz4" {
		if u.lz4 == nil {
			u.lz4 = lz4.NewReader(nil)
		}
		u.lz4.Reset(packed)
		return u.lz4, nil
	}
	if u.zstd == nil {
		u.zstd, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		return u.zstd, err
	}
	return u.zstd, u.zstd.Reset(packed)
}
