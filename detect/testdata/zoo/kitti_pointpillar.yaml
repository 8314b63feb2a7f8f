_BASE_CONFIG_: kitti_second.yaml
DATA_CONFIG:
  POINT_CLOUD_RANGE: [0, -39.68, -3, 69.12, 39.68, 1]
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.16, 0.16, 4], MAX_POINTS_PER_VOXEL: 32}]
MODEL:
  NAME: PointPillar
  VFE: {NAME: PillarVFE, WITH_DISTANCE: false, USE_ABSLOTE_XYZ: true, USE_NORM: true, NUM_FILTERS: [64]}
  BACKBONE_3D: null
  MAP_TO_BEV: {NAME: PointPillarScatter, NUM_BEV_FEATURES: 64}
  BACKBONE_2D: {LAYER_NUMS: [3, 5, 5], LAYER_STRIDES: [2, 2, 2], NUM_FILTERS: [64, 128, 256],
                UPSAMPLE_STRIDES: [1, 2, 4], NUM_UPSAMPLE_FILTERS: [128, 128, 128]}
  DENSE_HEAD:
    ANCHOR_GENERATOR_CONFIG: [&a {anchor_sizes: [[1, 1, 1]], anchor_rotations: [0, 1.57], anchor_bottom_heights: [0], feature_map_stride: 2}, *a, *a]
