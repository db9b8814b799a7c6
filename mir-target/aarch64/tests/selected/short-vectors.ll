; Vectors of 64 bits get instructions of that size.

define <2 x float> @floats(<2 x float> %a, <2 x float> %b) {
  %p = fmul <2 x float> %a, %b
  %r = fdiv <2 x float> %p, %b
  ret <2 x float> %r
}

define void @through_memory(ptr %p, ptr %q) {
  %a = load <8 x i8>, ptr %p
  %b = load <8 x i8>, ptr %q
  %r = add <8 x i8> %a, %b
  store <8 x i8> %r, ptr %p
  ret void
}

define <4 x i16> @truncated(<4 x i32> %a) {
  %r = trunc <4 x i32> %a to <4 x i16>
  ret <4 x i16> %r
}
