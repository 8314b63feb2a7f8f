# Pillars that keep every point, and anchor heads that each score all classes.
_BASE_CONFIG_: pointpillars.yaml
DATA_CONFIG:
  _BASE_CONFIG_: data.yaml
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels_placeholder, VOXEL_SIZE: [0.4, 0.4, 4]}]
MODEL:
  VFE: {NAME: DynPillarVFE, WITH_DISTANCE: false, USE_ABSLOTE_XYZ: false, USE_NORM: false}
  DENSE_HEAD:
    NAME: AnchorHeadMulti
    USE_MULTIHEAD: true
    RPN_HEAD_CFGS: [{HEAD_CLS_NAME: [car], LAYER_NUMS: [0], LAYER_STRIDES: [1], NUM_FILTERS: [10]}, {HEAD_CLS_NAME: [walker]}]
