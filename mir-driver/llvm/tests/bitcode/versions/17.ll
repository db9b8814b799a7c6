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
define dso_local noundef i32 @_Z5countPKsj4Side(ptr nocapture noundef readonly %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !21 {
  %4 = alloca %struct.Square, align 8
  call void @llvm.dbg.value(metadata ptr %0, metadata !29, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 %1, metadata !30, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 %2, metadata !31, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 trunc (i64 add nsw (i64 add nsw (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul nsw (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !32, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i32 0, metadata !33, metadata !DIExpression()), !dbg !37
  call void @llvm.dbg.value(metadata i32 trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), metadata !32, metadata !DIExpression()), !dbg !36
  %5 = icmp eq i32 %1, 0, !dbg !38
  br i1 %5, label %9, label %6, !dbg !40

6:                                                ; preds = %3
  %7 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds ([8 x i32], ptr @table, i64 0, i64 2)) #9, !dbg !36
  %8 = zext i32 %1 to i64, !dbg !38
  br label %11, !dbg !40

9:                                                ; preds = %11, %3
  %10 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %3 ], [ %18, %11 ], !dbg !36
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #10, !dbg !41
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !41
  call void @llvm.dbg.value(metadata ptr %4, metadata !43, metadata !DIExpression()), !dbg !72
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTV6Square, i64 0, inrange i32 0, i64 2), ptr %4, align 8, !dbg !74, !tbaa !75
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %21 unwind label %22, !dbg !78

11:                                               ; preds = %6, %11
  %12 = phi i64 [ 0, %6 ], [ %19, %11 ]
  %13 = phi i32 [ trunc (i64 add (i64 add (i64 zext (i1 icmp ne (ptr @table, ptr null) to i64), i64 ashr (i64 ptrtoint (ptr @other to i64), i64 3)), i64 sext (i32 trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32) to i64)) to i32), %6 ], [ %18, %11 ]
  call void @llvm.dbg.value(metadata i32 %13, metadata !32, metadata !DIExpression()), !dbg !36
  call void @llvm.dbg.value(metadata i64 %12, metadata !33, metadata !DIExpression()), !dbg !37
  %14 = getelementptr inbounds i16, ptr %0, i64 %12, !dbg !79
  %15 = load i16, ptr %14, align 2, !dbg !79, !tbaa !80
  %16 = sext i16 %15 to i32, !dbg !79
  %17 = mul nsw i32 %7, %16, !dbg !83
  %18 = add nsw i32 %17, %13, !dbg !84
  call void @llvm.dbg.value(metadata i32 %18, metadata !32, metadata !DIExpression()), !dbg !36
  %19 = add nuw nsw i64 %12, 1, !dbg !85
  call void @llvm.dbg.value(metadata i64 %19, metadata !33, metadata !DIExpression()), !dbg !37
  %20 = icmp eq i64 %19, %8, !dbg !38
  br i1 %20, label %9, label %11, !dbg !40, !llvm.loop !86

21:                                               ; preds = %9
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !78
  br label %34, !dbg !90

22:                                               ; preds = %9
  %23 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !91
  %24 = extractvalue { ptr, i32 } %23, 1, !dbg !91
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #10, !dbg !78
  %25 = call i32 @llvm.eh.typeid.for(ptr nonnull @_ZTIi) #10, !dbg !90
  %26 = icmp eq i32 %24, %25, !dbg !90
  br i1 %26, label %27, label %40, !dbg !90

27:                                               ; preds = %22
  %28 = extractvalue { ptr, i32 } %23, 0, !dbg !91
  %29 = call ptr @__cxa_begin_catch(ptr %28) #10, !dbg !90
  call void @llvm.dbg.value(metadata i32 poison, metadata !35, metadata !DIExpression()), !dbg !36
  %30 = or i32 %1, 1, !dbg !92
  %31 = zext i32 %30 to i64, !dbg !94
  %32 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %31) #11
          to label %33 unwind label %38, !dbg !95

33:                                               ; preds = %27
  call void @__cxa_end_catch() #10, !dbg !96
  br label %34, !dbg !96

34:                                               ; preds = %33, %21
  %35 = icmp eq i32 %2, -1, !dbg !97
  %36 = sub nsw i32 0, %10, !dbg !98
  %37 = select i1 %35, i32 %10, i32 %36, !dbg !98
  ret i32 %37, !dbg !99

38:                                               ; preds = %27
  %39 = landingpad { ptr, i32 }
          cleanup, !dbg !100
  call void @__cxa_end_catch() #10, !dbg !96
  br label %40, !dbg !96

40:                                               ; preds = %38, %22
  %41 = phi { ptr, i32 } [ %39, %38 ], [ %23, %22 ], !dbg !101
  resume { ptr, i32 } %41, !dbg !101
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !102 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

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

attributes #0 = { uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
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
!37 = !DILocation(line: 0, scope: !34)
!38 = !DILocation(line: 19, column: 28, scope: !39)
!39 = distinct !DILexicalBlock(scope: !34, file: !3, line: 19, column: 5)
!40 = !DILocation(line: 19, column: 5, scope: !34)
!41 = !DILocation(line: 21, column: 14, scope: !42)
!42 = distinct !DILexicalBlock(scope: !21, file: !3, line: 20, column: 9)
!43 = !DILocalVariable(name: "this", arg: 1, scope: !44, type: !71, flags: DIFlagArtificial | DIFlagObjectPointer)
!44 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !45, file: !3, line: 6, type: !66, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !69, retainedNodes: !70)
!45 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !46, vtableHolder: !48, identifier: "_ZTS6Square")
!46 = !{!47, !61}
!47 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !45, baseType: !48, extraData: i32 0)
!48 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !49, vtableHolder: !48, identifier: "_ZTS5Shape")
!49 = !{!50, !55, !56}
!50 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !51, size: 64, flags: DIFlagArtificial)
!51 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !52, size: 64)
!52 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !53, size: 64)
!53 = !DISubroutineType(types: !54)
!54 = !{!6}
!55 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !48, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!56 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !48, file: !3, line: 3, type: !57, scopeLine: 3, containingType: !48, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!57 = !DISubroutineType(types: !58)
!58 = !{!6, !59}
!59 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !60, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!60 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !48)
!61 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !45, file: !3, line: 7, type: !62, scopeLine: 7, containingType: !45, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!62 = !DISubroutineType(types: !63)
!63 = !{!6, !64}
!64 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !65, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!65 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !45)
!66 = !DISubroutineType(types: !67)
!67 = !{null, !68}
!68 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !45, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!69 = !DISubprogram(name: "Square", scope: !45, type: !66, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!70 = !{!43}
!71 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !45, size: 64)
!72 = !DILocation(line: 0, scope: !44, inlinedAt: !73)
!73 = distinct !DILocation(line: 21, column: 14, scope: !42)
!74 = !DILocation(line: 6, column: 8, scope: !44, inlinedAt: !73)
!75 = !{!76, !76, i64 0}
!76 = !{!"vtable pointer", !77, i64 0}
!77 = !{!"Simple C++ TBAA"}
!78 = !DILocation(line: 21, column: 9, scope: !42)
!79 = !DILocation(line: 19, column: 50, scope: !39)
!80 = !{!81, !81, i64 0}
!81 = !{!"short", !82, i64 0}
!82 = !{!"omnipotent char", !77, i64 0}
!83 = !DILocation(line: 19, column: 59, scope: !39)
!84 = !DILocation(line: 19, column: 47, scope: !39)
!85 = !DILocation(line: 19, column: 39, scope: !39)
!86 = distinct !{!86, !40, !87, !88, !89}
!87 = !DILocation(line: 19, column: 75, scope: !34)
!88 = !{!"llvm.loop.mustprogress"}
!89 = !{!"llvm.loop.unroll.disable"}
!90 = !DILocation(line: 22, column: 5, scope: !42)
!91 = !DILocation(line: 26, column: 1, scope: !42)
!92 = !DILocation(line: 23, column: 24, scope: !93)
!93 = distinct !DILexicalBlock(scope: !21, file: !3, line: 22, column: 19)
!94 = !DILocation(line: 23, column: 17, scope: !93)
!95 = !DILocation(line: 23, column: 9, scope: !93)
!96 = !DILocation(line: 24, column: 5, scope: !93)
!97 = !DILocation(line: 25, column: 17, scope: !21)
!98 = !DILocation(line: 25, column: 12, scope: !21)
!99 = !DILocation(line: 25, column: 5, scope: !21)
!100 = !DILocation(line: 26, column: 1, scope: !93)
!101 = !DILocation(line: 26, column: 1, scope: !21)
!102 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !103, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!103 = !DISubroutineType(types: !104)
!104 = !{!6, !105}
!105 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !106, size: 64)
!106 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!107 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !108, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!108 = !DISubroutineType(types: !109)
!109 = !{null, !110}
!110 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !60, size: 64)
!111 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !112, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!112 = !DISubroutineType(types: !113)
!113 = !{!114, !115}
!114 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!115 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!116 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !45, file: !3, line: 7, type: !62, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !61, retainedNodes: !117)
!117 = !{!118}
!118 = !DILocalVariable(name: "this", arg: 1, scope: !116, type: !119, flags: DIFlagArtificial | DIFlagObjectPointer)
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !65, size: 64)
!120 = !DILocation(line: 0, scope: !116)
!121 = !DILocation(line: 7, column: 34, scope: !116)
