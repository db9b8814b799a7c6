; What the generated programs lack: vectors of pointers, every kind of state, callees with unusual signatures,
; and an undefined pointer. It notes 12, 23, 7, 12 and 23.

declare ptr addrspace(1) @allocate(i64)
declare void @note(i64) "gc-leaf-function"

@static = global [8 x i64] zeroinitializer
@pointer = global ptr addrspace(1) addrspacecast (ptr @static to ptr addrspace(1))
@entries = constant [2 x ptr] [ptr @entry, ptr null]

define internal { i128, i64, i64, double } @wide(i128 %a, i8 signext %b) noinline gc "statepoint-example" {
  call ptr addrspace(1) @allocate(i64 0)
  %extended = sext i8 %b to i128
  %sum = add i128 %a, %extended
  %result = insertvalue { i128, i64, i64, double } zeroinitializer, i128 %sum, 0
  ret { i128, i64, i64, double } %result
}

define internal void @variadic(i32 %count, ...) noinline gc "statepoint-example" {
  call ptr addrspace(1) @allocate(i64 0)
  ret void
}

define internal void @copied(ptr byval([64 x i64]) %copy) noinline gc "statepoint-example" {
  call ptr addrspace(1) @allocate(i64 0)
  ret void
}

define internal void @entry(ptr %unused, ptr %also_unused, i64 %zero) gc "statepoint-example" {
  %local = alloca [64 x i64]
  %a = call ptr addrspace(1) @allocate(i64 10)
  %b = call ptr addrspace(1) @allocate(i64 20)
  %one = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %a, i32 0
  %both = insertelement <2 x ptr addrspace(1)> %one, ptr addrspace(1) %b, i32 1
  %fields = getelementptr i64, <2 x ptr addrspace(1)> %both, <2 x i64> <i64 2, i64 3>
  %result = call { i128, i64, i64, double } @wide(i128 9, i8 signext -2)
  %first = extractelement <2 x ptr addrspace(1)> %fields, i64 %zero
  %twelve = load atomic i64, ptr addrspace(1) %first monotonic, align 8
  call void @note(i64 %twelve)
  call void (i32, ...) @variadic(i32 1, double 2.0, i64 3)
  %second = extractelement <2 x ptr addrspace(1)> %fields, i32 1
  %old = atomicrmw add ptr addrspace(1) %second, i64 0 monotonic
  call void @note(i64 %old)
  %sum = extractvalue { i128, i64, i64, double } %result, 0
  %seven = trunc i128 %sum to i64
  call void @note(i64 %seven)
  call void @copied(ptr byval([64 x i64]) %local) ["deopt"(i32 -7, i64 %zero, ptr addrspace(1) %a, i64 123456789012345,
    ptr %local, double 1.0, ptr @static, ptr addrspace(1) null)]
  %again = load i64, ptr addrspace(1) %first
  call void @note(i64 %again)
  %last = load i64, ptr addrspace(1) %second
  call void @note(i64 %last)
  %is_zero = icmp eq i64 %zero, 0
  br i1 %is_zero, label %joined, label %assigning
assigning:
  %c = call ptr addrspace(1) @allocate(i64 0)
  br label %joined
joined:
  %unassigned = phi ptr addrspace(1) [undef, %0], [%c, %assigning]
  call ptr addrspace(1) @allocate(i64 0)
  br i1 %is_zero, label %end, label %reading
reading:
  store i64 0, ptr addrspace(1) %unassigned
  br label %end
end:
  ret void
}
