//! Draws a function's blocks as a Graphviz graph.

use std::fmt::Write;

use mir_core::{Function, Module, text};

/// `text` inside a quoted string, with each line set flush left.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
}

pub(crate) fn draw(function: &Function, module: &Module) -> String {
    // Graphviz would copy a control character into its SVG, where none is allowed.
    let shown = |letter: char| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() };
    let name = escape(&module[function.symbol].name().chars().map(shown).collect::<String>());
    let mut graph = format!("digraph \"{name}\" {{\n  label=\"{name}\"; labelloc=t;\n");
    graph.push_str("  node [shape=box, fontname=monospace];\n");
    for (&block, code) in function.layout().iter().zip(text::print_blocks(function, module)) {
        let _ = writeln!(graph, "  {} [label=\"{}\"];", block.index(), escape(&code));
        for (successor, probability) in function.successors(block).iter().zip(function.probabilities(block)) {
            let _ = writeln!(graph, "  {} -> {} [label=\"{probability:.2}\"];", block.index(), successor.index());
        }
    }
    graph + "}\n"
}
