// Statements of `asm goto` for each target. With PLAIN defined, they are the C that does the same.
#if defined PLAIN
#define JUMP_IF_ZERO(x, zero) do { if ((x) == 0) goto zero; } while (0)
#define STEP(out, in, one, two) do { out = (in) + 5; if ((out & 3) == 1) goto one; if ((out & 3) == 2) goto two; } while (0)
#define BUMP(x, odd) do { x += 3; if (x & 1) goto odd; } while (0)
#define NEGATE(f, x, zero) do { f = -f; if ((x) == 0) goto zero; } while (0)
#define COMPARE(less, a, b, equal) do { less = (a) < (b); if ((a) == (b) || (a) == 1) goto equal; } while (0)
#elif defined __x86_64__
#define JUMP_IF_ZERO(x, zero) asm goto("test %0, %0; jz %l1" :: "r"(x) :: zero)
#define STEP(out, in, one, two) \
    asm goto("lea 5(%1), %0; mov %k0, %%ecx; and $3, %%ecx; cmp $1, %%ecx; je %l2; cmp $2, %%ecx; je %l3" \
             : "=r"(out) : "r"(in) : "rcx", "rbx" : one, two)
#define BUMP(x, odd) asm goto("add $3, %0; test $1, %0; jnz %l[" #odd "]" : "+r"(x) ::: odd)
#define NEGATE(f, x, zero) \
    asm goto("xorps %[s], %0; test %[v], %[v]; jz %l[" #zero "]" : "+&x"(f) : [v] "r"(x), [s] "x"(-0.0) :: zero)
#define COMPARE(less, a, b, equal) \
    asm goto("cmp $1, %1; jne 1f; cmp %2, %1; jmp %l3; 1: cmp %2, %1; je %l3" : "=@ccb"(less) : "r"(a), "r"(b) :: equal)
#elif defined __aarch64__
#define JUMP_IF_ZERO(x, zero) asm goto("cbz %0, %l1" :: "r"(x) :: zero)
#define STEP(out, in, one, two) \
    asm goto("add %0, %1, 5; and x9, %0, 3; cmp x9, 1; b.eq %l2; cmp x9, 2; b.eq %l3" \
             : "=r"(out) : "r"(in) : "x9", "x19", "cc" : one, two)
#define BUMP(x, odd) asm goto("add %0, %0, 3; tbnz %0, 0, %l[" #odd "]" : "+r"(x) ::: odd)
#define NEGATE(f, x, zero) asm goto("fneg %d0, %d0; cbz %[v], %l[" #zero "]" : "+w"(f) : [v] "r"(x) :: zero)
#define COMPARE(less, a, b, equal) \
    asm goto("cmp %1, 1; b.ne 1f; cmp %1, %2; b %l3; 1: cmp %1, %2; b.eq %l3" : "=@cclo"(less) : "r"(a), "r"(b) :: equal)
#else
#define JUMP_IF_ZERO(x, zero) asm goto("cmpdi %0, 0; beq %l1" :: "r"(x) : "cr0" : zero)
#define STEP(out, in, one, two) \
    asm goto("addi %0, %1, 5; andi. 9, %0, 3; cmpdi 9, 1; beq %l2; cmpdi 9, 2; beq %l3" \
             : "=r"(out) : "b"(in) : "r9", "r30", "cr0" : one, two)
#define BUMP(x, odd) asm goto("addi %0, %0, 3; andi. 0, %0, 1; bne %l[" #odd "]" : "+b"(x) :: "r0", "cr0" : odd)
#define NEGATE(f, x, zero) asm goto("fneg %0, %0; cmpdi %[v], 0; beq %l[" #zero "]" : "+d"(f) : [v] "r"(x) : "cr0" : zero)
// This target has no outputs in the flags.
#define COMPARE(less, a, b, equal) do { less = (a) < (b); JUMP_IF_ZERO(((a) - (b)) * ((a) - 1), equal); } while (0)
#endif
