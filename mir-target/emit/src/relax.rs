//! Branch relaxation: chooses the form of each branch and the size of each padding, in linear time.
//!
//! A branch's size depends on its distance, and that on the sizes of the branches between. So code is first encoded
//! without branches and padding. Each of them is a *gap* in those bytes, and a [`Point`] survives their filling:
//!
//! ```text
//! encoded   aaaa|bb|cccc          two gaps; the `c`s start at Point { bytes: 6, gaps: 2 }
//! filled    aaaaJJbb....cccc      they start at 6, plus the sizes of the first 2 gaps
//! ```
//!
//! Every branch starts in its shortest form. A round places everything, and gives each branch that does not reach a
//! form that does. A round in which none grows has proved that all reach. Branches never shrink, even if a padding does.
//!
//! Each round could push just one more branch out of range, so there are only [`MAX_ROUNDS`]. After those, or if inline
//! assembly makes sizes a guess, forms are chosen as if every gap were as large as it can be. No real distance is longer.
//!
//! A conditional branch that no form stretches far enough becomes its inverse over a jump:
//!
//! ```text
//! beq far      becomes      bne 1f;  b far;  1:
//! ```

use mir_core::{Block, Error, IdMap, Opcode, Operand};
use smallvec::SmallVec;

use super::{BranchForm, Code, Encoder};

/// A place in the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Point {
    /// The bytes before it, without gaps.
    pub(super) bytes: u32,
    /// The gaps before it.
    pub(super) gaps: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub(super) opcode: Opcode,
    /// Its explicit operands.
    pub(super) operands: SmallVec<[Operand; 3]>,
}

impl Branch {
    pub(super) fn jump(target: Block) -> Self {
        Self { opcode: Opcode::JUMP, operands: SmallVec::from_slice(&[target.into()]) }
    }

    pub(super) fn target(&self) -> Block {
        self.operands.iter().find_map(Operand::block).expect("a branch names a block")
    }

    /// The branch that goes to `target` exactly when this one is not taken.
    pub(super) fn inverse(&self, target: Block, encoder: &dyn Encoder) -> Option<Self> {
        if self.opcode == Opcode::JUMP {
            return None;
        }
        let mut operands = SmallVec::from_slice(&self.operands);
        let opcode = encoder.invert_branch(self.opcode, &mut operands)?;
        *operands.iter_mut().find(|operand| operand.block().is_some())? = target.into();
        Some(Self { opcode, operands })
    }
}

#[derive(Clone, Copy, Debug)]
enum Filling {
    Padding,
    Branch {
        /// Its place in [`Relaxer::branches`].
        index: u32,
        target: Block,
        forms: &'static [BranchForm],
        /// A place in `forms`, or one past them for the inverse over a jump.
        form: u8,
    },
}

#[derive(Clone, Copy, Debug)]
struct Gap {
    /// The bytes before it, without gaps.
    at: u32,
    /// A branch's size, or the greatest padding: one less than the alignment.
    size: u32,
    filling: Filling,
}

impl Gap {
    /// Its size if it starts at `offset`.
    fn size_at(&self, offset: u32) -> u32 {
        match self.filling {
            Filling::Padding => offset.wrapping_neg() & self.size,
            Filling::Branch { .. } => self.size,
        }
    }

    /// The largest that it can become, where `jump` is the longest form of a jump.
    fn worst_size(&self, jump: BranchForm) -> u32 {
        match self.filling {
            Filling::Padding => self.size,
            // A form that reaches everywhere never needs the jump.
            Filling::Branch { forms, .. } if longest(forms).max == i32::MAX => longest(forms).bytes.into(),
            Filling::Branch { forms, .. } => u32::from(longest(forms).bytes + jump.bytes).max(self.size),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Relaxer {
    gaps: Vec<Gap>,
    branches: Vec<Branch>,
    /// The total size of the first so many gaps.
    shift_for_count: Vec<u32>,
    pub(super) point_for_block: IdMap<Block, Point>,
}

/// Code of this size or more is refused, so that all distances fit 32 bits.
const MAX_CODE_BYTES: u64 = 1 << 30;

/// The most rounds on exact sizes.
const MAX_ROUNDS: usize = 8;

fn too_large() -> Error {
    Error::input("the function is too large for the target's branches")
}

fn longest(forms: &[BranchForm]) -> BranchForm {
    forms[forms.len() - 1]
}

impl Relaxer {
    pub(super) fn reset(&mut self, block_count: usize) {
        self.gaps.clear();
        self.branches.clear();
        self.point_for_block.reset(block_count, Point::default());
    }

    #[inline]
    pub(super) fn point(&self, code: &Code) -> Point {
        Point { bytes: code.bytes.len() as u32, gaps: self.gaps.len() as u32 }
    }

    pub(super) fn add_padding(&mut self, code: &Code, align: u32) {
        self.gaps.push(Gap { at: code.bytes.len() as u32, size: align - 1, filling: Filling::Padding });
    }

    #[inline(always)]
    pub(super) fn add_branch(&mut self, code: &Code, branch: Branch, encoder: &dyn Encoder) {
        let forms = encoder.branch_forms(branch.opcode);
        let filling = Filling::Branch { index: self.branches.len() as u32, target: branch.target(), forms, form: 0 };
        self.gaps.push(Gap { at: code.bytes.len() as u32, size: forms[0].bytes.into(), filling });
        self.branches.push(branch);
    }

    #[inline]
    pub(super) fn offset(&self, point: Point) -> u32 {
        point.bytes + self.shift_for_count[point.gaps as usize]
    }

    #[inline]
    pub(super) fn block_offset(&self, block: Block) -> u32 {
        self.offset(self.point_for_block[block])
    }

    /// The branch in the gap after `point`, and whether it must be its inverse over a jump.
    pub(super) fn branch_at(&self, point: Point) -> (&Branch, bool) {
        let Filling::Branch { index, forms, form, .. } = self.gaps[point.gaps as usize].filling else {
            unreachable!("the gap holds a branch")
        };
        (&self.branches[index as usize], form as usize == forms.len())
    }

    /// Whether any branch must be its inverse over a jump.
    pub(super) fn has_inverted_a_branch(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| matches!(gap.filling, Filling::Branch { forms, form, .. } if form as usize == forms.len()))
    }

    /// Sizes all gaps. Unless `sizes_are_exact`, it assumes the worst of each padding.
    pub(super) fn relax(&mut self, code: &Code, sizes_are_exact: bool, encoder: &dyn Encoder) -> Result<(), Error> {
        if sizes_are_exact {
            for _ in 0..MAX_ROUNDS {
                self.place(code, Gap::size_at)?;
                if !self.grow_branches(encoder)? {
                    return Ok(());
                }
            }
        }
        // What reaches when every gap is as large as it can be reaches always.
        let jump = longest(encoder.branch_forms(Opcode::JUMP));
        self.place(code, |gap, _| gap.worst_size(jump))?;
        self.grow_branches(encoder)?;
        self.place(code, Gap::size_at)
    }

    /// Finds the offset of every point, with the size that `size_of` gives for a gap at an offset.
    fn place(&mut self, code: &Code, size_of: impl Fn(&Gap, u32) -> u32) -> Result<(), Error> {
        let mut shift = 0u64;
        self.shift_for_count.clear();
        self.shift_for_count.push(0);
        self.shift_for_count.extend(self.gaps.iter().map(|gap| {
            shift += u64::from(size_of(gap, gap.at.wrapping_add(shift as u32)));
            shift as u32
        }));
        if shift + code.bytes.len() as u64 >= MAX_CODE_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// Gives each branch that does not reach a form that does. Returns whether there was one.
    fn grow_branches(&mut self, encoder: &dyn Encoder) -> Result<bool, Error> {
        let mut has_grown = false;
        for place in 0..self.gaps.len() {
            let gap = self.gaps[place];
            let Filling::Branch { index, target, forms, form } = gap.filling else { continue };
            let distance = self.block_offset(target) as i32 - (gap.at + self.shift_for_count[place]) as i32;
            let reaches = |form: BranchForm, distance: i32| (form.min..=form.max).contains(&distance);
            if forms.get(usize::from(form)).is_some_and(|&form| reaches(form, distance)) {
                continue;
            }
            let (fit, size) = match (form as usize..forms.len()).find(|&form| reaches(forms[form], distance)) {
                Some(fit) => (fit, forms[fit].bytes),
                None => {
                    // The inverse skips only the jump, so its shortest form will do.
                    let inverse = self.branches[index as usize].inverse(target, encoder).ok_or_else(too_large)?;
                    let skip = encoder.branch_forms(inverse.opcode)[0].bytes;
                    let jump = longest(encoder.branch_forms(Opcode::JUMP));
                    if !reaches(jump, distance - i32::from(skip)) {
                        return Err(too_large());
                    }
                    (forms.len(), skip + jump.bytes)
                }
            };
            if fit != form as usize {
                let filling = Filling::Branch { index, target, forms, form: fit as u8 };
                self.gaps[place] = Gap { size: size.into(), filling, ..gap };
                has_grown = true;
            }
        }
        Ok(has_grown)
    }

    /// The bytes of `code` with the gaps filled. Its fix-ups are moved along.
    pub(super) fn fill(&self, code: &mut Code, encoder: &dyn Encoder) -> Vec<u8> {
        let size = self.offset(self.point(code)) as usize;
        let mut out = Code { bytes: Vec::with_capacity(size), fixups: Vec::new() };
        let mut copied = 0;
        for (place, gap) in self.gaps.iter().enumerate() {
            out.extend(&code.bytes[copied..gap.at as usize]);
            copied = gap.at as usize;
            let start = out.bytes.len();
            let end = copied + self.shift_for_count[place + 1] as usize;
            let Filling::Branch { index, target, forms, form } = gap.filling else {
                out.bytes.resize(end, 0);
                encoder.fill_with_nops(&mut out.bytes[start..]);
                continue;
            };
            let branch = &self.branches[index as usize];
            let goal = self.block_offset(target) as i32;
            if (form as usize) < forms.len() {
                encoder.encode_branch(branch.opcode, &branch.operands, form.into(), goal - start as i32, &mut out);
            } else {
                let inverse = branch.inverse(target, encoder).expect("it was inverted when it was sized");
                encoder.encode_branch(inverse.opcode, &inverse.operands, 0, gap.size as i32, &mut out);
                let longest_jump = encoder.branch_forms(Opcode::JUMP).len() - 1;
                let distance = goal - out.bytes.len() as i32;
                encoder.encode_branch(Opcode::JUMP, &[target.into()], longest_jump, distance, &mut out);
            }
            assert_eq!(out.bytes.len(), end, "a branch has the size of its form");
        }
        out.extend(&code.bytes[copied..]);
        // Fix-ups and gaps both ascend, so one walk along both counts the gaps before each fix-up.
        let mut passed = 0;
        for fixup in &mut code.fixups {
            passed += self.gaps[passed..].iter().take_while(|gap| gap.at <= fixup.offset).count();
            fixup.offset += self.shift_for_count[passed];
        }
        out.bytes
    }
}
