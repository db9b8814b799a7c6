; x86-64-v3

define i32 @dot_product_in_a_loop(ptr %p, ptr %q, i64 %bytes) {
entry:
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next_at, %loop]
  %sum = phi <8 x i32> [zeroinitializer, %entry], [%next_sum, %loop]
  %in_p = getelementptr i8, ptr %p, i64 %at
  %in_q = getelementptr i8, ptr %q, i64 %at
  %a = load <8 x i16>, ptr %in_p, align 2
  %b = load <8 x i16>, ptr %in_q, align 2
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %next_sum = add <8 x i32> %sum, %product
  %next_at = add i64 %at, 16
  %is_done = icmp eq i64 %next_at, %bytes
  br i1 %is_done, label %exit, label %loop
exit:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %next_sum)
  ret i32 %r
}

define <8 x i32> @green(<32 x i8> %pixels) {
  %bytes = shufflevector <32 x i8> %pixels, <32 x i8> poison,
    <8 x i32> <i32 1, i32 5, i32 9, i32 13, i32 17, i32 21, i32 25, i32 29>
  %r = zext <8 x i8> %bytes to <8 x i32>
  ret <8 x i32> %r
}

define <8 x i32> @count_matches(<8 x i32> %counts, <8 x i32> %a, <8 x i32> %b) {
  %matches = icmp eq <8 x i32> %a, %b
  %ones = zext <8 x i1> %matches to <8 x i32>
  %r = add <8 x i32> %counts, %ones
  ret <8 x i32> %r
}
