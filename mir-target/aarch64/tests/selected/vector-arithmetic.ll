; Vector instructions that widen, narrow, accumulate or take one lane.

define void @multiply_accumulate_long(ptr %p, <8 x i16> %a, <8 x i16> %b) {
  %s = load <8 x i32>, ptr %p
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %m = mul <8 x i32> %x, %y
  %r = add <8 x i32> %s, %m
  store <8 x i32> %r, ptr %p
  ret void
}

define <8 x i16> @add_wide(<8 x i16> %s, <8 x i8> %a) {
  %x = zext <8 x i8> %a to <8 x i16>
  %r = add <8 x i16> %s, %x
  ret <8 x i16> %r
}

define <8 x i16> @rounding_narrow(ptr %p) {
  %a = load <8 x i32>, ptr %p
  %t = add <8 x i32> %a, splat (i32 8)
  %s = lshr <8 x i32> %t, splat (i32 4)
  %r = trunc <8 x i32> %s to <8 x i16>
  ret <8 x i16> %r
}

define <4 x i16> @saturating_narrow(<4 x i32> %a) {
  %s = ashr <4 x i32> %a, splat (i32 3)
  %l = call <4 x i32> @llvm.smax(<4 x i32> %s, <4 x i32> splat (i32 -32768))
  %h = call <4 x i32> @llvm.smin(<4 x i32> %l, <4 x i32> splat (i32 32767))
  %r = trunc <4 x i32> %h to <4 x i16>
  ret <4 x i16> %r
}

define <4 x i32> @shift_accumulate(<4 x i32> %a, <4 x i32> %b) {
  %s = lshr <4 x i32> %b, splat (i32 3)
  %r = add <4 x i32> %a, %s
  ret <4 x i32> %r
}

define <8 x i16> @by_element(<8 x i16> %a, <8 x i16> %b) {
  %d = shufflevector <8 x i16> %b, <8 x i16> poison, <8 x i32> <i32 5, i32 5, i32 5, i32 5, i32 5, i32 5, i32 5, i32 5>
  %r = mul <8 x i16> %a, %d
  ret <8 x i16> %r
}

define <4 x float> @negated_by_element(<4 x float> %s, <4 x float> %a, <4 x float> %b) {
  %d = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 2, i32 2, i32 2>
  %n = fneg <4 x float> %a
  %r = call <4 x float> @llvm.fma(<4 x float> %n, <4 x float> %d, <4 x float> %s)
  ret <4 x float> %r
}

define <4 x i32> @constant(<4 x i32> %a) {
  %r = xor <4 x i32> %a, splat (i32 -4353)
  ret <4 x i32> %r
}

define i1 @any_equal(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %i = bitcast <16 x i1> %m to i16
  %r = icmp ne i16 %i, 0
  ret i1 %r
}
