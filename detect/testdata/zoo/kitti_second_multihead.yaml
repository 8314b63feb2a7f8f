_BASE_CONFIG_: kitti_second.yaml
MODEL:
  DENSE_HEAD:
    NAME: AnchorHeadMulti
    USE_MULTIHEAD: true
    SEPARATE_MULTIHEAD: true
    SHARED_CONV_NUM_FILTER: 64
    RPN_HEAD_CFGS: [{HEAD_CLS_NAME: [Car]}, {HEAD_CLS_NAME: [Pedestrian]}, {HEAD_CLS_NAME: [Cyclist]}]
