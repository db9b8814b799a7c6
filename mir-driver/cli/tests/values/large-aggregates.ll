; The test puts 1,025 letters in place of the word in capitals.
%record = type { i32, [2000 x i16], { i8, i64 } }

; Each value is what memory held when it was loaded.
define void @swap(ptr %a, ptr %b) {
  %first = load volatile [1025 x i8], ptr %a
  %second = load [1025 x i8], ptr %b
  store [1025 x i8] %first, ptr %b
  store volatile [1025 x i8] %second, ptr %a
  ret void
}

define i64 @members(ptr %from, ptr %to) {
  br label %load
use:
  %array = extractvalue %record %record, 1
  store [2000 x i16] %array, ptr %to
  %pair = extractvalue %record %record, 2
  %last = extractvalue { i8, i64 } %pair, 1
  ret i64 %last
load:
  %record = load %record, ptr %from
  store %record zeroinitializer, ptr %from
  br label %use
}

define void @constants(ptr %record, ptr %text) {
  store volatile %record { i32 7, [2000 x i16] zeroinitializer, { i8, i64 } { i8 1, i64 2 } }, ptr %record
  store [1025 x i8] c"LETTERS", ptr %text
  ret void
}
