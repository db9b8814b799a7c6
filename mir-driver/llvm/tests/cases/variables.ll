; Initial values, linkage and LLVM's special lists.
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
module asm ".text"

$group = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\22\\\00"
@"a b" = hidden global <{ i8, i16 }> <{ i8 -1, i16 258 }>, section "my data", align 2
@padded = weak_odr global { i8, i64, ptr } { i8 1, i64 -2, ptr getelementptr (i32, ptr @zeros, i64 3) }, comdat($group)
@zeros = common global [1073741824 x i8] zeroinitializer
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @start to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@missing = extern_weak global i32
@copy = available_externally constant i32 5
@second = alias i8, getelementptr (i8, ptr @first, i64 1)
@first = alias i8, ptr getelementptr (i8, ptr @padded, i64 8)
@chosen = ifunc void (), ptr @start
@llvm.used = appending global [1 x ptr] [ptr @"a b"], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @start, ptr null }]

define void @start() align 32 {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
