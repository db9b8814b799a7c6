; sandybridge

define <8 x i32> @integers_in_halves(<8 x i32> %a, <8 x i32> %b) {
  %r = add <8 x i32> %a, %b
  ret <8 x i32> %r
}

define <8 x i32> @logic_on_the_whole(<8 x i32> %a, <8 x i32> %b) {
  %r = xor <8 x i32> %a, %b
  ret <8 x i32> %r
}

define <4 x double> @floats_on_the_whole(<4 x double> %a, ptr %p) {
  %b = load <4 x double>, ptr %p, align 8
  %r = fmul <4 x double> %a, %b
  ret <4 x double> %r
}
