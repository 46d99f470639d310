// The units that memory comes in, as far as speed goes.
#ifndef CALL_SIZES_H
#define CALL_SIZES_H

enum { CACHE_LINE_BYTES = 64, PAGE_BYTES = 4096 };

#endif
