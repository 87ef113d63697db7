//! Draws build time against light count, on logarithmic axes, with a line for each thread count.

const COLORS: [&str; 5] = ["#1b1b1b", "#0072b2", "#009e73", "#e69f00", "#d55e00"];

/// `rows` holds a light count, and the microseconds for each of `threads`.
pub fn svg(threads: &[usize], rows: &[(usize, Vec<f64>)]) -> String {
    let x = |lights: usize| 80.0 + ((lights as f64).log2() - 8.0) * 50.0;
    let y = |micros: f64| 360.0 - micros.log10() * 72.0;
    let text = |x: f64, y: f64, anchor: &str, color: &str, words: String| {
        format!("<text x='{x}' y='{y}' text-anchor='{anchor}' fill='{color}'>{words}</text>")
    };
    let mut parts = vec![
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 730 410' font-family='sans-serif' \
         font-size='13'><rect width='730' height='410' fill='white'/>"
            .to_owned(),
        text(380.0, 22.0, "middle", "black", "Cull to merge, city workload, back to back".into()),
        text(380.0, 402.0, "middle", "black", "lights".into()),
    ];
    for micros in [1.0, 10.0, 100.0, 1e3, 1e4] {
        parts.push(format!("<path d='M80 {}H680' stroke='#ddd'/>", y(micros)));
        parts.push(text(72.0, y(micros) + 4.0, "end", "black", format!("{micros} µs")));
    }
    for (lights, _) in rows {
        parts.push(format!("<path d='M{} 40V360' stroke='#ddd'/>", x(*lights)));
        parts.push(text(x(*lights), 380.0, "middle", "black", lights.to_string()));
    }
    for (line, (count, color)) in threads.iter().zip(COLORS).enumerate() {
        let point =
            |(lights, times): &(usize, Vec<f64>)| format!("{},{:.1} ", x(*lights), y(times[line]));
        let points: String = rows.iter().map(point).collect();
        parts.push(format!(
            "<polyline points='{points}' fill='none' stroke='{color}' stroke-width='2'/>"
        ));
        let label = format!("{count} thread{}", if *count == 1 { "" } else { "s" });
        parts.push(text(92.0, 60.0 + 18.0 * line as f64, "start", color, label));
    }
    parts.join("\n") + "\n</svg>\n"
}
