; Second operands that are shifted, extended or inverted on the way.

define i64 @add_shifted(i64 %a, i64 %b) {
  %s = lshr i64 %a, 7
  %r = add i64 %s, %b
  ret i64 %r
}

define i64 @add_extended(i64 %a, i32 %b) {
  %w = sext i32 %b to i64
  %s = shl i64 %w, 3
  %r = add i64 %a, %s
  ret i64 %r
}

define i32 @subtract_masked(i32 %a, i32 %b) {
  %m = and i32 %b, 255
  %r = sub i32 %a, %m
  ret i32 %r
}

define i32 @negate_shifted(i32 %a) {
  %s = ashr i32 %a, 2
  %r = sub i32 0, %s
  ret i32 %r
}

define i32 @add_rotated(i32 %a, i32 %b) {
  %s = call i32 @llvm.fshl.i32(i32 %b, i32 %b, i32 5)
  %r = add i32 %a, %s
  ret i32 %r
}

define i32 @xor_rotated(i32 %a, i32 %b) {
  %s = call i32 @llvm.fshl.i32(i32 %b, i32 %b, i32 5)
  %r = xor i32 %a, %s
  ret i32 %r
}

define i64 @and_inverted_shifted(i64 %a, i64 %b) {
  %s = shl i64 %b, 9
  %n = xor i64 %s, -1
  %r = and i64 %a, %n
  ret i64 %r
}

define i1 @compare_shifted_first(i64 %a, i64 %b) {
  %s = shl i64 %a, 9
  %r = icmp ult i64 %s, %b
  ret i1 %r
}

define i64 @shift_with_two_uses(i64 %a, i64 %b) {
  %s = shl i64 %a, 9
  %t = add i64 %s, %b
  %r = xor i64 %t, %s
  ret i64 %r
}

define i64 @immediates(i64 %a) {
  %l = add i64 %a, -4095
  %m = and i64 %l, 65280
  %r = add i64 %m, 8192
  ret i64 %r
}
