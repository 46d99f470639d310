// Carries the caller's rounding and flush-to-zero modes to a worker, and the exception flags that
// the worker raised back to the caller. Traps stay off in workers.
#ifndef POOL_FLOAT_ENV_H
#define POOL_FLOAT_ENV_H

#if defined(__x86_64__)
// MXCSR alone: <fenv.h> also saves the x87 state, which takes ten times as long.
#include <xmmintrin.h>

typedef unsigned float_mode;

static inline void float_mode_save(float_mode *mode) { *mode = _mm_getcsr(); }
static inline void float_mode_restore(const float_mode *mode) { _mm_setcsr(*mode); }
static inline void float_mode_adopt(const float_mode *mode) {
  _mm_setcsr((*mode | _MM_MASK_MASK) & ~(unsigned)_MM_EXCEPT_MASK);
}
static inline int float_flags_raised(void) { return (int)(_mm_getcsr() & _MM_EXCEPT_MASK); }
static inline void float_flags_set(int flags) {
  const unsigned state = _mm_getcsr();
  if ((unsigned)flags & ~state) _mm_setcsr(state | (unsigned)flags);
}

enum { FLOAT_SUBNORMAL_FLAGS = _MM_EXCEPT_DENORM | _MM_EXCEPT_UNDERFLOW };

// Clears these flags, and returns those that were raised.
static inline int float_flags_take(int flags) {
  const unsigned state = _mm_getcsr();
  if (state & (unsigned)flags) _mm_setcsr(state & ~(unsigned)flags);
  return (int)state & flags;
}

#else
#include <fenv.h>

typedef fenv_t float_mode;

static inline void float_mode_save(float_mode *mode) { fegetenv(mode); }
static inline void float_mode_restore(const float_mode *mode) { fesetenv(mode); }
static inline void float_mode_adopt(const float_mode *mode) {
  fenv_t unused;
  fesetenv(mode);
  feholdexcept(&unused);
}
static inline int float_flags_raised(void) { return fetestexcept(FE_ALL_EXCEPT); }
static inline void float_flags_set(int flags) { feraiseexcept(flags & ~fetestexcept(flags)); }

enum { FLOAT_SUBNORMAL_FLAGS = FE_UNDERFLOW };

static inline int float_flags_take(int flags) {
  const int raised = fetestexcept(flags);
  feclearexcept(raised);
  return raised;
}
#endif

#endif
