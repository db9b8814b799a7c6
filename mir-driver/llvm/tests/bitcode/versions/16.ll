; ModuleID = 'sample.cpp'
source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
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
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global ptr
@_ZTS6Square = linkonce_odr dso_local constant [8 x i8] c"6Square\00", comdat, align 1
@_ZTVN10__cxxabiv117__class_type_infoE = external global ptr
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS5Shape }, comdat, align 8
@_ZTI6Square = linkonce_odr dso_local constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS6Square, ptr @_ZTI5Shape }, comdat, align 8

; Function Attrs: uwtable
define dso_local noundef i32 @_Z5countPKsj4Side(ptr nocapture noundef readonly %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !20 {
  %4 = alloca %struct.Square, align 8
  call void @llvm.dbg.value(metadata ptr %0, metadata !28, metadata !DIExpression()), !dbg !35
  call void @llvm.dbg.value(metadata i32 %1, metadata !29, metadata !DIExpression()), !dbg !35
  call void @llvm.dbg.value(metadata i32 %2, metadata !30, metadata !DIExpression()), !dbg !35
  call void @llvm.dbg.value(metadata i32 trunc (i64 add nsw (i64 add nsw (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul nsw (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !31, metadata !DIExpression()), !dbg !35
  call void @llvm.dbg.value(metadata i32 0, metadata !32, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !31, metadata !DIExpression()), !dbg !35
  %5 = icmp eq i32 %1, 0, !dbg !37
  br i1 %5, label %9, label %6, !dbg !39

6:                                                ; preds = %3
  %7 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds ([8 x i32], ptr @table, i64 0, i64 2)) #9, !dbg !35
  %8 = zext i32 %1 to i64, !dbg !37
  br label %11, !dbg !39

9:                                                ; preds = %11, %3
  %10 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %3 ], [ %18, %11 ], !dbg !35
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #10, !dbg !40
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !40
  call void @llvm.dbg.value(metadata ptr %4, metadata !42, metadata !DIExpression()), !dbg !71
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i64 0, inrange i32 0, i64 2), ptr %4, align 8, !dbg !73, !tbaa !74
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %21 unwind label %22, !dbg !77

11:                                               ; preds = %6, %11
  %12 = phi i64 [ 0, %6 ], [ %19, %11 ]
  %13 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %6 ], [ %18, %11 ]
  call void @llvm.dbg.value(metadata i32 %13, metadata !31, metadata !DIExpression()), !dbg !35
  call void @llvm.dbg.value(metadata i64 %12, metadata !32, metadata !DIExpression()), !dbg !36
  %14 = getelementptr inbounds i16, ptr %0, i64 %12, !dbg !78
  %15 = load i16, ptr %14, align 2, !dbg !78, !tbaa !79
  %16 = sext i16 %15 to i32, !dbg !78
  %17 = mul nsw i32 %7, %16, !dbg !82
  %18 = add nsw i32 %17, %13, !dbg !83
  call void @llvm.dbg.value(metadata i32 %18, metadata !31, metadata !DIExpression()), !dbg !35
  %19 = add nuw nsw i64 %12, 1, !dbg !84
  call void @llvm.dbg.value(metadata i64 %19, metadata !32, metadata !DIExpression()), !dbg !36
  %20 = icmp eq i64 %19, %8, !dbg !37
  br i1 %20, label %9, label %11, !dbg !39, !llvm.loop !85

21:                                               ; preds = %9
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !77
  br label %34, !dbg !89

22:                                               ; preds = %9
  %23 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !90
  %24 = extractvalue { ptr, i32 } %23, 1, !dbg !90
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !77
  %25 = call i32 @llvm.eh.typeid.for(ptr nonnull @_ZTIi) #10, !dbg !89
  %26 = icmp eq i32 %24, %25, !dbg !89
  br i1 %26, label %27, label %40, !dbg !89

27:                                               ; preds = %22
  %28 = extractvalue { ptr, i32 } %23, 0, !dbg !90
  %29 = call ptr @__cxa_begin_catch(ptr %28) #10, !dbg !89
  call void @llvm.dbg.value(metadata i32 poison, metadata !34, metadata !DIExpression()), !dbg !35
  %30 = or i32 %1, 1, !dbg !91
  %31 = zext i32 %30 to i64, !dbg !93
  %32 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %31) #11
          to label %33 unwind label %38, !dbg !94

33:                                               ; preds = %27
  call void @__cxa_end_catch() #10, !dbg !95
  br label %34, !dbg !95

34:                                               ; preds = %33, %21
  %35 = icmp eq i32 %2, -1, !dbg !96
  %36 = sub nsw i32 0, %10, !dbg !97
  %37 = select i1 %35, i32 %10, i32 %36, !dbg !97
  ret i32 %37, !dbg !98

38:                                               ; preds = %27
  %39 = landingpad { ptr, i32 }
          cleanup, !dbg !99
  call void @__cxa_end_catch() #10, !dbg !95
  br label %40, !dbg !95

40:                                               ; preds = %38, %22
  %41 = phi { ptr, i32 } [ %39, %38 ], [ %23, %22 ], !dbg !100
  resume { ptr, i32 } %41, !dbg !100
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !101 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

declare !dbg !107 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for(ptr) #5

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

; Function Attrs: allocsize(0)
declare !dbg !111 noalias noundef ptr @_Z7reservem(i64 noundef) local_unnamed_addr #6

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK6Square5sidesEv(ptr noundef nonnull align 8 dereferenceable(9) %0) unnamed_addr #7 comdat align 2 !dbg !116 {
  call void @llvm.dbg.value(metadata ptr %0, metadata !118, metadata !DIExpression()), !dbg !120
  ret i32 4, !dbg !121
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare void @llvm.dbg.value(metadata, metadata, metadata) #8

attributes #0 = { uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nofree nounwind willreturn memory(read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #5 = { nofree nosync nounwind memory(none) }
attributes #6 = { allocsize(0) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #9 = { nounwind willreturn memory(read) }
attributes #10 = { nounwind }
attributes #11 = { allocsize(0) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!14, !15, !16, !17, !18, !19}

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
!20 = distinct !DISubprogram(name: "count", linkageName: "_Z5countPKsj4Side", scope: !3, file: !3, line: 17, type: !21, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !27)
!21 = !DISubroutineType(types: !22)
!22 = !{!6, !23, !26, !5}
!23 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !24, size: 64)
!24 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !25)
!25 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!26 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!27 = !{!28, !29, !30, !31, !32, !34}
!28 = !DILocalVariable(name: "items", arg: 1, scope: !20, file: !3, line: 17, type: !23)
!29 = !DILocalVariable(name: "length", arg: 2, scope: !20, file: !3, line: 17, type: !26)
!30 = !DILocalVariable(name: "side", arg: 3, scope: !20, file: !3, line: 17, type: !5)
!31 = !DILocalVariable(name: "sum", scope: !20, file: !3, line: 18, type: !6)
!32 = !DILocalVariable(name: "i", scope: !33, file: !3, line: 19, type: !26)
!33 = distinct !DILexicalBlock(scope: !20, file: !3, line: 19, column: 5)
!34 = !DILocalVariable(scope: !20, file: !3, line: 22, type: !6)
!35 = !DILocation(line: 0, scope: !20)
!36 = !DILocation(line: 0, scope: !33)
!37 = !DILocation(line: 19, column: 28, scope: !38)
!38 = distinct !DILexicalBlock(scope: !33, file: !3, line: 19, column: 5)
!39 = !DILocation(line: 19, column: 5, scope: !33)
!40 = !DILocation(line: 21, column: 14, scope: !41)
!41 = distinct !DILexicalBlock(scope: !20, file: !3, line: 20, column: 9)
!42 = !DILocalVariable(name: "this", arg: 1, scope: !43, type: !70, flags: DIFlagArtificial | DIFlagObjectPointer)
!43 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !44, file: !3, line: 6, type: !65, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !68, retainedNodes: !69)
!44 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !45, vtableHolder: !47, identifier: "_ZTS6Square")
!45 = !{!46, !60}
!46 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !44, baseType: !47, extraData: i32 0)
!47 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !48, vtableHolder: !47, identifier: "_ZTS5Shape")
!48 = !{!49, !54, !55}
!49 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !50, size: 64, flags: DIFlagArtificial)
!50 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !51, size: 64)
!51 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !52, size: 64)
!52 = !DISubroutineType(types: !53)
!53 = !{!6}
!54 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !47, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!55 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !47, file: !3, line: 3, type: !56, scopeLine: 3, containingType: !47, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!56 = !DISubroutineType(types: !57)
!57 = !{!6, !58}
!58 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !59, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!59 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !47)
!60 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !44, file: !3, line: 7, type: !61, scopeLine: 7, containingType: !44, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!61 = !DISubroutineType(types: !62)
!62 = !{!6, !63}
!63 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !64, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!64 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !44)
!65 = !DISubroutineType(types: !66)
!66 = !{null, !67}
!67 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !44, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!68 = !DISubprogram(name: "Square", scope: !44, type: !65, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!69 = !{!42}
!70 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !44, size: 64)
!71 = !DILocation(line: 0, scope: !43, inlinedAt: !72)
!72 = distinct !DILocation(line: 21, column: 14, scope: !41)
!73 = !DILocation(line: 6, column: 8, scope: !43, inlinedAt: !72)
!74 = !{!75, !75, i64 0}
!75 = !{!"vtable pointer", !76, i64 0}
!76 = !{!"Simple C++ TBAA"}
!77 = !DILocation(line: 21, column: 9, scope: !41)
!78 = !DILocation(line: 19, column: 50, scope: !38)
!79 = !{!80, !80, i64 0}
!80 = !{!"short", !81, i64 0}
!81 = !{!"omnipotent char", !76, i64 0}
!82 = !DILocation(line: 19, column: 59, scope: !38)
!83 = !DILocation(line: 19, column: 47, scope: !38)
!84 = !DILocation(line: 19, column: 39, scope: !38)
!85 = distinct !{!85, !39, !86, !87, !88}
!86 = !DILocation(line: 19, column: 75, scope: !33)
!87 = !{!"llvm.loop.mustprogress"}
!88 = !{!"llvm.loop.unroll.disable"}
!89 = !DILocation(line: 22, column: 5, scope: !41)
!90 = !DILocation(line: 26, column: 1, scope: !41)
!91 = !DILocation(line: 23, column: 24, scope: !92)
!92 = distinct !DILexicalBlock(scope: !20, file: !3, line: 22, column: 19)
!93 = !DILocation(line: 23, column: 17, scope: !92)
!94 = !DILocation(line: 23, column: 9, scope: !92)
!95 = !DILocation(line: 24, column: 5, scope: !92)
!96 = !DILocation(line: 25, column: 17, scope: !20)
!97 = !DILocation(line: 25, column: 12, scope: !20)
!98 = !DILocation(line: 25, column: 5, scope: !20)
!99 = !DILocation(line: 26, column: 1, scope: !92)
!100 = !DILocation(line: 26, column: 1, scope: !20)
!101 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !102, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!102 = !DISubroutineType(types: !103)
!103 = !{!6, !104}
!104 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !105, size: 64)
!105 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!106 = !{}
!107 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !108, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!108 = !DISubroutineType(types: !109)
!109 = !{null, !110}
!110 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !59, size: 64)
!111 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !112, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!112 = !DISubroutineType(types: !113)
!113 = !{!114, !115}
!114 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!115 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!116 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !44, file: !3, line: 7, type: !61, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !60, retainedNodes: !117)
!117 = !{!118}
!118 = !DILocalVariable(name: "this", arg: 1, scope: !116, type: !119, flags: DIFlagArtificial | DIFlagObjectPointer)
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !64, size: 64)
!120 = !DILocation(line: 0, scope: !116)
!121 = !DILocation(line: 7, column: 34, scope: !116)
