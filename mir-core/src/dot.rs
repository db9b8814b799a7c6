//! Drawings of functions' blocks, in the language of Graphviz.

use std::fmt::Write;

use crate::{Function, Module, Program, text};

/// One graph for each function of `program`. `dot -Tsvg -O` draws them all.
pub fn print(program: &Program) -> String {
    program.functions.iter().map(|function| print_function(function, &program.module)).collect()
}

/// The graph of one function: a box with the text of each block, and an arrow with the probability of each edge.
pub fn print_function(function: &Function, module: &Module) -> String {
    let listing = text::print_function(function, module);
    let mut lines = listing.lines().filter(|line| !matches!(*line, "" | "}")).map(escape).peekable();
    let title = lines.next().unwrap_or_default();
    let mut out = format!("digraph {{\n  label=\"{}\";\n  labelloc=t;\n", title.trim_end_matches(" {"));
    out += "  node [shape=box, fontname=monospace];\n";
    for &block in function.layout() {
        let mut label = lines.find(|line| line.starts_with("bb.")).unwrap_or_default() + "\\l";
        while let Some(line) = lines.next_if(|line| !line.starts_with("bb.")) {
            label += &(line + "\\l");
        }
        _ = writeln!(out, "  {} [label=\"{label}\"];", block.index());
        for (to, probability) in function.successors(block).iter().zip(function.probabilities(block)) {
            let share =
                if *probability < 1.0 { format!(" [label=\"{:.0}%\"]", probability * 100.0) } else { String::new() };
            _ = writeln!(out, "  {} -> {}{share};", block.index(), to.index());
        }
    }
    out + "}\n"
}

fn escape(line: &str) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
