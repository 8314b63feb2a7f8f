// Package simulate makes labelled LiDAR clouds from a seed, so that tests and
// benchmarks have data of any size without a download. It owns one procedural
// town and two sensors that cast rays into it: [Street] from the roof of a car
// and [Survey] from the air. [Landscape] flies over other country, for training.
//
// The speed of a sparse convolution depends on how many neighbours a voxel has.
// Random points have almost none. These lie on surfaces, in scan lines and with
// shadows, and the default street scan has about the voxel and neighbour
// counts of a KITTI scan. The shapes are simple, so a network's accuracy on
// them says little about real data.
//
// Each city block is built from the seed and its own index when a ray first
// enters it, and a ray tests only the objects in the grid cells that it
// crosses. Time is therefore linear in the number of rays.
//
// Every cloud has these attributes:
//
//	intensity          float32 from 0 to 1 (Street), or uint16 (from the air)
//	classification     uint8 ASPRS code: 1 other, 2 ground, 3, 4 and 5 low,
//	                   medium and high vegetation, 6 building
//	return_number      uint8, counted from 1
//	number_of_returns  uint8
//
// The same options give the same cloud, apart from rounding differences between
// processor architectures.
package simulate

//go:generate go test -run=Committed -update
