; Branches on constants. Their dead sides call a function that is defined nowhere.
@format = private constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)
declare void @defined_nowhere()
declare i1 @llvm.is.constant.i32(i32)

define i32 @main(i32 %count) {
entry:
  br i1 false, label %dead, label %first
dead:
  call void @defined_nowhere()
  br label %first
first:
  %a = phi i32 [ 1, %entry ], [ 2, %dead ]
  %known = call i1 @llvm.is.constant.i32(i32 %count)
  br i1 %known, label %dead_too, label %second
second:
  br i1 true, label %through, label %third
through:
  br label %third
third:
  %b = phi i32 [ 3, %second ], [ 4, %through ], [ 0, %matched ]
  switch i8 -1, label %end [ i8 1, label %end
                             i8 255, label %matched ]
matched:
  switch i32 7, label %end [ i32 6, label %third ]
dead_too:
  call void @defined_nowhere()
  unreachable
end:
  %c = phi i32 [ 5, %third ], [ 5, %third ], [ 6, %matched ]
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
