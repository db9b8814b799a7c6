; Sieves the primes below a million, and prints how many there are and their sum.

@is_composite = internal global [1000000 x i8] zeroinitializer
@primes = internal global [80000 x i32] zeroinitializer
@format = private constant [37 x i8] c"%ld primes below %ld; their sum %ld\0A\00"

declare i32 @printf(ptr, ...)

define internal i64 @sieve(i64 %limit) {
entry:
  br label %candidate
candidate:
  %n = phi i64 [ 2, %entry ], [ %n.next, %step ]
  %count = phi i64 [ 0, %entry ], [ %count.next, %step ]
  %mark.at = getelementptr i8, ptr @is_composite, i64 %n
  %mark = load i8, ptr %mark.at
  %is.prime = icmp eq i8 %mark, 0
  br i1 %is.prime, label %prime, label %step
prime:
  %narrow = trunc i64 %n to i32
  %prime.at = getelementptr i32, ptr @primes, i64 %count
  store i32 %narrow, ptr %prime.at
  %more = add i64 %count, 1
  %square = mul i64 %n, %n
  %has.multiples = icmp ult i64 %square, %limit
  br i1 %has.multiples, label %strike, label %step
strike:
  %multiple = phi i64 [ %square, %prime ], [ %multiple.next, %strike ]
  %multiple.at = getelementptr i8, ptr @is_composite, i64 %multiple
  store i8 1, ptr %multiple.at
  %multiple.next = add i64 %multiple, %n
  %inside = icmp ult i64 %multiple.next, %limit
  br i1 %inside, label %strike, label %step
step:
  %count.next = phi i64 [ %count, %candidate ], [ %more, %prime ], [ %more, %strike ]
  %n.next = add i64 %n, 1
  %ends = icmp eq i64 %n.next, %limit
  br i1 %ends, label %done, label %candidate
done:
  ret i64 %count.next
}

define internal i64 @sum(ptr %values, i64 %count) {
entry:
  %is.empty = icmp slt i64 %count, 1
  %is.null = icmp eq ptr %values, null
  %nothing = or i1 %is.empty, %is.null
  br i1 %nothing, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %partial = phi i64 [ 0, %entry ], [ %total, %loop ]
  %value.at = getelementptr i32, ptr %values, i64 %i
  %value = load i32, ptr %value.at
  %wide = zext i32 %value to i64
  %total = add i64 %partial, %wide
  %i.next = add i64 %i, 1
  %ends = icmp eq i64 %i.next, %count
  br i1 %ends, label %done, label %loop
done:
  %result = phi i64 [ 0, %entry ], [ %total, %loop ]
  ret i64 %result
}

define i32 @main() {
  %count = call i64 @sieve(i64 1000000)
  %sum = call i64 @sum(ptr @primes, i64 %count)
  call i32 (ptr, ...) @printf(ptr @format, i64 %count, i64 1000000, i64 %sum)
  ret i32 0
}
