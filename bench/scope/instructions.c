#include "bench/scope/instructions.h"

#include <Zydis/Zydis.h>
#include <fnmatch.h>

#include "bench/support/support.h"

// By mnemonic, since the same operation comes in many extensions.
static const struct {
  const char *pattern;
  unsigned traits;
} mnemonics[] = {
    {"vf?(n)m@(add|sub)*s[sdh]", MULTIPLIES | ADDS},
    {"@(vf?(n)m@(add|sub)*|?(v)pmadd*|?(v|t|vp)dp*)", MULTIPLIES | ADDS | COMPUTES_LANES},
    {"?(v)muls[sdh]", MULTIPLIES},
    {"?(v)mulp[sdh]", MULTIPLIES | COMPUTES_LANES},
    {"?(v)adds[sdh]", ADDS},
    {"?(v)?(h)addp[sdh]", ADDS | COMPUTES_LANES},
    {"@(pause|tpause|?(u)mwait?(x)|rdtsc?(p))", PAUSES},
    {"@(nop|?fence)", IDLES},
    {"prefetch*", PREFETCHES},
    {"@(add|sub|inc|dec|lea)", COUNTS},
    {"call", CALLS},
    {"syscall", CALLS_SYSTEM},
};

struct code code_of(const struct code_page *pages, size_t count) {
  struct code code = {.pages = pages};
  for (size_t i = 0; i < count; i++)
    index_add(&code.page_index, &pages[i].address, sizeof pages[i].address, i);
  return code;
}

// Returns how many there were.
static size_t read_bytes(const struct code *code, uint64_t address, uint8_t *bytes, size_t count) {
  size_t done = 0;
  while (done < count) {
    const uint64_t offset = (address + done) % CODE_PAGE_BYTES;
    const uint64_t page = address + done - offset;
    const size_t at = index_find(&code->page_index, &page, sizeof page);
    if (at == INDEX_MISSING) break;
    const size_t part =
        count - done < CODE_PAGE_BYTES - offset ? count - done : CODE_PAGE_BYTES - offset;
    memcpy(bytes + done, code->pages[at].bytes + offset, part);
    done += part;
  }
  return done;
}

static unsigned traits_of_mnemonic(ZydisMnemonic mnemonic) {
  enum { KNOWN = 1 << 30 };
  static unsigned cache[ZYDIS_MNEMONIC_MAX_VALUE + 1];
  for (size_t i = 0; !cache[mnemonic] && i < COUNT_OF(mnemonics); i++) {
    if (fnmatch(mnemonics[i].pattern, ZydisMnemonicGetString(mnemonic), FNM_EXTMATCH) == 0)
      cache[mnemonic] = mnemonics[i].traits;
  }
  cache[mnemonic] |= KNOWN;
  return cache[mnemonic] & ~(unsigned)KNOWN;
}

static bool is_data(const ZydisDecodedOperand *operand) {
  if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
    return false;
  return operand->mem.index != ZYDIS_REGISTER_NONE ||
         (operand->mem.base != ZYDIS_REGISTER_RSP && operand->mem.base != ZYDIS_REGISTER_RIP);
}

static bool is_vector(const ZydisDecodedOperand *operand) {
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
  return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM;
}

static unsigned traits_of_operands(const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operands) {
  bool has_vector = false;
  bool loads = false;
  bool stores = false;
  for (const ZydisDecodedOperand *o = operands; o < operands + instruction->operand_count; o++) {
    has_vector |= is_vector(o);
    loads |= is_data(o) && o->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    stores |= is_data(o) && o->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  }
  if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP && loads && stores)
    return COPIES_STRING;
  if (instruction->meta.category == ZYDIS_CATEGORY_BROADCAST) return 0;
  if (stores) return has_vector ? STORES_VECTOR : STORES_WORD;
  return !loads ? 0 : has_vector ? LOADS_VECTOR : LOADS_WORD;
}

struct instruction code_decode(const struct code *code, uint64_t address) {
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  const size_t length = read_bytes(code, address, bytes, sizeof bytes);
  ZydisDecoder decoder;
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  struct instruction instruction = {.traits = 0};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, length, &decoded, operands)))
    return instruction;
  instruction.traits = traits_of_mnemonic(decoded.mnemonic);
  if (!(instruction.traits & (IDLES | PREFETCHES)))
    instruction.traits |= traits_of_operands(&decoded, operands);
  const ZydisInstructionCategory category = decoded.meta.category;
  const bool branches = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
  if (category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET)
    instruction.next[0] = address + decoded.length;
  if (branches && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    instruction.next[1] = address + decoded.length + (uint64_t)operands[0].imm.value.s;
  return instruction;
}
