//! Selection trees: a few levels of generic code as references, so that a pattern is a `match` on a shape.
//!
//! ```text
//! %p = G_MUL %a, %b           Add(%s, Mul(%p, Value(%a), Value(%b)),
//! %q = G_SHL %c, 3      =>            Shl(%q, Value(%c), Int(_, 3)))
//! %s = G_ADD %p, %q
//! ```
//!
//! A tree is built only for a root that has a pattern worth trying, and only as deep as that pattern. Its nodes point
//! at each other and all die together, so they live in an arena.

use std::cell::OnceCell;

use mir_core::{Bytes, Condition, Function, Inst, InstFlags, Opcode, Operand, Type, VReg};
use typed_arena::Arena;

/// The value that a part of a tree computes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The value.
    pub value: VReg,
    /// Its type.
    pub ty: Type,
    /// The flags of its instruction; none for a leaf.
    pub flags: InstFlags,
}

macro_rules! trees {
    (
        unary: $($unary:ident $unary_opcode:ident),*;
        binary: $($binary:ident $binary_opcode:ident),*;
        ternary: $($ternary:ident $ternary_opcode:ident),*;
    ) => {
        /// A generic operation and its operands. Of two that commute, a constant is the second.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum Tree<'t> {
            /// A value whose definition is not part of the tree.
            Value(Node),
            /// A constant with that number in each lane, extended by its sign.
            Int(Node, i64),
            /// `G_LOAD`, with the instruction. Whether it may move is for the pattern to ask.
            Load(Node, Inst),
            /// `G_ICMP` or `G_FCMP`.
            Compare(Node, Condition, &'t Tree<'t>, &'t Tree<'t>),
            /// `G_ZEXT_HALF`, of the lower (0) or upper (1) half.
            ZextHalf(Node, &'t Tree<'t>, i64),
            /// `G_SEXT_HALF`, of the lower (0) or upper (1) half.
            SextHalf(Node, &'t Tree<'t>, i64),
            /// `G_EXTRACT_HALF`, of the lower (0) or upper (1) half.
            ExtractHalf(Node, &'t Tree<'t>, i64),
            /// `G_ASHR_ROUND`, with its count.
            AshrRound(Node, &'t Tree<'t>, i64),
            /// `G_LSHR_ROUND`, with its count.
            LshrRound(Node, &'t Tree<'t>, i64),
            /// `G_SHUFFLE`, with its mask.
            Shuffle(Node, &'t Tree<'t>, &'t Tree<'t>, Bytes),
            $(#[doc = concat!("`", stringify!($unary_opcode), "`.")] $unary(Node, &'t Tree<'t>),)*
            $(#[doc = concat!("`", stringify!($binary_opcode), "`.")] $binary(Node, &'t Tree<'t>, &'t Tree<'t>),)*
            $(#[doc = concat!("`", stringify!($ternary_opcode), "`.")]
              $ternary(Node, &'t Tree<'t>, &'t Tree<'t>, &'t Tree<'t>),)*
        }

        impl Tree<'_> {
            /// What it computes.
            #[inline]
            pub fn node(&self) -> Node {
                use Tree::*;
                match *self {
                    Value(node) | Int(node, _) | Load(node, _) | Compare(node, ..) => node,
                    ZextHalf(node, ..) | SextHalf(node, ..) | ExtractHalf(node, ..) | Shuffle(node, ..) => node,
                    AshrRound(node, ..) | LshrRound(node, ..) => node,
                    $($unary(node, ..))|* | $($binary(node, ..))|* | $($ternary(node, ..))|* => node,
                }
            }
        }

        impl<'t, F: Fn(VReg, Inst) -> bool> Grower<'t, '_, F> {
            /// The operation `inst`, if its operands are all values.
            fn on_values(&self, node: Node, inst: Inst, depth: u32) -> Option<Tree<'t>> {
                let operand = |index: usize| self.operand(self.function.value(inst, index), depth);
                Some(match self.function.opcode(inst) {
                    $(Opcode::$unary_opcode => Tree::$unary(node, operand(1)),)*
                    $(Opcode::$binary_opcode => {
                        let [a, b] = self.constant_last(inst).map(operand);
                        Tree::$binary(node, a, b)
                    })*
                    $(Opcode::$ternary_opcode => Tree::$ternary(node, operand(1), operand(2), operand(3)),)*
                    _ => return None,
                })
            }
        }
    };
}

trees! {
    unary: Abs G_ABS, Trunc G_TRUNC, Zext G_ZEXT, Sext G_SEXT, Bitcast G_BITCAST, Splat G_SPLAT, Fneg G_FNEG,
        Fabs G_FABS, ZextLow G_ZEXT_LOW, SextLow G_SEXT_LOW;
    binary: Add G_ADD, Sub G_SUB, Mul G_MUL, And G_AND, Or G_OR, Xor G_XOR, Shl G_SHL, Lshr G_LSHR, Ashr G_ASHR,
        Rotl G_ROTL, Rotr G_ROTR, Smin G_SMIN, Smax G_SMAX, Umin G_UMIN, Umax G_UMAX, Fadd G_FADD, Fsub G_FSUB,
        Fmul G_FMUL, ExtractLane G_EXTRACT_LANE, TruncPair G_TRUNC_PAIR, Concat G_CONCAT,
        Smulh G_SMULH, Umulh G_UMULH, Sabd G_SABD, Uabd G_UABD;
    ternary: Select G_SELECT, Fma G_FMA, Fmuladd G_FMULADD, InsertLane G_INSERT_LANE;
}

impl Tree<'_> {
    /// The value that it computes.
    #[inline]
    pub fn value(&self) -> VReg {
        self.node().value
    }

    /// The type of that value.
    #[inline]
    pub fn ty(&self) -> Type {
        self.node().ty
    }
}

impl From<&Tree<'_>> for Operand {
    #[inline]
    fn from(tree: &Tree<'_>) -> Self {
        tree.value().into()
    }
}

/// Where the trees of one function live. It takes no memory until the first is built.
#[derive(Default)]
pub struct Forest<'t> {
    arena: OnceCell<Arena<Tree<'t>>>,
}

impl<'t> Forest<'t> {
    /// The tree of `root`, with at most `depth` levels of operations. Below the root, an operation is part of it only
    /// if `may_fold` holds of its result and its instruction.
    pub fn tree(
        &'t self,
        function: &Function,
        root: VReg,
        depth: u32,
        may_fold: impl Fn(VReg, Inst) -> bool,
    ) -> &'t Tree<'t> {
        let grower = Grower { arena: self.arena.get_or_init(Arena::new), function, may_fold };
        grower.tree(root, function.definition(root).filter(|_| depth > 0), depth)
    }
}

struct Grower<'t, 'f, F> {
    arena: &'t Arena<Tree<'t>>,
    function: &'f Function,
    may_fold: F,
}

impl<'t, F: Fn(VReg, Inst) -> bool> Grower<'t, '_, F> {
    /// The tree of an operand of an operation that has `depth` levels.
    fn operand(&self, value: VReg, depth: u32) -> &'t Tree<'t> {
        let definition = self.function.definition(value).filter(|&inst| depth > 1 && (self.may_fold)(value, inst));
        self.tree(value, definition, depth - 1)
    }

    fn tree(&self, value: VReg, definition: Option<Inst>, depth: u32) -> &'t Tree<'t> {
        let leaf = Node { value, ty: self.function.ty(value), flags: InstFlags::empty() };
        let operation = definition.and_then(|inst| {
            let node = Node { flags: self.function.flags(inst), ..leaf };
            self.on_values(node, inst, depth).or_else(|| self.with_detail(node, inst, depth))
        });
        let constant = || self.function.int(value).map(|number| Tree::Int(leaf, number));
        self.arena.alloc(operation.or_else(constant).unwrap_or(Tree::Value(leaf)))
    }

    /// The operation `inst`, if it has an operand that is no value.
    fn with_detail(&self, node: Node, inst: Inst, depth: u32) -> Option<Tree<'t>> {
        let operand = |index: usize| self.operand(self.function.value(inst, index), depth);
        Some(match (self.function.opcode(inst), self.function.operands(inst)) {
            (Opcode::G_LOAD, _) => Tree::Load(node, inst),
            (Opcode::G_ICMP | Opcode::G_FCMP, &[_, Operand::Condition(condition), ..]) => {
                Tree::Compare(node, condition, operand(2), operand(3))
            }
            (Opcode::G_ZEXT_HALF, &[.., Operand::Imm(half)]) => Tree::ZextHalf(node, operand(1), half),
            (Opcode::G_SEXT_HALF, &[.., Operand::Imm(half)]) => Tree::SextHalf(node, operand(1), half),
            (Opcode::G_EXTRACT_HALF, &[.., Operand::Imm(half)]) => Tree::ExtractHalf(node, operand(1), half),
            (Opcode::G_ASHR_ROUND, &[.., Operand::Imm(count)]) => Tree::AshrRound(node, operand(1), count),
            (Opcode::G_LSHR_ROUND, &[.., Operand::Imm(count)]) => Tree::LshrRound(node, operand(1), count),
            (Opcode::G_SHUFFLE, &[.., Operand::Mask(mask)]) => Tree::Shuffle(node, operand(1), operand(2), mask),
            _ => return None,
        })
    }

    /// The places of the two inputs of `inst`, exchanged if it commutes and only the first is a constant.
    fn constant_last(&self, inst: Inst) -> [usize; 2] {
        let is_constant = |index: usize| self.function.constant(self.function.value(inst, index)).is_some();
        let commutes = self.function.info(inst).commutes.is_some();
        if commutes && is_constant(1) && !is_constant(2) { [2, 1] } else { [1, 2] }
    }
}
