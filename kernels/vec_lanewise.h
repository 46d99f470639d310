// Edge loads, stores and permutations one lane at a time, for vocabularies that have no masks.
#ifndef KERNELS_VEC_LANEWISE_H
#define KERNELS_VEC_LANEWISE_H

typedef int64_t vec_edge;

INLINE vec_edge vec_edge_of(int64_t lanes) { return lanes; }

INLINE vec vec_load_edge(const real *p, vec_edge edge, real pad) {
  vec v = vec_broadcast(pad);
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    if (lane < edge) v[lane] = p[lane];
  }
  return v;
}

INLINE void vec_store_edge(real *p, vec v, vec_edge edge) {
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    if (lane < edge) p[lane] = v[lane];
  }
}

INLINE bool vec_edge_is_short(vec_edge edge) { return edge == 1; }

INLINE void vec_store_short_edge(real *p, vec v, vec_edge edge) { vec_store_edge(p, v, edge); }

typedef int32_t vec_places __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_permute(vec v, vec_places places) {
  vec permuted = v;
  UNROLL
  for (int lane = 0; lane < LANES; lane++)
    permuted[lane] = v[places[lane * WORDS_A_LANE] / WORDS_A_LANE];
  return permuted;
}

#endif
