; x86-64

define i1 @variable_bit(i64 %x, i64 %n) {
  %bit = shl i64 1, %n
  %masked = and i64 %bit, %x
  %r = icmp ne i64 %masked, 0
  ret i1 %r
}

define i1 @shifted_down(i32 %x, i32 %n) {
  %shifted = lshr i32 %x, %n
  %masked = and i32 %shifted, 1
  %r = icmp eq i32 %masked, 0
  ret i1 %r
}

define i1 @high_bit(i64 %x) {
  %masked = and i64 %x, 1099511627776
  %r = icmp ne i64 %masked, 0
  ret i1 %r
}

define i1 @one_byte_of_memory(ptr %p) {
  %x = load i32, ptr %p
  %masked = and i32 %x, 196608
  %r = icmp eq i32 %masked, 0
  ret i1 %r
}

define i64 @field_as_an_index(i64 %x) {
  %shifted = lshr i64 %x, 8
  %field = and i64 %shifted, 255
  %r = shl i64 %field, 2
  ret i64 %r
}
