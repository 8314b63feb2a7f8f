// Detect finds the objects in a scan, or in each frame of a ROS recording, with a detector that was trained in OpenPCDet.
//
//	go run ./examples/detect testdata/detector/config.yaml testdata/detector/checkpoint.pth testdata/clouds/street.bin
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/tensor"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: detect CONFIG CHECKPOINT SCAN_OR_RECORDING")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config, checkpoint, input string) error {
	device, err := tensor.Open("auto")
	if err != nil {
		return err
	}
	// After a.Save(folder), detect.Load needs neither file.
	a, err := detect.FromOpenPCDet(device, config, checkpoint)
	if err != nil {
		return err
	}
	d, err := detect.Compile(a)
	if err != nil {
		return err
	}
	if recording.Recognizes(input) {
		return replay(ctx, d, input)
	}
	scan, err := cloud.ReadFile(input)
	if err != nil {
		return err
	}
	result, err := d.Detect(ctx, scan)
	if err == nil {
		show(result)
	}
	return err
}

// replay merges sweeps by the recording's transforms, if the detector takes several.
func replay(ctx context.Context, d *detect.Detector, path string) error {
	r, err := recording.Open(path, recording.WithPoses())
	if err != nil {
		return err
	}
	defer r.Close()
	stream := d.NewStream()
	for frame, err := range r.Frames(ctx) {
		if err != nil {
			return err
		}
		result, err := stream.Next(ctx, detect.Sweep{Cloud: frame.Cloud, Time: time.Unix(0, frame.Stamp), Pose: frame.Pose})
		if err != nil {
			return err
		}
		fmt.Println("frame", frame.Index)
		show(result)
	}
	return nil
}

func show(result *detect.Result) {
	for _, note := range result.Notes {
		fmt.Println("warning:", note)
	}
	for _, b := range result.Boxes {
		fmt.Printf("%s %.2f at %.1f, size %.1f, yaw %.2f\n", b.Class, b.Score, b.Center, b.Size, b.Yaw)
	}
}
