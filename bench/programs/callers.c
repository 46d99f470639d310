#include "bench/programs/callers.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "bench/support/text.h"

enum { LONGEST_FUNCTION_BYTES = 100 };

static const char *function_in(Elf *elf, Elf_Scn *section, uint64_t address) {
  GElf_Shdr header;
  if (!gelf_getshdr(section, &header) ||
      (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
    return NULL;
  Elf_Data *symbols = elf_getdata(section, NULL);
  GElf_Sym symbol;
  for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
    // A return address may be just past its function's end.
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && address - 1 - symbol.st_value < symbol.st_size)
      return elf_strptr(elf, header.sh_link, symbol.st_name);
  }
  return NULL;
}

const char *caller_name(const char *file, uint64_t address) {
  const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  const char *function = NULL;
  for (Elf_Scn *section = NULL; elf && !function && (section = elf_nextscn(elf, section));)
    function = function_in(elf, section, address);
  OWNED char *demangled = function ? cplus_demangle(function, DMGL_NO_OPTS) : NULL;
  const char *name = function ? keep_format("%.90s: %.*s", basename(file), LONGEST_FUNCTION_BYTES,
                                            demangled ? demangled : function)
                              : keep_format("%.90s", basename(file));
  elf_end(elf);
  if (descriptor >= 0) close(descriptor);
  return is_utf8(name) ? name : keep("");
}

bool is_preloadable(const char *path) { return !strpbrk(path, " :"); }

const char *preloadable_name(const char *path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    note("cannot read %s: %s", path, strerror(errno));
    return NULL;
  }
  if (!is_preloadable(path)) return keep_format("/proc/%d/fd/%d", getpid(), file);
  close(file);
  return keep(path);
}
