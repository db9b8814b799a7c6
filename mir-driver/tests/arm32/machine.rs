//! The registers and rows of a small part of 32-bit ARM.

use std::sync::{Arc, LazyLock};

use mir_core::{Isa, OpcodeFlags as Flags, OpcodeInfo, PReg, RegClass, RegisterFile, Shape};
use mir_target::emit::template::{Placeholder, Templates};

pub(super) const WORD: RegClass = RegClass::new(0);
pub(super) const FP: PReg = PReg::new(11);
/// Kept from the allocator, for prologues and far offsets.
pub(super) const SCRATCH: PReg = PReg::new(12);
pub(super) const SP: PReg = PReg::new(13);
pub(super) const LR: PReg = PReg::new(14);
const FLAGS: PReg = PReg::new(15);

/// The modifier of a label that stands for sixteen bits of its address. The field says which.
pub(super) const HALF: u8 = 1;

/// In the order of their codes. Each is the inverse of its neighbour.
pub(super) const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

#[derive(Clone, Copy)]
pub(super) enum Field {
    Register {
        shift: u32,
    },
    /// A number in the lowest bits.
    Number,
    Condition,
    /// Sixteen bits, or that half of an address.
    Half {
        is_high: bool,
    },
    Callee,
    Block,
}

/// `{r8}` is a register that is read, at bit 8. `{R8}` is written, and `{+8}` is both.
fn placeholder(name: &'static str, _: &OpcodeInfo) -> Placeholder<Field> {
    let up_to = |max| Shape::Imm { min: 0, max, step: 1 };
    let offset = |max| Placeholder::Operand(Field::Number, Shape::Offset { min: 0, max, step: 1 });
    match name {
        "base" => Placeholder::Operand(Field::Register { shift: 16 }, Shape::Base(WORD)),
        "offset8" => offset(0xff),
        "offset12" => offset(0xfff),
        "condition" => Placeholder::Operand(Field::Condition, up_to(13)),
        "low" | "high" => Placeholder::Operand(Field::Half { is_high: name == "high" }, up_to(0xffff)),
        "callee" => Placeholder::Operand(Field::Callee, Shape::Label),
        "block" => Placeholder::Operand(Field::Block, Shape::Block),
        _ => {
            let field = Field::Register { shift: name[1..].parse().unwrap() };
            match &name[..1] {
                "r" => Placeholder::Operand(field, Shape::Use(WORD)),
                "R" => Placeholder::Operand(field, Shape::Def(WORD)),
                _ => Placeholder::Updated(field, Shape::Def(WORD)),
            }
        }
    }
}

const fn row(template: &'static str, bits: u32) -> OpcodeInfo {
    OpcodeInfo::new("", &[]).encoded(template, 0, bits as u64)
}

const CALLS: Flags =
    Flags::CALL.union(Flags::VARIADIC).union(Flags::SIDE_EFFECTS).union(Flags::LOADS).union(Flags::STORES);
const LEAVES: Flags = Flags::TERMINATOR.union(Flags::BARRIER).union(Flags::VARIADIC);

mir_core::instruction_table! {
    pub(super) ROWS[N];
    MOV = row("mov {R12}, {r0}", 0xe1a0_0000);
    MOVCC = row("mov{condition} {+12}, {r0}", 0x01a0_0000).reading(&[FLAGS]);
    MOVW = row("movw {R12}, #{low}", 0xe300_0000);
    MOVT = row("movt {+12}, #{high}", 0xe340_0000);
    GET_SP = row("mov {R12}, sp", 0xe1a0_000d).reading(&[SP]).with(Flags::SIDE_EFFECTS);
    SET_SP = row("mov sp, {r0}", 0xe1a0_d000).writing(&[SP]).with(Flags::SIDE_EFFECTS);
    ADDRESS = row("add {R12}, {base}, #{offset8}", 0xe280_0000);
    ADD = row("add {R12}, {r16}, {r0}", 0xe080_0000);
    SUB = row("sub {R12}, {r16}, {r0}", 0xe040_0000);
    AND = row("and {R12}, {r16}, {r0}", 0xe000_0000);
    ORR = row("orr {R12}, {r16}, {r0}", 0xe180_0000);
    EOR = row("eor {R12}, {r16}, {r0}", 0xe020_0000);
    LSL = row("lsl {R12}, {r0}, {r8}", 0xe1a0_0010);
    LSR = row("lsr {R12}, {r0}, {r8}", 0xe1a0_0030);
    ASR = row("asr {R12}, {r0}, {r8}", 0xe1a0_0050);
    MUL = row("mul {R16}, {r0}, {r8}", 0xe000_0090);
    UDIV = row("udiv {R16}, {r0}, {r8}", 0xe730_f010);
    SDIV = row("sdiv {R16}, {r0}, {r8}", 0xe710_f010);
    CMP = row("cmp {r16}, {r0}", 0xe150_0000).writing(&[FLAGS]);
    LDR = row("ldr {R12}, [{base}, #{offset12}]", 0xe590_0000).with(Flags::LOADS);
    LDRH = row("ldrh {R12}, [{r16}]", 0xe1d0_00b0).with(Flags::LOADS);
    LDRB = row("ldrb {R12}, [{r16}]", 0xe5d0_0000).with(Flags::LOADS);
    STR = row("str {r12}, [{base}, #{offset12}]", 0xe580_0000).with(Flags::STORES);
    STRH = row("strh {r12}, [{r16}]", 0xe1c0_00b0).with(Flags::STORES);
    STRB = row("strb {r12}, [{r16}]", 0xe5c0_0000).with(Flags::STORES);
    BCC = row("b{condition} {block}", 0x0a00_0000).reading(&[FLAGS]).with(Flags::TERMINATOR);
    BX = row("bx {r0}", 0xe12f_ff10).with(LEAVES).with(Flags::INDIRECT_BRANCH);
    BL = row("bl {callee}", 0xeb00_0000).with(CALLS);
    BLX = row("blx {r0}", 0xe12f_ff30).with(CALLS);
    RET = row("bx lr", 0xe12f_ff1e).with(LEAVES).with(Flags::RETURN);
}

pub(super) static TEMPLATES: LazyLock<Templates<Field>> = LazyLock::new(|| Templates::new(ROWS, placeholder));

pub(super) static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
    let mut file = RegisterFile::default();
    let words: Vec<PReg> = (0..15).map(|number| file.add_register(format!("r{number}"))).collect();
    file.add_register("flags");
    file.add_class("word", 4, &words);
    file.add_clobbers("call", &[&words[..4], &[SCRATCH, LR, FLAGS]].concat(), &[], 0);
    file.set_callee_saved(&words[4..12]);
    file.reserve(&[SCRATCH, SP, LR]);
    Arc::new(Isa::new("arm32", file, &TEMPLATES.rows).with_modifiers(&["half"]))
});
