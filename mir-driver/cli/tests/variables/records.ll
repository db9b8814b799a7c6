; Each kind of record once. The test also respells them as the intrinsics of older LLVM.
target triple = "x86_64-unknown-linux-gnu"

declare void @use(ptr)

define i32 @records(i32 %n, i32 %m) !dbg !3 {
entry:
  %cell = alloca i32, align 4, !DIAssignID !20
    #dbg_assign(i1 poison, !10, !DIExpression(), !20, ptr %cell, !DIExpression(), !5)
  %pair = alloca [2 x i32], align 4
    #dbg_declare(ptr %pair, !11, !DIExpression(DW_OP_plus_uconst, 4), !5)
    #dbg_value(!DIArgList(i32 %n, i32 %m), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_shr, DW_OP_stack_value), !5)
    #dbg_value(!DIArgList(i32 %n, i32 %m), !13, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_lt, DW_OP_stack_value), !5)
    #dbg_value(i16 7, !14, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !5)
  store i32 %n, ptr %cell, align 4, !dbg !5, !DIAssignID !21
    #dbg_assign(i32 %n, !10, !DIExpression(), !21, ptr %cell, !DIExpression(), !5)
  call void @use(ptr %cell), !dbg !5
  br label %first, !dbg !5

second:
    #dbg_value(i32 %later, !15, !DIExpression(), !5)
  call void @use(ptr %pair), !dbg !6
  ret i32 %later, !dbg !6

first:
  %later = load i32, ptr %cell, align 4, !dbg !5
  br label %second, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "records.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "records", scope: !1, file: !1, line: 1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocation(line: 3, scope: !3)
!7 = !DISubroutineType(types: !{!4})
!10 = !DILocalVariable(name: "assigned", scope: !3, file: !1, line: 2, type: !4)
!11 = !DILocalVariable(name: "declared", scope: !3, file: !1, line: 2, type: !4)
!12 = !DILocalVariable(name: "shifted", scope: !3, file: !1, line: 2, type: !4)
!13 = !DILocalVariable(name: "compared", scope: !3, file: !1, line: 2, type: !4)
!14 = !DILocalVariable(name: "half", scope: !3, file: !1, line: 2, type: !4)
!15 = !DILocalVariable(name: "early", scope: !3, file: !1, line: 2, type: !4)
!20 = distinct !DIAssignID()
!21 = distinct !DIAssignID()
