; An empty variable in a set, sections that follow others, a library to add, and a name that needs quotes.
@marker = global [0 x i64] zeroinitializer, section "set", align 8
@first = global i64 11, section "set"
@second = global i64 22, section "set"
@__start_set = external hidden global i64
@__stop_set = external hidden global i64

$group = comdat any
@kept = global i64 1, section ".data.kept"
@dropped = private global i64 2, section ".data.dropped"
@about_kept = internal global [10 x i8] c"about kept", section "about", !associated !0
@about_dropped = internal global [13 x i8] c"about dropped", section "about", !associated !1
@about_function = internal global [10 x i8] c"about main", comdat($group), !associated !2
@about_nothing = internal global i8 1, !associated !3

@format = private constant [13 x i8] c"%ld %ld %ld\0A\00"

declare i32 @printf(ptr, ...)

define dso_local i64 @"größe"() noinline {
  %value = load volatile i64, ptr @kept
  ret i64 %value
}

define internal i64 @"a, b"() noinline {
  %value = load volatile i64, ptr @first
  ret i64 %value
}

define i32 @main() {
  %bytes = sub i64 ptrtoint (ptr @__stop_set to i64), ptrtoint (ptr @__start_set to i64)
  %one = call i64 @"größe"()
  %eleven = call i64 @"a, b"()
  call i32 (ptr, ...) @printf(ptr @format, i64 %bytes, i64 %one, i64 %eleven)
  ret i32 0
}

!llvm.dependent-libraries = !{!4, !5}
!0 = !{ptr @kept}
!1 = !{ptr @dropped}
!2 = !{ptr @main}
!3 = !{null}
!4 = !{!"m"}
!5 = !{!"dl"}
