//! The modulo scheduler alone, on `mir-pipeliner`: it reads a dependence graph and its machine from JSON, schedules the
//! graph, and prints the report.
//!
//! `cargo run -p scheduler [FILE.json]`

use std::error::Error;

use mir_pipeliner::{Graph, LoopReport, ReportFormat, SearchOptions};

const FIR: &str = include_str!("../../../mir-pipeliner/examples/fir.json");

fn report(json: &str) -> Result<String, Box<dyn Error>> {
    let graph = Graph::from_json(json)?;
    let search = graph.schedule(&SearchOptions::default())?;
    Ok(LoopReport::render(&[LoopReport::of_search("loop", &graph, &search)], ReportFormat::Text))
}

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).map_or(Ok(FIR.into()), std::fs::read_to_string)?;
    print!("{}", report(&json)?);
    Ok(())
}

#[test]
fn the_sum_bounds_the_filter() {
    assert!(report(FIR).unwrap().starts_with("loop: II 2,"));
    let slower_adder = FIR.replace(r#""latency": 2"#, r#""latency": 5"#);
    assert!(report(&slower_adder).unwrap().starts_with("loop: II 5,"));
}
