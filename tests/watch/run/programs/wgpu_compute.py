"""Runs a compute shader through wgpu, and prints a digest. Takes a number of rounds."""

import hashlib
import sys

import numpy as np
import wgpu

SHADER = """
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    values[id.x] = values[id.x] * 3u + id.x;
}
"""
COUNT = 1 << 20

device = wgpu.gpu.request_adapter_sync().request_device_sync()
module = device.create_shader_module(code=SHADER)
pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
digest = hashlib.sha256()
for turn in range(int(sys.argv[1])):
    values = device.create_buffer_with_data(
        label="values", data=np.full(COUNT, turn, np.uint32), usage="STORAGE|COPY_SRC"
    )
    group = device.create_bind_group(
        layout=pipeline.get_bind_group_layout(0),
        entries=[{"binding": 0, "resource": {"buffer": values, "offset": 0, "size": values.size}}],
    )
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(COUNT // 64)
    work.end()
    device.queue.submit([encoder.finish()])
    digest.update(device.queue.read_buffer(values))
print(digest.hexdigest())
