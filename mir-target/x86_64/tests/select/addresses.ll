; x86-64

define i64 @base_index_and_offset(i64 %a, i64 %b) {
  %scaled = shl i64 %b, 2
  %sum = add i64 %a, %scaled
  %r = add i64 %sum, 12
  ret i64 %r
}

define i32 @doubled_needs_no_long_offset(i32 %a) {
  %doubled = shl i32 %a, 1
  %r = add i32 %doubled, 1
  ret i32 %r
}

define i32 @times_nine(i32 %a) {
  %r = mul i32 %a, 9
  ret i32 %r
}

define i64 @plain_sum_stays_an_add(i64 %a, i64 %b) {
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @plus_128(i64 %a) {
  %r = add i64 %a, 128
  ret i64 %r
}

define i32 @element_is_folded(ptr %p, i64 %i, i32 %x) {
  %next = add i64 %i, 3
  %q = getelementptr i32, ptr %p, i64 %next
  %v = load i32, ptr %q
  %r = add i32 %v, %x
  ret i32 %r
}

define i32 @load_stays_before_a_store(ptr %p, ptr %q, i32 %x) {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %r = add i32 %v, %x
  ret i32 %r
}

define <4 x i32> @sse_folds_only_aligned_vectors(ptr %p, ptr %q, <4 x i32> %x) {
  %aligned = load <4 x i32>, ptr %p, align 16
  %unaligned = load <4 x i32>, ptr %q, align 4
  %s = sub <4 x i32> %x, %aligned
  %r = sub <4 x i32> %s, %unaligned
  ret <4 x i32> %r
}
