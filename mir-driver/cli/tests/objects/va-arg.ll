; Takes pairs of an integer and a double, more of them than registers hold.
@format = private constant [7 x i8] c"%d %g \00"

declare i32 @printf(ptr, ...)
declare void @llvm.va_start(ptr)

define void @show(i32 %count, ...) {
entry:
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %whole = va_arg ptr %list, i32
  %real = va_arg ptr %list, double
  call i32 (ptr, ...) @printf(ptr @format, i32 %whole, double %real)
  %fewer = sub i32 %left, 1
  %is_done = icmp eq i32 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

define i32 @main() {
  call void (i32, ...) @show(i32 11, i32 1, double 1.5, i32 2, double 2.5, i32 3, double 3.5, i32 4, double 4.5, i32 5, double 5.5, i32 6, double 6.5, i32 7, double 7.5, i32 8, double 8.5, i32 9, double 9.5, i32 10, double 10.5, i32 11, double 11.5)
  ret i32 0
}
