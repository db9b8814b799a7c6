; Overruns a buffer, and leaves by a call that never returns. The test fills in that call.
@too_many = global i64 24
@smashed = constant [8 x i8] c"smashed\00"
@missed = constant [7 x i8] c"missed\00"

declare ptr @memset(ptr, i32, i64)
declare i32 @puts(ptr)
declare void @exit(i32) noreturn

define void @__stack_chk_fail() {
  call i32 @puts(ptr @smashed)
  call void @exit(i32 0)
  unreachable
}

define void @throw() noreturn {
  call i32 @puts(ptr @missed)
  call void @exit(i32 0)
  unreachable
}

define i32 @personality() {
  ret i32 0
}

define i32 @main() sspreq personality ptr @personality {
  %buffer = alloca [16 x i8]
  %count = load volatile i64, ptr @too_many
  call ptr @memset(ptr %buffer, i32 1, i64 %count)
  LEAVE
never:
  unreachable
}
