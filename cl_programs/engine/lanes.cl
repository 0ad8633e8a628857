// A lane is LANES neighbouring pixels' values of one channel. All maths is written over lanes:
// operators and ?: work on them as on scalars. Built-ins are reached only through this file and
// maths.cl, because some CPU runtimes get their 16-wide forms wrong or run them slowly.
//
// -DSTRIPS  the CPU schedule, which may use Clang's extensions; otherwise plain OpenCL 1.2
// -DDOUBLE  double arithmetic
// -DAVX512  1, or 2 with those of bytes.cl: instructions that the runtime may not choose by itself

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
// On Intel Macs float4 and its kin are macros, so a built-in's name must be made from the scalar type, in one step.
#define PASTE3_(a, b, c) a##b##c
#define PASTE3(a, b, c) PASTE3_(a, b, c)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#if AVX512 == 2
#define ISA , min_vector_width(512), target("avx512f,avx512bw,avx512vl,avx512dq,avx512vbmi")
#elif AVX512 == 1
#define ISA , min_vector_width(512), target("avx512f,avx512bw,avx512vl,avx512dq")
#else
#define ISA
#endif
#define INLINE static inline __attribute__((always_inline ISA))
// A point function in which each channel of the result depends on that channel alone.
#define CHANNELWISE INLINE

#ifdef STRIPS
#define LANES 16
#define SCRATCH global
#define OUTLINE static __attribute__((noinline ISA))
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define LANE_OF(scalar, value) CONVERT(VECTOR(scalar), value)
#define EACH_LANE(f, a) f(0, a), f(1, a), f(2, a), f(3, a), f(4, a), f(5, a), f(6, a), f(7, a), \
    f(8, a), f(9, a), f(10, a), f(11, a), f(12, a), f(13, a), f(14, a), f(15, a)
#else
#define LANES 4
#define SCRATCH local
#define OUTLINE INLINE
#define LANE_OF(scalar, value) PASTE3(convert_, scalar, LANES)(value)
#define EACH_LANE(f, a) f(0, a), f(1, a), f(2, a), f(3, a)
#endif

// A whole is as wide as a real, so that a comparison of either kind of lane can select both.
#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define real double
#define whole long
#define ROUNDER 0x1.8p52
#else
#define real float
#define whole int
#define ROUNDER 0x1.8p23
#endif
#define VECTOR(type) PASTE(type, LANES)
#define lane VECTOR(real)
#define ilane VECTOR(whole)
#define AS_LANE_OF(scalar) PASTE3(as_, scalar, LANES)
#define bits_of AS_LANE_OF(whole)
#define from_bits AS_LANE_OF(real)
#define LANE_NUMBER(i, unused) i
#define LANE_NUMBERS ((ilane)(EACH_LANE(LANE_NUMBER, 0)))

typedef union { lane all; real at[LANES]; } lane_parts;
typedef union { ilane all; whole at[LANES]; } ilane_parts;

// Up to four colours and alpha. Grey is repeated in c[0..2]. Planes that nothing stores cost nothing.
typedef struct { lane c[4]; lane a; } pixel;
#define EACH_COLOUR(i) UNROLL for (int i = 0; i < 4; i++)

INLINE lane to_lane(ilane x) { return LANE_OF(real, x); }
INLINE ilane truncated(lane x) { return LANE_OF(whole, x); }

// Where one of the two is NaN, these return `b` or the number: put the bound second.
#ifdef STRIPS
INLINE lane lane_min(lane a, lane b) { return a < b ? a : b; }
INLINE lane lane_max(lane a, lane b) { return a > b ? a : b; }
INLINE lane lane_abs(lane x) { return from_bits(bits_of(x) & ~bits_of((lane)(-0.0))); }
#else
INLINE lane lane_min(lane a, lane b) { return fmin(a, b); }
INLINE lane lane_max(lane a, lane b) { return fmax(a, b); }
INLINE lane lane_abs(lane x) { return fabs(x); }
#endif
INLINE lane lane_clamp(lane x, lane low, lane high) { return lane_min(lane_max(x, low), high); }
INLINE ilane ilane_min(ilane a, ilane b) { return a < b ? a : b; }
INLINE ilane ilane_max(ilane a, ilane b) { return a > b ? a : b; }
INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
#define ROUND_UP(n, step) (((n) + (step) - 1) / (step) * (step))

INLINE int any_of(ilane flags)
{
    const ilane_parts parts = {flags};
    whole any = 0;
    UNROLL for (int i = 0; i < LANES; i++) any |= parts.at[i];
    return any != 0;
}

// To the nearest whole number, ties to even, for |x| < 2^22.
INLINE lane lane_round(lane x) { return (x + ROUNDER) - ROUNDER; }

// A lane from scratch memory, at any alignment.
#ifdef STRIPS
typedef lane loose_lane __attribute__((aligned(4)));
INLINE lane lane_at(const SCRATCH real *from) { return *(const SCRATCH loose_lane *)from; }
#else
INLINE lane lane_at(const SCRATCH real *from) { return vload4(0, from); }
#endif

// Channel i of a pixel with `colours` colours; the one after them is alpha.
INLINE lane plane_of(pixel p, const int i, const int colours) { return i < colours ? p.c[i & 3] : p.a; }

INLINE pixel with_plane(pixel p, const int i, const int colours, lane value)
{
    if (i < colours) p.c[i & 3] = value;
    else p.a = value;
    return p;
}

INLINE pixel flat_pixel(lane value)
{
    pixel p = {{value, value, value, value}, value};
    return p;
}

INLINE pixel choose_pixel(ilane first, pixel p, pixel q)
{
    EACH_COLOUR(i) p.c[i] = first ? p.c[i] : q.c[i];
    p.a = first ? p.a : q.a;
    return p;
}

// Restores what every function may rely on: grey is repeated, and a missing alpha reads as 1.
INLINE pixel shaped(pixel p, const int colours, const int has_alpha)
{
    if (colours == 1) p.c[1] = p.c[2] = p.c[0];
    if (colours < 4) p.c[3] = 0.0;
    if (!has_alpha) p.a = 1.0;
    return p;
}
