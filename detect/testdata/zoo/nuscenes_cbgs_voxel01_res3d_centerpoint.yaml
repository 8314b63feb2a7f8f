_BASE_CONFIG_: waymo_centerpoint.yaml
CLASS_NAMES: [a, b, c, d, e, f, g, h, i, j]
DATA_CONFIG:
  DATASET: NuScenesDataset
  MAX_SWEEPS: 10
  POINT_CLOUD_RANGE: [-51.2, -51.2, -5, 51.2, 51.2, 3]
  POINT_FEATURE_ENCODING: {src_feature_list: &f [x, y, z, intensity, timestamp], used_feature_list: *f}
  DATA_PROCESSOR: [{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.1, 0.1, 0.2], MAX_POINTS_PER_VOXEL: 10}]
MODEL:
  DENSE_HEAD:
    CLASS_NAMES_EACH_HEAD: [[a], [b, c], [d, e], [f], [g, h], [i, j]]
    SEPARATE_HEAD_CFG: {HEAD_ORDER: [center, center_z, dim, rot, vel], HEAD_DICT: {vel: {out_channels: 2, num_conv: 2}}}
