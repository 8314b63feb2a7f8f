# A narrow VoxelNeXt with a wide first kernel, 3×3 heads and an IoU branch.
CLASS_NAMES: [car, walker]
DATA_CONFIG: {_BASE_CONFIG_: data.yaml}
MODEL:
  NAME: VoxelNeXt
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelResBackBone8xVoxelNeXt, SPCONV_KERNEL_SIZES: [5, 3, 3, 3], CHANNELS: [4, 6, 8, 8, 8], OUT_CHANNEL: 10}
  DENSE_HEAD:
    NAME: VoxelNeXtHead
    CLASS_AGNOSTIC: false
    INPUT_FEATURES: 10
    SHARED_CONV_CHANNEL: 10
    CLASS_NAMES_EACH_HEAD: [[walker, car]]
    USE_BIAS_BEFORE_NORM: true
    IOU_BRANCH: true
    RECTIFIER: [0.6, 0.4]
    NUM_HM_CONV: 2
    SEPARATE_HEAD_CFG:
      HEAD_ORDER: [center, center_z, dim, rot]
      HEAD_DICT: {center: &two {out_channels: 2, num_conv: 2}, center_z: &one {out_channels: 1, num_conv: 1},
                  dim: {out_channels: 3, num_conv: 1}, rot: *two, iou: *one}
    TARGET_ASSIGNER_CONFIG: {FEATURE_MAP_STRIDE: 8}
    POST_PROCESSING:
      SCORE_THRESH: 0.3
      POST_CENTER_LIMIT_RANGE: [-20, -20, -10, 20, 20, 10]
      MAX_OBJ_PER_SAMPLE: 25
      NMS_CONFIG: {NMS_TYPE: nms_gpu, NMS_THRESH: [0.03, 0.1], NMS_PRE_MAXSIZE: [50, 50], NMS_POST_MAXSIZE: [20, 7]}
  POST_PROCESSING: {RECALL_THRESH_LIST: [0.5]}
