; Element addresses, slots, and what memory operands learn from them.
%pair = type { i8, [3 x i32], ptr }

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@counter = thread_local(initialexec) global i64 0

define i32 @fields(ptr noalias %p, ptr %q, i32 %i, i64 %j) {
  %slot = alloca %pair, align 16
  %field = getelementptr inbounds %pair, ptr %slot, i64 0, i32 2
  store ptr %p, ptr %field, !tbaa !0
  %both = getelementptr inbounds nuw %pair, ptr %p, i32 %i, i32 1, i64 %j
  %a = load i32, ptr %both, align 4, !tbaa !1
  %number = ptrtoint ptr %q to i64
  %same = inttoptr i64 %number to ptr
  %back = getelementptr i16, ptr %same, i8 -3
  store volatile i32 %a, ptr %back, align 2
  %b = load i32, ptr getelementptr ([4 x i32], ptr @table, i64 0, i64 3)
  %local = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  store i64 %j, ptr %local
  %room = alloca i32, i32 %i, align 32
  ret i32 %b
}

; %walk stays in one object; %x and %y trade places.
define void @through_phis(ptr noalias %p, ptr noalias %q, i1 %again) {
entry:
  br label %loop
loop:
  %walk = phi ptr [ %p, %entry ], [ %next, %loop ]
  %x = phi ptr [ %p, %entry ], [ %y, %loop ]
  %y = phi ptr [ %q, %entry ], [ %x, %loop ]
  %v = load i8, ptr %walk
  store i8 %v, ptr %x
  %next = getelementptr i8, ptr %walk, i64 1
  br i1 %again, label %loop, label %done
done:
  ret void
}

define <2 x ptr> @lanes(ptr %p, <2 x i32> %i) {
  %all = getelementptr %pair, ptr %p, <2 x i32> %i, i32 2
  ret <2 x ptr> %all
}

define i32 @atomics(ptr %p, i32 %v) {
  %old = atomicrmw max ptr %p, i32 %v acq_rel
  %pair = cmpxchg weak ptr %p, i32 %old, i32 0 release acquire
  fence syncscope("singlethread") seq_cst
  store atomic i32 1, ptr %p release, align 4
  %seen = extractvalue { i32, i1 } %pair, 0
  ret i32 %seen
}

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"any pointer", !4, i64 0}
!3 = !{!"int", !4, i64 0}
!4 = !{!"omnipotent char", !5, i64 0}
!5 = !{!"Simple C/C++ TBAA"}
