//! The modulo scheduler alone, on `mir-pipeliner`: it reads a dependence graph and its machine from JSON, schedules the
//! graph, and prints the report.
//!
//! `cargo run -p scheduler [FILE.json]`

use std::error::Error;

use mir_pipeliner::{Graph, LoopReport, ReportFormat, SearchOptions};

/// `y[i] = x[i] + a * y[i - 2]`
const ECHO: &str = include_str!("echo.json");

fn report(json: &str) -> Result<String, Box<dyn Error>> {
    let graph = Graph::from_json(json)?;
    let search = graph.schedule(&SearchOptions::default())?;
    Ok(LoopReport::render(&[LoopReport::of_search("loop", &graph, &search)], ReportFormat::Text))
}

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).map_or(Ok(ECHO.into()), std::fs::read_to_string)?;
    print!("{}", report(&json)?);
    Ok(())
}

#[test]
fn the_feedback_bounds_the_interval() {
    assert!(report(ECHO).unwrap().starts_with("loop: II 3,"));
    let without_delay = ECHO.replace(r#""distance": 2"#, r#""distance": 1"#);
    assert!(report(&without_delay).unwrap().starts_with("loop: II 6,"));
}
