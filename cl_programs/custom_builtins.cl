// PoCL leaves its built-ins as calls, and one call keeps a user's whole loop from being vectorised.
// These scalar forms are chosen before its own, because of enable_if. PoCL is known by its renaming macros.

#if defined(STRIPS) && defined(fmax)

#define PREFERRED INLINE __attribute__((overloadable))
#define ALWAYS __attribute__((enable_if(1, "")))
#ifdef DOUBLE
#define INTRINSIC(name) __builtin_##name
#else
#define INTRINSIC(name) __builtin_##name##f
#endif

#define ORDERING(type)                                                                        \
    PREFERRED type min(type x, type y) ALWAYS { return y < x ? y : x; }                       \
    PREFERRED type max(type x, type y) ALWAYS { return x < y ? y : x; }
ORDERING(int)
ORDERING(real)

PREFERRED uint abs(int x) ALWAYS { return x < 0 ? -(uint)x : x; }
PREFERRED int clamp(int x, int low, int high) ALWAYS { return min(max(x, low), high); }
PREFERRED real fabs(real x) ALWAYS { return INTRINSIC(fabs)(x); }
PREFERRED real fmin(real x, real y) ALWAYS { return INTRINSIC(fmin)(x, y); }
PREFERRED real fmax(real x, real y) ALWAYS { return INTRINSIC(fmax)(x, y); }
PREFERRED real clamp(real x, real low, real high) ALWAYS { return fmin(fmax(x, low), high); }
PREFERRED real copysign(real x, real y) ALWAYS { return INTRINSIC(copysign)(x, y); }
PREFERRED real sqrt(real x) ALWAYS { return INTRINSIC(sqrt)(x); }
PREFERRED real mad(real x, real y, real z) ALWAYS { return x * y + z; }
PREFERRED real mix(real from, real to, real share) ALWAYS { return from + (to - from) * share; }
PREFERRED real step(real edge, real x) ALWAYS { return x < edge ? 0.0 : 1.0; }

PREFERRED real smoothstep(real low, real high, real x) ALWAYS
{
    const real t = clamp((x - low) / (high - low), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

// Older processors have no instruction for these.
#if AVX512 || defined(__SSE4_1__) || defined(__aarch64__)
PREFERRED real floor(real x) ALWAYS { return INTRINSIC(floor)(x); }
PREFERRED real ceil(real x) ALWAYS { return INTRINSIC(ceil)(x); }
PREFERRED real trunc(real x) ALWAYS { return INTRINSIC(trunc)(x); }
PREFERRED real rint(real x) ALWAYS { return INTRINSIC(rint)(x); }
PREFERRED real round(real x) ALWAYS { return fabs(x - trunc(x)) >= 0.5 ? trunc(x) + copysign(1.0, x) : trunc(x); }
#endif

#undef PREFERRED
#undef ALWAYS
#undef INTRINSIC
#undef ORDERING

#endif
