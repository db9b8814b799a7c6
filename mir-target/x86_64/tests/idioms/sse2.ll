; x86-64

define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %raised = add <16 x i32> %x, splat (i32 1)
  %sum = add <16 x i32> %raised, %y
  %half = lshr <16 x i32> %sum, splat (i32 1)
  %r = trunc <16 x i32> %half to <16 x i8>
  ret <16 x i8> %r
}

define <8 x i16> @high_half(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %high = lshr <8 x i32> %product, splat (i32 16)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}

define <16 x i8> @clamp_in_words(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %scaled = mul <16 x i32> %x, splat (i32 11)
  %difference = sub <16 x i32> %scaled, %y
  %raised = call <16 x i32> @llvm.smax(<16 x i32> %difference, <16 x i32> zeroinitializer)
  %clamped = call <16 x i32> @llvm.umin(<16 x i32> %raised, <16 x i32> splat (i32 255))
  %r = trunc <16 x i32> %clamped to <16 x i8>
  ret <16 x i8> %r
}

define i32 @sum_of_four_differences(ptr %p, ptr %q) {
  %a = load <4 x i8>, ptr %p
  %b = load <4 x i8>, ptr %q
  %x = zext <4 x i8> %a to <4 x i32>
  %y = zext <4 x i8> %b to <4 x i32>
  %difference = sub <4 x i32> %x, %y
  %distance = call <4 x i32> @llvm.abs(<4 x i32> %difference, i1 true)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %distance)
  ret i32 %r
}

define <8 x i32> @two_weights(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %first = mul <8 x i32> %x, splat (i32 9000)
  %second = mul <8 x i32> %y, splat (i32 -7000)
  %r = add <8 x i32> %first, %second
  ret <8 x i32> %r
}

define <4 x float> @lesser(<4 x float> %a, <4 x float> %b) {
  %is_less = fcmp olt <4 x float> %a, %b
  %r = select <4 x i1> %is_less, <4 x float> %a, <4 x float> %b
  ret <4 x float> %r
}

define <4 x double> @widen_from_memory(ptr %p) {
  %a = load <4 x float>, ptr %p, align 4
  %r = fpext <4 x float> %a to <4 x double>
  ret <4 x double> %r
}
