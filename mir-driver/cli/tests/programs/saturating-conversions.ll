; Saturating conversions of vectors of floats, at and beside each bound.

@numbers = constant [16 x float] [
  float 0.0, float -0.75, float 127.5, float -129.0, float 255.5, float 256.0, float 32767.5, float -32769.0,
  float 65536.0, float 2147483520.0, float 2147483648.0, float -2147483648.0, float -4294967296.0,
  float 0x7FF0000000000000, float 0xFFF0000000000000, float 0x7FF8000000000000]
@format = constant [16 x i8] c"%d %d %d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define void @convert(ptr %from, ptr %bytes, ptr %unsigned_bytes, ptr %words, ptr %unsigned_words, ptr %ints) noinline {
  %floats = load <16 x float>, ptr %from, align 4
  %doubles = fpext <16 x float> %floats to <16 x double>
  %a = call <16 x i8> @llvm.fptosi.sat.v16i8.v16f32(<16 x float> %floats)
  %b = call <16 x i8> @llvm.fptoui.sat.v16i8.v16f64(<16 x double> %doubles)
  %c = call <16 x i16> @llvm.fptosi.sat.v16i16.v16f32(<16 x float> %floats)
  %d = call <16 x i16> @llvm.fptoui.sat.v16i16.v16f32(<16 x float> %floats)
  %e = call <16 x i32> @llvm.fptosi.sat.v16i32.v16f32(<16 x float> %floats)
  store <16 x i8> %a, ptr %bytes, align 1
  store <16 x i8> %b, ptr %unsigned_bytes, align 1
  store <16 x i16> %c, ptr %words, align 2
  store <16 x i16> %d, ptr %unsigned_words, align 2
  store <16 x i32> %e, ptr %ints, align 4
  ret void
}

define i32 @main() {
entry:
  %bytes = alloca [16 x i8]
  %unsigned_bytes = alloca [16 x i8]
  %words = alloca [16 x i16]
  %unsigned_words = alloca [16 x i16]
  %ints = alloca [16 x i32]
  call void @convert(ptr @numbers, ptr %bytes, ptr %unsigned_bytes, ptr %words, ptr %unsigned_words, ptr %ints)
  br label %print
print:
  %lane = phi i64 [0, %entry], [%next, %print]
  %at_a = getelementptr i8, ptr %bytes, i64 %lane
  %at_b = getelementptr i8, ptr %unsigned_bytes, i64 %lane
  %at_c = getelementptr i16, ptr %words, i64 %lane
  %at_d = getelementptr i16, ptr %unsigned_words, i64 %lane
  %at_e = getelementptr i32, ptr %ints, i64 %lane
  %a = load i8, ptr %at_a
  %b = load i8, ptr %at_b
  %c = load i16, ptr %at_c
  %d = load i16, ptr %at_d
  %e = load i32, ptr %at_e
  %wide_a = sext i8 %a to i32
  %wide_b = zext i8 %b to i32
  %wide_c = sext i16 %c to i32
  %wide_d = zext i16 %d to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide_a, i32 %wide_b, i32 %wide_c, i32 %wide_d, i32 %e)
  %next = add i64 %lane, 1
  %is_done = icmp eq i64 %next, 16
  br i1 %is_done, label %exit, label %print
exit:
  ret i32 0
}
