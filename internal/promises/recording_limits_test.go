package promises

import (
	"bytes"
	"encoding/binary"
	"os"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/internal/ros"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func recordingLimits() map[string]func() error {
	file := kit.Must(os.ReadFile("../../recording/testdata/zstd.mcap"))
	binary.LittleEndian.PutUint64(file[bytes.Index(file, []byte("zstd"))-16:], 1<<30) // the first chunk's unpacked size
	wide := ros.EncodePointCloud2(ros.Header{}, cloud.PointCloud2{Fields: make([]cloud.PointField, 5000)}, true)
	return map[string]func() error{
		"a chunk or a message has at most 536870912": func() error {
			return kit.Err(mcap.Open("", bytes.NewReader(file), int64(len(file)-1)))
		},
		"more than 4096 fields": func() error {
			_, _, err := ros.DecodePointCloud2(ros.CDR, wide)
			return err
		},
	}
}
