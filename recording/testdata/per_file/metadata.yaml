rosbag2_bagfile_information:
  compression_format: zstd
  compression_mode: file
  custom_data: null
  duration:
    nanoseconds: 0
  files:
  - duration:
      nanoseconds: 0
    message_count: 1
    path: per_file.mcap.zstd
    starting_time:
      nanoseconds_since_epoch: 1700000000030000000
  message_count: 1
  relative_file_paths:
  - per_file.mcap.zstd
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000030000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /points
      offered_qos_profiles: []
      serialization_format: cdr
      type: sensor_msgs/msg/PointCloud2
      type_description_hash: RIHS01_9198cabf7da3796ae6fe19c4cb3bdd3525492988c70522628af5daa124bae2b5
  version: 9
