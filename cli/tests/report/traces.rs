//! Traces: kernels, ranges, calls and copies. All times made here are synthetic.

use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use wavetally_engine::collect::{Dispatch, Event, Header, Kernel, Record, Span, SpanKind};
use wavetally_formats::dump::{DumpOptions, DumpWriter, Run};
use wavetally_metrics_db::devices;
use wavetally_tests::profiles::{ROCPD_SPAN_TABLES, ROCPD_TABLES, agent};
use wavetally_tests::{corpus, wavetally};

const SPAN_HEADER: &str =
    "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";

/// Each kernel's name, correlation id, start and end. All run after their ranges have ended.
const KERNELS: [(&str, u64, u64, u64); 3] =
    [("gemm", 3, 1000, 1400), ("gemm", 4, 1300, 1500), ("fill", 5, 2000, 2100)];
/// The same for ranges, and for the calls that launched the kernels.
const RANGES: [(&str, u64, u64, u64); 2] = [("fwd", 2, 20, 50), ("step", 1, 10, 90)];
const CALLS: [(&str, u64, u64, u64); 3] =
    [("hipLaunchKernel", 3, 30, 35), ("hipLaunchKernel", 4, 60, 67), ("hipMemset", 5, 95, 99)];
const COPY: [u64; 2] = [1450, 1900];

fn kernel_trace(kernels: &[(&str, u64, u64, u64)]) -> String {
    let header = "Kind,Agent_Id,Thread_Id,Dispatch_Id,Kernel_Name,Correlation_Id,\
        Start_Timestamp,End_Timestamp,Grid_Size_X,Workgroup_Size_X\n";
    (1..).zip(kernels).fold(header.into(), |text: String, (id, (name, call, start, end))| {
        text + &format!("KERNEL_DISPATCH,Agent 2,7,{id},{name},{call},{start},{end},1024,256\n")
    })
}

fn span_table(domain: &str, spans: &[(&str, u64, u64, u64)]) -> String {
    spans.iter().fold(SPAN_HEADER.into(), |text: String, (name, id, start, end)| {
        text + &format!("{domain},{name},7,7,{id},{start},{end}\n")
    })
}

fn write_tables(folder: &Folder) {
    folder.write("7_kernel_trace.csv", kernel_trace(&KERNELS));
    folder.write("7_marker_api_trace.csv", span_table("MARKER_CORE_RANGE_API", &RANGES));
    folder.write("7_hip_api_trace.csv", span_table("HIP_RUNTIME_API", &CALLS));
    let header = "Kind,Direction,Correlation_Id,Start_Timestamp,End_Timestamp";
    let copy = format!("MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,6,{},{}", COPY[0], COPY[1]);
    folder.write("7_memory_copy_trace.csv", format!("{header}\n{copy}\n"));
}

fn write_json(folder: &Folder) {
    write_json_with(folder, &KERNELS);
}

fn write_json_with(folder: &Folder, kernels: &[(&str, u64, u64, u64)]) {
    let record = |kind: u64, operation: bool, (_, id, start, end): (&str, u64, u64, u64)| {
        json!({"kind": kind, "operation": u64::from(operation), "thread_id": 7,
            "correlation_id": {"internal": id}, "start_timestamp": start, "end_timestamp": end})
    };
    let dispatch = |kernel: (&str, u64, u64, u64)| {
        let mut dispatch = record(3, false, kernel);
        dispatch["dispatch_info"] = json!({"agent_id": {"handle": 77}, "dispatch_id": kernel.1 - 2,
            "kernel_id": u64::from(kernel.0 == "fill"),
            "grid_size": {"x": 1024, "y": 1, "z": 1}, "workgroup_size": {"x": 256, "y": 1, "z": 1}});
        dispatch
    };
    let process = json!({
        "agents": [agent()],
        "kernel_symbols":
            [{"kernel_id": 0, "kernel_name": "gemm"}, {"kernel_id": 1, "kernel_name": "fill"}],
        "strings": {
            "marker_api": RANGES.map(|(name, id, ..)| json!({"key": id, "value": name})),
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": ["hipLaunchKernel", "hipMemset"]},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxThreadRangeA"]},
                {"kind": "MEMORY_COPY", "operations": ["MEMORY_COPY_HOST_TO_DEVICE"]}]},
        "buffer_records": {
            "kernel_dispatch": Vec::from_iter(kernels.iter().copied().map(dispatch)),
            "hip_api": CALLS.map(|call| record(0, call.0 == "hipMemset", call)),
            "marker_api": RANGES.map(|range| record(1, false, range)),
            "memory_copy": [record(2, false, ("", 6, COPY[0], COPY[1]))]}});
    folder.write("7_results.json", json!({"rocprofiler-sdk-tool": [process]}).to_string());
}

fn write_database(folder: &Folder) {
    write_database_with(folder, &KERNELS);
}

fn write_database_with(folder: &Folder, kernels: &[(&str, u64, u64, u64)]) {
    let mut sql = format!(
        "{ROCPD_TABLES} {ROCPD_SPAN_TABLES}
        INSERT INTO rocpd_info_agent_ab VALUES (6, 2, 'gfx942', '{}');
        INSERT INTO rocpd_info_kernel_symbol_ab VALUES (0, '', 'gemm'), (1, '', 'fill');
        INSERT INTO rocpd_string_ab VALUES (0, 'hipLaunchKernel'), (1, 'hipMemset'),
            (2, 'MARKER_CORE_RANGE_API'), (3, 'MEMORY_COPY_HOST_TO_DEVICE');
        INSERT INTO rocpd_memory_copy_ab VALUES (7, {}, {}, 3, NULL, 64);",
        agent(),
        COPY[0],
        COPY[1]
    );
    for (name, id, start, end) in RANGES.into_iter().chain(CALLS) {
        let (category, function) = (if id < 3 { 2 } else { 9 }, u8::from(name == "hipMemset"));
        let details = json!({"message": name});
        sql += &format!(
            "INSERT INTO rocpd_event_ab VALUES (10 + {id}, {category}, {id}, '{details}');
            INSERT INTO rocpd_region_ab VALUES (7, {start}, {end}, {function}, 10 + {id});"
        );
    }
    for &(name, id, start, end) in kernels {
        let kernel = u8::from(name == "fill");
        sql += &format!(
            "INSERT INTO rocpd_kernel_dispatch_ab VALUES
            ({id}, 6, {kernel}, {id} - 2, {start}, {end}, 256, 1, 1, 1024, 1, 1, 10 + {id});"
        );
    }
    let database = rusqlite::Connection::open(folder.path().join("7_results.db")).unwrap();
    database.execute_batch(&sql).unwrap();
}

fn write_pytorch(folder: &Folder) {
    let event = |category: &str, (name, id, start, end): (&str, u64, u64, u64)| {
        json!({"ph": "X", "cat": category, "name": name, "tid": 7, "ts": start as f64 / 1e3,
            "dur": (end - start) as f64 / 1e3,
            "args": {"correlation": id, "device": 2, "grid": [4, 1, 1], "block": [256, 1, 1]}})
    };
    let mut events = vec![json!({"ph": "X", "cat": "Trace", "tid": "PyTorch Profiler"})];
    events.extend(RANGES.map(|range| event("cpu_op", range)));
    events.extend(CALLS.map(|call| event("cuda_runtime", call)));
    events.extend(KERNELS.map(|kernel| event("kernel", kernel)));
    events.push(event("gpu_memcpy", ("Memcpy HtoD (Host -> Device)", 6, COPY[0], COPY[1])));
    folder.write("7.pt.trace.json", json!({"traceEvents": Value::from(events)}).to_string());
}

fn write_dump(folder: &Folder) {
    let run = Run { synthetic: true, ..Run::default() };
    let path = folder.path().join("7.dump");
    let writer = DumpWriter::create(&path, &run, DumpOptions::default()).unwrap();
    let gpus = [(); 3].map(|()| writer.add_device(&devices::named("mi300x").unwrap()).unwrap());
    let write = |event: Event<'_>| writer.write(gpus[2], event).unwrap();
    write(Event::RangeName { id: 1, path: "step/fwd" });
    write(Event::RangeName { id: 2, path: "step" });
    for ((name, id, start_ns, end_ns), range) in KERNELS.into_iter().zip([1, 2, 0]) {
        let kernel = u64::from(name == "fill");
        write(Event::Kernel(&Kernel { id: kernel, name: name.into(), ..Kernel::default() }));
        let (grid, workgroup) = ([1024, 1, 1], [256, 1, 1]);
        let dispatch = Some(Dispatch { id, kernel, range, grid, workgroup, ..Dispatch::default() });
        let header = Header { dispatch, start_ns, end_ns, ..Header::default() };
        write(Event::Record(&Record { header, counts: None }));
    }
    let copy = (SpanKind::Copy, ("HOST_TO_DEVICE", 6, COPY[0], COPY[1]));
    let calls = CALLS.map(|call| (SpanKind::Call, call));
    for (kind, (name, correlation, start_ns, end_ns)) in calls.into_iter().chain([copy]) {
        write(Event::Span(&Span {
            kind,
            name,
            thread: 7,
            correlation,
            start_ns,
            end_ns,
            bytes: 0,
        }));
    }
    writer.finish().unwrap();
}

/// These columns of each row, joined by spaces.
fn lines(path: &Path, options: &[&str], columns: &[&str]) -> Vec<String> {
    let rows = report_with(path, &[], options).rows;
    rows.iter().map(|row| Vec::from_iter(columns.iter().map(|&it| &*row[it])).join(" ")).collect()
}

fn ranges(path: &Path) -> Vec<String> {
    lines(path, &["--by", "range", "-m", "duration_ns"], &["kernel", "range", "value"])
}

#[test]
fn every_format_gives_the_same_answers_and_none_is_added_to_another() {
    let ways: [&[fn(&Folder)]; 6] = [
        &[write_tables],
        &[write_json],
        &[write_database],
        &[write_pytorch],
        &[write_dump],
        &[write_tables, write_json, write_database],
    ];
    for (way, writers) in ways.into_iter().enumerate() {
        let folder = Folder::new();
        writers.iter().for_each(|write| write(&folder));
        let path = folder.path();
        assert_eq!(ranges(path), ["gemm step/fwd 400", "gemm step 200", "fill  100"], "{way}");
        let totals = |option| lines(path, &[option], &["name", "count", "duration_ns"]);
        assert_eq!(totals("--calls"), ["hipLaunchKernel 2 12", "hipMemset 1 4"], "{way}");
        assert_eq!(totals("--copies"), ["HOST_TO_DEVICE 1 450"], "{way}");
        let busy = lines(path, &["--busy"], &["gpu", "busy_ns", "idle_ns", "copy_wait_ns"]);
        assert_eq!(busy, ["2 600 500 400"], "{way}");
        let findings = lines(path, &["--findings"], &["kernel", "finding"]);
        assert!(findings.contains(&"(GPU 2 of rank 0) waits-on-copies".into()), "{findings:?}");
        let shapes = lines(path, &["--by", "shape", "-m", "duration_ns"], &["shape"]);
        assert_eq!(shapes, ["grid 1024, workgroup 256"; 2], "{way}");
    }
}

#[test]
fn a_process_without_kernels_has_its_calls_counted_once_alone_or_beside_others() {
    let tables = |folder: &Folder| {
        write_tables(folder);
        std::fs::remove_file(folder.path().join("7_kernel_trace.csv")).unwrap();
    };
    let json = |folder: &Folder| write_json_with(folder, &[]);
    let database = |folder: &Folder| write_database_with(folder, &[]);
    let ways: [&[fn(&Folder)]; 4] = [&[tables], &[json], &[database], &[tables, json, database]];
    for (way, writers) in ways.into_iter().enumerate() {
        let folder = Folder::new();
        writers.iter().for_each(|write| write(&folder));
        let calls = || lines(folder.path(), &["--calls"], &["name", "count"]);
        assert_eq!(calls(), ["hipLaunchKernel 2", "hipMemset 1"], "{way}");
        folder.write("8_kernel_trace.csv", kernel_trace(&KERNELS));
        folder.write("8_hip_api_trace.csv", span_table("HIP_RUNTIME_API", &CALLS[..1]));
        assert_eq!(calls(), ["hipLaunchKernel 3", "hipMemset 1"], "{way}");
    }
}

#[test]
fn a_trace_of_pytorch_names_its_gpu_where_its_properties_fit_a_product() {
    let amd = |[major, minor, lanes, units]: [u32; 4]| {
        json!({"computeMajor": major, "computeMinor": minor, "warpSize": lanes, "numSms": units,
            "maxSharedMemoryPerMultiProcessor": 65536})
    };
    let nvidia = json!({"computeMajor": 12, "computeMinor": 0, "warpSize": 32, "numSms": 32});
    for (gpus, device) in [
        (vec![amd([9, 4, 64, 304]); 8], "gfx942 with 304 CUs"),
        (vec![amd([9, 4, 64, 38])], "gfx942 with 38 CUs"),
        (vec![amd([9, 0, 64, 104])], "gfx90a with 104 CUs"),
        (vec![amd([9, 0, 64, 120])], "gfx908 with 120 CUs"),
        (vec![amd([11, 0, 32, 48])], "gfx1100 with 96 CUs"),
        (vec![amd([9, 0, 64, 60])], "unknown GPU"),
        (vec![amd([9, 0, 64, 104]), amd([9, 4, 64, 304])], "unknown GPU"),
        (vec![nvidia], "unknown GPU"),
    ] {
        let folder = Folder::new();
        // A graph's kernel has no grid.
        let kernel = json!({"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 2,
            "args": {"device": 9}});
        let trace = json!({"deviceProperties": gpus, "traceEvents": [kernel]});
        let path = folder.write("a.pt.trace.json", trace.to_string());
        let rows = lines(&path, &["-m", "duration_ns", "--by", "shape"], &["device", "shape"]);
        assert_eq!(rows, [format!("{device} shape not recorded")]);
    }
}

#[test]
fn the_page_of_a_trace_has_its_busy_time_and_what_it_waits_on() {
    let folder = Folder::new();
    write_tables(&folder);
    let page = folder.path().join("x.html");
    assert!(wavetally!("report", folder.path(), "-o", &page).status().unwrap().success());
    let page = std::fs::read_to_string(page).unwrap();
    for part in ["<td>GPU 2 of rank 0</td>", ">54.5%<", "Waits on copies"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn counters_take_their_ranges_from_the_trace_beside_them() {
    let folder = Folder::new();
    write_tables(&folder);
    let counts = [1.0, 2.0, 4.0].map(|waves| [("SQ_WAVES", waves)]);
    folder.run("8_", &[0, 1, 2].map(|at| launch(at as u64 + 1, KERNELS[at].0, 9, &counts[at])));
    let rows = lines(folder.path(), &["--by", "range", "-m", "SQ_WAVES"], &["range", "value"]);
    assert_eq!(rows, ["step/fwd 1", "step 2", " 4"]);
}

#[test]
fn without_calls_a_kernel_that_was_launched_before_a_range_is_not_in_it() {
    let folder = Folder::new();
    let kernels = [("own", 2, 900, 930), ("later", 3, 40, 60), ("earlier", 1, 30, 40)];
    folder.write("7_kernel_trace.csv", kernel_trace(&kernels));
    folder.write("7_marker_api_trace.csv", span_table("MARKER_CORE_API", &[("fwd", 2, 20, 70)]));
    assert_eq!(ranges(folder.path()), ["own fwd 30", "later fwd 20", "earlier  10"]);
    report_with(folder.path(), &[], &["--by", "range"]).assert_warns("no calls were traced");
}

#[test]
fn short_gaps_are_waits_on_launches_and_long_ones_are_not() {
    for (period, waits) in [(10_000, true), (1_000_000, false), (2_100, false)] {
        let folder = Folder::new();
        let kernels = Vec::from_iter((1..40).map(|n| ("k", n, n * period, n * period + 2000)));
        folder.write("7_kernel_trace.csv", kernel_trace(&kernels));
        let findings = lines(folder.path(), &["--findings"], &["finding"]);
        assert_eq!(findings.contains(&"waits-on-launches".into()), waits, "{period}");
    }
}

#[test]
fn totals_are_ranked_alone_and_never_added_to_their_trace() {
    let folder = Folder::new();
    let stats = "Name,Calls,TotalDurationNs,AverageNs\nfill,1,100,100\ngemm,2,600,300\n";
    let file = folder.write("7_kernel_stats.csv", stats);
    let ranking = |path| lines(path, &["-m", "duration_ns"], &["kernel", "value"]);
    assert_eq!(ranking(&file), ["gemm 600", "fill 100"]);
    assert_eq!(ranking(folder.path()), ["gemm 600", "fill 100"]);
    write_tables(&folder);
    assert_eq!(ranking(folder.path()), ["gemm 600", "fill 100"]);
    let mut compare = wavetally!("compare", &file, folder.path(), "-m", "duration_ns");
    assert_eq!(Answer::of(&mut compare).column("change_percent"), ["0", "0"]);
}

#[test]
fn a_damaged_call_is_left_out_and_named() {
    let folder = Folder::new();
    let table = span_table("HIP_RUNTIME_API", &CALLS).replace(",60,", ",6x,");
    folder.write("7_hip_api_trace.csv", table);
    let output =
        wavetally!("report", folder.path(), "--calls", "--format", "csv").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("hipLaunchKernel,1,5"));
    assert!(String::from_utf8(output.stderr).unwrap().contains("line 3"));
}

/// The status, and all that is printed.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// Writes a file of `folder` again, with each `old` replaced.
fn edit(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(text.contains(old), "{name} has no {old}");
    folder.write(name, text.replace(old, new));
}

#[test]
fn no_flaw_in_a_trace_passes_in_silence() {
    let (calls, markers) = ("7_hip_api_trace.csv", "7_marker_api_trace.csv");
    let (tables, json, pytorch): (fn(&Folder), _, _) = (write_tables, write_json, write_pytorch);
    for (write, file, old, new, status, words) in [
        (tables, calls, "hipMemset", "", 1, "Function is blank"),
        (tables, markers, "Function", "Other", 1, "no Function or Direction column"),
        (tables, calls, ",95,99", ",3.42331E+14,3.42331E+14", 0, "timestamps are rounded"),
        (tables, "7_kernel_trace.csv", &*kernel_trace(&KERNELS), "", 1, "the file is empty"),
        (json, "7_results.json", r#""value":"fwd""#, r#""value":null"#, 1, "expected a string"),
        (pytorch, "7.pt.trace.json", r#""ts":2.0"#, r#""ts":"soon""#, 1, "fill has no ts"),
    ] {
        let folder = Folder::new();
        write(&folder);
        edit(&folder, file, old, new);
        let (ended, said) = outcome(&mut wavetally!("report", folder.path(), "--by", "range"));
        assert!(ended == status && said.contains(words), "{words}: {said}");
    }
}

#[test]
fn numbers_that_a_script_or_a_spreadsheet_has_respelled_read_the_same() {
    let (tables, pytorch) = (Folder::new(), Folder::new());
    write_tables(&tables);
    edit(&tables, "7_kernel_trace.csv", ",", ", ");
    write_pytorch(&pytorch);
    for (old, new) in [(":3,", r#":"3","#), (":4,", ":4.0,"), (":1.3}", r#":"1.3"}"#)] {
        edit(&pytorch, "7.pt.trace.json", old, new);
    }
    for folder in [tables, pytorch] {
        assert_eq!(ranges(folder.path()), ["gemm step/fwd 400", "gemm step 200", "fill  100"]);
    }
    let folder = Folder::new();
    let stats = "Name,Calls,TotalDurationNs\na,1,100\ntotal_mass,2,50\nTotal,3,150\n";
    let stats = folder.write("7_kernel_stats.csv", stats);
    assert_eq!(lines(&stats, &["-m", "duration_ns"], &["kernel"]), ["a", "total_mass"]);
    let hot = "CodeObj,Vaddr,Instruction,Hitcount,Latency\n2,\"4,096\",s_nop 0,9,25\n";
    let hot = folder.write("stats_ui_output_agent_1_dispatch_1.csv", hot);
    assert_eq!(lines(&hot, &[], &["address"]), ["2:0x1000"]);
}

#[test]
fn each_view_of_a_trace_shows_what_is_its_own() {
    let (folder, out) = (Folder::new(), Folder::new());
    write_tables(&folder);
    edit(&folder, "7_marker_api_trace.csv", "step", &"step".repeat(40));
    let (path, calls) = (folder.path(), folder.path().join("7_hip_api_trace.csv"));
    let (_, compared) = outcome(&mut wavetally!("compare", path, path));
    assert_eq!(compared.matches("GPU 2 of rank 0 was busy for 600 ns").count(), 2, "{compared}");
    let (_, ranked) = outcome(&mut wavetally!("report", path, "--by", "range"));
    assert!(ranked.contains("step/fwd  gemm"), "{ranked}");
    assert_eq!(lines(path, &["--files"], &["role"]), ["results", "spans", "spans", "spans"]);
    let trace = out.path().join("calls.pftrace");
    assert_eq!(outcome(&mut wavetally!("convert", &calls, "-o", &trace)), (0, "".into()));
}

#[test]
fn a_table_of_calls_is_not_replaced_by_its_report() {
    let folder = Folder::new();
    write_tables(&folder);
    let calls = folder.path().join("7_hip_api_trace.csv");
    let output = wavetally!("report", folder.path(), "--calls", "-o", &calls).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("would be lost"));
    assert!(std::fs::read_to_string(calls).unwrap().starts_with(SPAN_HEADER));
}

#[test]
fn a_thread_trace_gives_hot_spots_by_latency() {
    let folder = Folder::new();
    let stats = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n\
        2,64,; _Z1kv,0,0,0,0,k()\n2,64,s_nop 0,9,25,0,0,\n2,68,s_barrier,1,75,70,0,\n";
    folder.write("stats_ui_output_agent_1_dispatch_1.csv", stats);
    let rows = lines(folder.path(), &[], &["kernel", "instruction", "samples"]);
    assert_eq!(rows, ["k() s_barrier 75", "k() s_nop 0 25"]);
}

#[test]
fn a_converted_table_reports_as_its_source_does() {
    let (folder, out) = (Folder::new(), Folder::new());
    folder.run("pass_1/7_", &[launch(1, "f(int, \"x\")", 500, &[("TCC_HIT_sum", 30.0)])]);
    folder.run("pass_2/8_", &[launch(2, "f(int, \"x\")", 700, &[("TCC_MISS_sum", 10.0)])]);
    let table = out.path().join("x_counter_collection.csv");
    assert!(wavetally!("convert", folder.path(), "-o", &table).status().unwrap().success());
    let metrics = ["l2_hit_rate", "duration_ns"];
    let again = report(out.path(), &metrics);
    assert_eq!(again.value("l2_hit_rate"), 75.0);
    assert_eq!(again.rows, report(folder.path(), &metrics).rows);
}

#[test]
fn each_rank_gets_a_table_or_is_named_and_none_replaces_a_profile() {
    let (folder, out) = (Folder::new(), Folder::new());
    for (rank, (kernel, waves)) in [("a", 1.0), ("b", 2.0), ("a", 4.0)].into_iter().enumerate() {
        folder.run(&format!("rank{rank}_"), &[launch(1, kernel, 500, &[("SQ_WAVES", waves)])]);
    }
    let table = out.path().join("x_counter_collection.csv");
    let convert =
        || wavetally!("convert", folder.path(), "-k", "a", "-o", &table).output().unwrap();
    let said = String::from_utf8(convert().stderr).unwrap();
    assert!(said.contains("rank 1 is not written"), "{said}");
    assert_eq!(report(out.path(), &["SQ_WAVES"]).value("SQ_WAVES"), 5.0);
    let last = out.path().join("x_rank2_counter_collection.csv");
    assert_eq!(lines(&last, &["-m", "SQ_WAVES"], &["value", "device"]), ["4 gfx942 with 304 CUs"]);
    assert!(String::from_utf8(convert().stderr).unwrap().contains("would be lost"));
}

#[test]
fn the_table_of_a_dump_keeps_the_peaks_of_its_chip() {
    let (folder, out) = (Folder::new(), Folder::new());
    let (dump, table) = (folder.path().join("a.dump"), out.path().join("counter_collection.csv"));
    let mut demo = wavetally!("demo", "--device", "mi325x", "-m", "hbm_bandwidth", "-o", &dump);
    assert!(demo.output().unwrap().status.success());
    assert!(wavetally!("convert", &dump, "-o", &table).output().unwrap().status.success());
    let row = &report(&table, &["hbm_bandwidth"]).rows[0];
    let [value, percent] = ["value", "percent_of_peak"].map(|it| row[it].parse::<f64>().unwrap());
    // An MI300X has the same topology, and 5324.8 GB/s.
    assert_eq!((100.0 * value / percent).round(), 6144.0);
}

#[test]
fn a_perfetto_trace_has_every_slice_and_a_lane_for_kernels_that_overlap() {
    let folder = Folder::new();
    write_tables(&folder);
    let trace = folder.path().join("x.pftrace");
    assert_eq!(outcome(&mut wavetally!("convert", folder.path(), "-o", &trace)), (0, "".into()));
    let text = String::from_utf8_lossy(&std::fs::read(trace).unwrap()).into_owned();
    let names = ["gemm", "fill", "hipLaunchKernel", "fwd", "HOST_TO_DEVICE", "GPU 2 queue 0"];
    assert_eq!(names.map(|name| text.matches(name).count()), [2, 1, 2, 1, 1, 2]);
}

#[test]
fn a_perfetto_trace_has_a_rank_once_that_is_read_twice_also_in_a_pipe() {
    let (job, out) = (Folder::new(), Folder::new());
    let header = "Dispatch_Id,Agent_Id,Kernel_Name,Grid_Size,Workgroup_Size,\
        Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";
    let row = |kernel: &str, (id, counter): (u64, &str)| {
        format!("{id},2,{kernel},1024,256,{counter},16,{id}000,{id}500\n")
    };
    let in_order = [(1, "SQ_WAVES"), (1, "SQ_INSTS"), (2, "SQ_WAVES"), (2, "SQ_INSTS")];
    let apart = [0, 2, 1, 3].map(|at| in_order[at]);
    for (rank, (kernel, rows)) in [("gemm", in_order), ("fill", apart)].into_iter().enumerate() {
        let rows = rows.map(|it| row(kernel, it)).concat();
        job.write(&format!("rank{rank}_counter_collection.csv"), header.to_owned() + &rows);
    }
    let [trace, pipe] = ["file.pftrace", "pipe.pftrace"].map(|name| out.path().join(name));
    std::os::unix::fs::symlink("/dev/stdout", &pipe).unwrap();
    let [_, piped] = [&trace, &pipe].map(|path| {
        wavetally!("convert", job.path(), "--force", "-o", path).output().unwrap().stdout
    });
    assert_eq!(piped, std::fs::read(trace).unwrap());
    let (text, names) = (String::from_utf8_lossy(&piped), ["Rank 0", "gemm", "Rank 1", "fill"]);
    assert_eq!(names.map(|name| text.matches(name).count()), [1, 2, 1, 2]);
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn a_real_trace_has_the_totals_that_another_reader_finds() {
    let answer = report(corpus::path("real/tuning/training"), &["duration_ns"]);
    let counts = answer.column("dispatches").into_iter().map(|it| it.parse::<u64>().unwrap());
    assert_eq!((counts.sum::<u64>(), answer.total()), (43_915, 4_441_741_378.0));
}
