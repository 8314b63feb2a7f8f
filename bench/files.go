package bench

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/cloud"
)

// read parses the cloud's finite points from memory, so that the disk is not what is timed.
func read(format cloud.Format) preparer {
	return func(_ context.Context, f *fixture) (job, error) {
		written, err := f.cloud.Finite()
		var file bytes.Buffer
		if err == nil {
			if format == cloud.LAS {
				roundToMillimetres(written.Points) // as a survey's are; finer ones would need extra bytes
			}
			_, err = cloud.Write(&file, written, format)
		}
		return job{run: func(out *output) error {
			c, err := cloud.Read(bytes.NewReader(file.Bytes()), cloud.WithThreads(f.device.Threads()))
			if err != nil || out == nil {
				return err
			}
			return samePoints(c, written) // the reader is the same on every back end, so "ref" cannot judge it
		}, work: work{bytes: int64(file.Len() + 24*len(written.Points))}}, err
	}
}

func roundToMillimetres(points [][3]float64) {
	for i, p := range points {
		for axis, v := range p {
			points[i][axis] = math.Round(1000*v) / 1000
		}
	}
}

func samePoints(got, want *cloud.Cloud) error {
	const lasStep = 0.01 // the coarsest that LAS is written with
	if len(got.Points) != len(want.Points) {
		return fmt.Errorf("%d points were written and %d were read", len(want.Points), len(got.Points))
	}
	for i, p := range want.Points {
		for axis, v := range p {
			if !(math.Abs(got.Points[i][axis]-v) <= lasStep) {
				return fmt.Errorf("point %d was written as %v and read as %v", i, p, got.Points[i])
			}
		}
	}
	return nil
}
