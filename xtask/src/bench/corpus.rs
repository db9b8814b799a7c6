//! The benchmark's programs: C sources from pinned crates, each linked with its workload into one module of IR.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Failure, Outcome, cargo, output_of, root, run};

pub(crate) struct Program {
    pub(crate) name: &'static str,
    package: &'static str,
    version: &'static str,
    folder: &'static str,
    /// The C files. `DIR/` stands for all in a folder, and `FILE:FLAG` gives one a flag of its own.
    sources: &'static str,
    flags: &'static str,
}

pub(crate) const PROGRAMS: [Program; 5] = [
    Program {
        name: "zlib",
        package: "libz-sys",
        version: "1.1.33",
        folder: "src/zlib",
        sources: "adler32.c compress.c crc32.c deflate.c infback.c inffast.c inflate.c inftrees.c trees.c uncompr.c zutil.c",
        flags: "",
    },
    Program {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        folder: "bzip2-1.0.8",
        sources: "blocksort.c bzlib.c compress.c decompress.c crctable.c randtable.c huffman.c",
        flags: "",
    },
    Program {
        name: "lua",
        package: "lua-src",
        version: "551.1.1",
        folder: "lua-5.4.9",
        sources: "./",
        flags: "-DLUA_USE_POSIX",
    },
    Program {
        name: "zstd",
        package: "zstd-sys",
        version: "2.2.1",
        folder: "zstd/lib",
        sources: "common/ compress/ decompress/",
        flags: "-DZSTD_DISABLE_ASM -DZSTD_NO_INTRINSICS -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0 -include portable.h",
    },
    Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        folder: "sqlite3",
        sources: "sqlite3.c",
        flags: "-DSQLITE_OMIT_LOAD_EXTENSION",
    },
];

/// Libraries that are written with x86's intrinsics and choose among them at run time. AVX-512 is switched off.
pub(super) const VECTOR_LIBRARIES: [Program; 2] = [
    Program {
        name: "libdeflate",
        package: "libdeflate-sys",
        version: "1.27.1",
        folder: "libdeflate",
        sources: "lib/ lib/x86/",
        // These are its only switches for AVX-512. The first also drops its CRC-32 on 256 bits.
        flags: "-DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_VPCLMULQDQ -DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_AVX512VNNI \
            -DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_AVX_VNNI",
    },
    Program {
        name: "blake3",
        package: "blake3",
        version: "1.8.9",
        folder: "c",
        sources: "blake3.c blake3_dispatch.c blake3_portable.c blake3_sse2.c blake3_sse41.c:-msse4.1 blake3_avx2.c:-mavx2",
        flags: "-DBLAKE3_NO_AVX512",
    },
];

pub(crate) const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "aarch64-linux-gnu", "powerpc64le-linux-gnu"];

/// How far clang takes a program.
#[derive(Clone, Copy)]
pub(crate) enum FrontEnd {
    Optimised,
    /// The same for that triple, in place of the host's.
    OptimisedFor(&'static str),
    /// What it would hand to its optimiser.
    Unoptimised,
    /// Optimised for Cortex-A55, and not for the host.
    ForA55,
}

impl Program {
    /// Has cargo fetch the crate, and returns the folder of its C sources.
    fn fetch(&self, work: &Path) -> Outcome<PathBuf> {
        let manifest = work.join("Cargo.toml");
        let head = "[workspace]\n[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[dependencies]";
        let Self { package, version, .. } = self;
        fs::write(&manifest, format!("{head}\n{package} = {{ version = '={version}', default-features = false }}\n"))?;
        let metadata = output_of(cargo().args(["metadata", "--format-version=1", "--manifest-path"]).arg(&manifest))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let found = metadata["packages"].as_array().into_iter().flatten().find(|known| known["name"] == *package);
        let path = found.and_then(|found| found["manifest_path"].as_str());
        Ok(Path::new(path.ok_or_else(|| Failure(format!("cargo did not fetch {package}"), 1))?)
            .with_file_name(self.folder))
    }

    fn workload(&self) -> PathBuf {
        root().join("xtask/workloads").join(self.name).with_extension("c")
    }

    /// For each source, the workload included, the arguments that name it and its flags.
    pub(super) fn compilations(&self, work: &Path) -> Outcome<Vec<Vec<OsString>>> {
        let (folder, mut files) = (self.fetch(work)?, Vec::new());
        for entry in self.sources.split(' ') {
            let (source, own_flag) = entry.split_once(':').map_or((entry, None), |(name, flag)| (name, Some(flag)));
            let source = folder.join(source);
            let found = if source.is_dir() { mir_testing::files_in(source, &["c"]) } else { vec![source] };
            files.extend(found.into_iter().map(|file| (file, own_flag)));
        }
        files.push((self.workload(), None));
        let arguments = |(file, own_flag): (PathBuf, Option<&str>)| {
            let flags = ["-w", "-ffp-contract=off"].into_iter().chain(self.flags.split_whitespace()).chain(own_flag);
            let paths = ["-I".into(), folder.clone(), "-I".into(), root().join("xtask/workloads"), file];
            flags.map(OsString::from).chain(paths.map(OsString::from)).collect()
        };
        Ok(files.into_iter().map(arguments).collect())
    }

    /// The module as `clang -O2` emits it. It is kept in `work` until its workload changes.
    pub(crate) fn module(&self, work: &Path, front_end: FrontEnd) -> Outcome<PathBuf> {
        let (suffix, stage_flags) = match front_end {
            FrontEnd::Optimised => (String::new(), vec![]),
            FrontEnd::OptimisedFor(triple) => (format!("-{triple}"), vec!["-target", triple]),
            FrontEnd::Unoptimised => ("-unoptimised".into(), vec!["-Xclang", "-disable-llvm-passes"]),
            FrontEnd::ForA55 => ("-a55".into(), vec!["--target=aarch64-linux-gnu", "-mcpu=cortex-a55"]),
        };
        let module = work.join(format!("{}{suffix}.ll", self.version));
        if module.exists() && module.metadata()?.modified()? > self.workload().metadata()?.modified()? {
            return Ok(module);
        }
        let mut link = Command::new("llvm-link-22");
        for (place, arguments) in self.compilations(work)?.into_iter().enumerate() {
            let part = work.join(format!("{place}.bc"));
            let mut clang = Command::new("clang-22");
            run(clang.args(["-O2", "-c", "-emit-llvm"]).args(&stage_flags).args(arguments).arg("-o").arg(&part))?;
            link.arg(part);
        }
        run(link.args(["-S", "-o"]).arg(&module))?;
        Ok(module)
    }
}
