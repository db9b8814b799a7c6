; Selects, truth values and branches.

define i32 @plain(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i64 @incremented(i64 %a, i64 %b) {
  %c = icmp eq i64 %a, 7
  %n = add i64 %b, 1
  %r = select i1 %c, i64 %n, i64 %a
  ret i64 %r
}

define i32 @negated(i32 %a, i32 %b) {
  %c = icmp ugt i32 %a, 7
  %n = sub i32 0, %b
  %r = select i1 %c, i32 %a, i32 %n
  ret i32 %r
}

define i32 @all_ones_if_masked(i32 %a) {
  %m = and i32 %a, 48
  %c = icmp ne i32 %m, 0
  %r = select i1 %c, i32 -1, i32 0
  ret i32 %r
}

define float @two_codes(float %a, float %b) {
  %c = fcmp one float %a, 0.0
  %r = select i1 %c, float %a, float %b
  ret float %r
}

define void @branch_on_bit(i64 %a, ptr %p) {
  %m = and i64 %a, 1099511627776
  %c = icmp eq i64 %m, 0
  br i1 %c, label %yes, label %no
yes:
  store i8 0, ptr %p
  br label %no
no:
  ret void
}

define void @branch_on_zero(i32 %a, ptr %p) {
  %c = icmp ne i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  store i8 0, ptr %p
  br label %no
no:
  ret void
}
