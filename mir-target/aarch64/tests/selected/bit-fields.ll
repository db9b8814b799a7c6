; Shifts, masks and extensions as bit fields.

define i32 @extract(i32 %a) {
  %s = lshr i32 %a, 5
  %r = and i32 %s, 63
  ret i32 %r
}

define i64 @extract_past_the_top(i64 %a) {
  %s = lshr i64 %a, 60
  %r = and i64 %s, 255
  ret i64 %r
}

define i64 @extend_and_shift_left(i32 %a) {
  %w = sext i32 %a to i64
  %r = shl i64 %w, 6
  ret i64 %r
}

define i32 @extend_and_shift_right(i16 %a) {
  %w = zext i16 %a to i32
  %r = lshr i32 %w, 3
  ret i32 %r
}

define i32 @unlike_extension_and_shift(i16 %a) {
  %w = sext i16 %a to i32
  %r = lshr i32 %w, 3
  ret i32 %r
}

define i64 @masked_count(i64 %a, i64 %n) {
  %m = and i64 %n, 63
  %r = shl i64 %a, %m
  ret i64 %r
}
