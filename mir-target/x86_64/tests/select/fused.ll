; x86-64-v3

define <8 x float> @factor_in_memory(<8 x float> %a, ptr %p, <8 x float> %c) {
  %b = load <8 x float>, ptr %p, align 4
  %r = call <8 x float> @llvm.fmuladd(<8 x float> %a, <8 x float> %b, <8 x float> %c)
  ret <8 x float> %r
}

define double @addend_in_memory(double %a, double %b, ptr %p) {
  %c = load double, ptr %p
  %r = call double @llvm.fma(double %a, double %b, double %c)
  ret double %r
}

define float @both_negated(float %a, float %b, float %c) {
  %minus_a = fneg float %a
  %minus_c = fneg float %c
  %r = call float @llvm.fma(float %minus_a, float %b, float %minus_c)
  ret float %r
}

define <2 x double> @contracted(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %product = fmul contract <2 x double> %a, %b
  %r = fsub contract <2 x double> %c, %product
  ret <2 x double> %r
}

define double @not_contracted(double %a, double %b, double %c) {
  %product = fmul double %a, %b
  %r = fadd contract double %product, %c
  ret double %r
}
