package recording_test

import (
	"context"
	"fmt"
	"log"

	"github.com/golattice/go-lattice/recording"
)

func Example() {
	r, err := recording.Open("testdata/splits", recording.WithPoses())
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for frame, err := range r.Frames(context.Background()) {
		if err != nil {
			fmt.Println(err)
			return
		}
		if frame.Pose != nil {
			fmt.Printf("%s %d: %d points, seen from %.1f\n", r.Topic(), frame.Index, len(frame.Cloud.Points), frame.Pose.Translation[0])
		}
	}
	// Output:
	// /points 0: 6 points, seen from 1.0
	// /points 1: 6 points, seen from 2.0
	// /points 2: 6 points, seen from 3.0
	// /points 3: 6 points, seen from 4.0
	// /points 4: 6 points, seen from 4.9
}
