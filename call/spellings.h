// Every name under which a BLAS exports a routine. The drop-in library replaces each, the recorder
// sees each, and bench looks for each.
#ifndef CALL_SPELLINGS_H
#define CALL_SPELLINGS_H

// X(prefix, CBLAS suffix, Fortran suffix, whether the name itself promises 64-bit integers, ...):
// plain names, OpenBLAS's and MKL's 64-bit ones, then SciPy's and NumPy's wheels.
#define BLAS_SPELLINGS(X, ...)       \
  X(, , _, false, __VA_ARGS__)       \
  X(, 64_, _64_, true, __VA_ARGS__)  \
  X(, _64, _64, true, __VA_ARGS__)   \
  X(scipy_, , _, false, __VA_ARGS__) \
  X(scipy_, 64_, _64_, true, __VA_ARGS__)

// A bare name, such as `sgemm` or `SGEMM`, may be another library's function with any arguments.
// BLAS_BARE_NAME(name, chooser) defines it to call `void *chooser(const void *call_site)` and jump
// to the answer with every argument as it came, which C cannot express.
#if defined(__x86_64__)
#define BLAS_BARE_BODY(chooser)                                                       \
  "endbr64\n"                                                                         \
  ".irp r,rax,rdi,rsi,rdx,rcx,r8,r9\n push %\\r\n .cfi_adjust_cfa_offset 8\n .endr\n" \
  "sub $128,%rsp\n .cfi_adjust_cfa_offset 128\n"                                      \
  ".irp n,0,1,2,3,4,5,6,7\n movups %xmm\\n,16*\\n(%rsp)\n .endr\n"                    \
  "mov 184(%rsp),%rdi\n call " #chooser                                               \
  "\n mov %rax,%r11\n"                                                                \
  ".irp n,0,1,2,3,4,5,6,7\n movups 16*\\n(%rsp),%xmm\\n\n .endr\n"                    \
  "add $128,%rsp\n .cfi_adjust_cfa_offset -128\n"                                     \
  ".irp r,r9,r8,rcx,rdx,rsi,rdi,rax\n pop %\\r\n .cfi_adjust_cfa_offset -8\n .endr\n" \
  "jmp *%r11\n"
#elif defined(__aarch64__)
#define BLAS_BARE_BODY(chooser)                                                         \
  "hint 34\n sub sp,sp,208\n .cfi_adjust_cfa_offset 208\n"                              \
  "str x30,[sp,200]\n .cfi_rel_offset x30,200\n"                                        \
  ".irp n,0,1,2,3,4,5,6,7\n str q\\n,[sp,16*\\n]\n .endr\n"                             \
  ".irp n,0,1,2,3,4,5,6,7,8\n str x\\n,[sp,128+8*\\n]\n .endr\n"                        \
  "mov x0,x30\n bl " #chooser                                                           \
  "\n mov x16,x0\n"                                                                     \
  ".irp n,0,1,2,3,4,5,6,7\n ldr q\\n,[sp,16*\\n]\n .endr\n"                             \
  ".irp n,0,1,2,3,4,5,6,7,8\n ldr x\\n,[sp,128+8*\\n]\n .endr\n"                        \
  "ldr x30,[sp,200]\n .cfi_restore x30\n add sp,sp,208\n .cfi_adjust_cfa_offset -208\n" \
  "br x16\n"
#endif

#ifdef BLAS_BARE_BODY
#define BLAS_BARE_NAME(name, chooser) \
  __asm__(".pushsection .text\n .balign 16\n .globl " #name "\n .type " #name ",%function\n" \
          #name ":\n .cfi_startproc\n" BLAS_BARE_BODY(chooser) ".cfi_endproc\n"              \
          ".size " #name ",.-" #name "\n .popsection\n");
#else
#define BLAS_BARE_NAME(name, chooser)
#endif

#endif
