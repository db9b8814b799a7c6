; One function for each transformation of `select` and `select-to-branch`.
target triple = "x86_64-unknown-linux-gnu"

declare dso_local i32 @callee(i32)

define i32 @tail_call(i32 %x) {
  %r = tail call i32 @callee(i32 %x)
  ret i32 %r
}

define i32 @reuse_extension(i8 zeroext %x) {
  %r = zext i8 %x to i32
  ret i32 %r
}

define void @order_vectors(ptr %a, ptr %b) {
  %x = load <64 x i32>, ptr %a
  %y = load <64 x i32>, ptr %b
  %sum = add <64 x i32> %x, %y
  %z = xor <64 x i32> %sum, %x
  %total = call i32 @llvm.vector.reduce.add.v64i32(<64 x i32> %z)
  store i32 %total, ptr %a
  ret void
}

define i64 @factor_product(i64 %x) {
  %r = mul i64 %x, 12
  ret i64 %r
}

define i64 @widen_shift(i64 %base, i32 %i) {
  %shifted = shl nsw i32 %i, 2
  %index = sext i32 %shifted to i64
  %r = add i64 %base, %index
  ret i64 %r
}

define void @merge_stores(ptr %p) {
  store i8 1, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %next
  ret void
}

define i64 @split_phi_edge(ptr %first) {
entry:
  %is_empty = icmp eq ptr %first, null
  br i1 %is_empty, label %exit, label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  %is_last = icmp eq ptr %next, null
  br i1 %is_last, label %exit, label %loop
exit:
  %r = phi i64 [ 3, %entry ], [ 7, %loop ]
  ret i64 %r
}

define i64 @redundant_copy_and_extension(i64 %x, i32 %y) {
  %low = trunc i64 %x to i32
  %sum = xor i32 %low, %y
  %r = zext i32 %sum to i64
  ret i64 %r
}

define i64 @reuse_flags(i64 %a, i64 %b, i64 %c) {
  %is_less = icmp slt i64 %a, %b
  %x = select i1 %is_less, i64 %a, i64 %c
  %y = select i1 %is_less, i64 %c, i64 %b
  %r = xor i64 %x, %y
  ret i64 %r
}

define double @costly(i1 %c, double %a, double %b) {
  %quotient = fdiv double %a, %b
  %r = select i1 %c, double %quotient, double %b
  ret double %r
}

define i64 @lopsided(i1 %c, i64 %a, i64 %b) {
  %r = select i1 %c, i64 %a, i64 %b, !prof !{!"branch_weights", i32 2000, i32 1}
  ret i64 %r
}

define i64 @not_lopsided_enough(i1 %c, i64 %a, i64 %b) {
  %r = select i1 %c, i64 %a, i64 %b, !prof !{!"branch_weights", i32 2, i32 98}
  ret i64 %r
}
