#include "bench/support/index.h"

#include <uthash.h>

#include "bench/support/support.h"

struct index_entry {
  UT_hash_handle hh;
  size_t position;
  char key[];
};

static struct index_entry *find(const struct index *index, const void *key, size_t key_bytes) {
  struct index_entry *entry;
  HASH_FIND(hh, index->entries, key, (unsigned)key_bytes, entry);
  return entry;
}

static const struct index_entry *find_or_add(struct index *index, const void *key, size_t key_bytes,
                                             size_t next) {
  struct index_entry *entry = find(index, key, key_bytes);
  if (entry) return entry;
  entry = allocate(sizeof *entry + key_bytes, 1);
  entry->position = next;
  memcpy(entry->key, key, key_bytes);
  HASH_ADD_KEYPTR(hh, index->entries, entry->key, (unsigned)key_bytes, entry);
  return entry;
}

size_t index_add(struct index *index, const void *key, size_t key_bytes, size_t next) {
  return find_or_add(index, key, key_bytes, next)->position;
}

size_t index_find(const struct index *index, const void *key, size_t key_bytes) {
  const struct index_entry *entry = find(index, key, key_bytes);
  return entry ? entry->position : INDEX_MISSING;
}

const char *index_keep_key(struct index *index, const void *key, size_t key_bytes) {
  return find_or_add(index, key, key_bytes, 0)->key;
}

void index_free(struct index *index) {
  struct index_entry *entry = index->entries;
  HASH_CLEAR(hh, index->entries);
  while (entry) {
    struct index_entry *next = entry->hh.next;
    free(entry);
    entry = next;
  }
}
