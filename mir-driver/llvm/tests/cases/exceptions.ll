; Two invokes that share a landing pad.
@type = external constant ptr

declare i32 @may_throw(i32)
declare i32 @personality(...)

define i32 @guarded(i32 %x) personality ptr @personality {
entry:
  %a = invoke i32 @may_throw(i32 %x) to label %second unwind label %pad
second:
  %b = invoke i32 @may_throw(i32 %a) to label %done unwind label %pad
pad:
  %progress = phi i32 [ 0, %entry ], [ %a, %second ]
  %landed = landingpad { ptr, i32 } cleanup catch ptr @type catch ptr null
  %selector = extractvalue { ptr, i32 } %landed, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  %is_caught = icmp eq i32 %selector, %wanted
  br i1 %is_caught, label %done, label %rethrow
rethrow:
  resume { ptr, i32 } %landed
done:
  %result = phi i32 [ %b, %second ], [ %progress, %pad ]
  ret i32 %result
}
