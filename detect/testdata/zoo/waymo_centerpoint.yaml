CLASS_NAMES: [Vehicle, Pedestrian, Cyclist]
DATA_CONFIG:
  DATASET: WaymoDataset
  POINT_CLOUD_RANGE: [-75.2, -75.2, -2, 75.2, 75.2, 4]
  POINT_FEATURE_ENCODING: {encoding_type: absolute_coordinates_encoding, src_feature_list: &f [x, y, z, intensity, elongation], used_feature_list: *f}
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.1, 0.1, 0.15], MAX_POINTS_PER_VOXEL: 5}]
MODEL:
  NAME: CenterPoint
  VFE: {NAME: MeanVFE}
  BACKBONE_3D: {NAME: VoxelResBackBone8x}
  MAP_TO_BEV: {NAME: HeightCompression, NUM_BEV_FEATURES: 256}
  BACKBONE_2D: {NAME: BaseBEVBackbone, LAYER_NUMS: [5, 5], LAYER_STRIDES: [1, 2], NUM_FILTERS: [128, 256],
                UPSAMPLE_STRIDES: [1, 2], NUM_UPSAMPLE_FILTERS: [256, 256]}
  DENSE_HEAD:
    NAME: CenterHead
    CLASS_NAMES_EACH_HEAD: [[Vehicle, Pedestrian, Cyclist]]
    SHARED_CONV_CHANNEL: 64
    USE_BIAS_BEFORE_NORM: true
    NUM_HM_CONV: 2
    SEPARATE_HEAD_CFG:
      HEAD_ORDER: [center, center_z, dim, rot]
      HEAD_DICT: {center: &two {out_channels: 2, num_conv: 2}, center_z: {out_channels: 1, num_conv: 2}, dim: {out_channels: 3, num_conv: 2}, rot: *two}
    TARGET_ASSIGNER_CONFIG: {FEATURE_MAP_STRIDE: 8}
    POST_PROCESSING:
      POST_CENTER_LIMIT_RANGE: [-80, -80, -10, 80, 80, 10]
      MAX_OBJ_PER_SAMPLE: 500
      NMS_CONFIG: {NMS_TYPE: nms_gpu, NMS_THRESH: 0.7, NMS_PRE_MAXSIZE: 4096, NMS_POST_MAXSIZE: 500}
