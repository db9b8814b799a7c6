; What C does not make clang write.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "armv7ve-unknown-linux-gnueabihf"

@kind = constant i8 0
@table = constant [3 x i32] [i32 5, i32 6, i32 7]
@distances = constant [2 x i32] [
  i32 sub (i32 ptrtoint (ptr getelementptr (i32, ptr @numbers, i64 2) to i32), i32 ptrtoint (ptr @distances to i32)),
  i32 sub (i32 ptrtoint (ptr @table to i32), i32 ptrtoint (ptr @distances to i32))]
@label = global ptr blockaddress(@jumps, %third)
@numbers = external dso_local global [20000 x i32]

declare i32 @personality(...)
declare void @show(i32)

; An index that is wider than a pointer is cut, and so is a constant offset.
define i32 @wide_index(i64 %index) {
  %far = getelementptr i8, ptr @table, i64 4294967296
  %place = getelementptr i32, ptr %far, i64 %index
  %value = load i32, ptr %place
  ret i32 %value
}

define i64 @round_trip(i64 %number) {
  %pointer = inttoptr i64 %number to ptr
  %masked = call ptr @llvm.ptrmask.p0.i32(ptr %pointer, i32 -16)
  %back = ptrtoint ptr %masked to i64
  ret i64 %back
}

define i32 @relative_entry(i32 %index) {
  %offset = shl i32 %index, 2
  %place = call ptr @llvm.load.relative.i32(ptr @distances, i32 %offset)
  %value = load i32, ptr %place
  ret i32 %value
}

define i32 @unnamed_sum(i32 %count, ...) {
entry:
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %argument = va_arg ptr %list, i32
  %more = add i32 %sum, %argument
  %fewer = sub i32 %left, 1
  %is_done = icmp eq i32 %fewer, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %more
}

; The nops put the blocks of the next function further into the section than the addend of a move reaches.
define i32 @guarded(i32 %x) "patchable-function-entry"="9000" personality ptr @personality {
  invoke void @show(i32 %x) to label %done unwind label %pad
done:
  ret i32 1
pad:
  %landed = landingpad { ptr, i32 } cleanup catch ptr @kind
  resume { ptr, i32 } %landed
}

define i32 @jumps(i32 %which) {
  %is_first = icmp eq i32 %which, 0
  %is_third = icmp eq i32 %which, 2
  %near = select i1 %is_first, ptr blockaddress(@jumps, %first), ptr blockaddress(@jumps, %second)
  %stored = load ptr, ptr @label
  %address = select i1 %is_third, ptr %stored, ptr %near
  indirectbr ptr %address, [label %first, label %second, label %third]
first:
  ret i32 1
second:
  ret i32 2
third:
  ret i32 3
}
