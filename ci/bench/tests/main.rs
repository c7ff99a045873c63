//! The benchmark's commands, on small jobs. Nothing here depends on how long anything takes.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

fn bench(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smalti-bench"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn both_renderers_draw_the_same_and_the_ratios_make_a_chart() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a&b.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let jobs = ["cube particles a&b.obj", "--shading phong cube", "--shading custom cube"];
    let reports = jobs.map(|job| bench(folder.path(), &format!("--size 320x180 --frames 1 --json {job}"))).concat();
    assert_eq!(reports.lines().count(), 5);
    for line in reports.lines() {
        let report: Value = serde_json::from_str(line).unwrap();
        assert!(report["agree"] == true && report["ratio"].as_f64().unwrap() > 0.0, "{report}");
    }

    fs::write(folder.path().join("reports.json"), reports).unwrap();
    bench(folder.path(), "chart reports.json -o chart.svg");
    let chart = fs::read_to_string(folder.path().join("chart.svg")).unwrap();
    assert!(chart.matches("×</text>").count() == 5 && chart.contains(">a&amp;b.obj<"), "{chart}");
}

#[test]
fn the_simulation_keeps_serial_work_and_the_longest_job() {
    // In milliseconds: a plan of 1, a gap of 1, and on two cores a tile of 6 and twelve of 1.
    let job = |name, core, start: u32, length: u32| json!({"name": name, "ph": "X", "tid": core, "ts": start * 1000, "dur": length * 1000});
    let mut events = vec![json!({"name": "thread_name", "ph": "M"}), job("plan", 0, 0, 1), job("tile", 0, 2, 6)];
    events.extend((2..11).map(|start| job("tile", 1, start, 1)).chain((8..11).map(|start| job("tile", 0, start, 1))));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("trace.json"), json!({ "traceEvents": events }).to_string()).unwrap();

    let table = bench(folder.path(), "simulate trace.json --cores 2,16");
    let rows: Vec<Vec<_>> = table.lines().skip(2).map(|row| row.split_whitespace().take(3).collect()).collect();
    assert_eq!(rows, [["1", "1.00x", "20.000"], ["2", "1.82x", "11.000"], ["16", "2.50x", "8.000"]]);
}
