//! The scheduling core, against brute force and on bad input.

use std::sync::Arc;

use mir_pipeliner::{
    Graph, Issue, LoopReport, Model, Outcome, ReportFormat, Reservation, Schedule, SearchOptions, Verdict,
};

use mir_testing::{Random, seeds};

const FIR: &str = include_str!("../../examples/fir.json");

/// What a class holds: a unit, in some cycles after issue.
struct Holding {
    unit: usize,
    cycles: &'static [i64],
}

/// Those of the classes `a`, `b` and `c`.
const HOLDS: [Holding; 3] =
    [Holding { unit: 0, cycles: &[0] }, Holding { unit: 0, cycles: &[0, 2] }, Holding { unit: 1, cycles: &[0, 1] }];

/// Whether any choice of rows fits the units, and has stages that meet the dependences.
fn is_feasible(classes: &[usize], edges: &[(usize, usize, i64, i64)], interval: i64) -> bool {
    (0..interval.pow(classes.len() as u32 - 1)).any(|choice| {
        let rows: Vec<i64> = (0..classes.len() as u32).map(|place| choice / interval.pow(place) % interval).collect();
        let mut used = vec![[0; 3]; interval as usize];
        for (&class, &row) in classes.iter().zip(&rows) {
            used[row as usize][2] += 1;
            HOLDS[class]
                .cycles
                .iter()
                .for_each(|cycle| used[((row + cycle) % interval) as usize][HOLDS[class].unit] += 1);
        }
        let mut times = rows;
        let mut settles = || {
            let late = edges
                .iter()
                .find(|&&(from, to, latency, distance)| times[to] + distance * interval < times[from] + latency);
            late.map(|&(_, to, ..)| times[to] += interval).is_none()
        };
        used.iter().all(|row| row[0] <= 1 && row[1] <= 1 && row[2] <= 2) && (0..200).any(|_| settles())
    })
}

/// The processor that has those classes.
fn small_model() -> Arc<Model> {
    let unit = |name: &str| Reservation::any_of([name]);
    let model = Model::builder("small", Issue::Vliw, 2).unit("x", 1).unit("y", 1).class("a", 1, [unit("x")]);
    let model = model.class("b", 1, [unit("x"), unit("x").during(2, 1)]).class("c", 1, [unit("y").during(0, 2)]);
    Arc::new(model.build().unwrap())
}

#[test]
fn the_interval_is_the_least_that_brute_force_finds() {
    let model = small_model();
    let mut outcomes = Vec::new();
    for seed in seeds(1000) {
        let (random, mut graph) = (&mut Random::new(seed), Graph::new(model.clone()));
        let classes: Vec<usize> = (0..2 + random.below(3)).map(|_| random.below(3)).collect();
        classes.iter().for_each(|&class| _ = graph.add_operation("operation", ["a", "b", "c"][class]).unwrap());
        let mut edges = Vec::new();
        for _ in 0..random.below(8) {
            let (from, to, latency) = (random.below(classes.len()), random.below(classes.len()), random.below(5));
            let distance = if from < to { 0 } else { random.pick(&[1, 1, 2]) };
            graph.add_dependence(from, to, latency as u32, distance).unwrap();
            edges.push((from, to, latency as i64, i64::from(distance)));
        }
        let search = graph.schedule(&SearchOptions::default()).unwrap();
        let schedule = search.schedule.unwrap();
        schedule.check(&graph).unwrap();
        assert_eq!(search.verdict, Verdict::Optimal, "seed {seed}");
        assert_eq!(
            (1..).find(|&interval| is_feasible(&classes, &edges, interval)),
            Some(schedule.interval().into()),
            "seed {seed}"
        );
        outcomes.extend(search.attempts.iter().map(|attempt| attempt.outcome));
        if search.attempts[0].outcome == Outcome::Impossible {
            let mut options = SearchOptions::default();
            options.budget = 0;
            assert_eq!(graph.schedule(&options).unwrap().verdict, Verdict::BudgetRanOut);
        }
    }
    if seeds(1000).count() < 1000 {
        return;
    }
    for outcome in [Outcome::Swing, Outcome::Iterative, Outcome::Exact, Outcome::Impossible] {
        assert!(outcomes.contains(&outcome), "{outcome:?} never happened");
    }
}

#[test]
fn with_negative_latencies_too_the_interval_is_the_least_that_brute_force_finds() {
    const LONGEST: u32 = 8;
    let mut options = SearchOptions::default();
    options.max_interval = LONGEST;
    for seed in seeds(300) {
        let (random, mut graph) = (&mut Random::new(seed), Graph::new(small_model()));
        let classes: Vec<usize> = (0..2 + random.below(2)).map(|_| random.below(3)).collect();
        classes.iter().for_each(|&class| _ = graph.add_operation("operation", ["a", "b", "c"][class]).unwrap());
        let mut edges = Vec::new();
        for _ in 0..random.below(7) {
            let (from, to) = (random.below(classes.len()), random.below(classes.len()));
            let latency = random.below(9) as i64 - 4;
            // A negative latency back to an earlier operation is a deadline.
            let distance = if from < to || latency < 0 { 0 } else { 1 };
            graph.add_dependence(from, to, latency, distance).unwrap();
            edges.push((from, to, latency, i64::from(distance)));
        }
        let schedule = graph.schedule(&options).ok().and_then(|search| search.schedule);
        schedule.iter().for_each(|schedule| schedule.check(&graph).unwrap());
        let least = (1..=LONGEST).find(|&interval| is_feasible(&classes, &edges, interval.into()));
        assert_eq!(schedule.map(|schedule| schedule.interval()), least, "seed {seed}");
    }
}

#[test]
fn a_graph_file_may_have_a_deadline_that_can_be_met() {
    let with_deadline = |fields: &str| {
        let deadline = format!(r#""dependences": [{{"from": "product", "to": "weight", {fields}}},"#);
        Graph::from_json(&FIR.replace(r#""dependences": ["#, &deadline)).map_err(|error| error.to_string())
    };
    let graph = with_deadline(r#""latency": -4"#).unwrap();
    let schedule = graph.schedule(&SearchOptions::default()).unwrap().schedule.unwrap();
    assert_eq!(schedule.times()[2] - schedule.times()[1], 4);
    assert!(Schedule::new(2, vec![0, 0, 5, 8]).unwrap().check(&graph).is_err());
    for (fields, message) in [
        (r#""latency": -3"#, "depends on itself"),
        (r#""latency": -2000"#, "a latency is -2000"),
        (r#""latency": -4, "register": "data""#, "read before it is made"),
    ] {
        assert!(with_deadline(fields).unwrap_err().contains(message), "{fields}");
    }
}

#[test]
fn alternatives_share_the_load_and_fewer_registers_raise_the_interval() {
    let search = |text: &str| Graph::from_json(text).unwrap().schedule(&SearchOptions::default()).unwrap();
    let free = search(FIR);
    assert_eq!((free.bounds.resource, free.bounds.recurrence, free.verdict), (1, 2, Verdict::Optimal));
    let tight = search(&FIR.replace("\"data\": 12", "\"data\": 4"));
    assert_eq!((tight.attempts[0].outcome, tight.verdict), (Outcome::TooManyRegisters, Verdict::Limited));
    assert!(tight.schedule.unwrap().interval() > 2);
}

#[test]
fn a_schedule_is_checked_for_dependences_and_units() {
    let graph = Graph::from_json(&FIR.replace("[\"left\", \"right\"]", "[\"left\"]")).unwrap();
    let check =
        |times: &[u32]| Schedule::new(2, times.to_vec()).unwrap().check(&graph).map_err(|error| error.to_string());
    assert_eq!(check(&[0, 1, 5, 8]), Ok(()));
    assert_eq!(check(&[0, 1, 4, 8]), Err("`product` starts too soon after `weight`".into()));
    assert_eq!(check(&[0, 0, 5, 8]), Err("`weight` finds no free `left` unit".into()));
    assert_eq!(check(&[0]), Err("1 times for 4 operations".into()));
}

#[test]
fn bad_graphs_are_refused_with_their_cause_and_its_place() {
    // An edit to the example, the start of the message, and the text that the error points at.
    for (old, new, message, place) in [
        (r#""version": 1"#, r#""version": 2"#, "the format version is 2", "2,"),
        (r#""distance": 1"#, r#""distance": 0"#, "`sum` depends on itself within one iteration", r#"{"from": "sum""#),
        (r#""distance": 1"#, r#""distance": 4000000000"#, "a distance is 4000000000", "4000000000"),
        (r#""distance""#, r#""distanse""#, "unknown field `distanse`", r#"": 1}"#),
        (r#""issue_width": 4"#, r#""issue_width": 0"#, "issue_width is 0", "0,"),
        (r#""alu": 1"#, r#""alu": 65"#, "the count of unit `alu` is 65", "65"),
        (r#""right"]"#, r#""middle"]"#, "class `load`: there is no unit `middle`", r#""middle""#),
        (r#"["alu"]"#, r#"["adder"]"#, "class `add`: there is no unit `adder`", r#""adder""#),
        (r#"["alu"]"#, r#"["alu", "alu"]"#, "class `add`: it needs more of a unit", r#"["alu", "#),
        (r#""latency": 3"#, r#""latency": 3000"#, "class `multiply`: latency is 3000", "3000"),
        (r#""latency": 3"#, r#""opcodes": ["MUL", "MUL"], "latency": 3"#, "the opcode `MUL` is listed", r#""MUL"]"#),
        (r#""to": "sum""#, r#""to": "total""#, "there is no operation `total`", r#""total""#),
        (r#""class": "add""#, r#""class": "sub""#, "the model has no class `sub`", r#""sub""#),
        (r#""data", "distance""#, r#""acc", "distance""#, "the model has no register class `acc`", r#""acc""#),
        (r#""weight", "class""#, r#""sample" , "class""#, "two operations are named `sample`", r#""sample" ,"#),
    ] {
        let text = format!("\u{feff}{}", FIR.replace(old, new));
        let error = Graph::from_json(&text).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
        let pointed_at = &text[error.offset().unwrap()..];
        assert!(pointed_at.starts_with(place), "{error}: {pointed_at}");
    }
    let broken = format!("\u{feff}{}", FIR.replace('\n', "\r\n").replace("\"operations\":", "\"operations\"?"));
    assert_eq!(Graph::from_json(&broken).unwrap_err().offset(), broken.find('?'));
}

#[test]
fn an_error_in_a_model_file_has_its_place() {
    let text = r#"{"issue_width": 1, "classes": {"a": {"latency": 1}},
        "bypasses": [{"from": ["a"], "to": ["a", "b"], "saves": 1}]}"#;
    let error = Model::from_json(text).unwrap_err();
    assert_eq!(error.to_string(), "the model has no class `b`");
    assert_eq!(error.offset(), text.find(r#""b""#));
}

#[test]
fn names_stay_text_in_a_report() {
    let graph = Graph::from_json(&FIR.replace("\"sum\"", "\"<b>\\u001b\"")).unwrap();
    let report = [LoopReport::of_search("<i>", &graph, &graph.schedule(&SearchOptions::default()).unwrap())];
    let page = LoopReport::render(&report, ReportFormat::Html);
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("<i>"));
    let text = LoopReport::render(&report, ReportFormat::Text);
    assert!(text.starts_with("<i>: II 2, 4 stages\n") && !text.contains('\u{1b}'), "{text}");
}
