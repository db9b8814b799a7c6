; ModuleID = 'sample.cpp'
source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Square = type { %struct.Shape.base, [7 x i8] }
%struct.Shape.base = type <{ ptr, i8 }>

$_ZNK6Square5sidesEv = comdat any

$_ZTV6Square = comdat any

$_ZTS6Square = comdat any

$_ZTS5Shape = comdat any

$_ZTI5Shape = comdat any

$_ZTI6Square = comdat any

@table = extern_weak global [8 x i32], align 16
@middle = dso_local local_unnamed_addr global ptr getelementptr ([8 x i32], ptr @table, i64 0, i64 3), align 8, !dbg !0
@other = external global i32, align 4
@_ZTIi = external constant ptr
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTI6Square, ptr @_ZNK6Square5sidesEv] }, comdat, align 8
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global [0 x ptr]
@_ZTS6Square = linkonce_odr dso_local constant [8 x i8] c"6Square\00", comdat, align 1
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS5Shape }, comdat, align 8
@_ZTI6Square = linkonce_odr dso_local constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS6Square, ptr @_ZTI5Shape }, comdat, align 8

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z5countPKsj4Side(ptr nocapture noundef readonly %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !21 {
  %4 = alloca %struct.Square, align 8
  tail call void @llvm.dbg.value(metadata ptr %0, metadata !29, metadata !DIExpression()), !dbg !36
  tail call void @llvm.dbg.value(metadata i32 %1, metadata !30, metadata !DIExpression()), !dbg !36
  tail call void @llvm.dbg.value(metadata i32 %2, metadata !31, metadata !DIExpression()), !dbg !36
  %5 = zext i1 icmp ne (ptr @table, ptr null) to i64, !dbg !37
  %6 = lshr i64 ptrtoint (ptr @other to i64), 3, !dbg !38
  %7 = add nuw nsw i64 %6, %5, !dbg !39
  %8 = lshr exact i64 shl (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3), i64 32), 32, !dbg !40
  %9 = add nuw nsw i64 %7, %8, !dbg !41
  %10 = trunc i64 %9 to i32, !dbg !37
  tail call void @llvm.dbg.value(metadata i32 %10, metadata !32, metadata !DIExpression()), !dbg !36
  tail call void @llvm.dbg.value(metadata i32 0, metadata !33, metadata !DIExpression()), !dbg !42
  %11 = icmp eq i32 %1, 0, !dbg !43
  br i1 %11, label %15, label %12, !dbg !45

12:                                               ; preds = %3
  %13 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds ([8 x i32], ptr @table, i64 0, i64 2)) #9, !dbg !36
  %14 = zext i32 %1 to i64, !dbg !43
  br label %17, !dbg !45

15:                                               ; preds = %17, %3
  %16 = phi i32 [ %10, %3 ], [ %24, %17 ], !dbg !36
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #10, !dbg !46
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !46
  tail call void @llvm.dbg.value(metadata ptr %4, metadata !48, metadata !DIExpression()), !dbg !77
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i64 0, inrange i32 0, i64 2), ptr %4, align 8, !dbg !79, !tbaa !80
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %27 unwind label %28, !dbg !83

17:                                               ; preds = %12, %17
  %18 = phi i64 [ 0, %12 ], [ %25, %17 ]
  %19 = phi i32 [ %10, %12 ], [ %24, %17 ]
  tail call void @llvm.dbg.value(metadata i32 %19, metadata !32, metadata !DIExpression()), !dbg !36
  tail call void @llvm.dbg.value(metadata i64 %18, metadata !33, metadata !DIExpression()), !dbg !42
  %20 = getelementptr inbounds i16, ptr %0, i64 %18, !dbg !84
  %21 = load i16, ptr %20, align 2, !dbg !84, !tbaa !85
  %22 = sext i16 %21 to i32, !dbg !84
  %23 = mul nsw i32 %13, %22, !dbg !88
  %24 = add nsw i32 %23, %19, !dbg !89
  tail call void @llvm.dbg.value(metadata i32 %24, metadata !32, metadata !DIExpression()), !dbg !36
  %25 = add nuw nsw i64 %18, 1, !dbg !90
  tail call void @llvm.dbg.value(metadata i64 %25, metadata !33, metadata !DIExpression()), !dbg !42
  %26 = icmp eq i64 %25, %14, !dbg !43
  br i1 %26, label %15, label %17, !dbg !45, !llvm.loop !91

27:                                               ; preds = %15
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !83
  br label %40, !dbg !95

28:                                               ; preds = %15
  %29 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !96
  %30 = extractvalue { ptr, i32 } %29, 1, !dbg !96
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !83
  %31 = call i32 @llvm.eh.typeid.for(ptr nonnull @_ZTIi) #10, !dbg !95
  %32 = icmp eq i32 %30, %31, !dbg !95
  br i1 %32, label %33, label %46, !dbg !95

33:                                               ; preds = %28
  %34 = extractvalue { ptr, i32 } %29, 0, !dbg !96
  %35 = call ptr @__cxa_begin_catch(ptr %34) #10, !dbg !95
  tail call void @llvm.dbg.value(metadata i32 poison, metadata !35, metadata !DIExpression()), !dbg !36
  %36 = or i32 %1, 1, !dbg !97
  %37 = zext i32 %36 to i64, !dbg !99
  %38 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %37) #11
          to label %39 unwind label %44, !dbg !100

39:                                               ; preds = %33
  call void @__cxa_end_catch() #10, !dbg !101
  br label %40, !dbg !101

40:                                               ; preds = %39, %27
  %41 = icmp eq i32 %2, -1, !dbg !102
  %42 = sub nsw i32 0, %16, !dbg !103
  %43 = select i1 %41, i32 %16, i32 %42, !dbg !103
  ret i32 %43, !dbg !104

44:                                               ; preds = %33
  %45 = landingpad { ptr, i32 }
          cleanup, !dbg !105
  call void @__cxa_end_catch() #10, !dbg !101
  br label %46, !dbg !101

46:                                               ; preds = %44, %28
  %47 = phi { ptr, i32 } [ %45, %44 ], [ %29, %28 ], !dbg !106
  resume { ptr, i32 } %47, !dbg !106
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !107 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

declare !dbg !112 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for(ptr) #5

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

; Function Attrs: allocsize(0)
declare !dbg !116 noalias noundef ptr @_Z7reservem(i64 noundef) local_unnamed_addr #6

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK6Square5sidesEv(ptr noundef nonnull align 8 dereferenceable(9) %0) unnamed_addr #7 comdat align 2 !dbg !121 {
  tail call void @llvm.dbg.value(metadata ptr %0, metadata !123, metadata !DIExpression()), !dbg !125
  ret i32 4, !dbg !126
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare void @llvm.dbg.value(metadata, metadata, metadata) #8

attributes #0 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nofree nounwind willreturn memory(read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #5 = { nofree nosync nounwind memory(none) }
attributes #6 = { allocsize(0) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #9 = { nounwind willreturn memory(read) }
attributes #10 = { nounwind }
attributes #11 = { allocsize(0) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!14, !15, !16, !17, !18, !19, !20}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "middle", scope: !2, file: !3, line: 15, type: !13, isLocal: false, isDefinition: true)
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
!12 = !{!0}
!13 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!14 = !{i32 7, !"Dwarf Version", i32 5}
!15 = !{i32 2, !"Debug Info Version", i32 3}
!16 = !{i32 1, !"wchar_size", i32 4}
!17 = !{i32 8, !"PIC Level", i32 2}
!18 = !{i32 7, !"PIE Level", i32 2}
!19 = !{i32 7, !"uwtable", i32 2}
!20 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!21 = distinct !DISubprogram(name: "count", linkageName: "_Z5countPKsj4Side", scope: !3, file: !3, line: 17, type: !22, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !28)
!22 = !DISubroutineType(types: !23)
!23 = !{!6, !24, !27, !5}
!24 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !25, size: 64)
!25 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !26)
!26 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!27 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!28 = !{!29, !30, !31, !32, !33, !35}
!29 = !DILocalVariable(name: "items", arg: 1, scope: !21, file: !3, line: 17, type: !24)
!30 = !DILocalVariable(name: "length", arg: 2, scope: !21, file: !3, line: 17, type: !27)
!31 = !DILocalVariable(name: "side", arg: 3, scope: !21, file: !3, line: 17, type: !5)
!32 = !DILocalVariable(name: "sum", scope: !21, file: !3, line: 18, type: !6)
!33 = !DILocalVariable(name: "i", scope: !34, file: !3, line: 19, type: !27)
!34 = distinct !DILexicalBlock(scope: !21, file: !3, line: 19, column: 5)
!35 = !DILocalVariable(scope: !21, file: !3, line: 22, type: !6)
!36 = !DILocation(line: 0, scope: !21)
!37 = !DILocation(line: 18, column: 15, scope: !21)
!38 = !DILocation(line: 18, column: 44, scope: !21)
!39 = !DILocation(line: 18, column: 28, scope: !21)
!40 = !DILocation(line: 18, column: 52, scope: !21)
!41 = !DILocation(line: 18, column: 50, scope: !21)
!42 = !DILocation(line: 0, scope: !34)
!43 = !DILocation(line: 19, column: 28, scope: !44)
!44 = distinct !DILexicalBlock(scope: !34, file: !3, line: 19, column: 5)
!45 = !DILocation(line: 19, column: 5, scope: !34)
!46 = !DILocation(line: 21, column: 14, scope: !47)
!47 = distinct !DILexicalBlock(scope: !21, file: !3, line: 20, column: 9)
!48 = !DILocalVariable(name: "this", arg: 1, scope: !49, type: !76, flags: DIFlagArtificial | DIFlagObjectPointer)
!49 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !50, file: !3, line: 6, type: !71, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !74, retainedNodes: !75)
!50 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !51, vtableHolder: !53, identifier: "_ZTS6Square")
!51 = !{!52, !66}
!52 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !50, baseType: !53, extraData: i32 0)
!53 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !54, vtableHolder: !53, identifier: "_ZTS5Shape")
!54 = !{!55, !60, !61}
!55 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !56, size: 64, flags: DIFlagArtificial)
!56 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !57, size: 64)
!57 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !58, size: 64)
!58 = !DISubroutineType(types: !59)
!59 = !{!6}
!60 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !53, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!61 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !53, file: !3, line: 3, type: !62, scopeLine: 3, containingType: !53, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!62 = !DISubroutineType(types: !63)
!63 = !{!6, !64}
!64 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !65, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!65 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !53)
!66 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !50, file: !3, line: 7, type: !67, scopeLine: 7, containingType: !50, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!67 = !DISubroutineType(types: !68)
!68 = !{!6, !69}
!69 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !70, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!70 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !50)
!71 = !DISubroutineType(types: !72)
!72 = !{null, !73}
!73 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !50, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!74 = !DISubprogram(name: "Square", scope: !50, type: !71, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!75 = !{!48}
!76 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !50, size: 64)
!77 = !DILocation(line: 0, scope: !49, inlinedAt: !78)
!78 = distinct !DILocation(line: 21, column: 14, scope: !47)
!79 = !DILocation(line: 6, column: 8, scope: !49, inlinedAt: !78)
!80 = !{!81, !81, i64 0}
!81 = !{!"vtable pointer", !82, i64 0}
!82 = !{!"Simple C++ TBAA"}
!83 = !DILocation(line: 21, column: 9, scope: !47)
!84 = !DILocation(line: 19, column: 50, scope: !44)
!85 = !{!86, !86, i64 0}
!86 = !{!"short", !87, i64 0}
!87 = !{!"omnipotent char", !82, i64 0}
!88 = !DILocation(line: 19, column: 59, scope: !44)
!89 = !DILocation(line: 19, column: 47, scope: !44)
!90 = !DILocation(line: 19, column: 39, scope: !44)
!91 = distinct !{!91, !45, !92, !93, !94}
!92 = !DILocation(line: 19, column: 75, scope: !34)
!93 = !{!"llvm.loop.mustprogress"}
!94 = !{!"llvm.loop.unroll.disable"}
!95 = !DILocation(line: 22, column: 5, scope: !47)
!96 = !DILocation(line: 26, column: 1, scope: !47)
!97 = !DILocation(line: 23, column: 24, scope: !98)
!98 = distinct !DILexicalBlock(scope: !21, file: !3, line: 22, column: 19)
!99 = !DILocation(line: 23, column: 17, scope: !98)
!100 = !DILocation(line: 23, column: 9, scope: !98)
!101 = !DILocation(line: 24, column: 5, scope: !98)
!102 = !DILocation(line: 25, column: 17, scope: !21)
!103 = !DILocation(line: 25, column: 12, scope: !21)
!104 = !DILocation(line: 25, column: 5, scope: !21)
!105 = !DILocation(line: 26, column: 1, scope: !98)
!106 = !DILocation(line: 26, column: 1, scope: !21)
!107 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !108, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!108 = !DISubroutineType(types: !109)
!109 = !{!6, !110}
!110 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !111, size: 64)
!111 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!112 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !113, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!113 = !DISubroutineType(types: !114)
!114 = !{null, !115}
!115 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !65, size: 64)
!116 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !117, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!117 = !DISubroutineType(types: !118)
!118 = !{!119, !120}
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!120 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!121 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !50, file: !3, line: 7, type: !67, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !66, retainedNodes: !122)
!122 = !{!123}
!123 = !DILocalVariable(name: "this", arg: 1, scope: !121, type: !124, flags: DIFlagArtificial | DIFlagObjectPointer)
!124 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !70, size: 64)
!125 = !DILocation(line: 0, scope: !121)
!126 = !DILocation(line: 7, column: 34, scope: !121)
