// The log that ONEDNN_VERBOSE=1 prints has a line like this for each call, in row-major terms:
//   onednn_verbose,v1,primitive,exec,cpu,matmul,IMPLEMENTATION,undef,
//       src:f32::blocked:ab::f0 wei:f32::blocked:ba::f0
//       dst:...,ATTRIBUTES,,10x20:20x30,MILLISECONDS
// Versions differ in what comes before "exec", and in writing src_f32.
#include <ctype.h>
#include <inttypes.h>

#include "bench/shapes/logs.h"

// Counted from "exec".
enum { PRIMITIVE = 2, DIRECTION = 4, MEMORY, ATTRIBUTES, PROBLEM = 8, MILLISECONDS, FIELDS };
enum { MOST_PARTS = 20, MOST_DIMENSIONS = 12 };

static const char damaged[] = "matrix products with damaged arguments";

struct dimensions {
  int64_t size[MOST_DIMENSIONS];
  int count;
};

// "3x10x20". The count is 0 if it is not that.
static struct dimensions read_dimensions(const char *text) {
  struct dimensions d = {.count = 0};
  for (char *end; d.count < MOST_DIMENSIONS && isdigit((unsigned char)*text); text = end + 1) {
    d.size[d.count] = strtoll(text, &end, 10);
    if (d.size[d.count++] > LARGEST_SIZE) break;
    if (*end != 'x') return d;
  }
  return (struct dimensions){.count = 0};
}

struct tensor {
  struct label type;
  bool transposed;
  int64_t leading;  // 0 if it is dense
};

// A layout's letters go from the outermost dimension in. One with capitals is oneDNN's own packing.
static struct tensor read_tensor(const char *memory, const char *name) {
  struct tensor tensor = {.type = {""}};
  const char *at = strstr(memory, name);
  if (!at || !at[strlen(name)]) return tensor;
  at += strlen(name) + 1;
  const struct label text = make_label("%.*s", (int)strcspn(at, " "), at);
  tensor.type = make_label("%.*s", (int)strcspn(text.text, ":"), text.text);
  const char *layout = strstr(text.text, "blocked:");
  if (!layout) return tensor;
  layout += strlen("blocked:");
  const size_t rank = strspn(layout, "abcdefghijkl");
  if (rank < 2 || layout[rank] != ':') return tensor;
  tensor.transposed = layout[rank - 1] == 'a' + (int)rank - 2;
  const struct dimensions strides = read_dimensions(layout + rank + 1);
  if (strides.count >= 2) tensor.leading = strides.size[strides.count - 2 + tensor.transposed];
  return tensor;
}

static double number_after(const char *text, const char *key, double otherwise) {
  const char *at = strstr(text, key);
  const double number = at ? strtod(at + strlen(key), NULL) : 0;
  return fabs(number) >= 1e-30 && fabs(number) <= LARGEST_SIZE ? number : otherwise;
}

static void set_size(struct shape *shape, enum field field, double size, bool *bad) {
  *bad |= shape_set(shape, field, make_label("%.0f", size).text) != NULL;
}

// Weights that every item shares make the batch one taller product.
static bool read_matmul(char *const *fields, struct shape *shape) {
  const char *colon = strchr(fields[PROBLEM], ':');
  const struct dimensions src = read_dimensions(fields[PROBLEM]);
  const struct dimensions weights = read_dimensions(colon ? colon + 1 : "");
  if (src.count < 2 || weights.count != src.count) return false;
  double batch = 1;
  bool shared = true;
  for (int i = 0; i < src.count - 2; i++) {
    batch *= fmax((double)src.size[i], (double)weights.size[i]);
    shared &= weights.size[i] == 1;
  }
  const struct tensor tensors[MATRICES] = {read_tensor(fields[MEMORY], "src"),
                                           read_tensor(fields[MEMORY], "wei"),
                                           read_tensor(fields[MEMORY], "dst")};
  shared &= !tensors[LHS].transposed;
  bool bad = false;
  set_size(shape, FIELD_ROWS, (double)src.size[src.count - 2] * (shared ? batch : 1), &bad);
  set_size(shape, FIELD_DEPTH, (double)src.size[src.count - 1], &bad);
  set_size(shape, FIELD_COLS, (double)weights.size[src.count - 1], &bad);
  set_size(shape, FIELD_BATCH, shared ? 1 : batch, &bad);
  shape_set(shape, FIELD_TRANS,
            (char[]){"NT"[tensors[LHS].transposed], "NT"[tensors[RHS].transposed], '\0'});
  for (enum side m = LHS; m < MATRICES; m++) {
    const double stride = tensors[m].transposed && m == DST ? 0 : (double)tensors[m].leading;
    const double leading =
        number_after(fields[ATTRIBUTES], make_label("%s:", leading_names[m]).text, stride);
    if (leading >= (double)call_storage(&shape->call, m).length)
      set_size(shape, FIELD_LDA + m, leading, &bad);
  }
  return !bad;
}

// "mb10ic48oc24", perhaps with the input's height and width. The weights are oc x ic.
static bool read_inner_product(char *const *fields, struct shape *shape) {
  const char *problem = fields[PROBLEM];
  const double items = number_after(problem, "mb", 0);
  const double outputs = number_after(problem, "oc", 0);
  const double inputs = number_after(problem, "ic", 0) * number_after(problem, "id", 1) *
                        number_after(problem, "ih", 1) * number_after(problem, "iw", 1);
  const bool for_data = strcmp(fields[DIRECTION], "backward_data") == 0;
  const bool for_weights = strcmp(fields[DIRECTION], "backward_weights") == 0;
  const bool by_inputs = read_tensor(fields[MEMORY], "wei").transposed;
  bool bad = false;
  set_size(shape, FIELD_ROWS, for_weights ? outputs : items, &bad);
  set_size(shape, FIELD_DEPTH, for_weights ? items : for_data ? outputs : inputs, &bad);
  set_size(shape, FIELD_COLS, for_weights || for_data ? inputs : outputs, &bad);
  shape_set(shape, FIELD_TRANS, for_weights ? "TN" : for_data == by_inputs ? "NT" : "NN");
  return !bad;
}

// Returns what the call is, if it is no shape.
static const char *read_product(char *const *fields, struct shape *shape) {
  const bool is_matmul = is_one_of(fields[PRIMITIVE], "matmul gemm_api");
  if (!is_matmul && !is_one_of(fields[PRIMITIVE], "inner_product")) return fields[PRIMITIVE];
  const struct label types[SIDES] = {read_tensor(fields[MEMORY], "src").type,
                                     read_tensor(fields[MEMORY], "wei").type};
  if (!*types[LHS].text || !*types[RHS].text) return damaged;
  const bool are_alike = strcmp(types[LHS].text, types[RHS].text) == 0;
  const struct label type = make_label("%s%s", types[LHS].text, are_alike ? "" : types[RHS].text);
  if (shape_set(shape, FIELD_TYPE, type.text)) {
    return keep_format("%s%s%s %s", types[LHS].text, are_alike ? "" : " by ",
                       are_alike ? "" : types[RHS].text, fields[PRIMITIVE]);
  }
  shape_set(shape, FIELD_LAYOUT, "row");
  shape->call.alpha =
      number_after(fields[ATTRIBUTES], "attr-scales:src:common:", shape->call.alpha);
  if (strstr(fields[ATTRIBUTES], "sum"))
    shape->call.beta = number_after(fields[ATTRIBUTES], "sum:", 1);
  if (type_is_integer(shape->call.type)) {  // whose scales apply after the sums
    shape->call.alpha = 1;
    shape->call.beta = shape->call.beta != 0;
  }
  const bool read = (is_matmul ? read_matmul : read_inner_product)(fields, shape);
  return read && !shape_complete(shape) ? NULL : damaged;
}

bool onednn_log_read_line(char *line, struct logged_call *call) {
  char *rest = strcasestr(line, "onednn_verbose");
  if (!rest) rest = strcasestr(line, "dnnl_verbose");
  const char *separator = rest ? strpbrk(rest, ",;\t") : NULL;
  if (!separator) return false;
  char *parts[MOST_PARTS];
  const int count = log_split(rest, (char[]){*separator, '\0'}, parts, MOST_PARTS);
  int exec = 1;
  while (exec < count && !is_one_of(parts[exec], "exec exec:external")) exec++;
  // A graph's time is that of the primitives inside it, which have lines of their own.
  if (exec == count || strcmp(parts[exec - 1], "graph") == 0) return false;
  call->untimed = "lines that are cut short";
  if (count - exec < FIELDS) return true;
  char *const *fields = parts + exec;
  char *comma = strchr(fields[MILLISECONDS], ',');
  if (comma) *comma = '.';
  call->ns = 1e6 * fmax(number_after(fields[MILLISECONDS], "", 0), 0);
  call->untimed = read_product(fields, &call->shape);
  return true;
}
