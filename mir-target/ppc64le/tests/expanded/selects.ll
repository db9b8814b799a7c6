; expand-pseudos
; Selects on one condition share a diamond, integers take none, and a truth value in a register becomes a bit.
define double @run(i64 %a, i64 %b, double %x, double %y) {
  %less = icmp slt i64 %a, %b
  %first = select i1 %less, double %x, double %y
  %second = select i1 %less, double %y, double %first
  %both = fsub double %first, %second
  ret double %both
}

define <4 x i32> @vector(i1 zeroext %bit, <4 x i32> %x, <4 x i32> %y) {
  %chosen = select i1 %bit, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %chosen
}

define i64 @integer(double %a, double %b, i64 %x, i64 %y) {
  %at_most = fcmp ole double %a, %b
  %chosen = select i1 %at_most, i64 %x, i64 %y
  ret i64 %chosen
}
