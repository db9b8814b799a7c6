; The first lane that is not zero, as the vectoriser asks for it in a loop with an early exit.
@format = private constant [11 x i8] c"%ld %d %d\0A\00"

declare i32 @printf(ptr, ...)
declare i64 @llvm.experimental.cttz.elts.i64.v16i1(<16 x i1>, i1)
declare i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1>, i1)
declare i32 @llvm.experimental.cttz.elts.i32.v4i32(<4 x i32>, i1)

define i32 @main() {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %shift = zext i32 %round to i128
  %ones = shl i128 -2, %shift
  %bits = shl i128 %ones, 1
  %bytes = bitcast i128 %bits to <16 x i8>
  %words = bitcast i128 %bits to <4 x i32>
  %set_bytes = icmp ne <16 x i8> %bytes, zeroinitializer
  %full_words = icmp eq <4 x i32> %words, <i32 -1, i32 -1, i32 -1, i32 -1>
  %a = call i64 @llvm.experimental.cttz.elts.i64.v16i1(<16 x i1> %set_bytes, i1 false)
  %b = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %full_words, i1 false)
  %c = call i32 @llvm.experimental.cttz.elts.i32.v4i32(<4 x i32> %words, i1 false)
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i32 %b, i32 %c)
  %next = add i32 %round, 9
  %is_done = icmp ugt i32 %next, 127
  br i1 %is_done, label %done, label %loop
done:
  ret i32 0
}
