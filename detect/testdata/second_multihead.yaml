# The residual backbone, several anchor heads with their own branches, velocities, and suppression by class.
CLASS_NAMES: [car, van, walker]
DATA_CONFIG: {_BASE_CONFIG_: data.yaml}
MODEL:
  NAME: SECONDNet
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelResBackBone8x, USE_BIAS: false, last_pad: [1, 0, 0]}
  MAP_TO_BEV: {NAME: HeightCompression, NUM_BEV_FEATURES: 384}
  BACKBONE_2D: {NAME: BaseBEVBackbone, LAYER_NUMS: [1, 0], LAYER_STRIDES: [1, 2], NUM_FILTERS: [12, 8],
                UPSAMPLE_STRIDES: [1, 2], NUM_UPSAMPLE_FILTERS: [6, 10]}
  DENSE_HEAD:
    NAME: AnchorHeadMulti
    CLASS_AGNOSTIC: false
    USE_MULTIHEAD: true
    SEPARATE_MULTIHEAD: true
    SHARED_CONV_NUM_FILTER: 8
    RPN_HEAD_CFGS: [{HEAD_CLS_NAME: [walker]}, {HEAD_CLS_NAME: [van, car]}]
    SEPARATE_REG_CONFIG: {NUM_MIDDLE_CONV: 1, NUM_MIDDLE_FILTER: 7, REG_LIST: ['reg:3', 'size:3', 'angle:2', 'velo:2']}
    ANCHOR_GENERATOR_CONFIG:
      - &walker {class_name: walker, anchor_sizes: [[0.7, 0.6, 1.8]], anchor_rotations: [0, 1.57], anchor_bottom_heights: [-1.7, -1],
                 feature_map_stride: 8, matched_threshold: 0.5, unmatched_threshold: 0.4}
      - {<<: *walker, class_name: van, anchor_sizes: [[5, 2, 2.2]], anchor_bottom_heights: [-1.6], align_center: true}
      - {<<: *walker, class_name: car, anchor_sizes: [[4, 1.8, 1.5]], anchor_bottom_heights: [-1.5]}
    TARGET_ASSIGNER_CONFIG: {NAME: AxisAlignedTargetAssigner, POS_FRACTION: -1, SAMPLE_SIZE: 8, NORM_BY_NUM_EXAMPLES: false, MATCH_HEIGHT: false,
                             BOX_CODER: ResidualCoder, BOX_CODER_CONFIG: {code_size: 9, encode_angle_by_sincos: true}}
    LOSS_CONFIG: {LOSS_WEIGHTS: {code_weights: [1]}}
  POST_PROCESSING:
    RECALL_THRESH_LIST: [0.5]
    SCORE_THRESH: 0.3
    NMS_CONFIG: {MULTI_CLASSES_NMS: true, NMS_TYPE: nms_gpu, NMS_THRESH: 0.2, NMS_PRE_MAXSIZE: 12, NMS_POST_MAXSIZE: 6}
