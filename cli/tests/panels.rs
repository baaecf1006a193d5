//! rocprof-compute's panel files, run and planned.

use std::collections::HashMap;
use tempfile::TempDir;
use wavetally_tests::command::{csv_rows, stdout};
use wavetally_tests::corpus::{self, items};
use wavetally_tests::profiles::{write_json, write_rocpd};
use wavetally_tests::{close, wavetally};

const PANEL: &str = "\
Panel Config:
  data source:
  - metric_table:
      id: 701
      title: Waves
      header: {metric: Metric, avg: Avg, unit: Unit}
      metric:
        Instructions: {avg: AVG(SQ_INSTS_VALU / $denom), unit: (instr + $normUnit)}
        Share: {avg: AVG(100 * SQ_INSTS_VALU / SQ_WAVES), unit: pct}
        Absent: {avg: AVG(TCC_HIT_sum / $cu_per_gpu)}
        Typo: {avg: AGV(SQ_WAVES)}
  - metric_table:
      id: 702
      title: Channels
      header: {metric: Channel, expr: Expression}
      cli_style: simple_box
      metric:
        ::_1: {expr: 'TCC_MISS[::_1]'}
        placeholder_range: {'::_1': 2}
";

const PROFILE: &str = "\
Index,KernelName,grd,wgr,SQ_WAVES,SQ_INSTS_VALU,TCC_MISS[0],TCC_MISS[1]
0,a,64,64,2,8,0,10
1,a,64,64,4,8,0,20
2,b,64,64,1,99,0,0
";

#[test]
fn cells_have_values_units_and_flags_and_a_typo_is_named() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("0700.yaml"), PANEL).unwrap();
    std::fs::write(folder.path().join("results.csv"), PROFILE).unwrap();
    let mut command =
        wavetally!["report", "results.csv", "--panels=.", "--device=mi210", "--per=wave", "-k^a$"];
    let output = command.current_dir(folder.path()).arg("--format=csv").output().unwrap();
    let rows = csv_rows(&String::from_utf8(output.stdout).unwrap());
    assert_eq!(rows[0], ["7.1.0 Waves", "Instructions", "Avg", "3", "Instr per wave", ""]);
    assert_eq!(rows[1][3..], ["300", "Pct", "impossible"]);
    assert_eq!(rows[2][3..], ["", "", "missing"]);
    assert_eq!(rows[10][..4], ["7.2.1 Channels", "1", "Q1", "12.5"]);
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(warnings.contains("7.1.3 Typo is blank: unknown function"), "{warnings}");
    assert!(warnings.contains("for want of TCC_HIT"), "{warnings}");
}

/// The CSV and the warnings of one table with these `metrics`, on a profile of three channels.
fn channel_table(metrics: &str) -> (Vec<Vec<String>>, String) {
    let profile = "Index,KernelName,grd,TCC_HIT[0],TCC_HIT[1],TCC_HIT[2],TCC_MISS[0],TCC_MISS[2]\n\
        0,k,64,1,20,300,4,6000\n1,k,128,3,40,500,8,2000\n";
    let table = format!("{{id: 1, header: {{}}, cli_style: simple_box, metric: {{{metrics}}}}}");
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("results.csv"), profile).unwrap();
    let panel = format!("Panel Config: {{data source: [{{metric_table: {table}}}]}}");
    std::fs::write(folder.path().join("panel.yaml"), panel).unwrap();
    let mut command = wavetally!["report", "results.csv", "--panels=.", "--device=mi210"];
    let output = command.current_dir(folder.path()).arg("--format=csv").output().unwrap();
    let [rows, warnings] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (csv_rows(&rows), warnings)
}

#[test]
fn a_template_gives_what_its_rows_give_written_out() {
    for template in [
        "Hits @: {avg: 'AVG(TCC_HIT[@] / Grid_Size)', max: 'MAX(TCC_HIT[@] - AVG(TCC_HIT[@]))'}",
        "Hits @: {expr: 'TCC_HIT[@]'}, Misses @: {expr: 'TCC_MISS[@]'}, One @: {avg: '1'}",
        "Beside the first @: {avg: 'AVG(TCC_HIT[@] - TCC_HIT[0])'}",
        "Times its number @: {avg: '@ * AVG(TCC_HIT[@])'}",
        "Ten times its number @: {avg: 'AVG(TCC_HIT[@0])'}",
        "Hits @: {avg: 'AVG(TCC_HIT[@])'}, The first @: {avg: 'AVG(TCC_HIT[0])'}",
    ] {
        let written_out = ["0", "1", "2"].map(|instance| template.replace('@', instance));
        let expected = channel_table(&written_out.join(", "));
        assert!(expected.0.len() >= 3, "{expected:?}");
        let repeated = format!("{template}, placeholder_range: {{'@': 3}}");
        assert_eq!(channel_table(&repeated), expected, "{template}");
    }
}

#[test]
fn an_absent_channel_spoils_its_own_row_and_a_typo_in_a_template_is_named_once() {
    let metrics = "Misses @: {avg: 'AVG(TCC_MISS[@])'}, Typo @: {avg: 'AGV(TCC_HIT[@])'}";
    let (rows, warnings) = channel_table(&format!("{metrics}, placeholder_range: {{'@': 3}}"));
    let misses = Vec::from_iter(rows.iter().step_by(2).map(|row| [&*row[3], &*row[5]].join(" ")));
    assert_eq!(misses, ["6 ", " missing", "4000 "]);
    assert_eq!(warnings.matches("unknown function").count(), 1, "{warnings}");
}

#[test]
fn formulas_that_only_look_like_statistics_of_one_expression_keep_their_meaning() {
    let row =
        |text: &str| format!("{{avg: 'AVG({text})', min: 'MIN({text})', max: 'MAX({text})'}}");
    let (rows, warnings) = channel_table(&format!(
        "One: {}, Two: {}, Cut: {}, Pair: {{min: 'MIN(1, 2)', max: 'MAX(1, 2)'}}",
        row("TCC_HIT[0]"),
        row("TCC_HIT[0]) + AVG(TCC_HIT[1]"),
        row("TCC_HIT[0] # hits"),
    ));
    let values = Vec::from_iter(rows.iter().map(|row| &*row[3]));
    assert_eq!(values, ["2", "1", "3", "32", "31", "33", "", "", "", "1", "2"]);
    assert!(warnings.contains("Cut is blank: expected `)`"), "{warnings}");
}

#[test]
fn an_absent_level_file_is_not_blamed_on_a_counter_that_the_profile_has() {
    let formula = "AVG(SQ_ACCUM_PREV_HIRES / TCC_HIT[0])";
    let (_, warnings) =
        channel_table(&format!("Latency: {{avg: '{formula}', coll_level: SQ_LEVEL_WAVES}}"));
    assert!(warnings.contains("want of accumulate(SQ_LEVEL_WAVES,HIGH_RES);"), "{warnings}");
}

#[test]
fn a_database_or_json_that_ends_within_a_batch_is_not_taken_for_damaged() {
    // With so many columns, a batch has four dispatches.
    let metrics = "{'@': {avg: 'AVG(X[@])'}, placeholder_range: {'@': 20000}}";
    let table = format!("{{metric_table: {{id: 1, header: {{}}, metric: {metrics}}}}}");
    let folder = TempDir::new().unwrap();
    let panel = folder.path().join("panel.yaml");
    std::fs::write(&panel, format!("Panel Config: {{data source: [{table}]}}")).unwrap();
    let [database, json] = ["results.db", "results.json"].map(|name| folder.path().join(name));
    write_rocpd(&database, 6);
    write_json(&json, 6);
    for profile in [database, json] {
        let rows = stdout(&mut wavetally!["report", profile, "--format=csv", "--panels", &panel]);
        assert_eq!(csv_rows(&rows).len(), 20_000);
    }
}

/// In the manner of rocprof-compute 3.8.
const NEWER_PANEL: &str = "\
Panel Config:
  data source:
  - metric_table:
      id: 201
      header: {metric: Metric, value: Avg, unit: Unit, peak: Peak, pct_of_peak: Percent of Peak}
      metric:
        Rate: {value: SUM(SQ_INSTS_VALU) / SUM($denom), peak: $hbmBandwidth, pct_of_peak: true}
        Measured: {value: 105, unit: Percent, peak: $HBMBw_empirical_peak, pct_of_peak: false}
        Blanks: {value: SUM(SQ_INSTS_VALU) / SUM(SQ_WAVES), peak: $L2Bw_empirical_peak}
";

#[test]
fn newer_panels_have_peaks_and_no_blank_without_a_reason() {
    let folder = TempDir::new().unwrap();
    std::fs::create_dir(folder.path().join("gfx115x")).unwrap();
    for (name, text) in [
        ("gfx115x/0200.yaml", NEWER_PANEL),
        ("gfx115x/collectables.yaml", "counters: []"),
        ("pmc_perf.csv", "Dispatch_ID,Kernel_Name,SQ_WAVES,SQ_INSTS_VALU\n0,k,0,32\n1,k,0,96\n"),
        ("sysinfo.csv", "gpu_arch,max_sclk,max_mclk,num_memory_channels\ngfx1151,2900,1000,8\n"),
        ("roofline.csv", "device,HBMBw\n0,210\n"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = wavetally!["report", ".", "--panels=.", "--format=csv"];
    let rows = csv_rows(&stdout(command.current_dir(folder.path())));
    let cells: Vec<_> = rows.iter().map(|row| [&*row[3], &*row[5]].join(" ")).collect();
    let expected = "64 ,256 ,25 ,105 impossible,210 , not-applicable, undefined, missing";
    assert_eq!(cells.join(","), expected);

    std::fs::write(folder.path().join("roofline.csv"), "device,L2Bw\n0,900\n").unwrap();
    let rows = csv_rows(&stdout(&mut command));
    assert_eq!([&rows[4][5], &rows[7][3]], ["missing", "900"]);
}

const WEIGHTED_PANEL: &str = "\
Panel Config:
  data source:
  - metric_table:
      id: 1701
      header: {metric: Metric, avg: Avg, peak: Peak, pct_of_peak: Percent of Peak}
      metric:
        reads: {avg: 100 * SUM(TCC_HIT_sum) / SUM(TCC_READ_sum), _collectable_id: collect.reads}
        writes: {avg: 'ROUND(AVG($num_xcd * 100 * TCC_MISS_sum / TCC_WRITE_sum if Grid_Size > 0 else None), 1)'}
        Both:
          avg: WEIGHTED_AVG(reads, writes)
          peak: 50
          pct_of_peak: true
          _weighted_avg:
            reads: {weight_counter: TCC_READ_sum}
            writes: {weight_counter: TCC_WRITE_sum}
        No weight: {avg: WEIGHTED_AVG(reads)}
        No row: {avg: WEIGHTED_AVG(gone), _weighted_avg: {gone: {weight_counter: TCC_READ_sum}}}
";

#[test]
fn a_weighted_mean_pools_other_rows_over_the_dispatches_that_have_all() {
    let folder = TempDir::new().unwrap();
    // The last dispatch has no writes.
    let profile = "Dispatch_ID,Kernel_Name,Grid_Size,TCC_HIT_sum,TCC_READ_sum,TCC_MISS_sum,TCC_WRITE_sum\n\
        0,k,64,5,10,10,40\n1,k,64,30,100,5,50\n2,k,64,900,1000,0,0\n";
    std::fs::write(folder.path().join("1700.yaml"), WEIGHTED_PANEL).unwrap();
    std::fs::write(folder.path().join("pmc_perf.csv"), profile).unwrap();
    let mut command = wavetally!["report", "pmc_perf.csv", "--panels=.", "--device=mi210"];
    let output = command.current_dir(folder.path()).arg("--format=csv").output().unwrap();
    let rows = csv_rows(&String::from_utf8(output.stdout).unwrap());
    let cells: Vec<_> = rows[2..].iter().map(|row| [&*row[3], &*row[5]].join(" ")).collect();
    assert_eq!(cells, ["25 ", "50 ", "50 ", " missing", " missing"]);
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(warnings.contains("$weight_counter") && warnings.contains("$gone"), "{warnings}");
}

fn cells(text: &str) -> HashMap<Vec<String>, (Option<f64>, String)> {
    let cell = |row: Vec<String>| (row[..3].to_vec(), (row[3].parse().ok(), row[4].clone()));
    csv_rows(text).into_iter().map(cell).collect()
}

fn report(profile: &std::path::Path) -> std::process::Command {
    wavetally!["report", profile, "--format=csv", "--panels", corpus::path("vendor/panels")]
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn every_cell_is_rocprof_computes() {
    for expected in corpus::files("real/workloads/expected", "csv") {
        let name = expected.file_stem().unwrap().to_str().unwrap();
        let ours = cells(&stdout(&mut report(&corpus::path(&format!("real/workloads/{name}")))));
        let theirs = cells(&std::fs::read_to_string(&expected).unwrap());
        assert_eq!(ours.len(), theirs.len(), "{name}");
        let differing: Vec<_> = (theirs.iter())
            .filter(|(key, (value, unit))| {
                let value = value.filter(|value| value.is_finite()).unwrap_or(f64::NAN);
                let (our_value, our_unit) = &ours[*key];
                !close(our_value.unwrap_or(f64::NAN), value, 1e-9) || our_unit != unit
            })
            .map(|(key, theirs)| format!("{key:?}: {:?} for {theirs:?}", ours[key]))
            .collect();
        assert!(
            differing.is_empty(),
            "{name}: {} cells: {:#?}",
            differing.len(),
            &differing[..differing.len().min(8)]
        );
    }
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn a_profile_that_claims_one_xcd_gets_all_eight() {
    let ours =
        cells(&stdout(&mut report(&corpus::path("real/files/compute_mi325_gemm_pmc_perf.csv"))));
    let key = ["11.2.7 Pipeline Statistics", "MFMA Utilization", "Avg"].map(String::from);
    assert!(close(ours[&key[..]].0.unwrap(), 4.6, 0.02), "{:?}", ours[&key[..]]);
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn panels_are_planned_in_the_proved_minimum() {
    for (device, passes) in [("mi210", 12), ("mi300x", 12), ("mi350x", 18)] {
        let mut command = wavetally!["plan", "--format=json", "--device", device, "--panels"];
        let plan: serde_json::Value =
            serde_json::from_str(&stdout(command.arg(corpus::path("vendor/panels")))).unwrap();
        assert_eq!((items(&plan["passes"]).len(), plan["optimal"].as_bool()), (passes, Some(true)));
        assert_eq!(items(&plan["split"]).len(), 10, "{device}");
    }
}
