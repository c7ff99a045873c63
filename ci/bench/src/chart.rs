//! A bar chart of ratios, as SVG.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use serde::Deserialize;

const WIDTH: f64 = 720.0;
/// Where bars start, and the length of the longest.
const LEFT: f64 = 110.0;
const LONGEST: f64 = 550.0;
const ROW: f64 = 18.0;
/// Told apart by people with any common colour blindness.
const COLORS: [&str; 5] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"];

/// Draw the ratios from --json reports as an SVG bar chart
#[derive(Args)]
pub struct Chart {
    /// Files of JSON lines, each with "scene", "series" and "ratio". Every series gets a colour
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// The SVG file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Deserialize)]
struct Bar {
    scene: String,
    series: String,
    ratio: f64,
}

impl Chart {
    /// Writes the chart.
    pub fn run(self) -> anyhow::Result<()> {
        let mut bars = Vec::new();
        for path in &self.reports {
            let read = || -> anyhow::Result<Vec<Bar>> {
                Ok(serde_json::Deserializer::from_slice(&std::fs::read(path)?).into_iter().collect::<Result<_, _>>()?)
            };
            bars.extend(read().with_context(|| path.display().to_string())?);
        }
        ensure!(!bars.is_empty(), "the reports are empty");
        crate::write(&self.output, svg(&bars)?.as_bytes())
    }
}

fn svg(bars: &[Bar]) -> Result<String, std::fmt::Error> {
    let (scenes, series) =
        (distinct(bars.iter().map(|bar| &bar.scene[..])), distinct(bars.iter().map(|bar| &bar.series[..])));
    let color = |name: &str| COLORS[series.iter().position(|other| *other == name).unwrap_or(0) % COLORS.len()];
    let unit = LONGEST / bars.iter().map(|bar| bar.ratio).fold(1.0, f64::max);
    let mut body = String::from(
        r#"<text x="16" y="26" font-size="15" font-weight="bold">Frame rate, as a multiple of llvmpipe's</text>"#,
    );
    let mut y = 38.0;
    // A swatch in the legend is a short bar with its name beside it.
    let bar = |body: &mut String, [x, y, length]: [f64; 3], series: &str, label: &str| {
        write!(
            body,
            "\n<rect x=\"{x}\" y=\"{y}\" width=\"{length:.1}\" height=\"{}\" fill=\"{}\"/>",
            ROW - 4.0,
            color(series)
        )?;
        write!(body, r#"<text x="{:.1}" y="{}">{}</text>"#, x + length + 6.0, y + 11.0, escaped(label))
    };
    for name in &series {
        bar(&mut body, [16.0, y, ROW - 4.0], name, name)?;
        y += ROW;
    }
    let top = y + 6.0;
    for scene in scenes {
        y += 10.0;
        write!(body, "\n<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}</text>", LEFT - 8.0, y + 11.0, escaped(scene))?;
        for Bar { series, ratio, .. } in bars.iter().filter(|bar| bar.scene == scene) {
            bar(&mut body, [LEFT, y, ratio.max(0.0) * unit], series, &format!("{ratio:.1}×"))?;
            y += ROW;
        }
    }
    let (peer, height) = (LEFT + unit, y + 30.0);
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
{body}
<path d="M{peer:.1} {top}V{}" stroke="#222" stroke-dasharray="3 3"/><text x="{peer:.1}" y="{}" text-anchor="middle">llvmpipe</text>
</svg>
"##,
        y + 4.0,
        y + 18.0
    ))
}

/// In order of first appearance.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
