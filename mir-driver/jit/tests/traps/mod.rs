//! Traps, checked divisions and accesses that fault, caught by a signal handler.

mod generated;
mod handler;

use mir_core::{Builder, Condition, Module, Opcode, Program, Signature, SourceFile, SourceLine, Type};
use mir_jit::{Jit, Settings};

use self::handler::{Trap, call, catching};
use crate::LEVELS;

fn three_integers() -> Signature {
    Signature::new(&[Type::I64; 3], &[Type::I64])
}

/// Lets `check` run the function `f` at each level. `build` makes it, and is given a way to name its lines.
fn at_each_level(build: impl Fn(&mut Builder, &dyn Fn(u32) -> SourceLine), check: impl Fn(&Jit)) {
    let mut module = Module::default();
    let file = module.files.push(SourceFile::new("/src", "f.txt"));
    let mut b = Builder::new(module.define_function("f"), three_integers());
    build(&mut b, &|line| SourceLine::new(file, line, 1));
    let program = Program { functions: vec![b.finish(&module).unwrap()], module };
    let mut settings = Settings::default();
    settings.options.run.verify = true;
    let jit = catching(settings);
    for level in LEVELS {
        let added = jit.add_at(level, program.clone()).unwrap();
        check(&jit);
        jit.free(added).unwrap();
    }
}

#[test]
fn traps_that_look_alike_keep_their_codes_and_lines() {
    const TRAPS: [Trap; 4] =
        [Trap { code: 0, line: 1 }, Trap { code: 7, line: 1 }, Trap { code: 7, line: 2 }, Trap { code: !0, line: 2 }];
    let build = |b: &mut Builder, at: &dyn Fn(u32) -> SourceLine| {
        let cases = [0, 1, 2, 3].map(|number| (number, b.block()));
        let (head, others) = (b.function().entry(), b.block());
        for (trap, (number, block)) in TRAPS.into_iter().zip(cases) {
            b.set_line(at(trap.line));
            b.switch_to(block);
            b.trap(trap.code);
            b.switch_to(head);
            let holds = b.compare(Condition::Eq, b.param(1), number);
            b.trap_if(holds, trap.code);
        }
        b.switch(b.param(0), &cases, others);
        b.switch_to(others);
        b.ret(&[b.param(2)]);
    };
    at_each_level(build, |jit| {
        assert_eq!(call(jit, "f", [4, 4, 9]), Ok(9));
        for (number, trap) in (0..).zip(TRAPS) {
            assert_eq!([call(jit, "f", [number, 4, 0]), call(jit, "f", [4, number, 0])], [Err(trap); 2]);
        }
        assert_eq!(jit.locate(jit.address_of("f").unwrap()).unwrap().trap_code(), None);
    });
}

#[test]
fn divisions_are_checked_at_each_width() {
    const BY_ZERO: Trap = Trap { code: 1, line: 5 };
    const OVERFLOW: Trap = Trap { code: 2, line: 5 };
    let opcodes = [Opcode::G_SDIV, Opcode::G_SREM, Opcode::G_UDIV, Opcode::G_UREM];
    for (bits, opcode) in [8, 32, 64, 128].into_iter().flat_map(|bits| opcodes.map(|opcode| (bits, opcode))) {
        // The dividend is in the top byte, so that -128 is the least number of any width.
        let expected = |top: i64, divisor: i64, wraps: bool| {
            let (a, b, unused) = (i128::from(top) << (bits - 8), i128::from(divisor), 128 - bits);
            let unsigned = |number: i128| (number as u128) << unused >> unused;
            let result = match opcode {
                _ if divisor == 0 => return Err(BY_ZERO),
                Opcode::G_UDIV => (unsigned(a) / unsigned(b)) as i128,
                Opcode::G_UREM => (unsigned(a) % unsigned(b)) as i128,
                _ if (top, divisor) == (-128, -1) && !wraps => return Err(OVERFLOW),
                Opcode::G_SDIV => a.wrapping_div(b),
                _ => a.wrapping_rem(b),
            };
            Ok((result << unused >> unused) as i64)
        };
        for (constant, wraps) in [(None, false), (None, true), (Some(0), false), (Some(-1), false), (Some(-1), true)] {
            let build = |b: &mut Builder, at: &dyn Fn(u32) -> SourceLine| {
                let resize = |b: &mut Builder, value, from: u32, to: u32| match from.cmp(&to) {
                    std::cmp::Ordering::Less => b.convert(Opcode::G_SEXT, Type::int(to), value),
                    std::cmp::Ordering::Equal => value,
                    std::cmp::Ordering::Greater => b.convert(Opcode::G_TRUNC, Type::int(to), value),
                };
                b.set_line(at(5));
                let [top, divisor] = [0, 1].map(|index| b.param(index)).map(|value| resize(b, value, 64, bits));
                let dividend = b.binary(Opcode::G_SHL, top, i64::from(bits - 8));
                let divisor = constant.map_or(divisor, |number| b.int(Type::int(bits), number));
                let result = b.checked_division(opcode, dividend, divisor, 1, (!wraps).then_some(2));
                let result = resize(b, result, bits, 64);
                b.ret(&[result]);
            };
            at_each_level(build, |jit| {
                for (top, divisor) in [(-128, -1), (-128, 0), (0, 0), (-128, 3), (127, -1), (100, 7)] {
                    let wanted = expected(top, constant.unwrap_or(divisor), wraps);
                    assert_eq!(call(jit, "f", [top, divisor, 0]), wanted, "{opcode:?} of i{bits}: {top}, {divisor}");
                }
            });
        }
    }
}

#[test]
fn every_part_of_an_access_of_any_type_has_its_code() {
    // SAFETY: new pages are mapped, and the second is made inaccessible.
    let border = unsafe {
        let (page, flags) = (libc::sysconf(libc::_SC_PAGESIZE) as usize, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let border = libc::mmap(std::ptr::null_mut(), 2 * page, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_eq!(libc::mprotect(border.byte_add(page), page, libc::PROT_NONE), 0);
        (border.expose_provenance() + page) as i64
    };
    let mut types = [1, 8, 16, 24, 32, 64, 128, 200].map(Type::int).to_vec();
    types.extend([Type::F16, Type::F32, Type::F64, Type::F128]);
    types.extend([Type::I8.vector(3), Type::I16.vector(4), Type::I32.vector(4), Type::F64.vector(5)]);
    types.extend(cfg!(target_arch = "x86_64").then_some(Type::F80));
    for ty in types {
        let build = |b: &mut Builder, at: &dyn Fn(u32) -> SourceLine| {
            b.set_line(at(1));
            b.trapping_load(ty, b.param(0), 10);
            b.set_line(at(2));
            let value = b.trapping_load(ty, b.param(1), 20);
            b.set_line(at(3));
            b.trapping_store(value, b.param(2), 30);
            b.ret(&[b.param(0)]);
        };
        at_each_level(build, |jit| {
            let inside = border - i64::from(ty.bytes());
            assert_eq!(call(jit, "f", [inside; 3]), Ok(inside), "{ty}");
            for (line, outside) in (1..=3).flat_map(|line| [inside + 1, border, 0].map(|outside| (line, outside))) {
                let addresses = [1, 2, 3].map(|own| if own < line { inside } else { outside });
                assert_eq!(call(jit, "f", addresses), Err(Trap { code: 10 * line, line }), "{ty}");
            }
        });
    }
}
