_BASE_CONFIG_: nuscenes_cbgs_voxel01_res3d_centerpoint.yaml
MODEL:
  NAME: VoxelNeXt
  BACKBONE_3D: {NAME: VoxelResBackBone8xVoxelNeXt}
  MAP_TO_BEV: null
  BACKBONE_2D: null
  DENSE_HEAD: {NAME: VoxelNeXtHead, SHARED_CONV_CHANNEL: 128, KERNEL_SIZE_HEAD: 1}
