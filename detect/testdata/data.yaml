POINT_CLOUD_RANGE: [-6.4, -9.6, -3, 12.8, 3.2, 1]
POINT_FEATURE_ENCODING:
  encoding_type: absolute_coordinates_encoding
  src_feature_list: [x, y, z, intensity]
  used_feature_list: [x, y, z, intensity]
DATA_PROCESSOR:
  - {NAME: mask_points_and_boxes_outside_range, REMOVE_OUTSIDE_BOXES: true}
  - {NAME: transform_points_to_voxels, VOXEL_SIZE: [0.2, 0.2, 0.1], MAX_POINTS_PER_VOXEL: 3, MAX_NUMBER_OF_VOXELS: {test: 50}}
