// A map from keys, compared as bytes, to positions in some array.
#ifndef BENCH_SUPPORT_INDEX_H
#define BENCH_SUPPORT_INDEX_H

#include <stddef.h>
#include <stdint.h>

#define INDEX_MISSING SIZE_MAX

// All zeros is an empty one.
struct index {
  struct index_entry *entries;
};

// The key's position. A new key is copied, and gets `next`.
size_t index_add(struct index *index, const void *key, size_t key_bytes, size_t next);
size_t index_find(const struct index *index, const void *key, size_t key_bytes);

// The index's own copy of the key, which is added if it is new.
const char *index_keep_key(struct index *index, const void *key, size_t key_bytes);

void index_free(struct index *index);
#define OWNED_INDEX __attribute__((cleanup(index_free)))

#endif
