// Arithmetic on the numbers of lanes, for permutations. Part of template.h.
#ifndef KERNELS_TEMPLATE_PLACES_H
#define KERNELS_TEMPLATE_PLACES_H

// For each 32 bits of a vector, its lane. Past the first `lanes`, that is 0.
INLINE vec_places lane_numbers(int32_t lanes) {
  vec_places places;
  UNROLL
  for (int i = 0; i < LANES * PLACES_A_LANE; i++) places[i] = i / PLACES_A_LANE;
  return places & (places < lanes);
}

// What vec_permute takes, to fill each lane from that one.
INLINE vec_places places_of(vec_places lanes) {
  vec_places within;
  UNROLL
  for (int i = 0; i < LANES * PLACES_A_LANE; i++) within[i] = i % PLACES_A_LANE;
  return lanes * PLACES_A_LANE + within;
}

INLINE vec_places lanes_divided(vec_places lanes, int64_t divisor) {
  return lanes * kernel_reciprocal(divisor) >> KERNEL_RECIPROCAL_BITS;
}

#endif
