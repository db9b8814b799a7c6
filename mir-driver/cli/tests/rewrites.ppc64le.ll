target triple = "powerpc64le-unknown-linux-gnu"

; The select ends as a branch here in any case, so the product is computed only where it is chosen.
define double @inevitable(i1 %is_scaled, double %x, double %y) {
  %product = fmul double %x, %y
  %result = select i1 %is_scaled, double %product, double %y
  ret double %result
}
