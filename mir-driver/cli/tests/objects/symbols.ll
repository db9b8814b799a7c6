; Every kind of symbol and section. `main` prints what each holds.

$shared = comdat any
$"odd group" = comdat any
$kept = comdat nodeduplicate

@format = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
@Text = private unnamed_addr constant [9 x i8] c"a\22b\\c\0A\C3\FF\00", align 1
@"two words, \22quoted\22; #$" = global i32 1
@"line\0Abreak" = internal global i32 2
@.LBB0_1 = internal global i32 3
@common = common global i32 0, align 64
@missing = extern_weak global i32
@replaceable = weak hidden global i32 5
@thread_data = thread_local global i32 6
@thread_zero = internal thread_local global i32 0
@pair = constant [2 x i32] [i32 70, i32 7]
@second = alias i32, getelementptr (i32, ptr @pair, i64 1)
@second_again = internal alias i32, ptr @second
@pointers = constant { i8, ptr, i8 } { i8 1, ptr getelementptr (i32, ptr @pair, i64 1), i8 2 }
@near = internal constant i32 8
@distance = internal constant [3 x i32] [i32 1, i32 trunc (i64 sub (i64 ptrtoint (ptr @near to i64), i64 ptrtoint (ptr @distance to i64)) to i32), i32 9]
@far = internal constant i32 trunc (i64 sub (i64 ptrtoint (ptr @replaceable to i64), i64 ptrtoint (ptr @far to i64)) to i32)
@listed_first = internal constant i32 10, section "list"
@listed_second = internal global i32 11, section "list"
@oddly_placed = global i32 12, section "a \22section\22"
@__start_list = external global i32
@shared = linkonce_odr global i32 13, comdat
@kept = global i32 14, comdat
@order = internal global i32 0
@sparse = global <{ [100000 x i8], i32 }> <{ [100000 x i8] zeroinitializer, i32 15 }>
@zeros = global [1073741824 x i8] zeroinitializer
@chosen = ifunc i32 (), ptr @resolve
@llvm.used = appending global [2 x ptr] [ptr @listed_first, ptr @listed_second], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @late, ptr @shared }, { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]

declare i32 @printf(ptr, ...)

define linkonce_odr i32 @"sixteen ()"() comdat($"odd group") {
  ret i32 16
}

define internal ptr @resolve() {
  ret ptr @"sixteen ()"
}

define internal void @early() {
  store i32 1, ptr @order
  ret void
}

define internal void @late() {
  %old = load i32, ptr @order
  %new = mul i32 %old, 17
  store i32 %new, ptr @order
  ret void
}

define internal void @print(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

define internal void @show(ptr %address) {
  %value = load i32, ptr %address, align 1
  call void @print(i32 %value)
  ret void
}

define internal void @show_at(ptr %base, ptr %field) {
  %distance = load i32, ptr %field
  %address = getelementptr i8, ptr %base, i32 %distance
  call void @show(ptr %address)
  ret void
}

define i32 @main() {
  call void @show(ptr @"two words, \22quoted\22; #$")
  call void @show(ptr @"line\0Abreak")
  call void @show(ptr @.LBB0_1)
  call void @show(ptr @common)
  %null = ptrtoint ptr @missing to i32
  call void @print(i32 %null)
  call void @show_at(ptr @far, ptr @far)
  %data = call ptr @llvm.threadlocal.address.p0(ptr @thread_data)
  call void @show(ptr %data)
  %zero = call ptr @llvm.threadlocal.address.p0(ptr @thread_zero)
  call void @show(ptr %zero)
  call void @show(ptr @second_again)
  %pointer = load ptr, ptr getelementptr (i8, ptr @pointers, i64 8)
  call void @show(ptr %pointer)
  call void @show_at(ptr @distance, ptr getelementptr (i32, ptr @distance, i64 1))
  call void @show(ptr getelementptr (i32, ptr @distance, i64 2))
  call void @show(ptr @__start_list)
  call void @show(ptr getelementptr (i32, ptr @__start_list, i64 1))
  call void @show(ptr @oddly_placed)
  call void @show(ptr @shared)
  call void @show(ptr @kept)
  call void @show(ptr getelementptr (i8, ptr @sparse, i64 100000))
  %chosen = call i32 @chosen()
  call void @print(i32 %chosen)
  call void @show(ptr @order)
  call void @show(ptr getelementptr (i8, ptr @Text, i64 1))
  call void @show(ptr getelementptr (i8, ptr @Text, i64 5))
  ret i32 0
}

declare ptr @llvm.threadlocal.address.p0(ptr)
