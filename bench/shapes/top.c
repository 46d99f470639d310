#include "bench/shapes/top.h"

#include "bench/support/index.h"

// LAPACK makes thousands of shapes that differ by a row, and each takes half a second to time.
enum { MOST_TIMED_APART = 40 };

static const double usual_share = 0.99;

// Where no time was recorded, the arithmetic stands for it.
static double weight_of(const struct shape *shape, bool by_time) {
  return by_time ? shape->total_ns : fmax(shape->calls, 1) * call_operations(&shape->call);
}

static int heaviest_first(const void *a, const void *b, void *by_time) {
  return compare_numbers(weight_of(b, *(bool *)by_time), weight_of(a, *(bool *)by_time));
}

static double weight_of_first(const struct shape_list *list, size_t count, bool by_time) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += weight_of(&list->items[i], by_time);
  return sum;
}

// Sorts the list, and returns how many shapes make up the usual share.
static size_t sort_and_cover(struct shape_list *list, bool by_time) {
  qsort_r(list->items, list->count, sizeof *list->items, heaviest_first, &by_time);
  size_t count = 0;
  for (double left = usual_share * weight_of_first(list, list->count, by_time);
       left > 0 && count < list->count; count++) {
    left -= weight_of(&list->items[count], by_time);
  }
  return count;
}

static struct shape_key likeness_of(const struct shape *shape) {
  struct shape_key key = {.call = shape->call, .threads = (int32_t)shape->recorded.threads};
  int64_t *sizes[] = {&key.call.rows, &key.call.depth, &key.call.cols, &key.call.batch};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) *sizes[i] = ilogb((double)*sizes[i]);
  memset(key.call.leading, 0, sizeof key.call.leading);
  key.call.alpha = scalar_kind(key.call.alpha) == 1;
  key.call.beta = key.call.beta == 0;
  return key;
}

// The shape at the middle of each group's time stands for the group, with calls to match. The list
// is sorted.
static void merge_alike(struct shape_list *list) {
  struct group {
    double all_ns, passed_ns;
    struct shape middle;
  };
  OWNED struct group *groups = allocate(list->count, sizeof *groups);
  OWNED_INDEX struct index index = {0};
  size_t count = 0;
  FOR_EACH (shape, *list) {
    const struct shape_key key = likeness_of(shape);
    const size_t at = index_add(&index, &key, sizeof key, count);
    count += at == count;
    groups[at].all_ns += shape->total_ns;
  }
  FOR_EACH (shape, *list) {
    const struct shape_key key = likeness_of(shape);
    struct group *group = &groups[index_find(&index, &key, sizeof key)];
    if (2 * group->passed_ns < group->all_ns || !group->middle.call.rows) group->middle = *shape;
    group->passed_ns += shape->total_ns;
  }
  for (size_t i = 0; i < count; i++) {
    struct shape *shape = &list->items[i];
    *shape = groups[i].middle;
    if (shape->total_ns > 0)
      shape->calls = round(shape->calls * groups[i].all_ns / shape->total_ns);
    shape->total_ns = groups[i].all_ns;
  }
  list->count = count;
}

bool top_apply(const char *text, bool is_list, struct workload *workload) {
  struct shape_list *list = &workload->shapes;
  int64_t most = MOST_SHAPES;
  if (text && !is_one_of(text, "all") && !parse_integer(text, 1, INT64_MAX, &most))
    return fail("bad --top '%s': expected a whole number from 1 up, or all", text);
  const bool by_time = weight_of_first(list, list->count, true) > 0;
  const bool by_share = !text && !is_list && list->recorded.run_ns > 0 && by_time;
  if (!by_share && list->count <= (size_t)most) return true;
  size_t kept = sort_and_cover(list, by_time);
  if (by_share && kept > MOST_TIMED_APART) {
    texts_add(&workload->not_timed,
              "Of the %zu shapes, those alike but for sizes within 2x are timed as one; --top all "
              "times each.",
              list->count);
    merge_alike(list);
    kept = sort_and_cover(list, by_time);
  }
  if (!by_share) kept = (size_t)most;
  if (kept == list->count) return true;
  const double all = weight_of_first(list, list->count, by_time);
  const double left_out = all - weight_of_first(list, kept, by_time);
  workload->left_out_ns = by_time ? left_out : 0;
  texts_add(&workload->not_timed,
            "Not timed: the %s past the top %zu, %.1f%% of the %s; --top all has them.",
            count_label((double)(list->count - kept), "shape").text, kept, 100 * left_out / all,
            by_time ? "recorded time" : "arithmetic");
  list->count = kept;
  return true;
}
