//! Debug metadata: what is read of it, and its faults.

use mir_core::{DebugField, DebugTag};

use crate::read;
use crate::refusals::assert_refused;

/// A module whose one instruction has the location `!4`, and whose function has the type `!5`. `nodes` defines those.
fn module(nodes: &str) -> String {
    format!(
        "define void @f() !dbg !3 {{\n ret void, !dbg !4\n}}\n!llvm.dbg.cu = !{{!1}}
         !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
         !2 = !DIFile(filename: \"a.c\", directory: \"/src\")
         !3 = distinct !DISubprogram(name: \"f\", file: !2, line: 1, type: !5, unit: !1)\n{nodes}\n"
    )
}

const LOCATION: &str = "!4 = !DILocation(line: 2, scope: !3)";
const SIGNATURE: &str = "!5 = !DISubroutineType(types: !{!6})\n!6 = !DIBasicType(name: \"int\")";

#[test]
fn faults_of_locations_and_scopes() {
    for (nodes, message) in [
        ("!4 = §!DILocation(line: 2)", "has no `scope`"),
        ("!4 = !DILocation(line: 2, scope: §!9)", "`!9` is not defined"),
        ("!4 = §!{}", "used as a `DILocation`"),
        ("!4 = §!DILocation(line: !3, scope: !3)", "wrong kind"),
        ("!4 = !DILocation(line: 2, scope: !7) !7 = §!DIBasicType()", "used as a `DISubprogram` or a lexical block"),
        ("!4 = distinct §!DILocation(line: 2, scope: !3, inlinedAt: !4)", "inlined at itself"),
        ("!4 = !DILocation(line: 2, scope: !3, inlinedAt: !7) !7 = §!{}", "used as a `DILocation`"),
        ("!4 = !DILocation(line: 2, scope: !7) !7 = distinct §!DILexicalBlock(scope: !7, file: !2)", "lies in itself"),
        ("!4 = !DILocation(line: 2, scope: !7) !7 = distinct §!DILexicalBlock(file: !2)", "has no `scope`"),
        ("!4 = !DILocation(line: 2, scope: !7) !7 = distinct §!DILexicalBlock(scope: !6)", "cannot name"),
        ("!4 = !DILocation(line: 2, scope: !7) !7 = distinct §!DILexicalBlock(scope: !3, file: !3)", "`file`"),
    ] {
        assert_refused(&module(&format!("{SIGNATURE}\n{nodes}")), message);
    }
}

#[test]
fn faults_of_types() {
    for (result, message) in [
        ("§!DIDerivedType(tag: DW_TAG_typedef, baseType: !6)", "made of itself"),
        ("§!DICompositeType(tag: DW_TAG_structure_type, scope: !6)", "lies in itself"),
        ("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: §!9)", "`!9` is not defined"),
        ("§!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3)", "cannot name"),
        ("§!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4)", "wrong kind"),
        ("§!DIDerivedType(tag: DW_TAG_pointer_type, baseType: 5)", "wrong kind"),
        ("§!DICompositeType(tag: DW_TAG_array_type, elements: !3)", "wrong kind"),
        ("§!DICompositeType(tag: DW_TAG_enumeration_type, elements: !{!3})", "cannot name"),
        (
            "!DIBasicType(encoding: 5, templateParams: !7) !7 = !{!8} !8 = §!DITemplateTypeParameter(templateParams: !7)",
            "cannot name",
        ),
        ("§!DIBasicType(name: \"int\", size: -8, encoding: DW_ATE_signed)", "out of range"),
        ("!DIBasicType(name §\"int\")", "expected `:`"),
    ] {
        assert_refused(&module(&format!("{LOCATION}\n!5 = !DISubroutineType(types: !{{!6}})\n!6 = {result}")), message);
    }
}

#[test]
fn a_node_that_nothing_uses_is_not_read() {
    let program = read(&module(&format!("{LOCATION}\n{SIGNATURE}\n!7 = !DIDerivedType(baseType: !7, scope: !99)")));
    let tags: Vec<_> = program.module.debug.iter().map(|(_, entry)| entry.tag).collect();
    assert_eq!(tags, [DebugTag::Unit, DebugTag::Subprogram, DebugTag::FunctionType, DebugTag::UnspecifiedType]);
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 20_000;
    let mut nodes = format!("{SIGNATURE}\n!4 = !DILocation(line: 2, scope: !10, inlinedAt: !11)\n");
    for block in (10..).step_by(2).take(LENGTH) {
        let (call, outer_block, outer_call) = (block + 1, block + 2, block + 3);
        nodes += &format!("!{block} = distinct !DILexicalBlock(scope: !{outer_block}, file: !2)\n");
        nodes += &format!("!{call} = distinct !DILocation(line: 3, scope: !3, inlinedAt: !{outer_call})\n");
    }
    let last = 10 + 2 * LENGTH;
    nodes += &format!("!{last} = distinct !DILexicalBlock(scope: !3)\n!{} = !DILocation(line: 4, scope: !3)", last + 1);
    let program = read(&module(&nodes));
    assert_eq!(program.functions[0].inlined_calls().len(), LENGTH + 1);
    assert_eq!(program.module.debug.iter().filter(|(_, entry)| entry.tag == DebugTag::Block).count(), LENGTH + 1);
}

#[test]
fn a_structure_may_point_to_itself() {
    let nodes = "!5 = !DISubroutineType(types: !{!6})
        !6 = !DICompositeType(tag: DW_TAG_structure_type, size: 64, elements: !{!7})
        !7 = !DIDerivedType(tag: DW_TAG_member, scope: !6, baseType: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6))";
    let debug = read(&module(&format!("{LOCATION}\n{nodes}"))).module.debug;
    let (structure, entry) = debug.iter().find(|(_, entry)| entry.tag == DebugTag::Structure).unwrap();
    let pointer = debug[entry.list(DebugField::Elements)[0]].entry(DebugField::Type).unwrap();
    assert_eq!(debug[pointer].entry(DebugField::Type), Some(structure));
}
