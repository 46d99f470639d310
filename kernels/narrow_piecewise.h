// copy_padded (see word.h) for vocabularies that cannot mask bytes.
#ifndef KERNELS_NARROW_PIECEWISE_H
#define KERNELS_NARROW_PIECEWISE_H

#include "kernels/word.h"

// A call of memcpy would make the compiler spill a tile's sums.
#define copy_padded(buffer, p, bytes) copy_in_pieces(buffer, sizeof(vec), p, bytes)

INLINE void copy_in_pieces(void *buffer, size_t room, const void *p, int64_t bytes) {
  memset(buffer, 0, room);
  size_t done = 0;
  UNROLL
  for (int power = 6; power >= 0; power--) {
    const size_t piece = (size_t)1 << power;
    if (piece > room || !((size_t)bytes & piece)) continue;
    memcpy((char *)buffer + done, (const char *)p + done, piece);
    done += piece;
  }
}

#endif
