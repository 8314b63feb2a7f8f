# A tiny CenterPoint on pillars, for the parked cars of the simulated street. It has never seen a real scan.
CLASS_NAMES: [car]

DATA_CONFIG:
  DATASET: KittiDataset
  POINT_CLOUD_RANGE: [-20.48, -20.48, -3, 20.48, 20.48, 1]
  POINT_FEATURE_ENCODING:
    encoding_type: absolute_coordinates_encoding
    src_feature_list: [x, y, z, intensity]
    used_feature_list: [x, y, z, intensity]
  DATA_PROCESSOR:
    - NAME: mask_points_and_boxes_outside_range
      REMOVE_OUTSIDE_BOXES: true
    - NAME: transform_points_to_voxels
      VOXEL_SIZE: [0.32, 0.32, 4]
      MAX_POINTS_PER_VOXEL: 8
      MAX_NUMBER_OF_VOXELS: {train: 16000, test: 16000}

MODEL:
  NAME: CenterPoint
  VFE: {NAME: PillarVFE, WITH_DISTANCE: false, USE_ABSLOTE_XYZ: true, USE_NORM: true, NUM_FILTERS: [16]}
  MAP_TO_BEV: {NAME: PointPillarScatter, NUM_BEV_FEATURES: 16}
  BACKBONE_2D:
    NAME: BaseBEVBackbone
    LAYER_NUMS: [1, 2]
    LAYER_STRIDES: [2, 2]
    NUM_FILTERS: [16, 24]
    UPSAMPLE_STRIDES: [1, 2]
    NUM_UPSAMPLE_FILTERS: [8, 16]
  DENSE_HEAD:
    NAME: CenterHead
    CLASS_AGNOSTIC: false
    CLASS_NAMES_EACH_HEAD: [[car]]
    SHARED_CONV_CHANNEL: 24
    NUM_HM_CONV: 1
    SEPARATE_HEAD_CFG:
      HEAD_ORDER: [center, center_z, dim, rot]
      HEAD_DICT:
        center: {out_channels: 2, num_conv: 1}
        center_z: {out_channels: 1, num_conv: 1}
        dim: {out_channels: 3, num_conv: 1}
        rot: {out_channels: 2, num_conv: 1}
    TARGET_ASSIGNER_CONFIG: {FEATURE_MAP_STRIDE: 2, NUM_MAX_OBJS: 30, GAUSSIAN_OVERLAP: 0.1, MIN_RADIUS: 2}
    LOSS_CONFIG:
      LOSS_WEIGHTS: {cls_weight: 1, loc_weight: 1, code_weights: [1, 1, 1, 1, 1, 1, 1, 1]}
    POST_PROCESSING:
      SCORE_THRESH: 0.3
      POST_CENTER_LIMIT_RANGE: [-22, -22, -3, 22, 22, 1]
      MAX_OBJ_PER_SAMPLE: 100
      NMS_CONFIG: {NMS_TYPE: nms_gpu, NMS_THRESH: 0.1, NMS_PRE_MAXSIZE: 100, NMS_POST_MAXSIZE: 30}
  POST_PROCESSING: {RECALL_THRESH_LIST: [0.5]}
