; Runs each function of @table on each round's input, and prints a hash of the memory that it leaves.
; The generator fills in the words in capitals.
@format = constant [11 x i8] c"%d %016lx\0A\00"
@memory = global [MEMORY_BYTES x i8] zeroinitializer
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %each
each:
  %function = phi i32 [0, %entry], [%next_function, %print]
  %slot = getelementptr ptr, ptr @table, i32 %function
  br label %round
round:
  %count = phi i64 [0, %each], [%next_count, %hashed]
  %carried = phi i64 [0, %each], [%mixed, %hashed]
  %run = load ptr, ptr %slot
  %input = getelementptr [INPUT_BYTES x i8], ptr @data, i64 %count
  %out = getelementptr i8, ptr @memory, i64 INPUT_BYTES
  call void @llvm.memset(ptr @memory, i8 0, i64 MEMORY_BYTES, i1 0)
  call void @llvm.memcpy(ptr @memory, ptr %input, i64 INPUT_BYTES, i1 0)
  call void %run(ptr @memory, ptr %out)
  br label %hash
hash:
  %offset = phi i64 [0, %round], [%next_offset, %hash]
  %sum = phi i64 [%carried, %round], [%mixed, %hash]
  %next_offset = add i64 %offset, 8
  %place = getelementptr i8, ptr @memory, i64 %offset
  %word = load i64, ptr %place, align 1
  %joined = xor i64 %sum, %word
  %product = mul i64 %joined, -7046029254386353131
  %high = lshr i64 %product, 29
  %mixed = xor i64 %product, %high
  %more_words = icmp ne i64 %next_offset, MEMORY_BYTES
  br i1 %more_words, label %hash, label %hashed
hashed:
  %next_count = add i64 %count, 1
  %more_rounds = icmp ne i64 %next_count, ROUNDS
  br i1 %more_rounds, label %round, label %print
print:
  call i32 (ptr, ...) @printf(ptr @format, i32 %function, i64 %mixed)
  %next_function = add i32 %function, 1
  %more_functions = icmp ne i32 %next_function, FUNCTIONS
  br i1 %more_functions, label %each, label %done
done:
  ret i32 0
}
