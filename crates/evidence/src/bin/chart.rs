//! Draws the README's chart: `swoosh bench --json | chart > docs/speed.svg`.

use std::error::Error;

use serde_json::Value;

/// Shared-key times that others' code took on a Zen 5, in units of its X25519 of 19 µs. See `docs/speed.md`.
const ELSEWHERE: [(&str, f64); 2] =
    [("Passive-Swoosh, the authors' code", 1780.0 / 19.0), ("CTIDH-1024, highctidh", 108_000.0 / 19.0)];

/// Pixels: where the bars start, the length of a factor of ten, and the distance between bars.
const LEFT: f64 = 290.0;
const DECADE: f64 = 90.0;
const ROW: usize = 30;

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", chart(&serde_json::from_reader(std::io::stdin())?)?);
    Ok(())
}

fn chart(report: &Value) -> Result<String, Box<dyn Error>> {
    let time = |name: &str| report["microseconds"][name].as_f64().ok_or_else(|| format!("the report has no {name}"));
    let backend: swoosh_core::Backend = report["backend"].as_str().unwrap_or_default().parse()?;
    let mut bars = Vec::new();
    for (label, name, colour) in [
        ("ML-KEM-768 decaps (interactive)", "ml_kem_768_decaps", "#57606a"),
        ("X25519 (not post-quantum)", "x25519", "#57606a"),
        ("swoosh, keys loaded", "derive", "#0969da"),
        ("swoosh, from the peer's bytes", "derive_from_bytes", "#0969da"),
    ] {
        bars.push((label, time(name)? / time("x25519")?, colour));
    }
    bars.extend(ELSEWHERE.map(|(label, ratio)| (label, ratio, "#c4cad1")));

    let height = 90 + ROW * bars.len();
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{height}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="26" font-weight="bold">Time for one shared key, as a multiple of X25519 (logarithmic; shorter is faster)</text>
"##
    );
    for (row, (label, ratio, colour)) in bars.into_iter().enumerate() {
        // The scale starts at a tenth.
        let (y, length) = (60 + ROW * row, (DECADE * (ratio.log10() + 1.0)).max(1.0));
        let digits = usize::from(ratio < 10.0);
        svg += &format!(
            r#"<text x="{}" y="{y}" text-anchor="end">{label}</text><rect x="{LEFT}" y="{}" width="{length:.0}" height="20" fill="{colour}"/><text x="{:.0}" y="{y}">{ratio:.digits$}×</text>
"#,
            LEFT - 10.0,
            y - 15,
            LEFT + length + 8.0,
        );
    }
    let note = format!(
        "Dark bars: one run of swoosh bench, backend {backend}. Pale bars: measured apart, on a Zen 5, against its X25519."
    );
    Ok(svg + &format!("<text x=\"12\" y=\"{}\" font-size=\"12\">{note}</text>\n</svg>\n", height - 14))
}

#[test]
fn a_bar_shows_its_ratio_on_the_scale() {
    let times =
        serde_json::json!({"x25519": 20.0, "ml_kem_768_decaps": 10.0, "derive": 200.0, "derive_from_bytes": 500.0});
    let svg = chart(&serde_json::json!({"backend": "avx2", "microseconds": times})).unwrap();
    let bar = svg.lines().find(|line| line.contains("keys loaded")).unwrap();
    assert!(bar.contains(r#"width="180""#) && bar.contains(">10×<"), "{bar}");
    assert!(chart(&serde_json::json!({"backend": "avx2"})).is_err());
}
