; x86-64-v3

define i64 @and_not(i64 %a, ptr %p) {
  %b = load i64, ptr %p
  %inverted = xor i64 %a, -1
  %r = and i64 %b, %inverted
  ret i64 %r
}

define i32 @low_bits(i32 %x, i32 %n) {
  %high = shl i32 -1, %n
  %mask = xor i32 %high, -1
  %r = and i32 %x, %mask
  ret i32 %r
}

define i64 @lowest_bit_cleared_and_tested(i64 %x, i64 %otherwise) {
  %less = add i64 %x, -1
  %rest = and i64 %less, %x
  %zero = icmp eq i64 %rest, 0
  %r = select i1 %zero, i64 %otherwise, i64 %rest
  ret i64 %r
}

define i32 @lowest_bit(i32 %x) {
  %negated = sub i32 0, %x
  %r = and i32 %x, %negated
  ret i32 %r
}

define i32 @up_to_lowest_bit(i32 %x) {
  %less = add i32 %x, -1
  %r = xor i32 %x, %less
  ret i32 %r
}

define i32 @rotation(i32 %x) {
  %r = call i32 @llvm.fshl(i32 %x, i32 %x, i32 7)
  ret i32 %r
}

define void @big_endian(ptr %from, ptr %to) {
  %loaded = load i32, ptr %from
  %x = call i32 @llvm.bswap(i32 %loaded)
  %wide = zext i32 %x to i64
  %swapped = call i64 @llvm.bswap(i64 %wide)
  store i64 %swapped, ptr %to
  ret void
}
