; Products, alone and in sums.

define i32 @multiply_add(i32 %a, i32 %b, i32 %c) {
  %p = mul i32 %a, %b
  %r = add i32 %c, %p
  ret i32 %r
}

define i64 @multiply_subtract(i64 %a, i64 %b, i64 %c) {
  %p = mul i64 %a, %b
  %r = sub i64 %c, %p
  ret i64 %r
}

define i64 @of_words(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

define i64 @of_unlike_words(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  ret i64 %p
}

define i32 @times_nine(i32 %a) {
  %p = mul i32 %a, 9
  ret i32 %p
}

define i32 @remainder(i32 %a, i32 %b) {
  %r = srem i32 %a, %b
  ret i32 %r
}

define double @contracted(double %a, double %b, double %c) {
  %p = fmul contract double %a, %b
  %r = fsub contract double %c, %p
  ret double %r
}

define double @not_contracted(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %r = fadd double %c, %p
  ret double %r
}
