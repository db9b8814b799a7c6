; Arrays whose members are passed one by one.

@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define void @truths([8 x i64] %in_registers, [16 x i1] %array) noinline {
  %a = extractvalue [16 x i1] %array, 14
  %b = extractvalue [16 x i1] %array, 15
  %x = zext i1 %a to i32
  %y = zext i1 %b to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %x, i32 %y)
  ret void
}

define void @passes_truths() noinline {
  %last = insertvalue [16 x i1] zeroinitializer, i1 true, 15
  call void @truths([8 x i64] zeroinitializer, [16 x i1] %last)
  ret void
}

; It is called by a signature that spells out where each member lies.
define void @mixed([2 x {i64, double}] %array) noinline {
  %a = extractvalue [2 x {i64, double}] %array, 1, 0
  %b = extractvalue [2 x {i64, double}] %array, 1, 1
  %x = trunc i64 %a to i32
  %y = fptosi double %b to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %x, i32 %y)
  ret void
}

define i32 @main() {
  call void @passes_truths()
  call void @mixed(i64 1, double 2.0, i64 3, double 4.0)
  ret i32 0
}
