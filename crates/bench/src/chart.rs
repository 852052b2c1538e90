use std::fmt::Write;

use crate::table::three_digits;

/// Bars on a logarithmic axis: for each map, how many times faster than `pathfinding` each of two is.
pub fn speed_chart(rows: &[(&str, [f64; 2])]) -> Result<String, std::fmt::Error> {
    const SERIES: [(&str, &str); 2] =
        [("bevy_tilenav: optimal paths", "#2a9d8f"), ("bevy_northstar: longer paths", "#e9a23b")];
    let x = |ratio: f64| 150.0 + 150.0 * ratio.max(1.0).log10();
    let bottom = 70 + 34 * rows.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{}' font-family='sans-serif' font-size='12'>\n",
        bottom + 30
    );
    svg += "<rect width='100%' height='100%' fill='#fff'/>\n";
    svg += "<text x='150' y='22' font-size='15' font-weight='bold'>Times faster than the pathfinding crate's A*</text>\n";
    for (index, (name, color)) in SERIES.iter().enumerate() {
        let left = 150 + 220 * index;
        writeln!(
            svg,
            "<rect x='{left}' y='36' width='12' height='12' fill='{color}'/><text x='{}' y='46'>{name}</text>",
            left + 18
        )?;
    }
    for ratio in [1.0, 10.0, 100.0, 1000.0] {
        let x = x(ratio);
        writeln!(
            svg,
            "<path d='M{x} 60V{bottom}' stroke='#ddd'/><text x='{x}' y='{}' text-anchor='middle'>{ratio}×</text>",
            bottom + 16
        )?;
    }
    for (index, (name, ratios)) in rows.iter().enumerate() {
        let top = 66 + 34 * index;
        writeln!(svg, "<text x='142' y='{}' text-anchor='end'>{name}</text>", top + 17)?;
        for (series, &ratio) in ratios.iter().enumerate() {
            let (y, end) = (top + 13 * series, x(ratio));
            writeln!(
                svg,
                "<rect x='150' y='{y}' width='{:.0}' height='12' fill='{}'/>",
                end - 150.0,
                SERIES[series].1
            )?;
            writeln!(svg, "<text x='{:.0}' y='{}'>{}</text>", end + 4.0, y + 10, three_digits(ratio))?;
        }
    }
    Ok(svg + "</svg>\n")
}
