//! Draws compile time against run time, both beside those of `llc -O2`, as SVG.

/// One compiler, with its times as multiples of those of `llc -O2`.
pub(super) struct Point {
    pub(super) name: &'static str,
    pub(super) compile_time: f64,
    pub(super) run_time: f64,
}

/// The plot of `points`. Compile time has a logarithmic axis.
pub(super) fn plot(points: &[Point]) -> String {
    let slowest = points.iter().map(|point| point.run_time).fold(2.0, f64::max).ceil();
    let x = |compile: f64| 520.0 + 220.0 * compile.log10();
    let y = |run: f64| 300.0 - 270.0 * run / slowest;
    let text = |x: f64, y: f64, text: &str| format!("<text x='{x:.0}' y='{y:.0}'>{text}</text>\n");
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 600 350' font-family='sans-serif' font-size='13' \
         text-anchor='middle'>\n<rect width='600' height='350' fill='white'/>\n",
    );
    for compile in [0.01, 0.03, 0.1, 0.3, 1.0] {
        svg += &format!("<path d='M{:.0} 30V300' stroke='#ddd'/>\n", x(compile));
        svg += &text(x(compile), 318.0, &compile.to_string());
    }
    for run in 0..=slowest as u32 {
        svg += &format!("<path d='M60 {:.0}H570' stroke='#ddd'/>\n", y(run.into()));
        svg += &text(48.0, y(run.into()) + 4.0, &run.to_string());
    }
    svg += &text(315.0, 340.0, "compile time on one thread (llc -O2 = 1)");
    svg += "<text transform='translate(22 165) rotate(-90)'>run time (llc -O2 = 1)</text>\n";
    for &Point { name, compile_time, run_time } in points {
        let colour = if name.starts_with("mirc") { "#c2410c" } else { "#475569" };
        svg += &format!("<circle cx='{:.0}' cy='{:.0}' r='5' fill='{colour}'/>\n", x(compile_time), y(run_time));
        svg += &text(x(compile_time), y(run_time) - 10.0, name);
    }
    svg + "</svg>\n"
}
