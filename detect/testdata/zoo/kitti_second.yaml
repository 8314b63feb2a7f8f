CLASS_NAMES: [Car, Pedestrian, Cyclist]
DATA_CONFIG:
  _BASE_CONFIG_: data.yaml
  POINT_CLOUD_RANGE: [0, -40, -3, 70.4, 40, 1]
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.05, 0.05, 0.1], MAX_POINTS_PER_VOXEL: 5}]
MODEL:
  NAME: SECONDNet
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelBackBone8x}
  MAP_TO_BEV: {NAME: HeightCompression, NUM_BEV_FEATURES: 256}
  BACKBONE_2D: {NAME: BaseBEVBackbone, LAYER_NUMS: [5, 5], LAYER_STRIDES: [1, 2], NUM_FILTERS: [128, 256],
                UPSAMPLE_STRIDES: [1, 2], NUM_UPSAMPLE_FILTERS: [256, 256]}
  DENSE_HEAD:
    NAME: AnchorHeadSingle
    USE_DIRECTION_CLASSIFIER: true
    NUM_DIR_BINS: 2
    DIR_OFFSET: 0.78539
    DIR_LIMIT_OFFSET: 0
    ANCHOR_GENERATOR_CONFIG: [&a {anchor_sizes: [[1, 1, 1]], anchor_rotations: [0, 1.57], anchor_bottom_heights: [0], feature_map_stride: 8}, *a, *a]
    TARGET_ASSIGNER_CONFIG: {BOX_CODER: ResidualCoder}
  POST_PROCESSING:
    NMS_CONFIG: {MULTI_CLASSES_NMS: false, NMS_TYPE: nms_gpu, NMS_THRESH: 0.01, NMS_PRE_MAXSIZE: 4096, NMS_POST_MAXSIZE: 500}
