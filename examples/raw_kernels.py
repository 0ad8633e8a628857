"""Three raw OpenCL kernels on NumPy arrays: vector lengths, an n-body step and a gravity grid."""

import numpy as np

from magickcl.runtime.raw import InOut, Local, Out, run_kernel

GROUP = 32
SOURCE = """
kernel void lengths(global const float *vectors, global float *result) {
    size_t i = get_global_id(0);
    result[i] = length(vload3(i, vectors));
}

// A body is (x, y, z, mass). Softening keeps the pull finite at distance zero.
float3 pull(float3 at, float4 body, float softening) {
    float3 d = body.xyz - at;
    float r = rsqrt(dot(d, d) + softening * softening);
    return d * (body.w * r * r * r);
}

kernel void nbody(global const float4 *bodies, global float4 *moved, global float *velocities,
                  local float4 *tile, int count, float dt, float softening) {
    int i = get_global_id(0), lane = get_local_id(0), group = get_local_size(0);
    float4 me = bodies[min(i, count - 1)];
    float3 acceleration = 0;
    for (int first = 0; first < count; first += group) {
        tile[lane] = first + lane < count ? bodies[first + lane] : (float4)0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < group; j++) acceleration += pull(me.xyz, tile[j], softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i >= count) return;
    float3 velocity = vload3(i, velocities) + dt * acceleration;
    vstore3(velocity, i, velocities);
    moved[i] = (float4)(me.xyz + dt * velocity, me.w);
}

kernel void gravity(global const float4 *bodies, int count, float softening, global float *grid) {
    int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
    float3 at = (float3)((x + 0.5f) / size, (y + 0.5f) / size, 0), sum = 0;
    for (int j = 0; j < count; j++) sum += pull(at, bodies[j], softening);
    grid[y * size + x] = length(sum);
}
"""


def vector_lengths(vectors):
    """The length of each row of an (N, 3) float32 array."""
    result = np.empty(len(vectors), np.float32)
    run_kernel(SOURCE, "lengths", len(vectors), vectors, Out(result))
    return result


def nbody_step(bodies, velocities, dt, softening=0.05):
    """The (N, 4) bodies after a time dt. The (N, 3) velocities change in place."""
    moved = np.empty_like(bodies)
    items = -(-len(bodies) // GROUP) * GROUP
    arrays = (bodies, Out(moved), InOut(velocities), Local(GROUP * 16))
    run_kernel(SOURCE, "nbody", items, *arrays, len(bodies), dt, softening, local_size=GROUP)
    return moved


def gravity_grid(bodies, size, softening=0.05):
    """The strength of the bodies' pull over the unit square at z = 0."""
    grid = np.empty((size, size), np.float32)
    run_kernel(SOURCE, "gravity", (size, size), bodies, len(bodies), softening, Out(grid))
    return grid


if __name__ == "__main__":
    bodies = np.random.default_rng(0).random((500, 4), np.float32)
    velocities = np.zeros((500, 3), np.float32)
    for _ in range(10):
        bodies = nbody_step(bodies, velocities, dt=0.001)
    print(f"fastest body: {vector_lengths(velocities).max():.2f}")
    print(f"strongest pull: {gravity_grid(bodies, 128).max():.2f}")
