// Edge loads, stores, permutations and transposition one lane at a time, for vocabularies that have
// no masks.
#ifndef KERNELS_VEC_LANEWISE_H
#define KERNELS_VEC_LANEWISE_H

typedef int64_t vec_edge;
typedef real any_real __attribute__((aligned(1), may_alias));

INLINE vec_edge vec_edge_of(int64_t lanes) { return lanes; }

INLINE vec vec_load_edge(const void *p, vec_edge edge, real pad) {
  vec v = vec_broadcast(pad);
  UNROLL
  for (int i = 0; i < LANES * PARTS; i++) {
    if (i / PARTS < edge) v[i] = ((const any_real *)p)[i];
  }
  return v;
}

INLINE void vec_store_edge(void *p, vec v, vec_edge edge) {
  UNROLL
  for (int i = 0; i < LANES * PARTS; i++) {
    if (i / PARTS < edge) ((any_real *)p)[i] = v[i];
  }
}

INLINE bool vec_edge_is_short(vec_edge edge) { return edge == 1; }

INLINE void vec_store_short_edge(void *p, vec v, vec_edge edge) { vec_store_edge(p, v, edge); }

typedef int32_t vec_places __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_permute(vec v, vec_places places) {
  vec permuted = v;
  UNROLL
  for (int i = 0; i < LANES * PARTS; i++)
    permuted[i] = v[places[i * BY_REAL(1, 2)] / BY_REAL(1, 2)];
  return permuted;
}

INLINE void transpose_lanewise(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  const any_real *row[LANES];
  UNROLL
  for (int lane = 0; lane < LANES; lane++) row[lane] = take_line(&lines);
  UNROLL
  for (int d = 0; d < TRANSPOSE_DEPTH; d++) {
    vec column = {0};
    UNROLLED (i, d < depth ? LANES * PARTS : 0, (int64_t)LANES * PARTS)
      column[i] = row[i / PARTS][(int64_t)d * PARTS + i % PARTS];
    v[d] = column;
  }
}

INLINE vec vec_pick(vec v, int first, int second) {
  vec picked = v;
  UNROLL
  for (int i = 0; i < LANES * PARTS; i++) picked[i] = v[i - i % 2 + (i % 2 ? second : first)];
  return picked;
}

#endif
