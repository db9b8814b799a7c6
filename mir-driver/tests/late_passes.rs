//! `--verify` accepts what the targets' late passes do, and rejects the same passes once they are corrupted.

use mir_core::{Context, Error, ErrorKind, Function, Pass, text};
use mir_driver::{Compiler, Format, Input, Language, Options};

/// A pass that does what the target's pass of its name does, but for a mistake: its result is given.
struct Corrupted {
    name: &'static str,
    result: String,
}

impl Pass for Corrupted {
    fn name(&self) -> &'static str {
        self.name
    }

    fn run(&mut self, function: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        *function = text::parse_for(&self.result, function.isa())?.functions.remove(0);
        Ok(())
    }
}

/// A function, and what one pass makes of it.
struct Rewrite {
    isa: &'static str,
    pass: &'static str,
    old: &'static str,
    new: &'static str,
}

impl Rewrite {
    fn file(&self, blocks: &str) -> String {
        let properties = "legal selected no-phis ties-resolved allocated framed";
        let blocks = blocks.replace("; ", "\n");
        format!("mir 1\nfunction @f {{\nisa: {}\nproperties: {properties}\nbb.0:\n{blocks}\n}}\n", self.isa)
    }

    /// Runs the pass on `old` under the verifier. If there is a `result`, the pass gives that.
    fn run(&self, old: &str, result: Option<&str>) -> Result<Vec<u8>, Error> {
        let mut options = Options::default();
        options.architecture = Some(self.isa.into());
        options.cpu = (self.isa == "x86_64").then(|| "x86-64-v3".into());
        options.format = Format::Mir;
        options.run.verify = true;
        options.run.run_passes = vec![self.pass.into()];
        let (name, result) = (self.pass, result.map(|blocks| self.file(blocks)));
        let compiler = Compiler::new(options).with_passes(move |passes, _| {
            if let Some(result) = result.clone() {
                *passes.iter_mut().find(|pass| pass.name() == name).unwrap() = Box::new(Corrupted { name, result });
            }
        });
        compiler.compile(Input::Text(Language::Mir, self.file(old).into()))?.to_vec()
    }

    /// Checks that the real pass is accepted and makes `new`.
    fn is_made(&self) {
        let [made, expected] = [None, Some(self.new)].map(|result| {
            let text = String::from_utf8(self.run(self.old, result).unwrap()).unwrap();
            text[text.find("bb.0").unwrap()..].to_owned()
        });
        assert_eq!(made, expected);
    }

    #[track_caller]
    fn rejects(&self, old: &str, new: &str, reason: &str) {
        let error = self.run(old, Some(new)).expect_err(new);
        let says_why = error.to_string().contains(self.pass) && error.to_string().contains(reason);
        assert!(error.kind() == ErrorKind::Internal && says_why, "{error}");
    }

    /// Checks that the rewrite is rejected if it makes `wrong` in place of `right`.
    #[track_caller]
    fn rejects_mistake(&self, right: &str, wrong: &str, reason: &str) {
        assert!(self.new.contains(right));
        self.rejects(self.old, &self.new.replace(right, wrong), reason);
    }

    /// Checks that the same rewrite is rejected in a function that has `other` in place of `part`.
    #[track_caller]
    fn rejects_with(&self, part: &str, other: &str, reason: &str) {
        assert!(self.old.contains(part) && self.new.contains(part));
        self.rejects(&self.old.replace(part, other), &self.new.replace(part, other), reason);
    }
}

const OTHER_VALUES: &str = "reads other values";
const OTHER_DATA: &str = "stores or tests another value";
const TOO_EARLY: &str = "must come before it";

#[test]
fn a_wrong_count_is_rejected() {
    let wide = Rewrite {
        isa: "ppc64le",
        pass: "count-loops",
        old: "JUMP %bb.1; bb.1:; STW $r5, 0, $r3; $r4 = ADDI $r4, 4; $cr0 = CMPDI $r4, 0; BC_CLEAR $cr0eq, %bb.1; \
              JUMP %bb.2; bb.2:; BLR",
        new: "$r12 = NEG $r4; $r12 = RLDICL $r12, 62, 0; MTCTR $r12; JUMP %bb.1; bb.1:; STW $r5, 0, $r3; BDNZ %bb.1; \
              JUMP %bb.2; bb.2:; BLR",
    };
    wide.is_made();
    wide.rejects_mistake("62, 0", "61, 0", OTHER_DATA);
    wide.rejects_mistake("NEG $r4", "ADDI $r4, 0", OTHER_DATA);
    wide.rejects_mistake("NEG $r4", "NEG $r5", OTHER_DATA);
    wide.rejects_mistake("MTCTR $r12; ", "MTCTR $r12; MTCTR $r6; ", OTHER_DATA);
    wide.rejects_mistake("BDNZ", "BDZ", OTHER_VALUES);
    wide.rejects_mistake("STW $r5, 0, $r3; ", "", TOO_EARLY);
    wide.rejects_mistake("MTCTR $r12", "MTCTR $r12; $r30 = LI 0", OTHER_VALUES);
    wide.rejects_mistake("MTCTR $r12", "MTCTR $r12; $r1 = ADDI $r1, 16", OTHER_VALUES);
    wide.rejects_with("BLR", "BLR implicit $r4", OTHER_VALUES);
    wide.rejects_with("BLR", "$r3 = ISEL $r5, $r6, $cr0eq; BLR implicit $r3", OTHER_VALUES);
    wide.rejects_with("STW $r5", "STW $r4", OTHER_DATA);

    let narrow = Rewrite {
        old: "JUMP %bb.1; bb.1:; $r4 = ADDI $r4, -1; $cr0 = CMPWI $r4, 0; BC_SET $cr0eq, %bb.2; JUMP %bb.1; bb.2:; BLR",
        new: "$r12 = ADDI $r4, -1; $r12 = KEEP_32 $r12; $r12 = ADDI $r12, 1; MTCTR $r12; JUMP %bb.1; bb.1:; BDZ %bb.2; \
              JUMP %bb.1; bb.2:; BLR",
        ..wide
    };
    narrow.is_made();
    narrow.rejects_mistake("$r12 = KEEP_32 $r12; ", "", OTHER_DATA);
    narrow.rejects_mistake("ADDI $r4, -1; $r12 = KEEP_32 $r12; $r12 = ADDI $r12, 1", "KEEP_32 $r4", OTHER_DATA);
}

#[test]
fn a_wrong_update_form_is_rejected() {
    let rebase = Rewrite {
        isa: "ppc64le",
        pass: "update-forms",
        old: "JUMP %bb.1; bb.1:; STW $r5, 0, $r3; STW $r6, 4, $r3; $r3 = ADDI $r3, 8; BDNZ %bb.1; JUMP %bb.2; bb.2:; BLR",
        new: "$r3 = ADDI $r3, -8; JUMP %bb.1; bb.1:; $r3 = STWU $r5, 8, $r3; STW $r6, 4, $r3; BDNZ %bb.1; JUMP %bb.2; \
              bb.2:; BLR",
    };
    rebase.is_made();
    rebase.rejects_mistake("$r3, -8", "$r3, -12", OTHER_VALUES);
    rebase.rejects_mistake("$r6, 4", "$r6, 12", OTHER_VALUES);
    rebase.rejects_mistake("STWU", "STDU", "does not access the bytes as before");
    rebase.rejects_mistake("STWU $r5", "STWU $r6", OTHER_DATA);
    // The first trip is right, and the second is not.
    rebase.rejects_mistake(
        "-8; JUMP %bb.1; bb.1:; $r3 = STWU $r5, 8",
        "-4; JUMP %bb.1; bb.1:; $r3 = STWU $r5, 4",
        OTHER_VALUES,
    );
    rebase.rejects_with("BLR", "BLR implicit $r3", OTHER_VALUES);
}

#[test]
fn a_wrong_pair_is_rejected() {
    let pair = Rewrite {
        isa: "aarch64",
        pass: "merge-accesses",
        old: "$x0 = LDRXui $x2, 8 :: (size 8); $x5 = ADDXri $x6, 1; $x1 = LDRXui $x2, 16 :: (size 8); \
              RET implicit $x0, implicit $x1, implicit $x5",
        new: "$x0, $x1 = LDPX $x2, 8; $x5 = ADDXri $x6, 1; RET implicit $x0, implicit $x1, implicit $x5",
    };
    pair.is_made();
    pair.rejects_mistake("$x0, $x1 =", "$x1, $x0 =", OTHER_VALUES);
    pair.rejects_mistake("$x2, 8", "$x2, 16", OTHER_VALUES);
    pair.rejects_mistake("LDPX", "LDPW", OTHER_VALUES);
    let passed = "$x5 = ADDXri $x6, 1";
    pair.rejects_with(passed, "$x5 = ADDXri $x1, 1", OTHER_VALUES);
    pair.rejects_with(passed, "$x1 = ADDXri $x6, 1", OTHER_VALUES);
    pair.rejects_with(passed, "$x2 = ADDXri $x2, 8", OTHER_VALUES);
    pair.rejects_with(passed, "STRXui $x5, $x6, 0 :: (size 8)", TOO_EARLY);
    pair.rejects_with(passed, "STRBui $x5, $x2, 23 :: (size 1)", TOO_EARLY);
    pair.rejects_with(passed, "HINT 0", TOO_EARLY);
    pair.rejects(&pair.old.replace("size 8", "size 8, volatile"), pair.new, "does not access the bytes as before");

    let beside = "STRBui $x5, $x2, 24 :: (size 1)";
    pair.run(&pair.old.replace(passed, beside), Some(&pair.new.replace(passed, beside))).unwrap();

    let post_indexed = Rewrite {
        old: "$x0 = LDRXui $x2, 0 :: (size 8); $x2 = ADDXri $x2, 8; RET implicit $x0, implicit $x2",
        new: "$x0, early-clobber $x2 = LDRXpost $x2, 8 :: (size 8); RET implicit $x0, implicit $x2",
        ..pair
    };
    post_indexed.is_made();
    post_indexed.rejects_mistake("post", "pre", OTHER_VALUES);
    post_indexed.rejects_mistake("$x2, 8", "$x2, 16", OTHER_VALUES);
}

#[test]
fn spoilt_flags_are_rejected() {
    let step = Rewrite {
        isa: "x86_64",
        pass: "peepholes",
        old: "$rdi = ADD32ri $rdi, 1; $rax = SETCCr 4; RET implicit $rax, implicit $rdi",
        new: "$rdi = INC32r $rdi; $rax = SETCCr 4; RET implicit $rax, implicit $rdi",
    };
    step.is_made();
    step.rejects_mistake("INC32r", "DEC32r", OTHER_VALUES);
    step.rejects_mistake("INC32r", "INC64r", OTHER_VALUES);
    // Condition 2 is the carry.
    step.rejects_with("SETCCr 4", "SETCCr 2", OTHER_VALUES);

    let zero = Rewrite {
        old: "CMP32rr $rdi, $rsi; $rax = MOV32ri 0; RET implicit $rax",
        new: "CMP32rr $rdi, $rsi; $rax = MOV32r0; RET implicit $rax",
        ..step
    };
    zero.is_made();
    zero.rejects_with("RET", "$rax = SETCCr 4; RET", OTHER_VALUES);
}

#[test]
fn a_cleared_upper_half_must_not_be_read() {
    let clear = Rewrite {
        isa: "x86_64",
        pass: "clear-upper-halves",
        old: "$xmm0 = VPADDDYrr $xmm1, $xmm2; RET implicit $xmm0",
        new: "$xmm0 = VPADDDYrr $xmm1, $xmm2; VZEROUPPER; RET implicit $xmm0",
    };
    clear.is_made();
    clear.rejects_with("implicit $xmm0", "implicit $xmm0, implicit $upper0", OTHER_VALUES);
    clear.rejects_with("RET", "$xmm0 = VPADDDYrr $xmm0, $xmm0; RET", OTHER_VALUES);
}

#[test]
fn a_wrongly_folded_load_is_rejected() {
    let fold = Rewrite {
        isa: "x86_64",
        pass: "peepholes",
        old: "$xmm4 = VMOVUPSrm $rdi, _, 1, 32 :: (size 16); $xmm0 = VPADDDrr $xmm4, $xmm5; JUMP %bb.1; bb.1:; \
              RET implicit $xmm0",
        new: "$xmm0 = VPADDDrm $xmm5, $rdi, _, 1, 32 :: (size 16); JUMP %bb.1; bb.1:; RET implicit $xmm0",
    };
    fold.run(fold.old, Some(fold.new)).unwrap();
    // The real pass keeps a load that another block reads.
    fold.run(&fold.old.replace("implicit $xmm0", "implicit $xmm0, implicit $xmm4"), None).unwrap();
    fold.rejects_mistake("1, 32", "1, 48", OTHER_VALUES);
    fold.rejects_with("VPADDD", "VPSUBD", OTHER_VALUES);
    fold.rejects_with("implicit $xmm0", "implicit $xmm0, implicit $xmm4", OTHER_VALUES);
    fold.rejects(&fold.old.replace("VMOVUPSrm", "VMOVSDrm"), fold.new, "does not access the bytes as before");
}
