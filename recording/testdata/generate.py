"""Writes the recordings in this folder with rosbags. The points are made up.

Point i of frame f is (f + i/4, -i, i/2), with intensity 10*f + i.
"""

import shutil
import struct
import tempfile
from pathlib import Path

import lz4.frame
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from ruamel.yaml import YAML

HERE = Path(__file__).parent
START, PERIOD, DELAY = 1_700_000_000 * 10**9, 10**8, 3 * 10**7
CLOUD, TF = 'sensor_msgs/msg/PointCloud2', 'tf2_msgs/msg/TFMessage'
ROS2, ROS1 = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
ROS1.register(get_types_from_msg('geometry_msgs/TransformStamped[] transforms', TF))
ROS2.register(get_types_from_msg('uint32 point_num', 'livox_ros_driver2/msg/CustomMsg'))
DATATYPES = {'u1': 2, 'u2': 4, 'f4': 7, 'f8': 8}
XYZI = [(name, '<f4') for name in ('x', 'y', 'z', 'intensity')]
PADDED = {'names': ['x', 'y', 'z', 'intensity'], 'formats': ['<f4'] * 4, 'offsets': [0, 4, 8, 16], 'itemsize': 32}
LIVOX = XYZI + [('tag', 'u1'), ('line', 'u1'), ('timestamp', '<f8')]


def header(store, stamp, frame_id):
    time = store.types['builtin_interfaces/msg/Time'](*divmod(stamp, 10**9))
    return store.types['std_msgs/msg/Header'](*([7] if store is ROS1 else []), time, frame_id)


def cloud(store, f, dtype=XYZI, frame_id='lidar', count=6, height=1):
    points, i = np.zeros(count, dtype), np.arange(count)
    values = {'x': f + i / 4, 'y': -i, 'z': i / 2, 'intensity': 10 * f + i, 'tag': 16, 'line': i % 4, 'timestamp': 1e15 + i}
    fields = []
    for name, (kind, offset) in points.dtype.fields.items():
        points[name] = values[name]
        fields.append(store.types['sensor_msgs/msg/PointField'](name, offset, DATATYPES[kind.str[1:]], 1))
    if height > 1:
        points['x'][1] = np.nan
    width, step, big = count // height, points.itemsize, points.dtype['x'].str[0] == '>'
    head = header(store, START + f * PERIOD, frame_id)
    return store.types[CLOUD](head, height, width, fields, big, step, width * step, points.view('u1'), height == 1)


def transform(store, stamp, parent, child, xyz, yaw):
    geometry = lambda name, *args: store.types['geometry_msgs/msg/' + name](*args)
    rotation = geometry('Quaternion', 0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
    pose = geometry('Transform', geometry('Vector3', *xyz), rotation)
    return store.types[TF]([geometry('TransformStamped', header(store, stamp, parent), child, pose)])


def scans(store, frames, topic='/points', **options):
    return [(topic, START + f * PERIOD + DELAY, cloud(store, f, **options)) for f in frames]


def drive(store):
    """The base goes along x at 10 m/s and turns at 1 rad/s. The sensor is 1 m ahead of its middle, and 2 m up."""
    messages = scans(store, range(5)) + [('/tf_static', START + 5 * 10**9, transform(store, 0, 'base', 'lidar', (1, 0, 2), 0))]
    for ms in range(-30, 500, 70):
        stamp = START + ms * 10**6
        messages.append(('/tf', stamp + 2 * PERIOD, transform(store, stamp, 'odom', 'base', (ms / 100, 0, 0), ms / 1000)))
    return sorted(messages, key=lambda m: m[1])


def bag(name, messages, store=ROS2, chunks='zstd', per_chunk=3, mode=None, little=True, pad=b''):
    path = Path(tempfile.mkdtemp()) / name
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    if mode or chunks == 'zstd':
        writer.set_compression(mode or CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        if chunks == 'lz4':
            writer.storage.compression, writer.storage.compressor = 'lz4', lz4.frame.compress
        connections = {}
        for n, (topic, time, message) in enumerate(messages, 1):
            kind = message.__msgtype__
            if store is ROS1:
                data = store.serialize_ros1(message, kind)
                about = {'msgdef': store.generate_msgdef(kind)[0], 'rihs01': '-', 'serialization_format': 'ros1'}
                kind = kind.replace('/msg/', '/')
            else:
                data, about = store.serialize_cdr(message, kind, little_endian=little), {'typestore': store}
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, **about)
            writer.write(connections[topic], time, bytes(data) + pad * (-len(data) % 4))
            if n % per_chunk == 0:
                writer.storage.close_chunk()
    return path


def file(name, *args, **options):
    shutil.copy(bag(name, *args, **options) / f'{name}.mcap', HERE / f'{name}.mcap')


file('zstd', drive(ROS2))
file('ros1', drive(ROS1), store=ROS1, chunks='lz4')
file('big_endian', scans(ROS2, range(5), dtype=[(name, '>f4') for name, _ in XYZI]), chunks='', little=False)
file('shuffled', scans(ROS2, [3, 1, 4, 0, 2], dtype=PADDED), chunks='lz4', per_chunk=2)
file('livox', [m for f in range(5) for m in scans(ROS2, [f], dtype=LIVOX, frame_id='livox'[: f + 1])], pad=b'\xaa')
blank = ROS2.types[CLOUD](header(ROS2, START, ''), 0, 0, [], False, 0, 0, np.zeros(0, 'u1'), False)
odd = [('/odd', START, blank)] + scans(ROS2, [1], '/odd', count=0) + scans(ROS2, [2], '/odd', height=2)
file('topics', odd + scans(ROS2, range(5)) + [('/note', START, ROS2.types['std_msgs/msg/String']('hello'))])
file('custom', [('/livox/lidar', START, ROS2.types['livox_ros_driver2/msg/CustomMsg'](0))])
shutil.copytree(bag('per_message', scans(ROS2, [0]), mode=CompressionMode.MESSAGE), HERE / 'per_message', dirs_exist_ok=True)
shutil.copytree(bag('per_file', scans(ROS2, [0]), mode=CompressionMode.FILE), HERE / 'per_file', dirs_exist_ok=True)

# rosbags does not split, so three of its bags are made into one.
(HERE / 'splits').mkdir(exist_ok=True)
names = [f'splits_{n}.mcap' for n in range(3)]
for name, part in zip(names, (slice(0, 4), slice(4, 9), slice(9, None))):
    shutil.copy(bag('part', drive(ROS2)[part]) / 'part.mcap', HERE / 'splits' / name)
metadata = YAML().load(bag('splits', drive(ROS2)) / 'metadata.yaml')
metadata['rosbag2_bagfile_information']['relative_file_paths'] = names
del metadata['rosbag2_bagfile_information']['files']
YAML().dump(metadata, HERE / 'splits' / 'metadata.yaml')

# What the tests have recording.Writer write, built here from the messages' definitions.
for name, text in {
    'ObjectHypothesis': 'string class_id\nfloat64 score',
    'ObjectHypothesisWithPose': 'ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose',
    'BoundingBox3D': 'geometry_msgs/Pose center\ngeometry_msgs/Vector3 size',
    'Detection3D': 'std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\nstring id',
    'Detection3DArray': 'std_msgs/Header header\nDetection3D[] detections',
}.items():
    ROS2.register(get_types_from_msg(text, 'vision_msgs/msg/' + name))


def make(name, *args):
    return ROS2.types[name.replace('/', '_msgs/msg/')](*args)


def place(xyz, yaw=0):
    return make('geometry/Pose', make('geometry/Point', *xyz), make('geometry/Quaternion', 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))


def marker(ns, n, shape, action, pose, scale, rgba, text=''):
    nothing, forever = np.zeros(0, 'u1'), ROS2.types['builtin_interfaces/msg/Duration'](0, 0)
    look = make('geometry/Vector3', *scale), make('std/ColorRGBA', *rgba)
    texture, mesh = make('sensor/CompressedImage', header(ROS2, 0, ''), '', nothing), make('visualization/MeshFile', '', nothing)
    unused = forever, False, [], [], '', texture, []
    return make('visualization/Marker', HEAD, ns, n, shape, action, pose, *look, *unused, text, '', mesh, False)


HEAD, Marker = header(ROS2, START + 5, 'lidar'), ROS2.types['visualization_msgs/msg/Marker']
detections, markers = [], [marker('', 0, 0, Marker.DELETEALL, place((0, 0, 0)), (0, 0, 0), (0, 0, 0, 0))]
for n, (kind, score, (x, y, z), size, yaw, rgb) in enumerate([
    ('Car', 0.75, (1, 2, 3), (4, 2, 1.5), 0, (0.2, 0.6, 1)),
    ('Pedestrian', 0.5, (-1, 0, 0), (1, 0.5, 2), 0, (1, 0.5, 0.1)),
]):
    pose, above = place((x, y, z), yaw), place((x, y, z + size[2] / 2 + 0.5))
    guess = make('vision/ObjectHypothesis', kind, score)
    result = make('vision/ObjectHypothesisWithPose', guess, make('geometry/PoseWithCovariance', pose, np.zeros(36)))
    detections.append(make('vision/Detection3D', HEAD, [result], make('vision/BoundingBox3D', pose, make('geometry/Vector3', *size)), ''))
    markers += [
        marker('boxes', n, Marker.CUBE, Marker.ADD, pose, size, (*rgb, 0.35)),
        marker('headings', n, Marker.ARROW, Marker.ADD, pose, (size[0] / 2 + 0.5, 0.1, 0.1), (*rgb, 1)),
        marker('labels', n, Marker.TEXT_VIEW_FACING, Marker.ADD, above, (0, 0, 0.5), (*rgb, 1), f'{kind} {score:.2f}'),
    ]
layout = [('x', 0, 7), ('y', 4, 7), ('z', 8, 7), ('classification', 12, 2), ('rgb', 16, 7), ('time', 24, 8)]
rows = struct.pack('<' + '3fB3xI4xd' * 2, 1, 2, 3, 2, 0x010203, 0.1, 4, 5, 6, 6, 0x040506, 0.2)
fields = [make('sensor/PointField', *field, 1) for field in layout]
file('results', [
    ('/detections', START + DELAY, make('vision/Detection3DArray', HEAD, detections)),
    ('/markers', START + DELAY, make('visualization/MarkerArray', markers)),
    ('/classified', START + DELAY, make('sensor/PointCloud2', HEAD, 1, 2, fields, False, 32, 64, np.frombuffer(rows, 'u1'), True)),
], pad=b'\0')
