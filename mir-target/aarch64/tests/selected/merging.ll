; Pairs of accesses, and steps of their bases.

define i64 @load_pair(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %q
  %b = load i64, ptr %p
  %r = sub i64 %a, %b
  ret i64 %r
}

define void @store_pair(ptr %p, double %a, double %b) {
  %q = getelementptr i8, ptr %p, i64 8
  store double %a, ptr %p
  store double %b, ptr %q
  ret void
}

define i64 @store_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %p
  store i8 0, ptr %other
  %b = load i64, ptr %q
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @volatile(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load volatile i64, ptr %p
  %b = load volatile i64, ptr %q
  %r = sub i64 %a, %b
  ret i64 %r
}

define ptr @step_after(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}

define ptr @step_before(ptr %p, i32 %v) {
  %field = getelementptr i8, ptr %p, i64 4
  store i32 %v, ptr %field
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}

define ptr @step_too_far(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %q = getelementptr i8, ptr %p, i64 256
  ret ptr %q
}
