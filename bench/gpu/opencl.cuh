// As much of OpenCL C as the yardstick's kernels use, in CUDA C++. prepare.py rewrites the rest.
#pragma once

#include <float.h>
#include <math.h>

#define __kernel extern "C" __global__
#define __global
#define __constant const
#define __local __shared__ __align__(16)
#define barrier(flags) __syncthreads()
#define M_PI_F 3.14159265358979f
#define BUILTIN static __device__ __forceinline__

typedef unsigned uint;
typedef unsigned char uchar;

extern __shared__ __align__(16) char local_arguments[];

template <class V> BUILTIN uint along(V v, int d) { return d == 0 ? v.x : d == 1 ? v.y : v.z; }
BUILTIN uint get_local_id(int d) { return along(threadIdx, d); }
BUILTIN uint get_group_id(int d) { return along(blockIdx, d); }
BUILTIN uint get_local_size(int d) { return along(blockDim, d); }
BUILTIN uint get_global_id(int d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
BUILTIN uint get_global_size(int d) { return along(gridDim, d) * get_local_size(d); }

template <class T, int N> struct vector;

template <class T> struct alignas(2 * sizeof(T)) vector<T, 2> {
    T x, y;
    vector() = default;
    __device__ vector(T all) : x(all), y(all) {}
    __device__ vector(T x, T y) : x(x), y(y) {}
};

template <class T> struct vector<T, 3> {
    T x, y, z;
    vector() = default;
    __device__ vector(T all) : x(all), y(all), z(all) {}
    __device__ vector(T x, T y, T z) : x(x), y(y), z(z) {}
};

template <class T> struct alignas(4 * sizeof(T)) vector<T, 4> {
    union {
        struct {
            T x, y, z, w;
        };
        vector<T, 3> xyz;
    };
    vector() = default;
    __device__ vector(T all) : vector(all, all, all, all) {}
    __device__ vector(vector<T, 3> v, T last) : vector(v.x, v.y, v.z, last) {}
    __device__ vector(T a, T b, T c, T d) { x = a, y = b, z = c, w = d; }
};

template <class T> using vector2 = vector<T, 2>;
template <class T> using vector3 = vector<T, 3>;
template <class T> using vector4 = vector<T, 4>;
#define char4 vector4<signed char>
#define uchar4 vector4<uchar>
#define uint2 vector2<uint>
#define uint4 vector4<uint>
#define float2 vector2<float>
#define float3 vector3<float>
#define float4 vector4<float>

#define EACH template <class T, int N> BUILTIN vector<T, N>
#define OPERATOR(op)                                                                                      \
    template <class T> BUILTIN vector2<T> operator op(vector2<T> a, vector2<T> b)                         \
    { return {a.x op b.x, a.y op b.y}; }                                                                  \
    template <class T> BUILTIN vector3<T> operator op(vector3<T> a, vector3<T> b)                         \
    { return {a.x op b.x, a.y op b.y, a.z op b.z}; }                                                      \
    template <class T> BUILTIN vector4<T> operator op(vector4<T> a, vector4<T> b)                         \
    { return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w}; }                                          \
    EACH operator op(vector<T, N> a, T b) { return a op vector<T, N>(b); }                                \
    EACH operator op(T a, vector<T, N> b) { return vector<T, N>(a) op b; }                                \
    EACH operator op##=(vector<T, N> &a, vector<T, N> b) { return a = a op b; }
OPERATOR(+)
OPERATOR(-)
OPERATOR(*)

BUILTIN float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BUILTIN float3 normalize(float3 v) { return v * rsqrtf(dot(v, v)); }
BUILTIN float3 mix(float3 a, float3 b, float t) { return a + (b - a) * t; }
BUILTIN int clamp(int x, int low, int high) { return min(max(x, low), high); }
BUILTIN uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
BUILTIN uint atomic_add(uint *cell, uint amount) { return atomicAdd(cell, amount); }
BUILTIN uint atomic_inc(uint *cell) { return atomicAdd(cell, 1); }
BUILTIN float4 convert_float4(uchar4 v) { return float4(v.x, v.y, v.z, v.w); }
BUILTIN uchar saturate_byte(float x) { return min(__float2uint_rz(x), 255U); }

BUILTIN uchar4 convert_uchar4_sat(float4 v)
{
    return uchar4(saturate_byte(v.x), saturate_byte(v.y), saturate_byte(v.z), saturate_byte(v.w));
}

BUILTIN float sincos(float angle, float *cosine)
{
    float sine;
    sincosf(angle, &sine, cosine);
    return sine;
}
