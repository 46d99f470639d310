#include "bench/shapes/sources.h"

#include <iconv.h>

#include "bench/shapes/logs.h"
#include "bench/support/files.h"
#include "bench/support/index.h"
#include "bench/support/random.h"

enum { SHAPE_FILE_LIMIT_MIB = 256, RANDOM_SHAPES = 40, RANDOM_LARGEST_SIZE = 4096 };

static bool add_logged(struct shape_list *list, struct index *seen,
                       const struct logged_call *call) {
  if (call->untimed) {
    shape_list_add_untimed(
        list, (struct untimed){.what = keep(call->untimed), .calls = 1, .total_ns = call->ns});
    return true;
  }
  const struct shape_key key = shape_key(&call->shape, 0, false);
  const size_t at = index_add(seen, &key, sizeof key, list->count);
  if (at == list->count && !shape_list_add(list, &call->shape)) return false;
  list->items[at].calls++;
  list->items[at].total_ns += call->ns;
  return true;
}

// A program may print its own lines between, and use both libraries.
static bool read_log(const char *text, const struct shape *defaults, struct shape_list *list,
                     size_t *calls) {
  OWNED_INDEX struct index seen = {0};
  for (const char *at = text; *at; at += strspn(at, "\r\n")) {
    OWNED char *line = format_text("%.*s", (int)strcspn(at, "\r\n"), at);
    at += strlen(line);
    struct logged_call call = {.shape = *defaults};
    if (!mkl_log_read_line(line, &call) && !onednn_log_read_line(line, &call)) continue;
    ++*calls;
    if (!add_logged(list, &seen, &call)) return false;
  }
  return true;
}

bool shapes_from_text(const struct shape_text *input, const struct shape *defaults,
                      struct shape_list *list) {
  if (strlen(input->text) != input->length) {
    return fail(
        "%s is not UTF-8 text (a workbook, or UTF-16 with no byte-order mark?); save it as CSV "
        "UTF-8",
        input->source);
  }
  size_t logged_calls = 0;
  if (strcasestr(input->text, "_verbose") && !read_log(input->text, defaults, list, &logged_calls))
    return false;
  return logged_calls || shapes_from_table(input, defaults, list);
}

// A spreadsheet's "Unicode text", and whatever PowerShell redirects, is UTF-16.
char *shapes_read_file(const char *path, size_t *length) {
  char *text = read_file(path, SHAPE_FILE_LIMIT_MIB, length);
  if (!text || (strncmp(text, "\xff\xfe", 2) != 0 && strncmp(text, "\xfe\xff", 2) != 0))
    return text;
  char *utf16 = text;
  size_t room = 2 * *length;
  char *utf8 = allocate(room + 1, 1);
  char *end = utf8;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool whole = iconv(converter, &text, length, &end, &room) == 0;
  iconv_close(converter);
  free(utf16);
  *length = (size_t)(end - utf8);
  if (whole) return utf8;
  note("%s is damaged UTF-16 text", path);
  free(utf8);
  return NULL;
}

static int64_t log_uniform_size(uint64_t *state, double largest) {
  return (int64_t)exp(random_unit(state) * log(largest + 1));
}

static bool one_in(uint64_t *state, unsigned n) { return random_next(state) % n == 0; }

// The options choose the kind of call, and a batch has smaller items.
static bool add_random_shapes(uint64_t state, const struct shape *defaults,
                              struct shape_list *list) {
  const double largest = fmax(RANDOM_LARGEST_SIZE / sqrt((double)defaults->call.batch), 4);
  for (int i = 0; i < RANDOM_SHAPES; i++) {
    struct shape shape = {.call = defaults->call, .name = ""};
    struct call *call = &shape.call;
    shape.stated = ~(1U << FIELD_TYPE | 1U << FIELD_ALPHA | 1U << FIELD_ROUTINE |
                     1U << FIELD_BATCH | 1U << FIELD_PREPACK | 1U << FIELD_TRIANGLE);
    memset(call->leading, 0, sizeof call->leading);
    call->rows = log_uniform_size(&state, largest);
    call->depth = log_uniform_size(&state, largest);
    call->cols = log_uniform_size(&state, largest);
    for (enum side side = LHS; side < SIDES; side++) {
      call->transposed[side] = one_in(&state, 2);
      call->conjugated[side] =
          type_is_complex(call->type) && call->transposed[side] && one_in(&state, 2);
    }
    if (!call->triangle) call->triangle = call->transposed[RHS] ? TRIANGLE_UPPER : TRIANGLE_LOWER;
    call->row_major = one_in(&state, 2);
    if (one_in(&state, 4)) shape.pad = 1 + (int64_t)(random_next(&state) % 16);
    if (one_in(&state, 4)) shape.offset = 1 + (int64_t)(random_next(&state) % 7);
    call->beta = !one_in(&state, 4)                                 ? 0
                 : one_in(&state, 2) || type_is_integer(call->type) ? 1
                                                                    : 0.5;
    const char *problem = shape_complete(&shape);
    if (problem) return fail("the random suite: %s", problem);
    if (!shape_list_add(list, &shape)) return false;
  }
  return true;
}

bool shapes_from_suite(const char *name, uint64_t seed, const struct shape *defaults,
                       struct shape_list *list) {
  if (strcmp(name, "random") == 0) return add_random_shapes(seed, defaults, list);
  const char *text = embedded_file(make_label("%s.csv", name).text);
  if (!text) {
    return fail(
        "unknown suite '%s': expected core, edges, random, ci, quick, cnn, transformer, "
        "llm-prefill, llm-decode, layers or batches",
        name);
  }
  return shapes_from_table(&(struct shape_text){name, text, strlen(text)}, defaults, list);
}
