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
@_ZTV6Square = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTI6Square, ptr @_ZNK6Square5sidesEv] }, comdat, align 8
@_ZTI6Square = linkonce_odr dso_local constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS6Square, ptr @_ZTI5Shape }, comdat, align 8
@_ZTVN10__cxxabiv120__si_class_type_infoE = external global [0 x ptr]
@_ZTS6Square = linkonce_odr dso_local constant [8 x i8] c"6Square\00", comdat, align 1
@_ZTI5Shape = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS5Shape }, comdat, align 8
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTS5Shape = linkonce_odr dso_local constant [7 x i8] c"5Shape\00", comdat, align 1

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z5countPKsj4Side(ptr nocapture noundef readonly %0, i32 noundef %1, i32 noundef %2) local_unnamed_addr #0 personality ptr @__gxx_personality_v0 !dbg !21 {
  %4 = alloca %struct.Square, align 8
    #dbg_value(ptr %0, !29, !DIExpression(), !36)
    #dbg_value(i32 %1, !30, !DIExpression(), !36)
    #dbg_value(i32 %2, !31, !DIExpression(), !36)
  %5 = icmp ne ptr @table, null, !dbg !37
  %6 = zext i1 %5 to i64, !dbg !38
  %7 = lshr i64 ptrtoint (ptr @other to i64), 3, !dbg !39
  %8 = add nuw nsw i64 %7, %6, !dbg !40
  %9 = trunc i64 %8 to i32, !dbg !38
  %10 = add i32 %9, trunc (i64 mul (i64 ptrtoint (ptr @other to i64), i64 3) to i32), !dbg !38
    #dbg_value(i32 %10, !32, !DIExpression(), !36)
    #dbg_value(i32 0, !33, !DIExpression(), !41)
  %11 = icmp eq i32 %1, 0, !dbg !42
  br i1 %11, label %15, label %12, !dbg !44

12:                                               ; preds = %3
  %13 = tail call noundef i32 @_Z4peekPKi(ptr noundef nonnull getelementptr inbounds nuw (i8, ptr @table, i64 8)) #8, !dbg !36
  %14 = zext i32 %1 to i64, !dbg !42
  br label %17, !dbg !44

15:                                               ; preds = %17, %3
  %16 = phi i32 [ %10, %3 ], [ %24, %17 ], !dbg !36
  call void @llvm.lifetime.start.p0(i64 16, ptr nonnull %4) #9, !dbg !45
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %4, i8 0, i64 16, i1 false), !dbg !45
    #dbg_value(ptr %4, !47, !DIExpression(), !76)
  store ptr getelementptr inbounds nuw inrange(-16, 8) (i8, ptr @_ZTV6Square, i64 16), ptr %4, align 8, !dbg !78, !tbaa !79
  invoke void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9) %4)
          to label %27 unwind label %28, !dbg !82

17:                                               ; preds = %12, %17
  %18 = phi i64 [ 0, %12 ], [ %25, %17 ]
  %19 = phi i32 [ %10, %12 ], [ %24, %17 ]
    #dbg_value(i32 %19, !32, !DIExpression(), !36)
    #dbg_value(i64 %18, !33, !DIExpression(), !41)
  %20 = getelementptr inbounds nuw i16, ptr %0, i64 %18, !dbg !83
  %21 = load i16, ptr %20, align 2, !dbg !83, !tbaa !84
  %22 = sext i16 %21 to i32, !dbg !83
  %23 = mul nsw i32 %13, %22, !dbg !87
  %24 = add nsw i32 %23, %19, !dbg !88
    #dbg_value(i32 %24, !32, !DIExpression(), !36)
  %25 = add nuw nsw i64 %18, 1, !dbg !89
    #dbg_value(i64 %25, !33, !DIExpression(), !41)
  %26 = icmp eq i64 %25, %14, !dbg !42
  br i1 %26, label %15, label %17, !dbg !44, !llvm.loop !90

27:                                               ; preds = %15
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #9, !dbg !82
  br label %40, !dbg !94

28:                                               ; preds = %15
  %29 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !95
  %30 = extractvalue { ptr, i32 } %29, 1, !dbg !95
  call void @llvm.lifetime.end.p0(i64 16, ptr nonnull %4) #9, !dbg !82
  %31 = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTIi) #9, !dbg !94
  %32 = icmp eq i32 %30, %31, !dbg !94
  br i1 %32, label %33, label %46, !dbg !94

33:                                               ; preds = %28
  %34 = extractvalue { ptr, i32 } %29, 0, !dbg !95
  %35 = call ptr @__cxa_begin_catch(ptr %34) #9, !dbg !94
    #dbg_value(i32 poison, !35, !DIExpression(), !36)
  %36 = or i32 %1, 1, !dbg !96
  %37 = zext i32 %36 to i64, !dbg !98
  %38 = invoke noalias noundef ptr @_Z7reservem(i64 noundef %37) #10
          to label %39 unwind label %44, !dbg !99

39:                                               ; preds = %33
  call void @__cxa_end_catch() #9, !dbg !100
  br label %40, !dbg !100

40:                                               ; preds = %39, %27
  %41 = icmp eq i32 %2, -1, !dbg !101
  %42 = sub nsw i32 0, %16, !dbg !102
  %43 = select i1 %41, i32 %16, i32 %42, !dbg !102
  ret i32 %43, !dbg !103

44:                                               ; preds = %33
  %45 = landingpad { ptr, i32 }
          cleanup, !dbg !104
  call void @__cxa_end_catch() #9, !dbg !100
  br label %46, !dbg !100

46:                                               ; preds = %44, %28
  %47 = phi { ptr, i32 } [ %45, %44 ], [ %29, %28 ], !dbg !105
  resume { ptr, i32 } %47, !dbg !105
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare !dbg !106 noundef i32 @_Z4peekPKi(ptr noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

declare !dbg !111 void @_Z4showRK5Shape(ptr noundef nonnull align 8 dereferenceable(9)) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #4

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #5

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

; Function Attrs: allocsize(0)
declare !dbg !115 noalias noundef ptr @_Z7reservem(i64 noundef) local_unnamed_addr #6

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZNK6Square5sidesEv(ptr noundef nonnull align 8 dereferenceable(9) %0) unnamed_addr #7 comdat align 2 !dbg !120 {
    #dbg_value(ptr %0, !122, !DIExpression(), !124)
  ret i32 4, !dbg !125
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
!37 = !DILocation(line: 18, column: 22, scope: !21)
!38 = !DILocation(line: 18, column: 15, scope: !21)
!39 = !DILocation(line: 18, column: 44, scope: !21)
!40 = !DILocation(line: 18, column: 28, scope: !21)
!41 = !DILocation(line: 0, scope: !34)
!42 = !DILocation(line: 19, column: 28, scope: !43)
!43 = distinct !DILexicalBlock(scope: !34, file: !3, line: 19, column: 5)
!44 = !DILocation(line: 19, column: 5, scope: !34)
!45 = !DILocation(line: 21, column: 14, scope: !46)
!46 = distinct !DILexicalBlock(scope: !21, file: !3, line: 20, column: 9)
!47 = !DILocalVariable(name: "this", arg: 1, scope: !48, type: !75, flags: DIFlagArtificial | DIFlagObjectPointer)
!48 = distinct !DISubprogram(name: "Square", linkageName: "_ZN6SquareC2Ev", scope: !49, file: !3, line: 6, type: !70, scopeLine: 6, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !73, retainedNodes: !74)
!49 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Square", file: !3, line: 6, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !50, vtableHolder: !52, identifier: "_ZTS6Square")
!50 = !{!51, !65}
!51 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !49, baseType: !52, extraData: i32 0)
!52 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", file: !3, line: 2, size: 128, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !53, vtableHolder: !52, identifier: "_ZTS5Shape")
!53 = !{!54, !59, !60}
!54 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$Shape", scope: !3, file: !3, baseType: !55, size: 64, flags: DIFlagArtificial)
!55 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !56, size: 64)
!56 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !57, size: 64)
!57 = !DISubroutineType(types: !58)
!58 = !{!6}
!59 = !DIDerivedType(tag: DW_TAG_member, name: "marks", scope: !52, file: !3, line: 4, baseType: !6, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!60 = !DISubprogram(name: "sides", linkageName: "_ZNK5Shape5sidesEv", scope: !52, file: !3, line: 3, type: !61, scopeLine: 3, containingType: !52, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagPureVirtual | DISPFlagOptimized)
!61 = !DISubroutineType(types: !62)
!62 = !{!6, !63}
!63 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !64, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!64 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !52)
!65 = !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !49, file: !3, line: 7, type: !66, scopeLine: 7, containingType: !49, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!66 = !DISubroutineType(types: !67)
!67 = !{!6, !68}
!68 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !69, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!69 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !49)
!70 = !DISubroutineType(types: !71)
!71 = !{null, !72}
!72 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !49, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!73 = !DISubprogram(name: "Square", scope: !49, type: !70, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!74 = !{!47}
!75 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !49, size: 64)
!76 = !DILocation(line: 0, scope: !48, inlinedAt: !77)
!77 = distinct !DILocation(line: 21, column: 14, scope: !46)
!78 = !DILocation(line: 6, column: 8, scope: !48, inlinedAt: !77)
!79 = !{!80, !80, i64 0}
!80 = !{!"vtable pointer", !81, i64 0}
!81 = !{!"Simple C++ TBAA"}
!82 = !DILocation(line: 21, column: 9, scope: !46)
!83 = !DILocation(line: 19, column: 50, scope: !43)
!84 = !{!85, !85, i64 0}
!85 = !{!"short", !86, i64 0}
!86 = !{!"omnipotent char", !81, i64 0}
!87 = !DILocation(line: 19, column: 59, scope: !43)
!88 = !DILocation(line: 19, column: 47, scope: !43)
!89 = !DILocation(line: 19, column: 39, scope: !43)
!90 = distinct !{!90, !44, !91, !92, !93}
!91 = !DILocation(line: 19, column: 75, scope: !34)
!92 = !{!"llvm.loop.mustprogress"}
!93 = !{!"llvm.loop.unroll.disable"}
!94 = !DILocation(line: 22, column: 5, scope: !46)
!95 = !DILocation(line: 26, column: 1, scope: !46)
!96 = !DILocation(line: 23, column: 24, scope: !97)
!97 = distinct !DILexicalBlock(scope: !21, file: !3, line: 22, column: 19)
!98 = !DILocation(line: 23, column: 17, scope: !97)
!99 = !DILocation(line: 23, column: 9, scope: !97)
!100 = !DILocation(line: 24, column: 5, scope: !97)
!101 = !DILocation(line: 25, column: 17, scope: !21)
!102 = !DILocation(line: 25, column: 12, scope: !21)
!103 = !DILocation(line: 25, column: 5, scope: !21)
!104 = !DILocation(line: 26, column: 1, scope: !97)
!105 = !DILocation(line: 26, column: 1, scope: !21)
!106 = !DISubprogram(name: "peek", linkageName: "_Z4peekPKi", scope: !3, file: !3, line: 12, type: !107, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!107 = !DISubroutineType(types: !108)
!108 = !{!6, !109}
!109 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !110, size: 64)
!110 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!111 = !DISubprogram(name: "show", linkageName: "_Z4showRK5Shape", scope: !3, file: !3, line: 14, type: !112, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!112 = !DISubroutineType(types: !113)
!113 = !{null, !114}
!114 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !64, size: 64)
!115 = !DISubprogram(name: "reserve", linkageName: "_Z7reservem", scope: !3, file: !3, line: 13, type: !116, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!116 = !DISubroutineType(types: !117)
!117 = !{!118, !119}
!118 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!119 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!120 = distinct !DISubprogram(name: "sides", linkageName: "_ZNK6Square5sidesEv", scope: !49, file: !3, line: 7, type: !66, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !65, retainedNodes: !121)
!121 = !{!122}
!122 = !DILocalVariable(name: "this", arg: 1, scope: !120, type: !123, flags: DIFlagArtificial | DIFlagObjectPointer)
!123 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !69, size: 64)
!124 = !DILocation(line: 0, scope: !120)
!125 = !DILocation(line: 7, column: 34, scope: !120)
