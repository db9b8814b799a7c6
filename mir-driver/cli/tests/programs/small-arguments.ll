; Arguments on the stack that are smaller than their registers, or empty.
; On AArch64 a store past an array's last element would reach the caller's return address.

@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define ptr @empty(ptr byval({}) %nothing, i32 %number) noinline {
  %is_there = icmp ne ptr %nothing, null
  %flag = zext i1 %is_there to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %flag, i32 %number)
  ret ptr %nothing
}

define void @pairs([8 x double] %in_registers, [8 x <2 x i16>] %array) noinline {
  %first = extractvalue [8 x <2 x i16>] %array, 0
  %last = extractvalue [8 x <2 x i16>] %array, 7
  %a = extractelement <2 x i16> %first, i32 1
  %b = extractelement <2 x i16> %last, i32 1
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %x, i32 %y)
  ret void
}

define void @passes_pairs() noinline {
  %one = insertvalue [8 x <2 x i16>] zeroinitializer, <2 x i16> <i16 10, i16 11>, 0
  %both = insertvalue [8 x <2 x i16>] %one, <2 x i16> <i16 20, i16 21>, 7
  call void @pairs([8 x double] zeroinitializer, [8 x <2 x i16>] %both)
  ret void
}

define void @triples([8 x double] %in_registers, [8 x <3 x float>] %array) noinline {
  %first = extractvalue [8 x <3 x float>] %array, 0
  %last = extractvalue [8 x <3 x float>] %array, 7
  %a = extractelement <3 x float> %first, i32 2
  %b = extractelement <3 x float> %last, i32 2
  %x = fptosi float %a to i32
  %y = fptosi float %b to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %x, i32 %y)
  ret void
}

define void @passes_triples() noinline {
  %one = insertvalue [8 x <3 x float>] zeroinitializer, <3 x float> <float 10.0, float 11.0, float 12.0>, 0
  %both = insertvalue [8 x <3 x float>] %one, <3 x float> <float 20.0, float 21.0, float 22.0>, 7
  call void @triples([8 x double] zeroinitializer, [8 x <3 x float>] %both)
  ret void
}

define void @halves([8 x double] %in_registers, [8 x <3 x half>] %array) noinline {
  %first = extractvalue [8 x <3 x half>] %array, 0
  %last = extractvalue [8 x <3 x half>] %array, 7
  %a = extractelement <3 x half> %first, i32 2
  %b = extractelement <3 x half> %last, i32 2
  %a_bits = bitcast half %a to i16
  %b_bits = bitcast half %b to i16
  %x = zext i16 %a_bits to i32
  %y = zext i16 %b_bits to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %x, i32 %y)
  ret void
}

define void @passes_halves() noinline {
  %one = insertvalue [8 x <3 x half>] zeroinitializer, <3 x half> <half 10.0, half 11.0, half 12.0>, 0
  %both = insertvalue [8 x <3 x half>] %one, <3 x half> <half 20.0, half 21.0, half 22.0>, 7
  call void @halves([8 x double] zeroinitializer, [8 x <3 x half>] %both)
  ret void
}

; It is called by a signature that shows whether the empty copy takes a word.
define void @after_empty([8 x i64] %in_registers, ptr byval({}) %nothing, i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 0, i32 %number)
  ret void
}

define i32 @main() {
  call ptr @empty(ptr byval({}) @format, i32 7)
  call void @passes_pairs()
  call void @passes_triples()
  call void @passes_halves()
  call void @after_empty([8 x i64] zeroinitializer, i32 1, i32 2)
  ret i32 0
}
