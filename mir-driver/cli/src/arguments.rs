//! The command line: its flags, and the compiler's options that they stand for.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum};
use mir_driver::{Format, FramePointer, Level, Options};

use crate::input::is_standard;
use crate::loops::LoopFlags;
use crate::{llc_flags, response};

const USAGE: &str = "\
mirc [OPTIONS] [FILE]...
       mirc cc|c++ [--optimiser=mirc|llvm] [--strict] [CLANG'S ARGUMENTS]...
       cargo mirc build|run|test|bench [--optimiser=mirc|llvm] [--strict] [CARGO'S ARGUMENTS]...
       mirc schedule GRAPH.json... [--pipeline-report=FORM|FILE]";

const AFTER_HELP: &str = "\
Long flags also take one dash, as in llc. @FILE stands for the arguments in FILE.

Examples:
  clang -O2 -S -emit-llvm hello.c && mirc hello.ll && cc hello.o
  mirc cc -O1 hello.c         # compiles and links, with clang as the front end
  mirc -j8 --out-dir build src/*.ll
  mirc -S -mtriple=aarch64-linux-gnu -mcpu=cortex-a55 kernel.ll -o -
  mirc -stop-after=select a.ll -o a.mir && mirc -start-after=select a.mir -o a.o
  mirc --pipeline-report=loops.html kernel.ll
  mirc schedule graph.json    # modulo-schedules a dependence graph, and prints the report

Exit status: 0 done, 1 bad input or failed output, 2 bad command line, 3 a fault in mirc.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Emit {
    /// An ELF object
    Obj,
    /// Text for the GNU assembler
    Asm,
    /// Machine IR as text
    Mir,
    /// Machine IR as JSON
    Json,
    /// Each function's blocks, for Graphviz
    Dot,
    /// Nothing
    Null,
}

/// Compiles LLVM IR (.ll, .bc) and machine IR (.mir, .json) to ELF objects for x86-64, PowerPC and AArch64.
#[derive(Parser)]
#[command(name = "mirc", version, override_usage = USAGE, after_help = AFTER_HELP, args_override_self = true)]
pub(crate) struct Arguments {
    /// The inputs; `-` is standard input, which is also the default
    #[arg(value_name = "FILE")]
    pub(crate) inputs: Vec<PathBuf>,
    /// The output of the one input; `-` is standard output [default: beside the input]
    #[arg(short, value_name = "OUT", conflicts_with = "out_dir")]
    pub(crate) output: Option<PathBuf>,
    /// The folder for the outputs, which is made if need be
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: Option<PathBuf>,
    /// 0 compiles quickly; 1 and 2 optimise as a back end; 3 also inlines and simplifies; s and z prefer small code
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    level: String,
    /// The most threads [default: one for each core]; under make or cargo, as many as the jobserver grants
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Write assembly: --emit asm
    #[arg(short = 'S', overrides_with = "emit")]
    assembly: bool,
    /// What to write [default: what the extension of OUT says, or else obj, or mir if the pipeline is cut short]
    #[arg(long, visible_alias = "filetype", value_name = "KIND")]
    pub(crate) emit: Option<Emit>,
    /// Run the verifier after each pass, and the checkers after register allocation and the late passes
    #[arg(long, visible_alias = "verify-machineinstrs")]
    verify: bool,

    /// The target [default: the module's, or else the host]
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    pub(crate) mtriple: Option<String>,
    /// The architecture, in place of the first part of the triple
    #[arg(long, value_name = "ARCH", value_parser = ["x86-64", "x86_64", "aarch64", "arm64", "ppc64le"], help_heading = "Target")]
    march: Option<String>,
    /// The processor; `native` is this machine's, and `help` lists them [default: each function's]
    #[arg(long, value_name = "CPU", help_heading = "Target")]
    mcpu: Option<String>,
    /// Features to add or take away, as in +sse4.2,-avx; `help` lists them
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, help_heading = "Target")]
    mattr: Vec<String>,
    /// The code is position-independent either way; `static` says that it is for an executable
    #[arg(long, value_name = "MODEL", value_parser = ["pic", "static"], help_heading = "Target")]
    relocation_model: Option<String>,
    /// The only code model is the small one
    #[arg(long, value_name = "MODEL", value_parser = ["small"], help_heading = "Target")]
    code_model: Option<String>,
    /// Which functions keep a frame pointer, of those whose attributes ask for none
    #[arg(long, value_name = "WHICH", value_parser = ["all", "non-leaf", "none"], help_heading = "Target")]
    frame_pointer: Option<String>,
    /// Put each function in a section of its own
    #[arg(long, help_heading = "Target")]
    function_sections: bool,
    /// Put each variable in a section of its own
    #[arg(long, help_heading = "Target")]
    data_sections: bool,
    /// The program that assembles a module with inline assembly [default: `as`, or the target's cross assembler]
    #[arg(long, value_name = "PROGRAM", help_heading = "Target")]
    pub(crate) assembler: Option<OsString>,

    /// List the passes and their transformations, and exit
    #[arg(long, help_heading = "Passes")]
    pub(crate) list_passes: bool,
    /// Run only these passes, in this order
    #[arg(long, value_name = "PASS,...", help_heading = "Passes", conflicts_with_all = ["start_after", "stop_after"])]
    run_pass: Vec<String>,
    /// Begin after this pass; its second run is PASS,1
    #[arg(long, value_name = "PASS", help_heading = "Passes")]
    start_after: Option<String>,
    /// End after this pass; `input` gives the input as it was read
    #[arg(long, value_name = "PASS", help_heading = "Passes")]
    stop_after: Option<String>,
    /// Print each function after these passes, or after `all`, to standard error
    #[arg(long, value_name = "PASS,...", help_heading = "Passes")]
    print_after: Vec<String>,
    /// The same as --print-after=all
    #[arg(long, help_heading = "Passes")]
    print_after_all: bool,
    /// Switch off these optional passes and transformations
    #[arg(long, value_name = "NAME,...", help_heading = "Passes")]
    disable: Vec<String>,
    /// Leave the allocator only N registers of each class, to test it
    #[arg(long, value_name = "N", help_heading = "Passes")]
    stress_regalloc: Option<usize>,

    #[command(flatten)]
    pub(crate) loops: LoopFlags,

    /// Print the time of each pass
    #[arg(long, help_heading = "Reports")]
    pub(crate) time_passes: bool,
    /// Print how often each transformation fired
    #[arg(long, help_heading = "Reports")]
    pub(crate) stats: bool,
    /// Print each transformation as it fires
    #[arg(long, help_heading = "Reports")]
    pub(crate) remarks: bool,
    /// Write a trace of all threads, which Perfetto opens
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub(crate) trace: Option<PathBuf>,

    #[arg(skip)]
    pub(crate) response_files: Vec<PathBuf>,
}

impl Arguments {
    /// The process's arguments. It exits if they are wrong or ask for help.
    pub(crate) fn read() -> Self {
        let expanded = response::expand(std::env::args_os());
        let (words, response_files) = expanded.unwrap_or_else(|message| misuse(message));
        let mut arguments = Self::parse_from(llc_flags::respell(words, &Self::command()));
        arguments.response_files = response_files;
        if arguments.inputs.is_empty() && !arguments.only_lists() {
            if std::io::stdin().is_terminal() {
                misuse("name a FILE, or pipe IR into standard input");
            }
            arguments.inputs.push("-".into());
        }
        arguments.check().unwrap_or_else(|message| misuse(message));
        arguments
    }

    /// The graphs, if the command is `mirc schedule`.
    pub(crate) fn graphs(&self) -> Option<&[PathBuf]> {
        let (first, rest) = self.inputs.split_first()?;
        (first.as_os_str() == "schedule").then_some(rest)
    }

    /// Whether the command prints a list, and so needs no input.
    fn only_lists(&self) -> bool {
        self.list_passes || self.mcpu.iter().chain(&self.mattr).any(|names| asks_for_help(names))
    }

    pub(crate) fn names_passes(&self) -> bool {
        let lists = [&self.run_pass, &self.print_after, &self.disable];
        self.start_after.is_some() || self.stop_after.is_some() || lists.iter().any(|list| !list.is_empty())
    }

    /// The rules that clap cannot state.
    fn check(&self) -> Result<(), &'static str> {
        let names_output = self.output.is_some() || self.out_dir.is_some();
        let model = &self.loops.pipeline_model;
        Err(match self.graphs() {
            Some([]) => "`mirc schedule` needs a graph",
            Some(_) if names_output || model.is_some() => "`mirc schedule` takes only graphs and --pipeline-report",
            None if self.output.is_some() && self.inputs.len() > 1 => {
                "-o names the output of one input; use --out-dir for several"
            }
            _ if self.inputs.iter().chain(model).filter(|input| is_standard(input)).count() > 1 => {
                "standard input can be read only once"
            }
            _ => return Ok(()),
        })
    }

    fn output_extension(&self) -> Option<&str> {
        self.output.as_ref()?.extension()?.to_str()
    }

    /// Whether nothing but an extension of LLVM's says what to write.
    pub(crate) fn asks_for_llvm_ir(&self) -> bool {
        self.emit.is_none() && !self.assembly && matches!(self.output_extension(), Some("ll" | "bc"))
    }

    /// What to write: a flag decides, or else the output's extension, or else how far the pipeline runs.
    fn format(&self) -> Format {
        let is_cut_short = self.stop_after.is_some() || !self.run_pass.is_empty();
        match (self.emit, self.output_extension()) {
            _ if self.assembly => Format::Assembly,
            (Some(Emit::Obj), _) | (None, Some("o")) => Format::Object,
            (Some(Emit::Asm), _) | (None, Some("s" | "S" | "asm")) => Format::Assembly,
            (Some(Emit::Mir), _) | (None, Some("mir")) => Format::Mir,
            (Some(Emit::Json), _) | (None, Some("json")) => Format::Json,
            (Some(Emit::Dot), _) | (None, Some("dot" | "gv")) => Format::Dot,
            _ if is_cut_short => Format::Mir,
            _ => Format::Object,
        }
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.format = self.format();
        options.level = match self.level.as_str() {
            "0" => Level::Quick,
            "3" => Level::Full,
            "s" | "z" => Level::Small,
            _ => Level::Optimised,
        };
        options.frame_pointer = match self.frame_pointer.as_deref() {
            Some("all") => FramePointer::Always,
            Some("non-leaf") => FramePointer::UnlessLeaf,
            _ => FramePointer::IfNeeded,
        };
        options.triple = self.mtriple.clone();
        options.architecture = self.march.as_deref().map(|name| match name {
            "x86-64" => "x86_64".into(),
            "arm64" => "aarch64".into(),
            "ppc64le" => "powerpc64le".into(),
            _ => name.into(),
        });
        options.cpu = self.mcpu.clone();
        options.features = (!self.mattr.is_empty()).then(|| self.mattr.join(","));
        options.is_for_executable = self.relocation_model.as_deref() == Some("static");
        options.function_sections = self.function_sections;
        options.data_sections = self.data_sections;
        options.falls_back_to_assembly = true;
        options.disabled = split_names(&self.disable);
        options.counts = self.stats;
        options.pipelining = self.loops.options();
        options.register_limit = self.stress_regalloc;
        options.run.start_after = self.start_after.clone();
        options.run.stop_after = self.stop_after.clone();
        options.run.run_passes = split_names(&self.run_pass);
        options.run.print_after = split_names(&self.print_after);
        options.run.print_after.extend(self.print_after_all.then(|| "all".into()));
        options.run.verify = self.verify;
        options.run.time = self.time_passes;
        options
    }
}

/// Whether the value of `-mcpu` or `-mattr` asks for the list of names.
pub(crate) fn asks_for_help(names: &str) -> bool {
    names.split(',').any(|name| matches!(name, "help" | "+help"))
}

/// The names in lists with commas. A number belongs to the name before it, as in `cse,1`.
fn split_names(lists: &[String]) -> Vec<String> {
    let mut names = Vec::<String>::new();
    for word in lists.iter().flat_map(|list| list.split(',')) {
        match names.last_mut() {
            Some(last) if word.parse::<u32>().is_ok() => *last = format!("{last},{word}"),
            _ => names.push(word.into()),
        }
    }
    names
}

/// Exits with the status for a bad command line.
pub(crate) fn misuse(message: impl Display) -> ! {
    Arguments::command().error(clap::error::ErrorKind::InvalidValue, message).exit()
}
