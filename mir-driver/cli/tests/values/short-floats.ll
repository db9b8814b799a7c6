; The test puts a 16-bit float and C's `long double` in place of the words in capitals.

define zeroext i16 @from_float(ptr %p) {
  %value = load float, ptr %p
  %short = fptrunc float %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_double(ptr %p) {
  %value = load double, ptr %p
  %short = fptrunc double %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_long_double(ptr %p) {
  %value = load LONG_DOUBLE, ptr %p
  %short = fptrunc LONG_DOUBLE %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_i32(ptr %p) {
  %value = load i32, ptr %p
  %short = sitofp i32 %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_i64(ptr %p) {
  %value = load i64, ptr %p
  %short = sitofp i64 %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_u64(ptr %p) {
  %value = load i64, ptr %p
  %short = uitofp i64 %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_i128(ptr %p) {
  %value = load i128, ptr %p
  %short = sitofp i128 %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @from_u128(ptr %p) {
  %value = load i128, ptr %p
  %short = uitofp i128 %value to SHORT
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}

define zeroext i16 @fused(i16 %x, i16 %y, i16 %z) {
  %a = bitcast i16 %x to SHORT
  %b = bitcast i16 %y to SHORT
  %c = bitcast i16 %z to SHORT
  %short = call SHORT @llvm.fma(SHORT %a, SHORT %b, SHORT %c)
  %bits = bitcast SHORT %short to i16
  ret i16 %bits
}
