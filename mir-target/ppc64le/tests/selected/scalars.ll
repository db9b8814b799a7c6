; Operations that are folded into their user.
define i64 @field(i64 %a) {
  %s = lshr i64 %a, 12
  %r = and i64 %s, 1023
  ret i64 %r
}

define i32 @chain_of_three(i32 %a) {
  %s = lshr i32 %a, 8
  %m = and i32 %s, 255
  %r = shl i32 %m, 2
  ret i32 %r
}

define i64 @extended_mask(i32 %a) {
  %m = and i32 %a, 63
  %r = zext i32 %m to i64
  ret i64 %r
}

define i64 @scaled_word(i32 %a) {
  %e = sext i32 %a to i64
  %r = shl i64 %e, 3
  ret i64 %r
}

define i64 @multiply_add(i64 %a, i64 %b, i64 %c) {
  %p = mul i64 %a, %b
  %r = add i64 %c, %p
  ret i64 %r
}

define i64 @remainder(i64 %a, i64 %b, i64 %c) {
  %r = srem i64 %a, %b
  ret i64 %r
}

define i64 @and_not(i64 %a, i64 %b, i64 %c) {
  %n = xor i64 %a, -1
  %r = and i64 %n, %b
  ret i64 %r
}

define i64 @not_and(i64 %a, i64 %b, i64 %c) {
  %n = and i64 %a, %b
  %r = xor i64 %n, -1
  ret i64 %r
}

define i64 @test_bits(i64 %a, i64 %b, i64 %c) {
  %m = and i64 %a, 5
  %t = icmp eq i64 %m, 0
  %r = select i1 %t, i64 %b, i64 %c
  ret i64 %r
}

define i64 @either(i64 %a, i64 %b, i64 %c) {
  %x = icmp slt i64 %a, %b
  %y = icmp ugt i64 %a, 9
  %t = or i1 %x, %y
  %r = select i1 %t, i64 %b, i64 %c
  ret i64 %r
}

define double @contracted(double %a, double %b, double %c) {
  %p = fmul contract double %a, %b
  %r = fsub contract double %p, %c
  ret double %r
}

define double @not_contracted(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %r = fadd contract double %p, %c
  ret double %r
}

define i32 @reversed_load(ptr %p) {
  %v = load i32, ptr %p
  %r = call i32 @llvm.bswap.i32(i32 %v)
  ret i32 %r
}

define i64 @signed_load(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 6
  %v = load i16, ptr %q
  %r = sext i16 %v to i64
  ret i64 %r
}
