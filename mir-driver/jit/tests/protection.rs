//! The protections of pages and of the stack.

use crate::{LEVELS, function, is_child, jit, last_words_of_child, llvm};

/// As the kernel lists it, such as `r-x`.
fn protection_of(address: *const u8) -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let protection = maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let bounds: Vec<_> = range.split('-').map(|bound| usize::from_str_radix(bound, 16).unwrap()).collect();
        (bounds[0]..bounds[1]).contains(&address.addr()).then(|| rest[..3].to_owned())
    });
    protection.unwrap_or_default()
}

#[test]
fn each_kind_of_symbol_has_only_the_rights_that_it_needs() {
    let jit = jit();
    jit.allow_redefinition("entry").unwrap();
    let text = "@variable = global i64 1\n@constant = constant ptr @code\ndefine void @code() {\n ret void\n}";
    let module = jit.add(llvm(text)).unwrap();
    let addresses = ["code", "entry", "constant", "variable"].map(|name| jit.address_of(name).unwrap());
    assert_eq!(addresses.map(protection_of), ["r-x", "r-x", "r--", "rw-"]);
    jit.free(module).unwrap();
    assert_eq!(protection_of(addresses[0]), "rw-");
}

#[test]
fn many_modules_share_few_mappings() {
    let jit = jit();
    let text = "@v = internal global i8 1\n@c = internal constant ptr @v\ndefine internal void @f() {\n ret void\n}";
    let compiled = [jit.compile(LEVELS[0], llvm(text)).unwrap()];
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let before = mappings();
    (0..3000).for_each(|_| _ = jit.load(&compiled).unwrap());
    // Other tests map some too.
    assert!(mappings() < before + 1000);
}

/// Rust knows a fault for an overflow only if it is in the guard page. Without probes the frame would leap over that.
#[test]
fn a_large_frame_runs_into_the_guard_page() {
    const LARGE: &str = "
        define i64 @f(i64 %x) {
          %frame = alloca [67108864 x i8]
          store volatile i64 %x, ptr %frame
          ret i64 %x
        }";
    if is_child() {
        let jit = jit();
        jit.add(llvm(LARGE)).unwrap();
        let f = function(&jit, "f");
        std::thread::Builder::new().stack_size(1 << 20).spawn(move || f(1)).unwrap().join().unwrap();
    } else {
        let said = last_words_of_child();
        assert!(said.contains("has overflowed its stack"), "{said}");
    }
}
