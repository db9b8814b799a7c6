; Definitions that other modules see, and that the source promises none will replace.
@counter = dso_local global i32 40
@other_name = dso_local alias i32, ptr @counter
@distance = dso_local constant i32 trunc (i64 sub (i64 ptrtoint (ptr @next to i64), i64 ptrtoint (ptr @distance to i64)) to i32)

define dso_local i32 @next() noinline {
  %old = load i32, ptr @counter
  %new = add i32 %old, 1
  store i32 %new, ptr @other_name
  ret i32 %new
}

define dso_local i32 @"zählen"() noinline {
  %value = tail call i32 @next()
  ret i32 %value
}

define dso_local ptr @address() {
  ret ptr @next
}

define dso_local i32 @twice() {
  %first = call i32 @"zählen"()
  %offset = load volatile i32, ptr @distance
  %callee = getelementptr i8, ptr @distance, i32 %offset
  %second = call i32 %callee()
  %sum = add i32 %first, %second
  ret i32 %sum
}
