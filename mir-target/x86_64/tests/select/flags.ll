; x86-64

define i32 @one_comparison_for_two_selects(i32 %a, i32 %b, i32 %x, i32 %y) {
  %less = icmp slt i32 %a, %b
  %first = select i1 %less, i32 %x, i32 %y
  %r = select i1 %less, i32 %b, i32 %first
  ret i32 %r
}

define i32 @subtraction_compares(i32 %a, i32 %b) {
  %difference = sub i32 %a, %b
  %below = icmp ult i32 %a, %b
  %r = select i1 %below, i32 %b, i32 %difference
  ret i32 %r
}

define i32 @sum_gives_the_zero_flag(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %zero = icmp eq i32 %sum, 0
  %r = select i1 %zero, i32 %b, i32 %sum
  ret i32 %r
}

; The sum may have overflowed, so "greater" needs a test.
define i32 @sum_does_not_give_greater(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %positive = icmp sgt i32 %sum, 0
  %r = select i1 %positive, i32 %b, i32 %sum
  ret i32 %r
}

define i32 @overflow_is_read_from_the_flags(i32 %a, i32 %b) {
  %pair = call {i32, i1} @llvm.sadd.with.overflow(i32 %a, i32 %b)
  %sum = extractvalue {i32, i1} %pair, 0
  %overflows = extractvalue {i32, i1} %pair, 1
  %r = select i1 %overflows, i32 %b, i32 %sum
  ret i32 %r
}
