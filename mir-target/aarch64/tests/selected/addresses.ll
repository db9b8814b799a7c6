; The addressing forms of loads and stores.

@near = dso_local global [8 x i32] zeroinitializer, align 4

@far = external global i64

define i64 @scaled_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 32760
  %v = load i64, ptr %q
  ret i64 %v
}

define i64 @byte_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  %v = load i64, ptr %q
  ret i64 %v
}

define i32 @high_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 100000
  %v = load i32, ptr %q
  ret i32 %v
}

define double @scaled_index(ptr %p, i64 %i) {
  %q = getelementptr double, ptr %p, i64 %i
  %v = load double, ptr %q
  ret double %v
}

define void @signed_word_index(ptr %p, i32 %i) {
  %w = sext i32 %i to i64
  %q = getelementptr i16, ptr %p, i64 %w
  store i16 0, ptr %q
  ret void
}

define i8 @other_scale(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i8, ptr %q
  ret i8 %v
}

define i64 @sign_extending_load(ptr %p) {
  %v = load i16, ptr %p
  %w = sext i16 %v to i64
  ret i64 %w
}

define i32 @near_symbol() {
  %v = load i32, ptr getelementptr (i8, ptr @near, i64 8)
  ret i32 %v
}

define i64 @far_symbol() {
  %v = load i64, ptr @far
  ret i64 %v
}

define void @float_constant(ptr %p) {
  store float 0.0, ptr %p
  ret void
}
