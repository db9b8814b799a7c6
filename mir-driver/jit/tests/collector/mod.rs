//! Garbage collection, under a collector that moves every object at every safepoint.

mod front_end;
mod runtime;

use mir_core::{
    Builder, CallFlags, Condition, Constant, Memory, MemoryFlags, Module, Opcode, Program, Signature, Symbol, Type,
    VReg,
};
use mir_jit::{Level, Settings};
use mir_testing::{heap, seeds};

use crate::{LEVELS, llvm};

const WORD: Type = Type::I64;

fn at(level: Level) -> Settings {
    let mut settings = Settings::default();
    settings.options.level = level;
    settings
}

#[test]
fn generated_programs_survive_a_collection_at_every_safepoint() {
    for seed in seeds(12) {
        let program = heap::Program::generate(seed);
        for level in [Level::Quick, Level::Optimised, Level::Full] {
            for register_limit in [None, Some(2 + seed as usize % 3)] {
                // A stale pointer may end the process.
                eprintln!("seed {seed} at {level:?} with {register_limit:?} registers");
                let mut settings = at(level);
                settings.options.register_limit = register_limit;
                settings.options.run.verify = register_limit.is_some() == seed.is_multiple_of(2);
                let heap = runtime::run(settings, front_end::build(&program));
                assert_eq!(heap.checksum, program.checksum);
                assert!(heap.newest.len() >= 2);
            }
        }
    }
}

/// A function that is being built, with the functions of the run-time system.
struct Entry {
    b: Builder,
    allocate: Symbol,
    note: Symbol,
}

impl Entry {
    /// An object whose word `i` is `number + i`.
    fn allocate(&mut self, number: i64) -> VReg {
        let number = self.b.int(WORD, number);
        let object = self.b.call(self.allocate, &[number], &[WORD])[0];
        self.b.managed(object)
    }

    fn note(&mut self, value: VReg) {
        let mut signature = Signature::new(&[WORD], &[]);
        signature.flags = CallFlags::NEVER_COLLECTS;
        let address = self.b.address_of(self.note);
        self.b.call_with(address, &[value], signature);
    }

    fn note_word_at(&mut self, pointer: VReg, offset: i64) {
        let address = self.b.add(pointer, offset);
        let word = self.b.load(WORD, address);
        self.note(word);
    }
}

fn program(write: impl Fn(&mut Entry)) -> Result<Program, mir_core::Error> {
    let mut module = Module::default();
    let allocate = module.declare_function("allocate", &Signature::new(&[WORD], &[WORD]));
    let note = module.declare_function("note", &Signature::new(&[WORD], &[]));
    let b = Builder::new(module.define_function("entry"), Signature::new(&[WORD], &[]));
    let mut entry = Entry { b, allocate, note };
    write(&mut entry);
    entry.b.ret(&[]);
    Ok(Program { functions: vec![entry.b.finish(&module)?], module })
}

/// The function that `write` builds gets 0, and notes `numbers` at every level.
#[track_caller]
fn assert_notes(numbers: &[u64], write: impl Fn(&mut Entry)) {
    for level in LEVELS {
        let heap = runtime::run(at(level), program(&write).unwrap());
        assert_eq!(heap.checksum, numbers.iter().fold(0, |sum, number| sum * 31 + number), "{level:?}");
    }
}

#[test]
fn tags_and_differences_keep_their_meaning() {
    assert_notes(&[12, 5, 24, 12, 1], |e| {
        let object = e.allocate(10);
        let tagged = e.b.or(object, 5);
        let (tag, inner) = (e.b.and(tagged, 7), e.b.add(object, 24));
        let (distance, step) = (e.b.sub(inner, object), e.b.add(e.b.param(0), 8));
        let earlier = e.b.sub(inner, step);
        e.allocate(0);
        let untagged = e.b.and(tagged, -8);
        e.allocate(0);
        e.note_word_at(untagged, 16);
        e.note(tag);
        e.note(distance);
        e.note_word_at(earlier, 0);
        let is_same = e.b.compare(Condition::Eq, untagged, object);
        let is_same = e.b.convert(Opcode::G_ZEXT, WORD, is_same);
        e.note(is_same);
    });
}

#[test]
fn a_collector_sees_neither_an_unassigned_variable_nor_an_integer() {
    assert_notes(&[77], |e| {
        let (undefined, number) = (e.b.function().new_constant(WORD, Constant::Undef), e.b.int(WORD, 77));
        let (unassigned, mixed) = (e.b.variable(undefined), e.b.variable(number));
        let [assigning, joined, reading, end] = [(); 4].map(|()| e.b.block());
        let is_taken = e.b.compare(Condition::Ne, e.b.param(0), 0);
        e.b.branch(is_taken, assigning, joined);
        e.b.switch_to(assigning);
        let object = e.allocate(0);
        e.b.set(unassigned, object);
        e.b.set(mixed, object);
        e.b.jump(joined);
        e.b.switch_to(joined);
        e.allocate(0);
        e.b.branch(is_taken, reading, end);
        e.b.switch_to(reading);
        let object = e.b.get(unassigned);
        e.note_word_at(object, 16);
        e.b.jump(end);
        e.b.switch_to(end);
        let number = e.b.get(mixed);
        e.note(number);
    });
}

#[test]
fn a_load_of_what_never_changes_stays_before_the_safepoint() {
    assert_notes(&[42], |e| {
        let object = e.allocate(40);
        let (address, mut memory) = (e.b.add(object, 16), Memory::new(8, 8));
        memory.flags = MemoryFlags::INVARIANT;
        let word = e.b.load_with(WORD, address, memory);
        e.allocate(0);
        let [rare, end] = [e.b.block(), e.b.block()];
        let is_taken = e.b.compare(Condition::Eq, e.b.param(0), 0);
        e.b.weighted_branch(is_taken, rare, end, 0.01);
        e.b.switch_to(rare);
        e.note(word);
        e.b.jump(end);
        e.b.switch_to(end);
    });
}

#[test]
fn a_pointer_without_one_object_is_refused_where_it_is_made() {
    let built = program(|e| {
        let [first, second] = [e.allocate(0), e.allocate(0)];
        let sum = e.b.add(first, second);
        e.allocate(0);
        e.note(sum);
    });
    crate::assert_refused(built, "the sum of two managed pointers outlives a call\nbuilt by ");
    let narrow = program(|e| {
        let narrow = e.b.int(Type::I32, 0);
        e.b.managed(narrow);
    });
    crate::assert_refused(narrow, "a managed value is of type i64, not i32");
}

#[test]
fn maps_bear_their_ids_and_go_with_their_module() {
    let write = |e: &mut Entry| {
        let object = e.allocate(0);
        e.b.set_safepoint_id(7);
        e.allocate(0);
        e.note_word_at(object, 16);
    };
    let heap = runtime::run(Settings::default(), program(write).unwrap());
    assert_eq!(heap.newest, [(0, vec![]), (7, vec![])]);

    let jit = runtime::jit_with_host(Settings::default());
    let compiled = [jit.compile(Level::Optimised, program(write).unwrap()).unwrap()];
    let module = jit.load(&compiled).unwrap();
    let maps = compiled[0].stack_maps().unwrap();
    assert_eq!(maps.iter().map(|(_, map)| (map.id, map.roots.len())).collect::<Vec<_>>(), [(0, 0), (7, 1)]);
    let return_address = jit.address_of("entry").unwrap().wrapping_add(maps[1].1.return_offset as usize);
    assert_eq!(jit.stack_map(return_address).as_deref(), Some(maps[1].1));
    assert!(jit.stack_map(return_address.wrapping_sub(1)).is_none());
    jit.free(module).unwrap();
    assert!(jit.stack_map(return_address).is_none());
}

#[test]
fn a_statepoint_of_llvm_shows_its_state() {
    let text = r#"
        declare ptr addrspace(1) @allocate(i64)
        declare void @note(i64)
        define void @entry(i64 %zero) gc "statepoint-example" {
          %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0,
            ptr elementtype(ptr addrspace(1) (i64)) @allocate, i32 1, i32 0, i64 40, i32 0, i32 0)
          %object = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %first)
          %field = getelementptr i64, ptr addrspace(1) %object, i64 2
          %wide = sub i64 %zero, 1
          %narrow = trunc i64 %wide to i8
          %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2, i32 0,
            ptr elementtype(ptr addrspace(1) (i64)) @allocate, i32 1, i32 0, i64 0, i32 0, i32 0)
            ["deopt"(i32 -3, i8 %narrow, float 1.0, i64 %wide), "gc-live"(ptr addrspace(1) %field, ptr addrspace(1) %object)]
          %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 1, i32 0)
          %word = load i64, ptr addrspace(1) %moved
          call void @note(i64 %word)
          ret void
        }"#;
    for level in LEVELS {
        let heap = runtime::run(at(level), llvm(text));
        assert_eq!(heap.checksum, 42);
        assert_eq!(heap.newest, [(1, vec![]), (2, vec![-3isize as usize, 255, 0x3f80_0000, usize::MAX])]);
    }
}
