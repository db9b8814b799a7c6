; Edges, phis, forward references and unreachable code.
@targets = constant [2 x ptr] [ptr blockaddress(@computed, %one), ptr blockaddress(@computed, %never)]
@local = thread_local global i32 0

define i32 @merges(i32, i1) {
  switch i32 %0, label %4 [ i32 1, label %3
                            i32 2, label %4
                            i32 -1, label %4 ]
3:
  br i1 %1, label %4, label %3, !prof !0, !llvm.loop !1
dead:
  %self = bitcast i32 %self to i32
  br label %4
4:
  %5 = phi i32 [ 7, %2 ], [ 7, %2 ], [ 7, %2 ], [ %0, %3 ], [ %self, %dead ]
  ret i32 %5
}

define { i64, float } @defined_later(ptr %p) {
entry:
  br label %early
late:
  %first = insertvalue { i64, float } %pair, i64 %number, 0
  ret { i64, float } %first
early:
  %at = phi ptr [ @local, %entry ]
  %number = ptrtoint ptr %at to i64
  %pair = load { i64, float }, ptr %p
  br label %late
}

define ptr @computed(ptr %to) {
  indirectbr ptr %to, [label %one, label %one]
one:
  ret ptr blockaddress(@computed, %gone)
never:
  br label %one
gone:
  ret ptr null
}

!0 = !{!"branch_weights", !"expected", i32 1, i32 3}
!1 = distinct !{!1, !2, !3}
!2 = !{!"llvm.loop.pipeline.initiationinterval", i32 5}
!3 = !{!"llvm.loop.pipeline.disable", i1 true}
