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
define dso_local noundef i32 @_Z5countPKsj4Side(ptr nocapture noundef readonly %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !41 {
  %4 = alloca %struct.Square, align 8
  call void @llvm.dbg.value(metadata ptr %0, metadata !49, metadata !DIExpression()), !dbg !56
  call void @llvm.dbg.value(metadata i32 %1, metadata !50, metadata !DIExpression()), !dbg !56
  call void @llvm.dbg.value(metadata i32 %2, metadata !51, metadata !DIExpression()), !dbg !56
  call void @llvm.dbg.value(metadata i32 trunc (i64 add nsw (i64 add nsw (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul nsw (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !52, metadata !DIExpression()), !dbg !56
  call void @llvm.dbg.value(metadata i32 0, metadata !53, metadata !DIExpression()), !dbg !57
  call void @llvm.dbg.value(metadata i32 trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !52, metadata !DIExpression()), !dbg !56
  %5 = icmp eq i32 %1, 0, !dbg !58
  br i1 %5, label %9, label %6, !dbg !60

6:                                                ; preds = %3
  %7 = tail call noundef i32 @_Z4peekPKi(ptr noundef getelementptr inbounds ([8 x i32], ptr @table, i64 0, i64 2)) #9, !dbg !56
  %8 = zext i32 %1 to i64, !dbg !58
  br label %11, !dbg !60

9:                                                ; preds = %11, %3
  %10 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %3 ], [ %18, %11 ], !dbg !56
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #10, !dbg !61
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !61
  call void @llvm.dbg.value(metadata ptr %4, metadata !63, metadata !DIExpression()), !dbg !71
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i64 0, inrange i32 0, i64 2), ptr %4, align 8, !dbg !73, !tbaa !74
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %21 unwind label %22, !dbg !77

11:                                               ; preds = %6, %11
  %12 = phi i64 [ 0, %6 ], [ %19, %11 ]
  %13 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %6 ], [ %18, %11 ]
  call void @llvm.dbg.value(metadata i32 %13, metadata !52, metadata !DIExpression()), !dbg !56
  call void @llvm.dbg.value(metadata i64 %12, metadata !53, metadata !DIExpression()), !dbg !57
  %14 = getelementptr inbounds i16, ptr %0, i64 %12, !dbg !78
  %15 = load i16, ptr %14, align 2, !dbg !78, !tbaa !79
  %16 = sext i16 %15 to i32, !dbg !78
  %17 = mul nsw i32 %7, %16, !dbg !82
  %18 = add nsw i32 %17, %13, !dbg !83
  call void @llvm.dbg.value(metadata i32 %18, metadata !52, metadata !DIExpression()), !dbg !56
  %19 = add nuw nsw i64 %12, 1, !dbg !84
  call void @llvm.dbg.value(metadata i64 %19, metadata !53, metadata !DIExpression()), !dbg !57
  %20 = icmp eq i64 %19, %8, !dbg !58
  br i1 %20, label %9, label %11, !dbg !60, !llvm.loop !85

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
  call void @llvm.dbg.value(metadata i32 undef, metadata !55, metadata !DIExpression()), !dbg !56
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

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nofree nounwind readonly willreturn
declare !dbg !101 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

declare !dbg !107 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: argmemonly mustprogress nocallback nofree nounwind willreturn writeonly
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind readnone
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

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.value(metadata, metadata, metadata) #8

attributes #0 = { uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { argmemonly mustprogress nocallback nofree nosync nounwind willreturn }
attributes #2 = { mustprogress nofree nounwind readonly willreturn "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { argmemonly mustprogress nocallback nofree nounwind willreturn writeonly }
attributes #5 = { nofree nosync nounwind readnone }
attributes #6 = { allocsize(0) "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nocallback nofree nosync nounwind readnone speculatable willreturn }
attributes #9 = { nounwind readonly willreturn }
attributes #10 = { nounwind }
attributes #11 = { allocsize(0) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!35, !36, !37, !38, !39, !40}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "middle", scope: !2, file: !3, line: 15, type: !34, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, retainedTypes: !10, globals: !33, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "210a50671391f40838e3e352bae8cfb0")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Side", file: !3, line: 9, baseType: !6, size: 32, elements: !7, identifier: "_ZTS4Side")
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !{!8, !9}
!8 = !DIEnumerator(name: "LEFT", value: -1)
!9 = !DIEnumerator(name: "RIGHT", value: 0)
!10 = !{!11, !6, !12, !15}
!11 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!12 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !13, vtableHolder: !15, identifier: "_ZTS6Square")
!13 = !{!14, !28}
!14 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !12, baseType: !15, extraData: i32 0)
!15 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !16, vtableHolder: !15, identifier: "_ZTS5Shape")
!16 = !{!17, !22, !23}
!17 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !18, size: 64, flags: DIFlagArtificial)
!18 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !19, size: 64)
!19 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !20, size: 64)
!20 = !DISubroutineType(types: !21)
!21 = !{!6}
!22 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !15, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!23 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !15, file: !3, line: 3, type: !24, scopeLine: 3, containingType: !15, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!24 = !DISubroutineType(types: !25)
!25 = !{!6, !26}
!26 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!27 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !15)
!28 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !12, file: !3, line: 7, type: !29, scopeLine: 7, containingType: !12, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!29 = !DISubroutineType(types: !30)
!30 = !{!6, !31}
!31 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !32, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!32 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !12)
!33 = !{!0}
!34 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!35 = !{i32 7, !"Dwarf Version", i32 5}
!36 = !{i32 2, !"Debug Info Version", i32 3}
!37 = !{i32 1, !"wchar_size", i32 4}
!38 = !{i32 7, !"PIC Level", i32 2}
!39 = !{i32 7, !"PIE Level", i32 2}
!40 = !{i32 7, !"uwtable", i32 2}
!41 = distinct !DISubprogram(name: "count", linkageName: "_Z5countPKsj4Side", scope: !3, file: !3, line: 17, type: !42, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !48)
!42 = !DISubroutineType(types: !43)
!43 = !{!6, !44, !47, !5}
!44 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !45, size: 64)
!45 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !46)
!46 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!47 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!48 = !{!49, !50, !51, !52, !53, !55}
!49 = !DILocalVariable(name: "items", arg: 1, scope: !41, file: !3, line: 17, type: !44)
!50 = !DILocalVariable(name: "length", arg: 2, scope: !41, file: !3, line: 17, type: !47)
!51 = !DILocalVariable(name: "side", arg: 3, scope: !41, file: !3, line: 17, type: !5)
!52 = !DILocalVariable(name: "sum", scope: !41, file: !3, line: 18, type: !6)
!53 = !DILocalVariable(name: "i", scope: !54, file: !3, line: 19, type: !47)
!54 = distinct !DILexicalBlock(scope: !41, file: !3, line: 19, column: 5)
!55 = !DILocalVariable(scope: !41, file: !3, line: 22, type: !6)
!56 = !DILocation(line: 0, scope: !41)
!57 = !DILocation(line: 0, scope: !54)
!58 = !DILocation(line: 19, column: 28, scope: !59)
!59 = distinct !DILexicalBlock(scope: !54, file: !3, line: 19, column: 5)
!60 = !DILocation(line: 19, column: 5, scope: !54)
!61 = !DILocation(line: 21, column: 14, scope: !62)
!62 = distinct !DILexicalBlock(scope: !41, file: !3, line: 20, column: 9)
!63 = !DILocalVariable(name: "this", arg: 1, scope: !64, type: !70, flags: DIFlagArtificial | DIFlagObjectPointer)
!64 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !12, file: !3, line: 6, type: !65, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !68, retainedNodes: !69)
!65 = !DISubroutineType(types: !66)
!66 = !{null, !67}
!67 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!68 = !DISubprogram(name: "Square", scope: !12, type: !65, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!69 = !{!63}
!70 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!71 = !DILocation(line: 0, scope: !64, inlinedAt: !72)
!72 = distinct !DILocation(line: 21, column: 14, scope: !62)
!73 = !DILocation(line: 6, column: 8, scope: !64, inlinedAt: !72)
!74 = !{!75, !75, i64 0}
!75 = !{!"vtable pointer", !76, i64 0}
!76 = !{!"Simple C++ TBAA"}
!77 = !DILocation(line: 21, column: 9, scope: !62)
!78 = !DILocation(line: 19, column: 50, scope: !59)
!79 = !{!80, !80, i64 0}
!80 = !{!"short", !81, i64 0}
!81 = !{!"omnipotent char", !76, i64 0}
!82 = !DILocation(line: 19, column: 59, scope: !59)
!83 = !DILocation(line: 19, column: 47, scope: !59)
!84 = !DILocation(line: 19, column: 39, scope: !59)
!85 = distinct !{!85, !60, !86, !87, !88}
!86 = !DILocation(line: 19, column: 75, scope: !54)
!87 = !{!"llvm.loop.mustprogress"}
!88 = !{!"llvm.loop.unroll.disable"}
!89 = !DILocation(line: 22, column: 5, scope: !62)
!90 = !DILocation(line: 26, column: 1, scope: !62)
!91 = !DILocation(line: 23, column: 24, scope: !92)
!92 = distinct !DILexicalBlock(scope: !41, file: !3, line: 22, column: 19)
!93 = !DILocation(line: 23, column: 17, scope: !92)
!94 = !DILocation(line: 23, column: 9, scope: !92)
!95 = !DILocation(line: 24, column: 5, scope: !92)
!96 = !DILocation(line: 25, column: 17, scope: !41)
!97 = !DILocation(line: 25, column: 12, scope: !41)
!98 = !DILocation(line: 25, column: 5, scope: !41)
!99 = !DILocation(line: 26, column: 1, scope: !92)
!100 = !DILocation(line: 26, column: 1, scope: !41)
!101 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !102, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!102 = !DISubroutineType(types: !103)
!103 = !{!6, !104}
!104 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !105, size: 64)
!105 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!106 = !{}
!107 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !108, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!108 = !DISubroutineType(types: !109)
!109 = !{null, !110}
!110 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !27, size: 64)
!111 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !112, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !106)
!112 = !DISubroutineType(types: !113)
!113 = !{!114, !115}
!114 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!115 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!116 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !12, file: !3, line: 7, type: !29, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !28, retainedNodes: !117)
!117 = !{!118}
!118 = !DILocalVariable(name: "this", arg: 1, scope: !116, type: !119, flags: DIFlagArtificial | DIFlagObjectPointer)
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !32, size: 64)
!120 = !DILocation(line: 0, scope: !116)
!121 = !DILocation(line: 7, column: 34, scope: !116)
