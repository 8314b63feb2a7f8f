# Centre heads with velocity and IoU branches, and suppression with settings for each class.
CLASS_NAMES: [car, van, walker]
DATA_CONFIG: {_BASE_CONFIG_: data.yaml}
MODEL:
  NAME: CenterPoint
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelBackBone8x}
  MAP_TO_BEV: {NAME: HeightCompression, NUM_BEV_FEATURES: 256}
  BACKBONE_2D: {NAME: BaseBEVBackbone, LAYER_NUMS: [1], LAYER_STRIDES: [1], NUM_FILTERS: [10], UPSAMPLE_STRIDES: [2], NUM_UPSAMPLE_FILTERS: [8]}
  DENSE_HEAD:
    NAME: CenterHead
    CLASS_AGNOSTIC: false
    CLASS_NAMES_EACH_HEAD: [[walker, bus], [van, car]]
    SHARED_CONV_CHANNEL: 6
    BN_EPS: 0.01
    NUM_HM_CONV: 2
    SEPARATE_HEAD_CFG:
      HEAD_ORDER: [center, center_z, dim, rot, vel]
      HEAD_DICT: {center: &two {out_channels: 2, num_conv: 1}, center_z: &one {out_channels: 1, num_conv: 2},
                  dim: {out_channels: 3, num_conv: 1}, rot: *two, vel: *two, iou: *one}
    TARGET_ASSIGNER_CONFIG: {FEATURE_MAP_STRIDE: 4}
    POST_PROCESSING:
      SCORE_THRESH: 0.3
      POST_CENTER_LIMIT_RANGE: [-6, -9, -10, 11, 3, 10]
      MAX_OBJ_PER_SAMPLE: 20
      USE_IOU_TO_RECTIFY_SCORE: true
      IOU_RECTIFIER: [0.3, 0.5, 0.7]
      NMS_CONFIG: {NMS_TYPE: class_specific_nms, NMS_THRESH: [0.1, 0.05, 0.2], NMS_PRE_MAXSIZE: [50, 50, 12], NMS_POST_MAXSIZE: [1, 1, 1],
                   SCORE_THRESH: [0.1, 0.2, 0.35]}
  POST_PROCESSING: {RECALL_THRESH_LIST: [0.5]}
