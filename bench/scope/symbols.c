#include "bench/scope/symbols.h"

#include <elfutils/libdwfl.h>
#include <fnmatch.h>

#include "bench/support/text.h"

enum { MOST_SEARCHES = 100 };

struct symbols {
  Dwfl *files;
  int searches;
  struct function {
    uint64_t start, bytes;
    const char *name;
  } * items;
  size_t count;
};

// The usual search may go to the network.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
  (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
      (void)found;
  return -1;
}

struct symbols *symbols_open(pid_t process) {
  static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = find_no_debug_file};
  struct symbols *symbols = allocate(1, sizeof *symbols);
  symbols->files = dwfl_begin(&callbacks);
  dwfl_linux_proc_report(symbols->files, process);
  dwfl_report_end(symbols->files, NULL, NULL);
  return symbols;
}

void symbols_close(struct symbols *symbols) {
  dwfl_end(symbols->files);
  free(symbols->items);
  free(symbols);
}

const char *symbols_name_at(struct symbols *symbols, uint64_t address) {
  FOR_EACH (function, *symbols) {
    if (address - function->start < function->bytes) return function->name;
  }
  Dwfl_Module *module = dwfl_addrmodule(symbols->files, address);
  if (!module || ++symbols->searches > MOST_SEARCHES) return keep("");
  GElf_Off offset;
  GElf_Sym symbol;
  const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
  if (!name || offset >= symbol.st_size) return keep("");
  name = keep_format("%.*s", (int)fmin((double)strcspn(name, "@"), 80), name);
  APPEND(symbols, (struct function){address - offset, symbol.st_size, name});
  return name;
}

static bool matches(const char *name, const char *pattern) {
  return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

enum phase phase_of_name(const char *name, enum phase decoded) {
  static const struct {
    const char *pattern;
    enum phase phase;
    bool outranks_decoding;
  } rules[] = {
      {"@(?gemm_beta*|*(_)@(mmap|munmap|madvise|mprotect|brk)?(64))", PHASE_OTHER, true},
      {"*@(clock_gettime|sched_yield)*", PHASE_WAITING, true},
      {"*@(wait|barrier|spin|sleep|futex|syscall|thread_server|inner_thread|run_worker|workers_run)"
       "*",
       PHASE_WAITING, false},
      {"*@(kernel|ukr|multiply_and_pack)*", PHASE_KERNEL, false},
      {"*@(copy|pack|memcpy|memmove|reduce)*", PHASE_PACKING, false},
      {"*@(gemm_*asm|gemv|dot|_whole_|_ragged_|folded)*", PHASE_KERNEL, false},
  };
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    if ((decoded == PHASE_COUNT || rules[i].outranks_decoding) && matches(name, rules[i].pattern))
      return rules[i].phase;
  }
  return decoded == PHASE_COUNT ? PHASE_OTHER : decoded;
}

bool name_unblocks_signals(const char *name) { return matches(name, "*sig?(proc)mask*"); }
