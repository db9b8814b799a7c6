//! The instruction table that all generated machines share.

use mir_core::Shape::{Base, Def, EarlyDef, Tied, Use};
use mir_core::{ClobberSet, Opcode, OpcodeFlags, OpcodeInfo, PReg, RegClass, Shape};

pub(super) const FLAGS: PReg = PReg::new(0);
pub(super) const SP: PReg = PReg::new(1);
pub(super) const R0: PReg = PReg::new(2);
pub(super) const R1: PReg = PReg::new(3);

/// The low four bytes of the registers of `WORD`.
pub(super) const HALF: RegClass = RegClass::new(0);
pub(super) const WORD: RegClass = RegClass::new(1);
/// Some of the registers of `WORD`.
pub(super) const LOW: RegClass = RegClass::new(2);
pub(super) const PAIR: RegClass = RegClass::new(3);
pub(super) const QUAD: RegClass = RegClass::new(4);
/// The low eight bytes of the registers of `VECTOR`, which some calls preserve.
pub(super) const FLOAT: RegClass = RegClass::new(5);
pub(super) const VECTOR: RegClass = RegClass::new(6);

pub(super) const CLOBBERS: ClobberSet = ClobberSet::new(0);

const NUMBER: Shape = Shape::Imm { min: -1000, max: 1000, step: 1 };
const OFFSET: Shape = Shape::Offset { min: -1000, max: 1000, step: 1 };

macro_rules! table {
    ($($name:ident [$($shape:expr),*] $($flag:ident)* $(.$method:ident $arguments:tt)*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($name),* }
        $(pub(super) const $name: Opcode = Opcode::target(Row::$name as usize);)*
        pub(super) const ROWS: &[OpcodeInfo] =
            &[$(OpcodeInfo::new(stringify!($name), &[$($shape),*])$(.with(OpcodeFlags::$flag))*$(.$method $arguments)*),*];
    };
}

table! {
    LI [Def(WORD), NUMBER] REMATERIALISABLE CHEAP;
    LI_HALF [Def(HALF), NUMBER] REMATERIALISABLE CHEAP;
    LI_PAIR [Def(PAIR), NUMBER] REMATERIALISABLE CHEAP;
    LI_VECTOR [Def(VECTOR), NUMBER] REMATERIALISABLE;
    ZERO [Def(WORD)] REMATERIALISABLE CHEAP .writing(&[FLAGS]);
    ADD [Def(WORD), Tied(WORD, 0), Use(WORD)] .writing(&[FLAGS]).commuting(1, 2);
    ADD3 [Def(WORD), Use(WORD), Use(WORD)] .commuting(1, 2);
    ADD_LOAD [Def(WORD), Tied(WORD, 0), Base(WORD), OFFSET] LOADS .writing(&[FLAGS]);
    ADD_STORE [Base(WORD), OFFSET, Use(WORD)] LOADS STORES .writing(&[FLAGS]);
    SUB [Def(WORD), Tied(WORD, 0), Use(WORD)] .writing(&[FLAGS]);
    SUB_LOAD [Def(WORD), Tied(WORD, 0), Base(WORD), OFFSET] LOADS .writing(&[FLAGS]);
    AND [Def(WORD), Tied(WORD, 0), Use(WORD)] .commuting(1, 2);
    DOUBLE [Def(WORD), Tied(WORD, 0)] .writing(&[FLAGS]);
    ADD_HALF [Def(HALF), Tied(HALF, 0), Use(HALF)] .commuting(1, 2);
    EXTEND [Def(WORD), Use(HALF)];
    EXTEND_STORE [Base(WORD), OFFSET, Use(HALF)] STORES;
    MULTIPLY [EarlyDef(WORD), Use(LOW), Use(WORD)];
    ACCUMULATE [EarlyDef(WORD), Tied(WORD, 0), Use(WORD)];
    BUTTERFLY [Def(WORD), Def(WORD), Tied(WORD, 0), Tied(WORD, 1), Use(WORD)];
    DIVIDE [Use(WORD)] .reading(&[R0]).writing(&[R0, R1, FLAGS]);
    COMPARE [Use(WORD), Use(WORD)] .writing(&[FLAGS]);
    COMPARE_LOAD [Use(WORD), Base(WORD), OFFSET] LOADS .writing(&[FLAGS]);
    SELECT [Def(WORD), Tied(WORD, 0), Use(WORD), Shape::Imm { min: 0, max: 1, step: 1 }] .reading(&[FLAGS]);
    WIDEN [Def(PAIR), Use(WORD), Use(WORD)];
    PAIR_ADD [Def(PAIR), Tied(PAIR, 0), Use(WORD)];
    PAIR_SWAP [Def(PAIR), Use(PAIR)];
    QUAD_ROTATE [Def(QUAD), Tied(QUAD, 0)];
    TO_FLOAT [Def(FLOAT), Use(WORD)];
    FROM_FLOAT [Def(WORD), Use(FLOAT)];
    VECTOR_ADD [Def(VECTOR), Tied(VECTOR, 0), Use(VECTOR)] .commuting(1, 2);
    LOAD [Def(WORD), Base(WORD), OFFSET] LOADS;
    LOAD_QUAD [Def(QUAD), Base(WORD), OFFSET] LOADS;
    STORE [Use(WORD), Base(WORD), OFFSET] STORES;
    STORE_PAIR [Use(PAIR), Base(WORD), OFFSET] STORES;
    STORE_QUAD [Use(QUAD), Base(WORD), OFFSET] STORES;
    STORE_VECTOR [Use(VECTOR), Base(WORD), OFFSET] STORES;
    CALL [Shape::Label] CALL LOADS STORES SIDE_EFFECTS VARIADIC;
    BRANCH [Shape::Block] TERMINATOR .reading(&[FLAGS]);
    BRANCH_LESS [Use(WORD), Use(WORD), Shape::Block] TERMINATOR;
    JUMP_TABLE [Use(WORD), Shape::Label] TERMINATOR BARRIER;
    JUMP_INDIRECT [Use(WORD)] TERMINATOR BARRIER INDIRECT_BRANCH;
    RETURN [] TERMINATOR BARRIER RETURN VARIADIC;
}
