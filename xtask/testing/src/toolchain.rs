//! How to compile C for each target, link for it, and run the result.

use std::path::Path;
use std::process::Command;

use crate::{has_tools, run};

/// The outside tools for one target.
#[derive(Clone, Copy, Debug)]
pub struct Toolchain {
    /// The architecture's name in mirc and in qemu.
    pub name: &'static str,
    /// The triple, which also starts the names of the GNU tools.
    pub triple: &'static str,
    clang_flag: &'static str,
    gcc_flag: &'static str,
    qemu_cpu: &'static str,
}

/// x86-64, PowerPC and AArch64.
pub const TOOLCHAINS: [Toolchain; 3] = [
    Toolchain {
        name: "x86_64",
        triple: "x86_64-linux-gnu",
        clang_flag: "-march=x86-64",
        gcc_flag: "-march=x86-64",
        qemu_cpu: "max",
    },
    Toolchain {
        name: "ppc64le",
        triple: "powerpc64le-linux-gnu",
        clang_flag: "-mcpu=pwr9",
        gcc_flag: "-mcpu=power9",
        qemu_cpu: "power9",
    },
    Toolchain {
        name: "aarch64",
        triple: "aarch64-linux-gnu",
        clang_flag: "-mcpu=cortex-a55",
        gcc_flag: "-mcpu=cortex-a55",
        qemu_cpu: "cortex-a76",
    },
];

impl Toolchain {
    /// Whether this machine runs its programs without qemu.
    pub fn is_native(&self) -> bool {
        self.triple.starts_with(std::env::consts::ARCH)
    }

    /// The name of GCC for this target.
    pub fn gcc_name(&self) -> String {
        if self.is_native() { "gcc".into() } else { format!("{}-gcc", self.triple) }
    }

    /// Whether its tools are there, as [`has_tools`] says it.
    #[must_use]
    pub fn is_available(&self) -> bool {
        has_tools(&["clang-22", &self.gcc_name()]) && (self.is_native() || has_tools(&[&format!("qemu-{}", self.name)]))
    }

    /// The same, but running programs on a processor with every extension.
    #[must_use]
    pub fn on_newest_processor(self) -> Self {
        if self.name == "aarch64" { Self { qemu_cpu: "max,pauth-impdef=on", ..self } } else { self }
    }

    /// Clang, for this target.
    pub fn clang(&self) -> Command {
        let mut command = Command::new("clang-22");
        command.args([&format!("--target={}", self.triple), self.clang_flag, "-w", "-ffp-contract=off"]);
        command
    }

    /// GCC, for this target.
    pub fn gcc(&self) -> Command {
        let mut command = Command::new(self.gcc_name());
        command.args([self.gcc_flag, "-O1", "-w"]);
        command
    }

    /// qemu, with the arguments that go before a program for this target.
    pub fn emulator(&self) -> [String; 5] {
        [
            format!("qemu-{}", self.name),
            "-L".into(),
            format!("/usr/{}", self.triple),
            "-cpu".into(),
            self.qemu_cpu.into(),
        ]
    }

    /// Links objects, assembly and C files into `program`, runs it, and returns what it prints.
    pub fn link_and_run(&self, inputs: &[&Path], program: &Path) -> String {
        run(self.gcc().args(inputs).arg("-o").arg(program).args(["-lm", "-pthread"]));
        // Wrong code often loops for ever.
        let mut command = Command::new("timeout");
        command.arg("300");
        if !self.is_native() {
            command.args(self.emulator());
        }
        run(command.arg(program))
    }
}
