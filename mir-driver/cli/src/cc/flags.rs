//! What each flag of `clang -cc1` asks of a back end.
//!
//! Most flags end in the front end or leave their mark in the IR, where the reader honours or refuses it. A few reach
//! LLVM's back end directly. So only what is listed here is accepted, and any other flag sends the file to clang.
//!
//! In the lists, a `*` at the end stands for any rest.

use std::ffi::OsString;

use mir_driver::Options;

/// Flags that ask nothing more of a back end than the IR says.
const SETTLED: &str = "
    -cc1 -emit-obj -S -v -w -W* -D* -U* -I* -F* -H -MP -MG -MV -std=* -stdlib=* -pedantic -pedantic-errors -pthread
    -undef -traditional-cpp -nostdinc++ -nostdsysteminc -nobuiltininc -sys-header-deps -module-file-deps -static-define
    --embed-dir=* --system-header-prefix=* --no-system-header-prefix=* --warning-suppression-mappings=* -save-temps=*
    -disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names -disable-O0-optnone
    -disable-lifetime-markers -disable-red-zone -no-implicit-float -enable-noundef-analysis -no-enable-noundef-analysis
    -relaxed-aliasing -pointer-tbaa -no-pointer-tbaa -no-struct-path-tbaa -new-struct-path-tbaa -complex-range=*
    -vectorize-loops -vectorize-slp -pic-is-pie -pg -Qn -Qy --dependent-lib=* -building-pch-with-obj
    -pch-through-header=* -exception-model=dwarf -no-integrated-as -inline-asm=att
    -debug-info-kind=* -debugger-tuning=* -dwarf-version=4 -dwarf-version=5 -debug-forward-template-params
    -dwarf-explicit-import -gkey-instructions -gcolumn-info -gno-column-info -gno-inline-line-tables -gcall-site-info
    -gno-call-site-info -gsimple-template-names=* -gomit-unreferenced-methods -gno-structor-decl-linkage-names
    -object-file-name=*
    -mframe-pointer=* -mconstructor-aliases -mno-constructor-aliases -mrelax-all --mrelax-relocations -mnoexecstack
    -massembler-no-warn -mcmodel=* -mlarge-data-threshold=* -mlong-double-* -mabi=ieeelongdouble -malign-double
    -mms-bitfields -mreassociate -menable-no-infs -menable-no-nans -menable-unsafe-fp-math -mrecip*
    -mprefer-vector-width=* -mstackrealign -mstack-alignment=* -mstack-probe-size=* -mstack-protector-guard*
    -mbranch-target-enforce -msign-return-address* -mguarded-control-stack -mfunction-return=* -mno-outline
    -mspeculative-load-hardening -mvscale-* -mdefault-visibility-export-mapping=*
";

/// The same for flags that start with `-f` or with `-fno-`.
const SETTLED_FEATURES: &str = "
    access-control addrsig aligned-alloc* altivec-src-compat=* ansi-escape-codes apply-global-visibility-to-externs
    approx-func asm-blocks assume-* assumptions autolink bfloat16-excess-precision=* bitfield-type-align blocks*
    bracket-depth=* builtin* c++-* caret-diagnostics* cf-protection* char8_t check-new clang-abi-compat=*
    color-diagnostics comment-block-commands=* common complete-member-pointers complex-arithmetic=* const-strings
    constexpr-* convergent-functions coro* coverage-compilation-dir=* coverage-prefix-map=* cx-* cxx-exceptions
    cxx-modules debug-compilation-dir=* debug-prefix-map=* declspec defer-ts define-target-os-macros
    delayed-template-parsing delete-null-pointer-checks denormal-fp-math* deprecated-macro diagnostics-* digraphs
    direct-access-external-data dollars-in-identifiers double-square-bracket-attributes dwarf-directory-asm
    dwarf2-cfi-asm elide-* eliminate-unused-debug-types emit-all-decls exceptions experimental-library
    experimental-new-constant-interpreter experimental-strict-floating-point extend-variable-liveness* fast-math
    file-reproducible fine-grained-bitfield-accesses finite-* float16-excess-precision=* force-emit-vtables
    force-enable-int128 fp-* freestanding gnu* half-no-semantic-interposition ignore-exceptions implicit-module*
    inline* instrument-function* integrated-as jump-tables keep-persistent-storage-variables keep-static-consts
    knr-functions lax-vector-conversions=* loop-interchange macro-* math-* max-tokens=* max-type-align=*
    merge-all-constants message-length=* module* ms-compatibility* ms-extensions named-loops new-alignment=*
    new-infallible openmp openmp-extensions openmp-simd openmp-version=* operator-* optimize-sibling-calls
    pack-struct=* parse-all-comments patchable-function-entry* pcc-struct-return pch-* plt prebuilt-* protect-parens
    raw-string-literals reciprocal-math reg-struct-return register-global-dtors-with-atexit rounding-math rtti*
    semantic-interposition short-enums show-* signed-* sized-deallocation skip-odr-check-in-gmf spell-checking*
    split-dwarf-inlining stack-clash-protection strict-* temp-file template-* threadsafe-statics time-*
    tls-model=* trap-function=* trapv* trigraphs trivial-auto-var-init* type-visibility=* unique-internal-linkage-names
    unroll-loops unsafe-math-optimizations unwind-tables=* use-ctor-homing use-cxa-atexit validate-* veclib=*
    verbose-asm visibility* warn-stack-size=* wchar* wrapv* writable-strings zero-call-used-regs=*
";

/// Flags that passes of LLVM's carry out.
const DONE_BY_PASSES: &str = "
    -fsanitize* -fno-sanitize* -fprofile* -fcoverage-mapping -fcoverage-mcdc -fmcdc-* -ftest-coverage -coverage-*
    -fmemory-profile* -fpass-plugin=* -fenable-matrix -fmerge-functions
";

/// Settled flags whose value is the next word.
const SETTLED_WITH_VALUE: &str = "
    -o -x -D -U -I -MT -MQ -include -include-pch -imacros -isystem -iquote -idirafter -iprefix -iwithprefix
    -iwithprefixbefore -iwithsysroot -isysroot -ivfsoverlay -c-isystem -cxx-isystem -objc-isystem -objcxx-isystem
    -internal-isystem -internal-externc-isystem -resource-dir -dependency-dot -header-include-file -dumpdir
    -main-file-name -source-date-epoch -serialize-diagnostic-file -diagnostic-log-file -ferror-limit -ftabstop
    -fdiagnostics-format -fdiagnostics-show-category -fbracket-depth -fconstexpr-depth -fconstexpr-steps
    -ftemplate-depth -ftemplate-backtrace-limit -fmacro-backtrace-limit -fconstexpr-backtrace-limit -fvisibility
    -ftype-visibility -ftrapv-handler -fmodules-user-build-path -triple -target-cpu -tune-cpu -target-feature
    -target-linker-version -pic-level -stack-protector -stack-protector-buffer-size -function-alignment
    -dwarf-debug-flags
";

/// Flags whose value is the next word, with the values that mirc's code agrees with.
const SETTLED_VALUES: [(&str, &str); 7] = [
    ("-mrelocation-model", "pic static"),
    ("-target-abi", "aapcs elfv2"),
    ("-mfloat-abi", "hard"),
    ("-mfpmath", "sse"),
    ("-mthread-model", "posix"),
    ("-exception-model", "dwarf"),
    ("-mllvm", "-treat-scalable-fixed-error-as-warning"),
];

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| match entry.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == entry,
    })
}

fn is_settled(flag: &str) -> bool {
    match flag.strip_prefix("-fno-").or_else(|| flag.strip_prefix("-f")) {
        Some(feature) => is_in(SETTLED_FEATURES, feature),
        None => is_in(SETTLED, flag),
    }
}

/// What the flags of a job say beside its IR.
#[derive(Default)]
pub(super) struct Request {
    /// All but the level and the format.
    pub(super) options: Options,
    /// What follows the last `-O`.
    pub(super) level: String,
    pub(super) needs_llvm_passes: bool,
    pub(super) forbids_unrolling: bool,
    pub(super) wants_tls_descriptors: bool,
}

impl Request {
    /// Reads the arguments of a job without its input. The error is the first flag that mirc cannot honour.
    pub(super) fn of(flags: &[OsString]) -> Result<Self, String> {
        let mut request = Self { level: "0".into(), ..Self::default() };
        let mut words = flags.iter().map(|word| word.to_string_lossy());
        while let Some(flag) = words.next() {
            match &*flag {
                "-ffunction-sections" => request.options.function_sections = true,
                "-fdata-sections" => request.options.data_sections = true,
                "-fno-unroll-loops" => request.forbids_unrolling = true,
                "-enable-tlsdesc" => request.wants_tls_descriptors = true,
                "-dependency-file" => match words.next().unwrap_or_default() {
                    // The IR comes that way.
                    file if file == "-" || file == "/dev/stdout" => return Err(format!("-MF {file}")),
                    _ => {}
                },
                _ if let Some(level) = flag.strip_prefix("-O") => request.level = level.into(),
                _ if let Some(bytes) = flag.strip_prefix("-falign-loops=") => {
                    let bytes = bytes.parse::<u32>().map_err(|_| flag.to_string())?;
                    // 0 asks for the target's own.
                    request.options.loop_align_log2 = bytes.checked_ilog2().map(|log2| log2 as u8);
                }
                _ if let Some((_, values)) = SETTLED_VALUES.iter().find(|(name, _)| *name == flag) => {
                    let value = words.next().unwrap_or_default();
                    if !is_in(values, &value) {
                        return Err(format!("{flag} {value}"));
                    }
                    request.options.is_for_executable |= flag == "-mrelocation-model" && value == "static";
                }
                _ if is_in(SETTLED_WITH_VALUE, &flag) => drop(words.next()),
                _ if is_in(DONE_BY_PASSES, &flag) => request.needs_llvm_passes = true,
                _ if is_settled(&flag) => {}
                _ => return Err(flag.into_owned()),
            }
        }
        Ok(request)
    }
}

#[cfg(test)]
fn read(flags: &str) -> Result<Request, String> {
    Request::of(&flags.split(' ').map(OsString::from).collect::<Vec<_>>())
}

#[test]
fn a_value_is_not_taken_for_a_flag() {
    let request = read("-O1 -MT -O3 -D -ffunction-sections -main-file-name -fsanitize=x").unwrap();
    assert_eq!((request.level.as_str(), request.options.function_sections), ("1", false));
    assert!(!request.needs_llvm_passes);
}

#[test]
fn what_reaches_only_the_back_end_is_not_accepted() {
    let flags = [
        "-femulated-tls",
        "-fno-unique-section-names",
        "-fno-use-init-array",
        "-fno-zero-initialized-in-bss",
        "-fstack-size-section",
        "-fbasic-block-sections=all",
        "-fsplit-machine-functions",
        "-fforce-dwarf-frame",
        "-fbinutils-version=2.26",
        "-mrelax-relocations=no",
        "-mllvm -x86-asm-syntax=intel",
        "-target-abi elfv1",
        "-dwarf-version=3",
        "-fa-flag-of-the-future",
    ];
    for flag in flags {
        assert_eq!(read(&format!("-O2 {flag} -w")).err().as_deref(), Some(flag));
    }
}
