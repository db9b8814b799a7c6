; The loops that are scheduled for each fuzzed model.

define void @scale(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %to = getelementptr i32, ptr %out, i64 %i
  %x = load i32, ptr %from
  %square = mul i32 %x, %x
  %y = sdiv i32 %square, %x
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  ret void
}

define double @squares(ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi double [ 0.0, %entry ], [ %more, %loop ]
  %from = getelementptr double, ptr %in, i64 %i
  %x = load double, ptr %from
  %square = fmul double %x, %x
  %more = fadd double %sum, %square
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  ret double %more
}
