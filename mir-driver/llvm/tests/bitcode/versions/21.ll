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
define dso_local noundef i32 @_Z5countPKsj4Side(ptr noundef readonly captures(none) %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !49 {
  %4 = alloca %struct.Square, align 8
    #dbg_value(ptr %0, !57, !DIExpression(), !64)
    #dbg_value(i32 %1, !58, !DIExpression(), !64)
    #dbg_value(i32 %2, !59, !DIExpression(), !64)
  %5 = icmp ne ptr @table, null, !dbg !65
  %6 = zext i1 %5 to i64, !dbg !66
  %7 = lshr i64 ptrtoint (ptr @other to i64), 3, !dbg !67
  %8 = add nuw nsw i64 %7, %6, !dbg !68
  %9 = mul i32 ptrtoint (ptr @other to i32), 3, !dbg !69
  %10 = trunc i64 %8 to i32, !dbg !66
  %11 = add i32 %9, %10, !dbg !66
    #dbg_value(i32 %11, !60, !DIExpression(), !64)
    #dbg_value(i32 0, !61, !DIExpression(), !70)
  %12 = icmp eq i32 %1, 0, !dbg !71
  br i1 %12, label %16, label %13, !dbg !73

13:                                               ; preds = %3
  %14 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds nuw (i8, ptr @table, i64 8)) #8, !dbg !64
  %15 = zext i32 %1 to i64, !dbg !71
  br label %18, !dbg !73

16:                                               ; preds = %18, %3
  %17 = phi i32 [ %11, %3 ], [ %25, %18 ], !dbg !64
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #9, !dbg !74
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !74
    #dbg_value(ptr %4, !76, !DIExpression(), !84)
  store ptr getelementptr inbounds nuw inrange(-16, 8) (i8, ptr @_ZTV6Square, i64 16), ptr %4, align 8, !dbg !86, !tbaa !87
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %28 unwind label %29, !dbg !90

18:                                               ; preds = %13, %18
  %19 = phi i64 [ 0, %13 ], [ %26, %18 ]
  %20 = phi i32 [ %11, %13 ], [ %25, %18 ]
    #dbg_value(i32 %20, !60, !DIExpression(), !64)
    #dbg_value(i64 %19, !61, !DIExpression(), !70)
  %21 = getelementptr inbounds nuw i16, ptr %0, i64 %19, !dbg !91
  %22 = load i16, ptr %21, align 2, !dbg !91, !tbaa !92
  %23 = sext i16 %22 to i32, !dbg !91
  %24 = mul nsw i32 %14, %23, !dbg !95
  %25 = add nsw i32 %24, %20, !dbg !96
    #dbg_value(i32 %25, !60, !DIExpression(), !64)
  %26 = add nuw nsw i64 %19, 1, !dbg !97
    #dbg_value(i64 %26, !61, !DIExpression(), !70)
  %27 = icmp eq i64 %26, %15, !dbg !71
  br i1 %27, label %16, label %18, !dbg !73, !llvm.loop !98

28:                                               ; preds = %16
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #9, !dbg !90
  br label %41, !dbg !102

29:                                               ; preds = %16
  %30 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !103
  %31 = extractvalue { ptr, i32 } %30, 1, !dbg !103
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #9, !dbg !90
  %32 = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTIi) #9, !dbg !102
  %33 = icmp eq i32 %31, %32, !dbg !102
  br i1 %33, label %34, label %47, !dbg !102

34:                                               ; preds = %29
  %35 = extractvalue { ptr, i32 } %30, 0, !dbg !103
  %36 = call ptr @__cxa_begin_catch(ptr %35) #9, !dbg !102
    #dbg_value(i32 poison, !63, !DIExpression(), !64)
  %37 = or i32 %1, 1, !dbg !104
  %38 = zext i32 %37 to i64, !dbg !106
  %39 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %38) #10
          to label %40 unwind label %45, !dbg !107

40:                                               ; preds = %34
  call void @__cxa_end_catch() #9, !dbg !108
  br label %41, !dbg !108

41:                                               ; preds = %40, %28
  %42 = icmp eq i32 %2, -1, !dbg !109
  %43 = sub nsw i32 0, %17, !dbg !110
  %44 = select i1 %42, i32 %17, i32 %43, !dbg !110
  ret i32 %44, !dbg !111

45:                                               ; preds = %34
  %46 = landingpad { ptr, i32 }
          cleanup, !dbg !112
  call void @__cxa_end_catch() #9, !dbg !108
  br label %47, !dbg !108

47:                                               ; preds = %45, %29
  %48 = phi { ptr, i32 } [ %46, %45 ], [ %30, %29 ], !dbg !113
  resume { ptr, i32 } %48, !dbg !113
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr captures(none)) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !114 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr captures(none)) #1

declare !dbg !119 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #5

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

; Function Attrs: allocsize(0)
declare !dbg !123 noalias noundef ptr @_Z7reservem(i64 noundef) local_unnamed_addr #6

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK6Square5sidesEv(ptr noundef nonnull align 8 dereferenceable(9) %0) unnamed_addr #7 comdat align 2 !dbg !127 {
    #dbg_value(ptr %0, !129, !DIExpression(), !131)
  ret i32 4, !dbg !132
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
!49 = distinct !DISubprogram(name: "count", linkageName: "_Z5countPKsj4Side", scope: !3, file: !3, line: 17, type: !50, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !56)
!50 = !DISubroutineType(types: !51)
!51 = !{!6, !52, !55, !5}
!52 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !53, size: 64)
!53 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !54)
!54 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!55 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!56 = !{!57, !58, !59, !60, !61, !63}
!57 = !DILocalVariable(name: "items", arg: 1, scope: !49, file: !3, line: 17, type: !52)
!58 = !DILocalVariable(name: "length", arg: 2, scope: !49, file: !3, line: 17, type: !55)
!59 = !DILocalVariable(name: "side", arg: 3, scope: !49, file: !3, line: 17, type: !5)
!60 = !DILocalVariable(name: "sum", scope: !49, file: !3, line: 18, type: !6)
!61 = !DILocalVariable(name: "i", scope: !62, file: !3, line: 19, type: !55)
!62 = distinct !DILexicalBlock(scope: !49, file: !3, line: 19, column: 5)
!63 = !DILocalVariable(scope: !49, file: !3, line: 22, type: !6)
!64 = !DILocation(line: 0, scope: !49)
!65 = !DILocation(line: 18, column: 22, scope: !49)
!66 = !DILocation(line: 18, column: 15, scope: !49)
!67 = !DILocation(line: 18, column: 44, scope: !49)
!68 = !DILocation(line: 18, column: 28, scope: !49)
!69 = !DILocation(line: 18, column: 57, scope: !49)
!70 = !DILocation(line: 0, scope: !62)
!71 = !DILocation(line: 19, column: 28, scope: !72)
!72 = distinct !DILexicalBlock(scope: !62, file: !3, line: 19, column: 5)
!73 = !DILocation(line: 19, column: 5, scope: !62)
!74 = !DILocation(line: 21, column: 14, scope: !75)
!75 = distinct !DILexicalBlock(scope: !49, file: !3, line: 20, column: 9)
!76 = !DILocalVariable(name: "this", arg: 1, scope: !77, type: !83, flags: DIFlagArtificial | DIFlagObjectPointer)
!77 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !17, file: !3, line: 6, type: !78, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !81, retainedNodes: !82)
!78 = !DISubroutineType(types: !79)
!79 = !{null, !80}
!80 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!81 = !DISubprogram(name: "Square", scope: !17, type: !78, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!82 = !{!76}
!83 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64)
!84 = !DILocation(line: 0, scope: !77, inlinedAt: !85)
!85 = distinct !DILocation(line: 21, column: 14, scope: !75)
!86 = !DILocation(line: 6, column: 8, scope: !77, inlinedAt: !85)
!87 = !{!88, !88, i64 0}
!88 = !{!"vtable pointer", !89, i64 0}
!89 = !{!"Simple C++ TBAA"}
!90 = !DILocation(line: 21, column: 9, scope: !75)
!91 = !DILocation(line: 19, column: 50, scope: !72)
!92 = !{!93, !93, i64 0}
!93 = !{!"short", !94, i64 0}
!94 = !{!"omnipotent char", !89, i64 0}
!95 = !DILocation(line: 19, column: 59, scope: !72)
!96 = !DILocation(line: 19, column: 47, scope: !72)
!97 = !DILocation(line: 19, column: 39, scope: !72)
!98 = distinct !{!98, !73, !99, !100, !101}
!99 = !DILocation(line: 19, column: 75, scope: !62)
!100 = !{!"llvm.loop.mustprogress"}
!101 = !{!"llvm.loop.unroll.disable"}
!102 = !DILocation(line: 22, column: 5, scope: !75)
!103 = !DILocation(line: 26, column: 1, scope: !75)
!104 = !DILocation(line: 23, column: 24, scope: !105)
!105 = distinct !DILexicalBlock(scope: !49, file: !3, line: 22, column: 19)
!106 = !DILocation(line: 23, column: 17, scope: !105)
!107 = !DILocation(line: 23, column: 9, scope: !105)
!108 = !DILocation(line: 24, column: 5, scope: !105)
!109 = !DILocation(line: 25, column: 17, scope: !49)
!110 = !DILocation(line: 25, column: 12, scope: !49)
!111 = !DILocation(line: 25, column: 5, scope: !49)
!112 = !DILocation(line: 26, column: 1, scope: !105)
!113 = !DILocation(line: 26, column: 1, scope: !49)
!114 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !115, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!115 = !DISubroutineType(types: !116)
!116 = !{!6, !117}
!117 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !118, size: 64)
!118 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!119 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !120, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!120 = !DISubroutineType(types: !121)
!121 = !{null, !122}
!122 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !32, size: 64)
!123 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !124, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!124 = !DISubroutineType(types: !125)
!125 = !{!15, !126}
!126 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!127 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !17, file: !3, line: 7, type: !34, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !33, retainedNodes: !128)
!128 = !{!129}
!129 = !DILocalVariable(name: "this", arg: 1, scope: !127, type: !130, flags: DIFlagArtificial | DIFlagObjectPointer)
!130 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !37, size: 64)
!131 = !DILocation(line: 0, scope: !127)
!132 = !DILocation(line: 7, column: 34, scope: !127)
