; ModuleID = 'sample.cpp'
source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Square = type { %struct.Shape.base, [7 x i8] }
%struct.Shape.base = type <{ ptr, i8 }>

$_ZNK6Square5sidesEv = comdat any

$_ZTV6Square = comdat any

$_ZTI6Square = comdat any

$_ZTS6Square = comdat any

$_ZTI5Shape = comdat any

$_ZTS5Shape = comdat any

@table = extern_weak global [8 x i32], align 16
@middle = dso_local local_unnamed_addr global ptr getelementptr (i8, ptr @table, i64 12), align 8, !dbg !0
@other = external global i32, align 4
@_ZTIi = external constant ptr
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTI6Square, ptr @_ZNK6Square5sidesEv] }, comdat, align 8, !dbg !13
@_ZTI6Square = linkonce_odr dso_local constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS6Square, ptr @_ZTI5Shape }, comdat, align 8
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global [0 x ptr]
@_ZTS6Square = linkonce_odr dso_local constant [8 x i8] c"6Square\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS5Shape }, comdat, align 8
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z5countPKsj4Side(ptr noundef readonly captures(none) %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !53 {
  %4 = alloca %struct.Square, align 8
    #dbg_value(ptr %0, !61, !DIExpression(), !68)
    #dbg_value(i32 %1, !62, !DIExpression(), !68)
    #dbg_value(i32 %2, !63, !DIExpression(), !68)
  %5 = icmp ne ptr @table, null, !dbg !69
  %6 = zext i1 %5 to i64, !dbg !70
  %7 = lshr i64 ptrtoint (ptr @other to i64), 3, !dbg !71
  %8 = add nuw nsw i64 %7, %6, !dbg !72
  %9 = mul i32 ptrtoint (ptr @other to i32), 3, !dbg !73
  %10 = trunc i64 %8 to i32, !dbg !74
  %11 = add i32 %9, %10, !dbg !74
    #dbg_value(i32 %11, !64, !DIExpression(), !68)
    #dbg_value(i32 0, !65, !DIExpression(), !75)
  %12 = icmp eq i32 %1, 0, !dbg !76
  br i1 %12, label %16, label %13, !dbg !78

13:                                               ; preds = %3
  %14 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds nuw (i8, ptr @table, i64 8)) #8, !dbg !68
  %15 = zext i32 %1 to i64, !dbg !79
  br label %18, !dbg !78

16:                                               ; preds = %18, %3
  %17 = phi i32 [ %11, %3 ], [ %25, %18 ], !dbg !68
  call void @llvm.lifetime.start.p0(ptr nonnull %4) #9, !dbg !80
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !80
    #dbg_value(ptr %4, !82, !DIExpression(), !90)
  store ptr getelementptr inbounds nuw inrange(-16, 8) (i8, ptr @_ZTV6Square, i64 16), ptr %4, align 8, !dbg !92, !tbaa !93
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %28 unwind label %29, !dbg !95

18:                                               ; preds = %13, %18
  %19 = phi i64 [ 0, %13 ], [ %26, %18 ]
  %20 = phi i32 [ %11, %13 ], [ %25, %18 ]
    #dbg_value(i32 %20, !64, !DIExpression(), !68)
    #dbg_value(i64 %19, !65, !DIExpression(), !75)
  %21 = getelementptr inbounds nuw i16, ptr %0, i64 %19, !dbg !96
  %22 = load i16, ptr %21, align 2, !dbg !96, !tbaa !97
  %23 = sext i16 %22 to i32, !dbg !96
  %24 = mul nsw i32 %14, %23, !dbg !99
  %25 = add nsw i32 %24, %20, !dbg !100
    #dbg_value(i32 %25, !64, !DIExpression(), !68)
  %26 = add nuw nsw i64 %19, 1, !dbg !101
    #dbg_value(i64 %26, !65, !DIExpression(), !75)
  %27 = icmp eq i64 %26, %15, !dbg !79
  br i1 %27, label %16, label %18, !dbg !102, !llvm.loop !103

28:                                               ; preds = %16
  call void @llvm.lifetime.end.p0(ptr nonnull %4) #9, !dbg !95
  br label %41, !dbg !108

29:                                               ; preds = %16
  %30 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !109
  %31 = extractvalue { ptr, i32 } %30, 1, !dbg !109
  call void @llvm.lifetime.end.p0(ptr nonnull %4) #9, !dbg !95
  %32 = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTIi) #9, !dbg !108
  %33 = icmp eq i32 %31, %32, !dbg !108
  br i1 %33, label %34, label %47, !dbg !108

34:                                               ; preds = %29
  %35 = extractvalue { ptr, i32 } %30, 0, !dbg !109
  %36 = call ptr @__cxa_begin_catch(ptr %35) #9, !dbg !108
    #dbg_value(i32 poison, !67, !DIExpression(), !68)
  %37 = or i32 %1, 1, !dbg !110
  %38 = zext i32 %37 to i64, !dbg !112
  %39 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %38) #10
          to label %40 unwind label %45, !dbg !113

40:                                               ; preds = %34
  call void @__cxa_end_catch() #9, !dbg !114
  br label %41, !dbg !114

41:                                               ; preds = %40, %28
  %42 = icmp eq i32 %2, -1, !dbg !115
  %43 = sub nsw i32 0, %17, !dbg !116
  %44 = select i1 %42, i32 %17, i32 %43, !dbg !116
  ret i32 %44, !dbg !117

45:                                               ; preds = %34
  %46 = landingpad { ptr, i32 }
          cleanup, !dbg !118
  call void @__cxa_end_catch() #9, !dbg !114
  br label %47, !dbg !114

47:                                               ; preds = %45, %29
  %48 = phi { ptr, i32 } [ %46, %45 ], [ %30, %29 ], !dbg !119
  resume { ptr, i32 } %48, !dbg !119
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !120 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

declare !dbg !125 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #5

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

; Function Attrs: allocsize(0)
declare !dbg !129 noalias noundef ptr @_Z7reservem(i64 noundef) local_unnamed_addr #6

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK6Square5sidesEv(ptr noundef nonnull align 8 dereferenceable(9) %0) unnamed_addr #7 comdat align 2 !dbg !133 {
    #dbg_value(ptr %0, !135, !DIExpression(), !137)
  ret i32 4, !dbg !138
}

attributes #0 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nofree nounwind willreturn memory(read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #5 = { nofree nosync nounwind memory(none) }
attributes #6 = { allocsize(0) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nounwind willreturn memory(read) }
attributes #9 = { nounwind }
attributes #10 = { allocsize(0) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!42, !43, !44, !45, !46, !47, !48}
!llvm.errno.tbaa = !{!49}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "middle", scope: !2, file: !3, line: 15, type: !41, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, retainedTypes: !10, globals: !12, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "210a50671391f40838e3e352bae8cfb0")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Side", file: !3, line: 9, baseType: !6, size: 32, elements: !7, identifier: "_ZTS4Side")
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !{!8, !9}
!8 = !DIEnumerator(name: "LEFT", value: -1)
!9 = !DIEnumerator(name: "RIGHT", value: 0)
!10 = !{!11, !6}
!11 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!12 = !{!0, !13, !38}
!13 = !DIGlobalVariableExpression(var: !14, expr: !DIExpression())
!14 = distinct !DIGlobalVariable(name: "_vtable$", linkageName: "_ZTV6Square", scope: !2, file: !3, type: !15, isLocal: false, isDefinition: true, declaration: !16, align: 64)
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!16 = !DIDerivedType(tag: DW_TAG_variable, name: "_vtable$", scope: !17, file: !3, baseType: !15, flags: DIFlagPrivate | DIFlagArtificial | DIFlagStaticMember)
!17 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !18, vtableHolder: !20, identifier: "_ZTS6Square")
!18 = !{!19, !33}
!19 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !17, baseType: !20, extraData: i32 0)
!20 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !21, vtableHolder: !20, identifier: "_ZTS5Shape")
!21 = !{!22, !27, !28}
!22 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !23, size: 64, flags: DIFlagArtificial)
!23 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !24, size: 64)
!24 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !25, size: 64)
!25 = !DISubroutineType(types: !26)
!26 = !{!6}
!27 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !20, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!28 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !20, file: !3, line: 3, type: !29, scopeLine: 3, containingType: !20, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!29 = !DISubroutineType(types: !30)
!30 = !{!6, !31}
!31 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !32, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!32 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !20)
!33 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !17, file: !3, line: 7, type: !34, scopeLine: 7, containingType: !17, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!34 = !DISubroutineType(types: !35)
!35 = !{!6, !36}
!36 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !37, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!37 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !17)
!38 = !DIGlobalVariableExpression(var: !39, expr: !DIExpression())
!39 = distinct !DIGlobalVariable(name: "_vtable$", linkageName: "_ZTV5Shape", scope: !2, file: !3, type: !15, isLocal: false, isDefinition: true, declaration: !40, align: 64)
!40 = !DIDerivedType(tag: DW_TAG_variable, name: "_vtable$", scope: !20, file: !3, baseType: !15, flags: DIFlagPrivate | DIFlagArtificial | DIFlagStaticMember)
!41 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!42 = !{i32 7, !"Dwarf Version", i32 5}
!43 = !{i32 2, !"Debug Info Version", i32 3}
!44 = !{i32 1, !"wchar_size", i32 4}
!45 = !{i32 8, !"PIC Level", i32 2}
!46 = !{i32 7, !"PIE Level", i32 2}
!47 = !{i32 7, !"uwtable", i32 2}
!48 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!49 = !{!50, !50, i64 0}
!50 = !{!"int", !51, i64 0}
!51 = !{!"omnipotent char", !52, i64 0}
!52 = !{!"Simple C++ TBAA"}
!53 = distinct !DISubprogram(name: "count", linkageName: "_Z5countPKsj4Side", scope: !3, file: !3, line: 17, type: !54, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !60, keyInstructions: true)
!54 = !DISubroutineType(types: !55)
!55 = !{!6, !56, !59, !5}
!56 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !57, size: 64)
!57 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !58)
!58 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!59 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!60 = !{!61, !62, !63, !64, !65, !67}
!61 = !DILocalVariable(name: "items", arg: 1, scope: !53, file: !3, line: 17, type: !56)
!62 = !DILocalVariable(name: "length", arg: 2, scope: !53, file: !3, line: 17, type: !59)
!63 = !DILocalVariable(name: "side", arg: 3, scope: !53, file: !3, line: 17, type: !5)
!64 = !DILocalVariable(name: "sum", scope: !53, file: !3, line: 18, type: !6)
!65 = !DILocalVariable(name: "i", scope: !66, file: !3, line: 19, type: !59)
!66 = distinct !DILexicalBlock(scope: !53, file: !3, line: 19, column: 5)
!67 = !DILocalVariable(scope: !53, file: !3, line: 22, type: !6)
!68 = !DILocation(line: 0, scope: !53)
!69 = !DILocation(line: 18, column: 22, scope: !53)
!70 = !DILocation(line: 18, column: 15, scope: !53)
!71 = !DILocation(line: 18, column: 44, scope: !53)
!72 = !DILocation(line: 18, column: 28, scope: !53)
!73 = !DILocation(line: 18, column: 57, scope: !53)
!74 = !DILocation(line: 18, column: 15, scope: !53, atomGroup: 1, atomRank: 2)
!75 = !DILocation(line: 0, scope: !66)
!76 = !DILocation(line: 19, column: 28, scope: !77, atomGroup: 12, atomRank: 1)
!77 = distinct !DILexicalBlock(scope: !66, file: !3, line: 19, column: 5)
!78 = !DILocation(line: 19, column: 5, scope: !66, atomGroup: 13, atomRank: 1)
!79 = !DILocation(line: 19, column: 28, scope: !77, atomGroup: 3, atomRank: 1)
!80 = !DILocation(line: 21, column: 14, scope: !81)
!81 = distinct !DILexicalBlock(scope: !53, file: !3, line: 20, column: 9)
!82 = !DILocalVariable(name: "this", arg: 1, scope: !83, type: !89, flags: DIFlagArtificial | DIFlagObjectPointer)
!83 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !17, file: !3, line: 6, type: !84, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !87, retainedNodes: !88, keyInstructions: true)
!84 = !DISubroutineType(types: !85)
!85 = !{null, !86}
!86 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!87 = !DISubprogram(name: "Square", linkageName: "_ZN6SquareC4Ev", scope: !17, type: !84, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!88 = !{!82}
!89 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64)
!90 = !DILocation(line: 0, scope: !83, inlinedAt: !91)
!91 = distinct !DILocation(line: 21, column: 14, scope: !81)
!92 = !DILocation(line: 6, column: 8, scope: !83, inlinedAt: !91)
!93 = !{!94, !94, i64 0}
!94 = !{!"vtable pointer", !52, i64 0}
!95 = !DILocation(line: 21, column: 9, scope: !81)
!96 = !DILocation(line: 19, column: 50, scope: !77)
!97 = !{!98, !98, i64 0}
!98 = !{!"short", !51, i64 0}
!99 = !DILocation(line: 19, column: 59, scope: !77)
!100 = !DILocation(line: 19, column: 47, scope: !77, atomGroup: 5, atomRank: 2)
!101 = !DILocation(line: 19, column: 39, scope: !77, atomGroup: 6, atomRank: 2)
!102 = !DILocation(line: 19, column: 5, scope: !66, atomGroup: 4, atomRank: 1)
!103 = distinct !{!103, !104, !105, !106, !107}
!104 = !DILocation(line: 19, column: 5, scope: !66)
!105 = !DILocation(line: 19, column: 75, scope: !66)
!106 = !{!"llvm.loop.mustprogress"}
!107 = !{!"llvm.loop.unroll.disable"}
!108 = !DILocation(line: 22, column: 5, scope: !81)
!109 = !DILocation(line: 26, column: 1, scope: !81)
!110 = !DILocation(line: 23, column: 24, scope: !111)
!111 = distinct !DILexicalBlock(scope: !53, file: !3, line: 22, column: 19)
!112 = !DILocation(line: 23, column: 17, scope: !111)
!113 = !DILocation(line: 23, column: 9, scope: !111)
!114 = !DILocation(line: 24, column: 5, scope: !111)
!115 = !DILocation(line: 25, column: 17, scope: !53, atomGroup: 10, atomRank: 2)
!116 = !DILocation(line: 25, column: 12, scope: !53, atomGroup: 10, atomRank: 1)
!117 = !DILocation(line: 25, column: 5, scope: !53, atomGroup: 11, atomRank: 1)
!118 = !DILocation(line: 26, column: 1, scope: !111)
!119 = !DILocation(line: 26, column: 1, scope: !53)
!120 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !121, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!121 = !DISubroutineType(types: !122)
!122 = !{!6, !123}
!123 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !124, size: 64)
!124 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!125 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !126, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!126 = !DISubroutineType(types: !127)
!127 = !{null, !128}
!128 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !32, size: 64)
!129 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !130, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!130 = !DISubroutineType(types: !131)
!131 = !{!15, !132}
!132 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!133 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !17, file: !3, line: 7, type: !34, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !33, retainedNodes: !134, keyInstructions: true)
!134 = !{!135}
!135 = !DILocalVariable(name: "this", arg: 1, scope: !133, type: !136, flags: DIFlagArtificial | DIFlagObjectPointer)
!136 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !37, size: 64)
!137 = !DILocation(line: 0, scope: !133)
!138 = !DILocation(line: 7, column: 34, scope: !133, atomGroup: 1, atomRank: 1)
