//! The command line: its flags, llc's spellings of them, and response files.

use std::ffi::OsString;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum};
use mir_driver::{Format, Level, Options};

use crate::input::is_standard;

const USAGE: &str = "\
mirc [OPTIONS] FILE...
       mirc schedule GRAPH.json... [--pipeline-report=FORM|FILE]";

const AFTER_HELP: &str = "\
Long flags also take one dash, as in llc. @FILE stands for the arguments in FILE.

Examples:
  clang -O2 -S -emit-llvm hello.c && mirc hello.ll && cc hello.o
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

/// Compiles LLVM IR (.ll) and machine IR (.mir, .json) to ELF objects for x86-64, PowerPC and AArch64.
#[derive(Parser)]
#[command(name = "mirc", version, override_usage = USAGE, after_help = AFTER_HELP, args_override_self = true)]
pub(crate) struct Arguments {
    /// The inputs; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "list_passes")]
    pub(crate) inputs: Vec<PathBuf>,
    /// The output of the one input; `-` is standard output [default: beside the input]
    #[arg(short, value_name = "OUT", conflicts_with = "out_dir")]
    pub(crate) output: Option<PathBuf>,
    /// The folder for the outputs, which is made if need be
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: Option<PathBuf>,
    /// 0 compiles quickly; 1, 2 and 3 all optimise fully
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = ["0", "1", "2", "3"])]
    level: String,
    /// The most threads [default: one for each core]; under make or cargo, as many as the jobserver grants
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Write assembly: --emit asm
    #[arg(short = 'S', overrides_with = "emit")]
    assembly: bool,
    /// What to write [default: obj, or mir if the pipeline is cut short]
    #[arg(long, visible_alias = "filetype", value_name = "KIND")]
    pub(crate) emit: Option<Emit>,
    /// Run the verifier after each pass, and the checker after register allocation
    #[arg(long, visible_alias = "verify-machineinstrs")]
    verify: bool,

    /// The target [default: the module's, or else the host]
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    pub(crate) mtriple: Option<String>,
    /// The processor; `native` is this machine's, and `help` lists them [default: each function's]
    #[arg(long, value_name = "CPU", help_heading = "Target")]
    mcpu: Option<String>,
    /// Features to add or take away, as in +sse4.2,-avx; `help` lists them
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, help_heading = "Target")]
    mattr: Vec<String>,
    /// The code is position-independent either way; `static` says that it is for an executable
    #[arg(long, value_name = "MODEL", value_parser = ["pic", "static"], help_heading = "Target")]
    relocation_model: Option<String>,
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
    /// Switch off these transformations
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Passes")]
    disable: Vec<String>,
    /// Leave the allocator only N registers of each class, to test it
    #[arg(long, value_name = "N", help_heading = "Passes")]
    stress_regalloc: Option<usize>,

    #[command(flatten)]
    pub(crate) pipelining: crate::pipelining::Flags,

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
        let expanded = crate::response::expand(std::env::args_os());
        let (words, response_files) = expanded.unwrap_or_else(|message| misuse(message));
        let arguments = Self { response_files, ..Self::parse_from(with_double_dashes(words)) };
        arguments.check().unwrap_or_else(|message| misuse(message));
        arguments
    }

    /// The graphs, if the command is `mirc schedule`.
    pub(crate) fn graphs(&self) -> Option<&[PathBuf]> {
        self.inputs.split_first().filter(|words| words.0.as_os_str() == "schedule").map(|words| words.1)
    }

    pub(crate) fn names_passes(&self) -> bool {
        let lists = [&self.run_pass, &self.print_after, &self.disable];
        self.start_after.is_some() || self.stop_after.is_some() || lists.iter().any(|list| !list.is_empty())
    }

    /// The rules that clap cannot state.
    fn check(&self) -> Result<(), &'static str> {
        let names_output = self.output.is_some() || self.out_dir.is_some();
        let model = &self.pipelining.pipeline_model;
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

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        let is_cut_short = self.stop_after.is_some() || !self.run_pass.is_empty();
        options.format = match self.emit {
            _ if self.assembly => Format::Assembly,
            None | Some(Emit::Null) if is_cut_short => Format::Mir,
            None | Some(Emit::Obj | Emit::Null) => Format::Object,
            Some(Emit::Asm) => Format::Assembly,
            Some(Emit::Mir) => Format::Mir,
            Some(Emit::Json) => Format::Json,
            Some(Emit::Dot) => Format::Dot,
        };
        options.level = if self.level == "0" { Level::Quick } else { Level::Optimised };
        options.triple = self.mtriple.clone();
        options.cpu = self.mcpu.clone();
        options.features = (!self.mattr.is_empty()).then(|| self.mattr.join(","));
        options.is_for_executable = self.relocation_model.as_deref() == Some("static");
        options.function_sections = self.function_sections;
        options.data_sections = self.data_sections;
        options.falls_back_to_assembly = true;
        options.disabled = self.disable.clone();
        options.counts = self.stats;
        options.pipelining = self.pipelining.options();
        options.register_limit = self.stress_regalloc;
        options.run.start_after = self.start_after.clone();
        options.run.stop_after = self.stop_after.clone();
        options.run.run_passes = self.run_pass.iter().flat_map(|list| split_passes(list)).collect();
        options.run.print_after = self.print_after.iter().flat_map(|list| split_passes(list)).collect();
        options.run.print_after.extend(self.print_after_all.then(|| "all".into()));
        options.run.verify = self.verify;
        options.run.time = self.time_passes;
        options
    }
}

/// The passes in a list with commas, where a number belongs to the name before it.
fn split_passes(list: &str) -> Vec<String> {
    let mut passes = Vec::<String>::new();
    for word in list.split(',') {
        match passes.last_mut() {
            Some(last) if word.parse::<u32>().is_ok() => *last = format!("{last},{word}"),
            _ => passes.push(word.into()),
        }
    }
    passes
}

/// Exits with the status for a bad command line.
pub(crate) fn misuse(message: impl Display) -> ! {
    Arguments::command().error(clap::error::ErrorKind::InvalidValue, message).exit()
}

/// Gives a second dash to each long flag that has only one. An unknown one gets it too, or clap would take
/// `-opaque-pointers` for `-o paque-pointers`.
fn with_double_dashes(mut words: Vec<OsString>) -> Vec<OsString> {
    let mut is_value = false;
    for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
        let name = word.as_encoded_bytes().strip_prefix(b"-").and_then(|rest| rest.split(|&byte| byte == b'=').next());
        let is_short = matches!(name, None | Some([] | [_] | [b'-' | b'O', ..] | [b'j', b'0'..=b'9', ..]));
        if !is_short && !is_value {
            *word = [OsString::from("-"), std::mem::take(word)].into_iter().collect();
        }
        // Only a list of features can start with a dash.
        is_value = word == "--mattr";
    }
    words
}
