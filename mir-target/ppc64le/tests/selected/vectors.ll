; The idioms of vectorised loops.
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %s = add <16 x i32> %x, %y
  %t = add <16 x i32> %s, splat (i32 1)
  %h = lshr <16 x i32> %t, splat (i32 1)
  %r = trunc <16 x i32> %h to <16 x i8>
  ret <16 x i8> %r
}

define <16 x i8> @difference(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %s = sub <16 x i32> %x, %y
  %d = call <16 x i32> @llvm.abs.v16i32(<16 x i32> %s, i1 true)
  %r = trunc <16 x i32> %d to <16 x i8>
  ret <16 x i8> %r
}

define <8 x i16> @saturate(<8 x i32> %a) {
  %l = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %a, <8 x i32> splat (i32 -32768))
  %c = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %l, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %c to <8 x i16>
  ret <8 x i16> %r
}

define i32 @dot_of_halfwords(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %p)
  ret i32 %r
}

define i32 @dot_of_signed_bytes(<16 x i8> %a, <16 x i8> %b) {
  %x = sext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %p)
  ret i32 %r
}

define i32 @sum_of_bytes(<16 x i8> %a) {
  %p = zext <16 x i8> %a to <16 x i32>
  %r = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %p)
  ret i32 %r
}

define <8 x i32> @widening_product(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %r = mul <8 x i32> %x, %y
  ret <8 x i32> %r
}

define <8 x i16> @high_halves(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %h = lshr <8 x i32> %p, splat (i32 16)
  %r = trunc <8 x i32> %h to <8 x i16>
  ret <8 x i16> %r
}

define <2 x i64> @product_of_doublewords(<2 x i64> %a, <2 x i64> %b) {
  %r = mul <2 x i64> %a, %b
  ret <2 x i64> %r
}

define <4 x i32> @swap_bytes(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.bswap.v4i32(<4 x i32> %a)
  ret <4 x i32> %r
}

define <4 x i32> @rotate(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %a, <4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i16> @interleave(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 4, i32 12, i32 5, i32 13, i32 6, i32 14, i32 7, i32 15>
  ret <8 x i16> %r
}

define <4 x double> @widen(<4 x float> %a) {
  %r = fpext <4 x float> %a to <4 x double>
  ret <4 x double> %r
}

define <4 x float> @narrow(<4 x double> %a) {
  %r = fptrunc <4 x double> %a to <4 x float>
  ret <4 x float> %r
}

define <4 x float> @overwrite_a_factor(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %b)
  ret <4 x float> %r
}

define <2 x double> @multiply_subtract(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %negated = fneg <2 x double> %c
  %r = call <2 x double> @llvm.fma.v2f64(<2 x double> %b, <2 x double> %c, <2 x double> %negated)
  %less = fneg <2 x double> %a
  %s = call <2 x double> @llvm.fma.v2f64(<2 x double> %r, <2 x double> %b, <2 x double> %less)
  ret <2 x double> %s
}

define <8 x i32> @bytes_to_words(<8 x i8> %a) {
  %r = zext <8 x i8> %a to <8 x i32>
  ret <8 x i32> %r
}

define void @store_half(<2 x i64> %a, ptr %p) {
  %half = extractelement <2 x i64> %a, i32 0
  store i64 %half, ptr %p
  ret void
}
