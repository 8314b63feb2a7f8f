# Padded pillars in two layers, a block that is scaled down, and one anchor head with directions.
CLASS_NAMES: [car, walker]
DATA_CONFIG:
  _BASE_CONFIG_: data.yaml
  DATA_PROCESSOR:
    - {NAME: transform_points_to_voxels, VOXEL_SIZE: [0.4, 0.4, 4], MAX_POINTS_PER_VOXEL: 6, MAX_NUMBER_OF_VOXELS: {test: 50}}
MODEL:
  NAME: PointPillar
  VFE: {NAME: PillarVFE, WITH_DISTANCE: true, USE_ABSLOTE_XYZ: true, USE_NORM: true, NUM_FILTERS: [12, 8]}
  MAP_TO_BEV: {NAME: PointPillarScatter, NUM_BEV_FEATURES: 8}
  BACKBONE_2D: {NAME: BaseBEVBackbone, LAYER_NUMS: [0, 1], LAYER_STRIDES: [1, 2], NUM_FILTERS: [4, 8],
                UPSAMPLE_STRIDES: [0.5, 1], NUM_UPSAMPLE_FILTERS: [4, 6], USE_CONV_FOR_NO_STRIDE: true}
  DENSE_HEAD:
    NAME: AnchorHeadSingle
    CLASS_AGNOSTIC: false
    USE_DIRECTION_CLASSIFIER: true
    NUM_DIR_BINS: 3
    DIR_OFFSET: 0.6
    DIR_LIMIT_OFFSET: 0.25
    ANCHOR_GENERATOR_CONFIG:
      - &car {class_name: car, anchor_sizes: [[4, 1.8, 1.5], [3, 1.5, 1.4]], anchor_rotations: [0, 1.57], anchor_bottom_heights: [-1.7],
              feature_map_stride: 2, matched_threshold: 0.5, unmatched_threshold: 0.4}
      - {<<: *car, class_name: walker, anchor_sizes: [[0.7, 0.6, 1.8], [0.5, 0.5, 1.2]]}
    TARGET_ASSIGNER_CONFIG: {NAME: AxisAlignedTargetAssigner, POS_FRACTION: -1, SAMPLE_SIZE: 8, NORM_BY_NUM_EXAMPLES: false, MATCH_HEIGHT: false,
                             BOX_CODER: ResidualCoder}
    LOSS_CONFIG: {LOSS_WEIGHTS: {code_weights: [1]}}
  POST_PROCESSING:
    RECALL_THRESH_LIST: [0.5]
    OUTPUT_RAW_SCORE: false
    SCORE_THRESH: 0.3
    NMS_CONFIG: {MULTI_CLASSES_NMS: false, NMS_TYPE: nms_gpu, NMS_THRESH: 0.1, NMS_PRE_MAXSIZE: 4096, NMS_POST_MAXSIZE: 500}
