target triple = "x86_64-linux-gnu"

$group = comdat any

@table = global ptr @in_table
@dead_table = internal global ptr @only_in_dead_table
@in_group = linkonce_odr global i32 1, comdat($group)
@llvm.compiler.used = appending global [1 x ptr] [ptr @marked_used], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @constructor, ptr null }]

define internal void @in_table() {
  ret void
}

define internal void @only_in_dead_table() {
  ret void
}

define internal void @marked_used() {
  ret void
}

define internal void @constructor() {
  ret void
}

define linkonce_odr void @group() noinline comdat {
  ret void
}

define linkonce_odr i32 @inlined() {
  ret i32 1
}

define internal i32 @forced() alwaysinline {
  ret i32 2
}

define available_externally i32 @elsewhere() {
  ret i32 3
}

define i32 @exported() {
  call void @group()
  %a = call i32 @inlined()
  %b = call i32 @forced()
  %c = call i32 @elsewhere()
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
